"""Groups the mistakes of many trials into findings, and ranks them by the tasks that each costs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from more_itertools import map_reduce

from scorecard.grade.route import expected_calls
from scorecard.records import Model, Tool
from scorecard.score.mistakes import HABITS, Habit, Mistake, once_each
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.row import Row

MOST_FINDINGS = 5  # A report shows only this many, and folds the rest.
# One remedy serves all of a server's tools for these habits, so each is a single finding for the server.
_OF_A_SERVER: set[Habit] = {"no_call", "too_early", "needless_call", "half_done", "wrong_outcome", "wrong_skill"}
# These are the same habit on any server, and the same override mends them there.
_OF_ANY_SERVER: set[Habit] = {"no_access", "gave_up", "loop", "false_success"}
_OF_A_MODEL: set[Habit] = {"unreadable_call", "cut_off", "misread"}

Owner = Literal["server", "model"]  # who can mend a finding: the server's author, or whoever runs the model


@dataclass(frozen=True)
class Finding:
    habit: Habit
    mistakes: tuple[Mistake, ...]

    @property
    def key(self) -> str:
        """Names the finding, whatever its rank and its counts."""
        return _key(self.mistakes[0])

    @property
    def is_of_jobs(self) -> bool:
        return self.mistakes[0].row.case.counts_as_job

    @property
    def owner(self) -> Owner:
        return "model" if self.habit in _OF_A_MODEL or self.mistakes[0].unseen else "server"

    def of(self, model: Model) -> "Finding":
        """The part of the finding that one model showed."""
        return Finding(self.habit, tuple(mistake for mistake in self.mistakes if mistake.row.case.model is model))

    @cached_property
    def rows(self) -> list[Row]:
        return once_each(mistake.row for mistake in self.mistakes)

    @cached_property
    def costs(self) -> list[tuple[Model, int]]:
        """Each model with its failed tasks, most first."""
        by_tag = map_reduce(self.rows, lambda row: row.case.model.tag, lambda row: row.case.model)
        return sorted(((models[0], len(models)) for models in by_tag.values()), key=lambda cost: -cost[1])

    @cached_property
    def example(self) -> Mistake:
        """A short request, with few calls, of the model that fails most tasks."""
        model, tasks = self.costs[0]
        own = self.of(model).mistakes
        is_of_joined = 2 * sum(_is_joined(row) for row in self.rows if row.case.model is model) > tasks

        def rank(mistake: Mistake) -> tuple[bool, bool, int, bool]:
            task, calls = mistake.row.case.task, mistake.graded.trial.transcript.calls
            size = max(len(calls), len(expected_calls(task)), 1)
            lacks_source = self.habit == "guessed_value" and not mistake.wanted
            return _is_joined(mistake.row) != is_of_joined, lacks_source, size, len(mistake.prompt) > 80

        return min(own, key=rank)

    @property
    def column(self) -> str:
        """Where the habit can be mended: on its own server, unless it shows mostly among other servers' tools."""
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
    """The findings of the current rows, by the tasks that each costs the model that it costs most.

    Jobs and other tasks never share a finding.
    """
    groups = map_reduce((mistake for mistake in current_mistakes(rows) if not mistake.is_symptom), _key)
    findings = [Finding(mistakes[0].habit, tuple(mistakes)) for mistakes in groups.values()]
    return sorted(findings, key=lambda found: (-found.costs[0][1], -len(found.rows), HABITS.index(found.habit)))


def _is_joined(row: Row) -> bool:
    return row.case.registry.is_joined


def _key(mistake: Mistake) -> str:
    """A text that is equal for mistakes that one change could mend."""
    tool, case = mistake.tool or mistake.wanted, mistake.row.case
    if mistake.habit in _OF_A_MODEL:
        subject = [case.model.tag]
    elif mistake.habit in _OF_ANY_SERVER:
        subject = []
    elif mistake.habit in _OF_A_SERVER or tool is None:
        subject = [mistake.server or ""]
    else:
        # A server's tools often share an argument, and a model then treats it alike in each of them.
        subject = [tool.server, mistake.argument or tool.listed_name]
    kind = "jobs" if case.counts_as_job else "tasks"
    return "/".join([kind, mistake.habit, *subject, *(["template"] if mistake.unseen else [])])


def _by_frequency(tools: Iterable[Tool | None]) -> list[Tool]:
    known = [tool for tool in tools if tool]
    by_key = {tool.key: tool for tool in reversed(known)}
    return [by_key[key] for key, _ in Counter(tool.key for tool in known).most_common()]
