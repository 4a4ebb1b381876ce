"""What `prune` stores in place of the trials that it removes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Point:
    """How a cell stood after a sweep."""

    date: str
    rates: tuple[float | None, ...]  # the pass rate of each task that had been measured by then
    changes: tuple[str, ...]  # what differed from the point before
    interval: tuple[float, float] | None = None  # The rates alone do not say which tasks are one piece of evidence.
    sweep: str = ""  # when that sweep began; a point without it stands for the end of its date
    carried: int = 0  # the tasks that this sweep did not measure, and that keep an earlier result

    @property
    def key(self) -> tuple[str, str]:
        return self.date, self.sweep


@dataclass(frozen=True, slots=True)
class CellHistory:
    """A cell's figures by date, as they were graded when their trials were pruned."""

    at: str
    cell: tuple[str, str, str]  # tag, name and kind
    points: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class PrunedJournal:
    """Says that a journal's first lines have been pruned, so that no other copy of the journal brings them back."""

    at: str
    name: str  # its path in the results folder
    lines: int
