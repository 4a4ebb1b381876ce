"""Has a model write the tasks that a project lacks, and keeps the drafts that pass every check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scorecard.atomic import replace_file
from scorecard.commands.draft.prompts import NO_TOOL, ask_for_arguments, ask_for_call, ask_for_no_call, ask_which_tool
from scorecard.commands.draft.vetting import Draft, Gap, Unfit, find_gaps, sounds_like, vet
from scorecard.errors import Failure, unknown
from scorecard.plan import Plan
from scorecard.project.append import task_file, with_tasks
from scorecard.records import ALL, Model, Registry
from scorecard.records.registry import build_registry
from scorecard.run.access import Access
from scorecard.run.asker import Asker
from scorecard.run.breaker import Breaker

ATTEMPTS = 3  # for each task that is wanted
BATCH = 5  # Drafts are written in batches and then read back in batches, so that each prompt stays in the cache.
NEAR_MISS_EVERY = 3


@dataclass
class Drafting:
    """Each draft is saved as soon as it is kept, so an interruption loses none."""

    plan: Plan
    access: Access
    model: Model
    writes: bool
    kept: dict[Path, list[dict[str, Any]]] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    short: dict[str, int] = field(default_factory=dict)  # by tool: tasks still wanted
    failures: list[str] = field(default_factory=list)

    def gaps(self, servers: Sequence[str], tools: Sequence[str], each: int) -> list[Gap]:
        known = list(self.plan.project.settings.servers)
        for name in set(servers) - set(known):
            raise unknown("server", name, known)
        registries = [self.plan.registries[name] for name in servers or known]
        self.failures += [registry.error for registry in registries if registry.error]
        only = []
        for name in tools:
            if not (found := [tool for registry in registries for tool in registry.find(name, None)]):
                raise unknown("tool", name, (tool.listed_name for registry in registries for tool in registry.tools))
            only += found
        return [gap for registry in registries for gap in find_gaps(registry, self.plan.project.tasks, each, only)]

    async def fill(self, gaps: Sequence[Gap]) -> None:
        files = {server: task_file(self.plan.project, server) for server in {gap.server for gap in gaps}}
        # A task also runs against `all`, so it has to be true among the tools of every server.
        everything = build_registry(ALL, {name: x for name, x in self.plan.listings.items() if not x.error})
        breaker = Breaker()
        try:
            async with self.access.machines(self.model).open(self.model) as endpoint:
                writer = Asker(endpoint, writes=True)
                for gap in gaps:
                    try:
                        await self._fill(gap, writer, everything, files[gap.server])
                        breaker.answered()
                    except Failure as failure:
                        if failure.code == "outage":
                            breaker.failed(_label(gap), failure)
                        if breaker.gave_up:
                            raise
                        self.failures.append(f"{_label(gap)}: {failure}")
        except Failure as failure:
            self.failures.append(f"Gave up on {self.model.tag}: {self.access.secrets.scrub(str(failure))}")

    async def _fill(self, gap: Gap, writer: Asker, everything: Registry, file: Path) -> None:
        kept, attempts = 0, list(range(gap.wanted * ATTEMPTS))
        while attempts and kept < gap.wanted:
            batch: list[Draft] = []
            while attempts and len(batch) < min(BATCH, gap.wanted - kept):
                batch += await self._write(gap, attempts.pop(0), writer, everything, batch)
            fitting = [draft for draft in batch if await self._reads_as_meant(draft, writer, everything)]
            for draft in fitting:
                if await self._values_agree(draft, writer):
                    self._keep(draft, gap.server, file)
                    kept += 1
            self.access.say(f"{_label(gap)}: kept {kept} of the {gap.wanted} wanted.")
        if kept < gap.wanted:
            self.short[_label(gap)] = gap.wanted - kept

    async def _write(
        self, gap: Gap, attempt: int, writer: Asker, everything: Registry, batch: list[Draft]
    ) -> list[Draft]:
        tasks = self.plan.project.tasks
        variation = len(tasks) + attempt  # A second run starts at another seed, so it writes other drafts.
        rival = gap.rival if attempt % NEAR_MISS_EVERY == 1 else None
        question = ask_for_call(gap.tool, rival, variation) if gap.tool else ask_for_no_call(variation)
        known = [entry["prompt"] for entries in self.kept.values() for entry in entries]
        known += [written.prompt for written in tasks] + [draft.prompt for draft in batch]
        try:
            draft = vet(await writer.try_asking(question, variation), gap.tool, everything.tools, known)
        except Unfit as why:
            self.dropped[str(why)] += 1
            return []
        return [replace(draft, near_miss=sounds_like(draft, gap.rival))]

    async def _reads_as_meant(self, draft: Draft, writer: Asker, everything: Registry) -> bool:
        meant = everything.find(draft.tool.listed_name, draft.tool.server)[0].name if draft.tool else NO_TOOL
        if (await writer.try_asking(ask_which_tool(draft.prompt, everything.tools))).get("tool") == meant:
            return True
        self.dropped["not read back as meant" if draft.tool else "a tool might fit"] += 1
        return False

    async def _values_agree(self, draft: Draft, writer: Asker) -> bool:
        """A request may state two values and still leave unclear which argument each belongs to."""
        if draft.tool is None or len(draft.exact | draft.contains) < 2:
            return True
        if draft.agrees_with((await writer.try_asking(ask_for_arguments(draft.prompt, draft.tool))).get("arguments")):
            return True
        self.dropped["read back with other values"] += 1
        return False

    def _keep(self, draft: Draft, server: str, file: Path) -> None:
        entry = draft.entry(self.model.tag) | ({} if file.parent.name == server else {"server": server})
        if self.writes:
            replace_file(file, with_tasks(file, [entry]))
        self.kept.setdefault(file, []).append(entry)


def _label(gap: Gap) -> str:
    return f"{gap.server}/{gap.tool.listed_name if gap.tool else '(no tool)'}"
