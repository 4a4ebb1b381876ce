"""How a command reaches the project's servers and models."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from scorecard.backends.machines import Machines, find_address
from scorecard.errors import BadInput, FaultError
from scorecard.plan import Plan
from scorecard.project.tool_filters import ignored_filter
from scorecard.project.variables import expand
from scorecard.records import Listing, Model, Project
from scorecard.run.launch import Running, require_override_variables, resolve
from scorecard.run.unstable_tool_lists import differ_by_chance, differences
from scorecard.secrets import Secrets
from scorecard.text import listed, shorten

SERVERS_AT_ONCE = 8


@dataclass(frozen=True)
class Access:
    """`secrets` are those of the models' endpoints. Each server has its own, which are hidden in its text alone."""

    project: Project
    say: Callable[[str], None]
    base_url: str | None = None  # for the models that name no endpoint
    secrets: Secrets = field(default_factory=Secrets)
    withheld: Collection[str] = ()  # further values to hide in the text of every server
    _said: set[str] = field(default_factory=set)

    def start(self, name: str) -> Running:
        server, secrets = resolve(self.project, name)
        for value in self.withheld:
            secrets.add(value)
        return Running(self.project, name, server, secrets, self.say_once)

    async def list_servers(self, names: Collection[str]) -> dict[str, Listing]:
        """Lists these servers side by side. A server that cannot be listed gives a Listing with an `error`."""
        room = asyncio.Semaphore(SERVERS_AT_ONCE)

        async def list_one(name: str) -> Listing:
            if name in self.project.saved:
                return self.project.saved[name]
            try:
                async with room, aclosing(self.start(name)) as running:
                    return await running.list_tools()
            except BadInput as error:
                return Listing(error=error.message, mistake=error)

        return dict(zip(names, await asyncio.gather(*map(list_one, names)), strict=True))

    async def relist(self, plan: Plan, names: Collection[str]) -> tuple[Plan, dict[str, Listing]]:
        """The plan with the current tools of these servers, and what each answered. It warns of each problem."""
        for name in names:
            require_override_variables(self.project, name)
        fresh = await self.list_servers(names)
        for name, listing in fresh.items():
            if listing.mistake:
                raise listing.mistake
            if listing.error:
                kept = " Its locked tools stand in." if plan.is_listed(name) else ""
                self.say(f"Server '{name}' could not be listed: {listing.error_to_show}.{kept}")
        await self._warn_of_unstable_lists(plan, fresh)
        plan = plan.with_listings(fresh)
        for name in sorted(fresh):
            for problem in plan.listings[name].skipped:
                self.say(f"Server '{name}': {problem}, so it is left out.")
            for warning in ignored_filter(self.project, name, plan.listings[name]):
                self.say_once(warning)
        return plan, fresh

    def machines(self, *models: Model) -> Machines:
        """Raises BadInput for a URL or key that is missing, before any model is called."""
        addresses = {}
        for model in models:
            place = self.project.model_places.get(model.tag)
            own_url = expand(model.base_url, place, self.secrets)
            addresses[model.tag] = find_address(model, own_url, self.base_url, self.secrets, place)
        return Machines(self.project.root, addresses, self.secrets, self.say)

    def scrub(self, failure: FaultError) -> str:
        """A failure's message, without secrets, addresses or the path of the project."""
        return shorten(self.secrets.scrub(str(failure)).replace(f"{self.project.root}/", ""), 400)

    async def _warn_of_unstable_lists(self, plan: Plan, fresh: Mapping[str, Listing]) -> None:
        """A server whose tools differ from the lock is started once more, to tell an edit from a list that varies."""

        def changes(name: str, other: Listing) -> Sequence[str]:
            return differences(other, fresh[name], instructed=self.project.settings.servers[name].instructions)

        changed = [name for name in fresh if name in plan.listings and changes(name, plan.listings[name])]
        for name, again in (await self.list_servers(changed)).items():
            locked = plan.listings[name]
            if varying := changes(name, again) or (differ_by_chance(locked, fresh[name]) and changes(name, locked)):
                self.say(
                    f"Server '{name}' lists its tools differently from one start to the next: {listed(varying)}. "
                    "Each such change measures all its tasks again. Make the list steady, or save it and use 'tools'."
                )

    def say_once(self, text: str) -> None:
        """Every trial starts its server afresh, and would repeat the warning."""
        if text not in self._said:
            self._said.add(text)
            self.say(text)
