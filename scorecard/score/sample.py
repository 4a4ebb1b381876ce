"""Which results are independent, and which may be counted at all. Every interval, test and split starts here."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

from more_itertools import map_reduce

from scorecard.plan.cases import Case
from scorecard.plan.counting import worst
from scorecard.records import Model, Task, Trial
from scorecard.score.row import Row
from scorecard.score.statistics import interval, mean

Item = TypeVar("Item")
Ties = tuple[Hashable, ...]

_QUANTISATION = re.compile(r"[-_.:@](?:i?q\d\w*|b?fp?(?:8|16|32)|\dbit|awq|gptq|gguf|latest)\b")
_SHARED_INPUTS = ("model", "tools", "skill", "instructions", "system")


def ties_of(case: Case) -> Ties:
    """Two cases with any of these values in common ask one thing: as one task, one request or one family."""
    return *task_ties(case.task), case.fingerprint


def task_ties(task: Task) -> Ties:
    return task.key, *([f"family {task.family}"] if task.family else [])


def weights_of(model: Model, trials: Iterable[Trial]) -> Ties:
    """Two models with any of these values in common are related, and tend to make the same mistakes."""
    name = (model.local.hub or model.local.path if model.local else None) or model.id
    return _QUANTISATION.sub("", name.lower()), *(trial.engine.digest for trial in trials if trial.engine.digest)


@dataclass(frozen=True)
class Sample(Generic[Item]):
    """Independent units of evidence. The items of a unit share a request, a task or a family, and count once."""

    units: Sequence[Sequence[Item]]

    @staticmethod
    def of(items: Iterable[Item], ties: Callable[[Item], Ties]) -> "Sample[Item]":
        """Joins the items that have a tie in common, directly or through other items."""
        leaders: dict[Hashable, Hashable] = {}

        def leader(tie: Hashable) -> Hashable:
            while (above := leaders.setdefault(tie, tie)) != tie:
                leaders[tie], tie = leaders[above], above
            return tie

        tied = [(item, ties(item)) for item in items]
        for _, (first, *others) in tied:
            for other in others:
                leaders[leader(other)] = leader(first)
        return Sample(list(map_reduce(tied, lambda entry: leader(entry[1][0]), lambda entry: entry[0]).values()))

    def __len__(self) -> int:
        return len(self.units)

    def means(self, value: Callable[[Item], float | None]) -> list[float]:
        """The mean value of each unit that has one."""
        return [known for unit in self.units if (known := mean(map(value, unit))) is not None]

    def interval(self, rate: Callable[[Item], float | None]) -> tuple[float, float] | None:
        """The 95% interval over the units. It is widened, if need be, to hold the mean over the items."""
        bounds, shown = interval(self.means(rate)), mean(rate(item) for unit in self.units for item in unit)
        return None if bounds is None or shown is None else (min(bounds[0], shown), max(bounds[1], shown))


def interval_of(rows: Iterable[Row], name: str = "pass_rate") -> tuple[float, float] | None:
    """The interval of one of the rows' rates."""
    rated = (row for row in rows if getattr(row, name) is not None)
    return Sample.of(rated, lambda row: ties_of(row.case)).interval(attrgetter(name))


def behind_rates(rows: Sequence[Row]) -> list[Row]:
    """The rows of a cell that enter its rates. Stale rows enter only if the whole cell is marked stale."""
    status, rows = worst(row.status for row in rows), _not_left_out(rows)
    counted = [row for row in rows if row.graded and (row.status != "stale" or status == "stale")]
    if not is_representative((trial for row in counted for trial in row.trials), complete=_is_complete(rows)):
        return []
    return _of_one_version(counted) if status == "stale" else counted


def is_representative(trials: Iterable[Trial], *, complete: bool) -> bool:
    """A cross-check measures only the tasks that another model failed, so a partly cross-checked cell has no rate."""
    return complete or not any(trial.cross_check for trial in trials)


def chosen_by_outcome(cells: Iterable[Sequence[Row]]) -> set[Case]:
    """The cases that no test may use: those that were measured in an unfinished cell since a cross-check began."""
    chosen: set[Case] = set()
    for rows in (rows for rows in map(_not_left_out, cells) if not _is_complete(rows)):
        for alike in map_reduce(rows, lambda row: row.status == "stale").values():
            if began := min((trial.at for row in alike for trial in row.trials if trial.cross_check), default=None):
                chosen |= {row.case for row in alike if any(trial.at >= began for trial in row.trials)}
    return chosen


def _not_left_out(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.status != "left_out"]


def _is_complete(rows: Sequence[Row]) -> bool:
    """Whether every row was measured, and on one version."""
    statuses, measured = {row.status for row in rows}, [row for row in rows if row.graded]
    return statuses == {"ok"} or (statuses == {"stale"} and len(_of_one_version(measured)) == len(measured))


def _of_one_version(rows: list[Row]) -> list[Row]:
    """A sweep that was cut short leaves two versions in a cell, and a blend of them is a figure that neither had."""

    def weight(alike: list[Row]) -> tuple[int, bool]:
        # A task that needs a hidden tool fails without a request, so it says nothing about the rest of its version.
        return sum(not row.graded[0].trial.skipped for row in alike), alike[0].status == "stale"

    for part in map(attrgetter, _SHARED_INPUTS):
        shared = map_reduce(rows, lambda row: part(row.case.inputs)).values()  # noqa: B023
        versions = (map_reduce(some, lambda row: part(row.graded[0].trial.inputs)).values() for some in shared)  # noqa: B023
        kept = {row.case for found in versions for row in max(found, key=weight)}
        rows = [row for row in rows if row.case in kept]
    return rows
