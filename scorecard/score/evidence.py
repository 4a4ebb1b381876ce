"""Evidence is counted once: cases that share a request, a task or a family are one piece of it."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from more_itertools import map_reduce

from scorecard.plan.cases import Case
from scorecard.score.statistics import interval, mean

Item = TypeVar("Item")
Ties = tuple[Hashable, ...]
Rated = tuple[Case, float | None]


def ties_of(case: Case) -> Ties:
    """Two cases with any of these values in common are not independent. The request comes first."""
    task, tag = case.task, case.model.tag
    return case.fingerprint, (tag, id(task)), *([(tag, task.family)] if task.family else [])


def pieces(items: Iterable[Item], ties: Callable[[Item], Ties]) -> list[list[Item]]:
    """Groups the items that have a tie in common, directly or through other items."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(tie: Hashable) -> Hashable:
        while (above := leaders.setdefault(tie, tie)) != tie:
            leaders[tie], tie = leaders[above], above
        return tie

    tied = [(item, ties(item)) for item in items]
    for _, (first, *others) in tied:
        for other in others:
            leaders[leader(other)] = leader(first)
    return list(map_reduce(tied, lambda entry: leader(entry[1][0]), lambda entry: entry[0]).values())


def interval_of(rated: Iterable[Rated]) -> tuple[float, float] | None:
    """The 95% interval over the pieces of evidence. It is widened, if need be, to hold the mean over the cases."""
    known = [(case, rate) for case, rate in rated if rate is not None]
    bounds = interval(mean(rate for _, rate in piece) for piece in pieces(known, lambda entry: ties_of(entry[0])))
    shown = mean(rate for _, rate in known)
    return None if bounds is None or shown is None else (min(bounds[0], shown), max(bounds[1], shown))
