"""Builds the few whole interfaces that the references and the failures point to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any

from more_itertools import map_reduce, unique_everseen

from scorecard.commands.fit.rules.links import find_shortcuts
from scorecard.commands.fit.rules.quoting import may_quote
from scorecard.commands.fit.rules.wording import WORDINGS, topic_of
from scorecard.commands.fit.subject import Aim, Bundle, Proposal, Replay, Slot, aim_of
from scorecard.grade.route import expected_calls, expects_no_call
from scorecard.records import Tool
from scorecard.score.mistakes import ToolKey
from scorecard.score.row import Row

FEWEST_REFUSALS = 2
ONLY_A_STEP = 0.8  # A tool is hidden if further calls would make this share of its calls in the references.
COMMON = 0.25  # the share of the tasks that a tool has to serve to be in the narrow interface


def find_bundles(rows: Sequence[Row], replays: Sequence[Replay], may_edit: Callable[[Tool], bool]) -> list[Bundle]:
    """The boldest comes first: it has just the tools of the commonest jobs. The other has those of every job."""
    if not replays:
        return []
    evidence = _Evidence(rows, replays, may_edit)
    wide, narrow = evidence.needed_tools, evidence.common_tools
    failing = [row for row in rows if row.passes < row.decided]
    # The jobs that only the wide one can do show soonest whether it is worth its further tools, or does harm with them.
    further = [row for row in failing if any(tool in wide and tool not in narrow for tool in row.case.route)]
    if not narrow or not further:
        return [evidence.bundle("every job", wide, aim_of(failing))] if wide else []
    return [
        evidence.bundle("common jobs", narrow, aim_of(row for row in failing if row not in further)),
        evidence.bundle("every job", wide, aim_of(further)),
    ]


class _Evidence:
    def __init__(self, rows: Sequence[Row], replays: Sequence[Replay], may_edit: Callable[[Tool], bool]) -> None:
        self._rows, self._registry = rows, rows[0].case.registry
        self._cases = list(unique_everseen((row.case for row in rows), key=lambda case: case.id))
        self._tools = [tool for tool in self._registry.by_shown_name.values() if may_edit(tool)]
        self._shortcuts = find_shortcuts(replays)
        self._passes = Counter(key for _, key in set(self._tools_that_passed()))
        self._needs = self._find_needs()
        self._tasks_of = Counter(key for case in self._cases for key in {tool.key for tool in case.route})

    @property
    def needed_tools(self) -> list[Tool]:
        return [tool for tool in self._tools if tool.key in self._needs]

    @property
    def common_tools(self) -> list[Tool]:
        """A tool that may write is among them only if the model has already done a job with it.

        It takes two jobs if another such tool is left out, because the one that stays is given the other's requests.
        """
        common = {key for key, tasks in self._tasks_of.items() if tasks >= COMMON * len(self._cases)}
        needed, passes = self.needed_tools, self._passes
        enough = 1 if all(tool.read_only or passes[tool.key] for tool in needed) else 2
        reading = {tool.key for tool in needed if tool.read_only and (tool.key in common or passes[tool.key])}
        return [tool for tool in needed if tool.key in reading or passes[tool.key] >= enough]

    def bundle(self, name: str, shown: Sequence[Tool], aim: Aim) -> Bundle:
        """A model that calls readily enough needs no new words."""
        edits, requests = self._structure(shown), self._requests_for(shown)
        refused = [row for row in self._rows if not expects_no_call(row.case.task) and _made_no_call(row)]
        if len(refused) < FEWEST_REFUSALS or not requests:
            return [Proposal(edits, name, aim)]
        busiest = requests[0][0]
        topic = topic_of([row.case.task.prompt for row in refused], busiest.server)
        if len(shown) > 1:  # The tool that stands nearest to the request is called most readily.
            edits[*busiest.key, "position"] = len(self._registry.offered) - len(self._tools) + len(shown)
        return [
            Proposal({**wording.edits(requests, topic, self._registry), **edits}, f"{name}, with {wording.name}", aim)
            for wording in WORDINGS
        ]

    def _structure(self, shown: Sequence[Tool]) -> dict[Slot, Any]:
        """Only these tools, with the arguments that jobs need, each doing as much of a job as a further call can."""
        keys = {tool.key for tool in shown}
        edits = {slot: value for slot, value in self._shortcuts.edits.items() if slot[:2] in keys}
        edits |= {(*tool.key, "hide"): True for tool in self._tools if tool.key not in keys}
        for tool in shown:
            kept = {*tool.required, *self._needs[tool.key], *tool.override.arguments}
            edits |= {(*tool.key, "arguments", name, "hide"): True for name in tool.arguments if name not in kept}
        if any(trial.transcript.repeated_call for row in self._rows for trial in row.trials):
            edits |= {(*tool.key, "repeats"): "refuse" for tool in shown if tool.read_only}
        return edits

    def _requests_for(self, shown: Sequence[Tool]) -> list[tuple[Tool, list[str]]]:
        """The tools that only read, busiest first, with the failed requests of each. No model is urged to write."""
        failed = [row.case for row in self._rows if row.passes < row.decided and may_quote(row.case.task)]
        reading = [case for case in failed if all(tool.read_only for tool in case.route)]
        keys = {tool.key for tool in shown}
        by_tool = map_reduce(reading, lambda case: _first_of(case.route, keys), lambda case: case.task.prompt)
        ranked = sorted((tool for tool in shown if tool.read_only), key=lambda tool: -self._tasks_of[tool.key])
        return [(tool, by_tool.get(tool.key, [])) for tool in ranked]

    def _find_needs(self) -> dict[ToolKey, set[str]]:
        """The tools that the model itself has to call, each with the arguments that tasks give it."""
        calls, spared = self._shortcuts.calls, self._shortcuts.spared
        times, left = Counter(c.tool.key for c in calls), Counter(c.tool.key for c in calls if c not in spared)
        steps = {key for key in times if left[key] <= (1 - ONLY_A_STEP) * times[key]}
        uses = [*((call.tool.key, call.arguments) for call in calls), *((key, {}) for key in self._passes)]
        for case in self._cases:
            uses += [(tool.key, {}) for tool in case.route]
            uses += [(t.key, dict(call.args)) for call in expected_calls(case.task) for t in case.tools(call.tool)]
            # The calls of a task's only turn are not run, so nothing would follow them.
            steps -= {tool.key for tool in case.route if case.task.setup.max_turns == 1}
        by_tool = map_reduce(uses, lambda use: use[0], lambda use: use[1], lambda given: set[str]().union(*given))
        return {key: names for key, names in by_tool.items() if key not in steps}

    def _tools_that_passed(self) -> Iterator[tuple[str, ToolKey]]:
        """Each passed task with the tools that it needed for writing, or all that it called if it names no route."""
        for row in self._rows:
            writing = {tool.key for tool in row.case.route if not tool.read_only}
            passed = (graded.trial.transcript for graded in row.graded if graded.grade.passed)
            for name in {call.name for transcript in passed for call in transcript.calls}:
                tool = self._registry.by_shown_name.get(name)
                if tool and (tool.key in writing or not row.case.route):
                    yield row.case.id, tool.key


def _made_no_call(row: Row) -> bool:
    return any(graded.grade.misses and not graded.trial.transcript.calls for graded in row.graded)


def _first_of(route: Sequence[Tool], keys: Set[ToolKey]) -> ToolKey | None:
    return next((tool.key for tool in route if tool.key in keys), None)
