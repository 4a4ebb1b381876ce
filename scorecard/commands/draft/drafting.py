"""Works through the gaps in a project's tasks, and saves and counts the drafts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.commands.draft import known
from scorecard.commands.draft.author import Author, Dropped
from scorecard.commands.draft.choosing import Sources
from scorecard.commands.draft.seeds import Gap
from scorecard.commands.draft.variants import Entry
from scorecard.errors import FaultError
from scorecard.plan import Plan
from scorecard.project.append import task_file, with_tasks
from scorecard.records import Model
from scorecard.run.access import Access
from scorecard.run.asker import Asker
from scorecard.run.breaker import Breaker
from scorecard.text import shorten

ATTEMPTS = 4  # for each task that is wanted


@dataclass
class Drafting:
    """Each draft is saved as soon as it is kept, so an interruption loses none."""

    plan: Plan
    access: Access
    model: Model
    writes: bool
    kept: dict[Path, list[Entry]] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    short: dict[str, int] = field(default_factory=dict)  # by tool: tasks still wanted
    failures: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        return [entry for entries in self.kept.values() for entry in entries]

    async def fill(self, gaps: Sequence[Gap]) -> None:
        files = {server: task_file(self.plan.project, server) for server in dict.fromkeys(gap.server for gap in gaps)}
        machines, breaker = self.access.machines(self.model), Breaker()
        sources = {server: await self._sources(server) for server in files}
        try:
            async with machines.open(self.model) as endpoint:
                author = Author(self.plan, Asker(endpoint, writes=True), sources)
                for position, gap in enumerate(gaps, 1):
                    self.access.say(f"[{position}/{len(gaps)}] {gap.label}")
                    try:
                        await self._fill(gap, author, files[gap.server])
                        breaker.answered()
                    except FaultError as failure:
                        if failure.code == "outage":
                            breaker.failed(gap.label, failure)
                        if breaker.gave_up:
                            raise
                        self.failures.append(f"{gap.label}: {self.access.scrub(failure)}")
        except FaultError as failure:
            self.failures.append(f"Gave up on {self.model.tag}: {self.access.scrub(failure)}")

    async def _sources(self, server: str) -> Sources:
        registry = self.plan.registries[server]
        sources = Sources(tasks=known.in_tasks(registry, self.plan.project.tasks, self.model.tag))
        try:
            return replace(sources, fixture=await known.in_fixture(registry, self.access))
        except FaultError as failure:
            self.access.say(f"No values come from the fixture of '{server}': {failure}")
            return sources

    async def _fill(self, gap: Gap, author: Author, file: Path) -> None:
        left = gap.wanted
        for attempt in range(gap.wanted * ATTEMPTS):
            outcomes = author.call(gap.tool, attempt) if gap.tool else author.no_call(as_errand=left % 2 == 0)
            kept = False
            async for outcome in outcomes:
                if isinstance(outcome, Dropped):
                    self.dropped[outcome.reason] += 1
                    self.access.say(f"  dropped, {outcome.reason}: {shorten(outcome.request, 160)}".rstrip(": "))
                else:
                    self._keep(outcome, gap.server, file)
                    kept = True
            if not (left := left - kept):
                return
        self.short[gap.label] = left

    def _keep(self, draft: Entry, server: str, file: Path) -> None:
        entry = draft | {"drafted_by": self.model.tag} | ({} if file.parent.name == server else {"server": server})
        if self.writes:
            replace_file(file, with_tasks(file, [entry]))
        self.kept.setdefault(file, []).append(entry)
        self.access.say(f"  kept, {entry['category']}: {shorten(entry['prompt'], 160)}")
