"""Which results are independent, and which may be counted at all. Every interval, test and split starts here."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

from more_itertools import map_reduce

from scorecard.plan.cases import Case
from scorecard.plan.counting import worst
from scorecard.records import Trial
from scorecard.score.row import Row
from scorecard.score.statistics import interval, mean

Item = TypeVar("Item")
Ties = tuple[Hashable, ...]


def ties_of(case: Case) -> Ties:
    """Two cases with any of these values in common are not independent. The request comes first."""
    task, tag = case.task, case.model.tag
    return case.fingerprint, (tag, task.key), *([(tag, task.family)] if task.family else [])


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
    status = worst(row.status for row in rows)
    counted = [row for row in rows if row.trials and (row.status != "stale" or status == "stale")]
    trials = [trial for row in counted for trial in row.trials]
    one_version = len({(trial.inputs.model, trial.inputs.tools) for trial in trials}) == 1
    complete = status == "ok" or (one_version and all(row.status == "stale" for row in rows))
    return counted if is_representative(trials, complete=complete) else []


def is_representative(trials: Iterable[Trial], *, complete: bool) -> bool:
    """A cross-check measures only the tasks that another model failed, so a partly cross-checked cell has no rate."""
    return complete or not any(trial.cross_check for trial in trials)
