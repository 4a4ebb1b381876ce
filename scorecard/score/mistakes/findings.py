"""Groups the mistakes of many trials into findings, and ranks them by the tasks that each costs."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from more_itertools import map_reduce

from scorecard.grade.route import expected_calls
from scorecard.records import ALL, Model, Tool
from scorecard.score.mistakes import HABITS, Habit, Mistake
from scorecard.score.mistakes.reading import mistakes_of
from scorecard.score.row import Row

# One remedy serves all of a server's tools for these habits, so each is a single finding for the server.
_OF_A_SERVER: set[Habit] = {"no_call", "too_early", "needless_call", "half_done", "wrong_outcome", "wrong_skill"}
_OF_A_MODEL: set[Habit] = {"unreadable_call", "cut_off"}


@dataclass(frozen=True)
class Finding:
    habit: Habit
    mistakes: tuple[Mistake, ...]

    @cached_property
    def costs(self) -> list[tuple[Model, int]]:
        """Each model with its failed tasks, most first. A task that also fails in `all` counts once."""
        by_tag = map_reduce(self.mistakes, lambda mistake: mistake.row.case.model.tag, lambda mistake: mistake.row.case)
        costs = [(cases[0].model, len({case.task.key for case in cases})) for cases in by_tag.values()]
        return sorted(costs, key=lambda cost: -cost[1])

    @property
    def tasks(self) -> int:
        return sum(tasks for _, tasks in self.costs)

    @cached_property
    def example(self) -> Mistake:
        """A short request of the model that suffers most, preferably in a trial that shows nothing else."""
        own = [mistake for mistake in self.mistakes if mistake.row.case.model is self.costs[0][0]]

        in_all_only = {s.row.case.task.key for s in own} - {s.row.case.task.key for s in own if not _in_all(s)}
        is_of_all = 2 * len(in_all_only) > self.costs[0][1]

        def rank(mistake: Mistake) -> tuple[bool, bool, int, bool]:
            task, calls = mistake.row.case.task, mistake.graded.trial.transcript.calls
            size = max(len(calls), len(expected_calls(task)), 1)
            return _in_all(mistake) != is_of_all, task.scenario, size, len(mistake.prompt) > 80

        return min(own, key=rank)

    @property
    def column(self) -> str:
        """Where the habit can be mended: on its own server, unless it shows mostly among every server's tools."""
        return self.example.row.case.registry.name

    @property
    def tools(self) -> list[Tool]:
        """The tools that were called, most often first."""
        return _by_frequency(mistake.tool for mistake in self.mistakes)

    @property
    def wanted(self) -> list[Tool]:
        """The tools that the tasks needed, most often first."""
        return _by_frequency(mistake.wanted for mistake in self.mistakes)


def find(rows: Iterable[Row]) -> list[Finding]:
    """The findings of the current rows, costliest first. A control is meant to fail, and so has none."""
    current = (row for row in rows if row.status == "ok" and not row.case.control)
    groups = map_reduce((mistake for row in current for mistake in mistakes_of(row)), _subject)
    findings = [Finding(mistakes[0].habit, tuple(mistakes)) for mistakes in groups.values()]
    return sorted(findings, key=lambda finding: (-finding.tasks, HABITS.index(finding.habit)))


def _in_all(mistake: Mistake) -> bool:
    return mistake.row.case.registry.name == ALL


def _subject(mistake: Mistake) -> Hashable:
    """A value that is equal for mistakes that one change could mend."""
    tool, case = mistake.tool or mistake.wanted, mistake.row.case
    if mistake.habit in _OF_A_MODEL:
        return mistake.habit, case.model.tag
    if mistake.habit in _OF_A_SERVER or tool is None:
        return mistake.habit, mistake.tool.server if mistake.tool else case.task.home
    # A server's tools often share an argument, and a model then treats it alike in each of them.
    return mistake.habit, tool.server, mistake.argument or tool.listed_name


def _by_frequency(tools: Iterable[Tool | None]) -> list[Tool]:
    known = [tool for tool in tools if tool]
    by_key = {tool.key: tool for tool in reversed(known)}
    return [by_key[key] for key, _ in Counter(tool.key for tool in known).most_common()]
