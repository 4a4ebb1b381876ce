"""Groups the slips of many trials into findings, and ranks them by the tasks that each costs."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from more_itertools import map_reduce

from scorecard.grade.route import expected_calls
from scorecard.records import ALL, Model, Tool
from scorecard.score.habits import HABITS, Habit, Slip, slips_of
from scorecard.score.row import Row

# One remedy serves all of a server's tools for these habits, so each is a single finding for the server.
_OF_A_SERVER: set[Habit] = {"refusal", "too_early", "needless_call", "half_done", "wrong_outcome", "wrong_skill"}
_OF_A_MODEL: set[Habit] = {"unreadable_call", "cut_off"}


@dataclass(frozen=True)
class Finding:
    habit: Habit
    slips: tuple[Slip, ...]

    @cached_property
    def costs(self) -> list[tuple[Model, int]]:
        """Each model with its failed tasks, most first. A task that also fails in `all` counts once."""
        by_tag = map_reduce(self.slips, lambda slip: slip.row.case.model.tag, lambda slip: slip.row.case)
        costs = [(cases[0].model, len({case.task.key for case in cases})) for cases in by_tag.values()]
        return sorted(costs, key=lambda cost: -cost[1])

    @property
    def tasks(self) -> int:
        return sum(tasks for _, tasks in self.costs)

    @cached_property
    def example(self) -> Slip:
        """A short request of the model that suffers most, preferably in a trial that shows nothing else."""
        own = [slip for slip in self.slips if slip.row.case.model is self.costs[0][0]]

        in_all_only = {s.row.case.task.key for s in own} - {s.row.case.task.key for s in own if not _in_all(s)}
        is_of_all = 2 * len(in_all_only) > self.costs[0][1]

        def rank(slip: Slip) -> tuple[bool, bool, int, bool]:
            task, calls = slip.row.case.task, slip.graded.trial.transcript.calls
            size = max(len(calls), len(expected_calls(task)), 1)
            return _in_all(slip) != is_of_all, task.scenario, size, len(slip.prompt) > 80

        return min(own, key=rank)

    @property
    def column(self) -> str:
        """Where the habit can be mended: on its own server, unless it shows mostly among every server's tools."""
        return self.example.row.case.registry.name

    @property
    def tools(self) -> list[Tool]:
        """The tools that were called, most often first."""
        return _by_frequency(slip.tool for slip in self.slips)

    @property
    def wanted(self) -> list[Tool]:
        """The tools that the tasks needed, most often first."""
        return _by_frequency(slip.wanted for slip in self.slips)


def find(rows: Iterable[Row]) -> list[Finding]:
    """The findings of the current rows, costliest first. A control is meant to fail, and so has none."""
    current = (row for row in rows if row.status == "ok" and not row.case.control)
    groups = map_reduce((slip for row in current for slip in slips_of(row)), _subject)
    findings = [Finding(slips[0].habit, tuple(slips)) for slips in groups.values()]
    return sorted(findings, key=lambda finding: (-finding.tasks, HABITS.index(finding.habit)))


def _in_all(slip: Slip) -> bool:
    return slip.row.case.registry.name == ALL


def _subject(slip: Slip) -> Hashable:
    """A value that is equal for slips that one change could mend."""
    tool, case = slip.tool or slip.wanted, slip.row.case
    if slip.habit in _OF_A_MODEL:
        return slip.habit, case.model.tag
    if slip.habit in _OF_A_SERVER or tool is None:
        return slip.habit, slip.tool.server if slip.tool else case.task.home
    # A server's tools often share an argument, and a model then treats it alike in each of them.
    return slip.habit, tool.server, slip.argument or tool.listed_name


def _by_frequency(tools: Iterable[Tool | None]) -> list[Tool]:
    known = [tool for tool in tools if tool]
    by_key = {tool.key: tool for tool in reversed(known)}
    return [by_key[key] for key, _ in Counter(tool.key for tool in known).most_common()]
