"""Has a model write the tasks that a project lacks, and keeps those that pass every check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scorecard.atomic import replace_file
from scorecard.commands.draft.append import task_file, with_tasks
from scorecard.commands.draft.prompts import NO_TOOL, ask_for_arguments, ask_for_call, ask_for_no_call, ask_which_tool
from scorecard.commands.draft.vetting import Draft, Gap, Unfit, find_gaps, sounds_like, vet
from scorecard.errors import BadInput, Failure, suggest
from scorecard.records.model import Model
from scorecard.records.registry import ALL, Registry, build_registry
from scorecard.run.breaker import IN_A_ROW
from scorecard.run.measure import Watcher
from scorecard.run.sweep import open_machines
from scorecard.run.workspace import Workspace
from scorecard.run.writer import Writer

ATTEMPTS = 3  # for each task that is wanted
BATCH = 5  # drafts written, and then read back, in a row: each kind of request has a prefix of its own
NEAR_MISS_EVERY = 3


@dataclass
class Drafting:
    """What it has kept so far is on disk, and in `kept`, however it ends."""

    workspace: Workspace
    model: Model
    watcher: Watcher
    base_url: str | None = None
    kept: dict[Path, list[dict[str, Any]]] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    short: dict[str, int] = field(default_factory=dict)  # by tool: tasks still wanted
    failures: list[str] = field(default_factory=list)

    async def plan(self, servers: Sequence[str], tools: Sequence[str], each: int) -> list[Gap]:
        workspace, known = self.workspace, list(self.workspace.project.settings.servers)
        for name in set(servers) - set(known):
            raise BadInput(f"there is no server '{name}'. {suggest(name, known)}")
        await workspace.relist(known)
        registries = [workspace.registries[name] for name in servers or known]
        self.failures += [registry.error for registry in registries if registry.error]
        only = []
        for name in tools:
            if not (found := [tool for registry in registries for tool in registry.find(name, None)]):
                offered = (tool.listed_name for registry in registries for tool in registry.tools)
                raise BadInput(f"there is no tool '{name}'. {suggest(name, offered)}")
            only += found
        return [gap for registry in registries for gap in find_gaps(registry, workspace.project.tasks, each, only)]

    async def fill(self, gaps: Sequence[Gap]) -> None:
        workspace = self.workspace
        files = {server: task_file(workspace.project, server) for server in {gap.server for gap in gaps}}
        # A task also runs against `all`, so it has to be true among the tools of every server.
        everything = build_registry(ALL, {name: x for name, x in workspace.listings.items() if not x.error})
        outages = 0
        try:
            async with open_machines(workspace, [self.model], self.base_url, self.watcher).open(self.model) as endpoint:
                writer = Writer(endpoint)
                for gap in gaps:
                    try:
                        await self._fill(gap, writer, everything, files[gap.server])
                        outages = 0
                    except Failure as failure:
                        outages += failure.code == "outage"
                        if failure.retry == "hopeless" or outages == IN_A_ROW:
                            raise
                        self.failures.append(f"{_label(gap)}: {failure}")
        except Failure as failure:
            self.failures.append(f"Gave up on {self.model.tag}: {workspace.secrets.scrub(str(failure))}")

    async def _fill(self, gap: Gap, writer: Writer, everything: Registry, file: Path) -> None:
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
            self.watcher.say(f"{_label(gap)}: kept {kept} of the {gap.wanted} wanted.")
        if kept < gap.wanted:
            self.short[_label(gap)] = gap.wanted - kept

    async def _write(
        self, gap: Gap, attempt: int, writer: Writer, everything: Registry, batch: list[Draft]
    ) -> list[Draft]:
        tasks = self.workspace.project.tasks
        variation = len(tasks) + attempt  # so that a second run does not repeat the first
        rival = gap.rival if attempt % NEAR_MISS_EVERY == 1 else None
        question = ask_for_call(gap.tool, rival, variation) if gap.tool else ask_for_no_call(variation)
        known = [entry["prompt"] for entries in self.kept.values() for entry in entries]
        known += [written.prompt for written in tasks] + [draft.prompt for draft in batch]
        try:
            draft = vet(await writer.ask(question, variation=variation), gap.tool, everything.tools, known)
        except Unfit as why:
            self.dropped[str(why)] += 1
            return []
        return [replace(draft, near_miss=sounds_like(draft, gap.rival))]

    async def _reads_as_meant(self, draft: Draft, writer: Writer, everything: Registry) -> bool:
        meant = everything.find(draft.tool.listed_name, draft.tool.server)[0].name if draft.tool else NO_TOOL
        if (await writer.ask(ask_which_tool(draft.prompt, everything.tools))).get("tool") == meant:
            return True
        self.dropped["not read back as meant" if draft.tool else "a tool might fit"] += 1
        return False

    async def _values_agree(self, draft: Draft, writer: Writer) -> bool:
        """That two values are in the request does not show which is which."""
        if draft.tool is None or len(draft.exact | draft.contains) < 2:
            return True
        if draft.agrees_with((await writer.ask(ask_for_arguments(draft.prompt, draft.tool))).get("arguments")):
            return True
        self.dropped["read back with other values"] += 1
        return False

    def _keep(self, draft: Draft, server: str, file: Path) -> None:
        entry = draft.entry(self.model.tag) | ({} if file.parent.name == server else {"server": server})
        if self.workspace.writes:
            replace_file(file, with_tasks(file, [entry]))
        self.kept.setdefault(file, []).append(entry)


def _label(gap: Gap) -> str:
    return f"{gap.server}/{gap.tool.listed_name if gap.tool else '(no tool)'}"
