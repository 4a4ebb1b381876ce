"""Whether the differences between two sides prove anything."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import fsum
from typing import Literal, NamedTuple

from scorecard.plan.counting import Status
from scorecard.score.row import Graded
from scorecard.score.sample import Sample, Ties
from scorecard.score.statistics import fall_test, mean, reaches, sign_test, threshold

Verdict = Literal["regressed", "inconclusive", "improved", "unchanged"]
GRAVITY: tuple[Verdict, ...] = ("regressed", "inconclusive", "improved", "unchanged")


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    """A task's pass rate on both sides, over the repeats that both have."""

    task: str
    before: float
    after: float
    changed: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    ties: Ties = field(default_factory=lambda: (object(),))
    tools: tuple[tuple[str, str], ...] = ()  # the keys of the tools that the task needs
    example: tuple[Graded, Graded] | None = None  # for a flip, a repeat that shows it


class Whole(NamedTuple):
    """One side's rate over all its tasks, paired or not."""

    rate: float | None
    measured: int  # the tasks that are behind the rate
    tasks: int


@dataclass
class CellChange:
    """One group of tasks on both sides: a cell, or one tool's tasks in every cell."""

    status: Status  # on the new side
    pairs: list[Pair] = field(default_factory=list)
    not_comparable: dict[str, str] = field(default_factory=dict)  # by task id: why it has no pair
    pending: list[str] = field(default_factory=list)  # what the new side has changed and not yet measured
    unpaired: tuple[Sequence[float], Sequence[float]] = ((), ())  # each side's rates of the evidence without a partner
    whole: tuple[Whole, Whole] | None = None  # Without this, the pairs are all that there is.
    broken: str | None = None  # why the set-up, which could run these tasks before, no longer can
    verdict: Verdict = "unchanged"
    p_value: float = 1.0
    tested_unpaired: bool = False  # The p-value is that of the test that takes in `unpaired`.

    @property
    def worse(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.after < pair.before]

    @property
    def better(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.after > pair.before]

    @property
    def before(self) -> float | None:
        return self.whole[0].rate if self.whole else mean(pair.before for pair in self.pairs)

    @property
    def after(self) -> float | None:
        return self.whole[1].rate if self.whole else mean(pair.after for pair in self.pairs)

    @property
    def flips(self) -> tuple[int, int]:
        """How many pieces of evidence got worse, and how many better."""
        if all(pair.before == pair.after for pair in self.pairs):
            return 0, 0
        gains = [fsum(p.after - p.before for p in piece) for piece in Sample.of(self.pairs, lambda p: p.ties).units]
        return sum(not reaches(gain, 0) for gain in gains), sum(not reaches(0, gain) for gain in gains)


def decide(cells: Sequence[CellChange]) -> float:
    """Gives each cell its verdict and p-value, and returns the level that all their tests share."""
    least: dict[Hashable, float] = {}  # Tests of the same replies are one test.
    counts = [cell.flips for cell in cells]
    for cell, (worse, better) in zip(cells, counts, strict=True):
        cell.p_value = sign_test(max(worse, better), min(worse, better))
        least[frozenset((p.ties[0], p.after > p.before) for p in (*cell.worse, *cell.better))] = 0.5 ** (worse + better)
        # Only a fall is tested unpaired, because replacing hard tasks with easy ones is no gain.
        if all(cell.unpaired) and len({*cell.unpaired[0], *cell.unpaired[1]}) > 1:
            p_value, least[id(cell)] = fall_test(worse, better, *cell.unpaired)
            if p_value < cell.p_value:
                cell.p_value, cell.tested_unpaired = p_value, True
    level = threshold(list(least.values()))
    for cell, (worse, better) in zip(cells, counts, strict=True):
        proven = cell.p_value <= level
        if cell.broken or (proven and (cell.tested_unpaired or worse > better)):
            cell.verdict = "regressed"
        elif proven and cell.status == "ok":
            cell.verdict = "improved"
        else:
            doubtful = cell.worse or cell.better or cell.not_comparable or cell.status != "ok"
            cell.verdict = "inconclusive" if doubtful else "unchanged"
    return level


def overall(cells: Sequence[CellChange], *, complete: bool = True) -> Verdict:
    """A proven regression outranks every other verdict. A proven gain outranks noise only if nothing is missing."""
    verdicts = {cell.verdict for cell in cells}
    if not complete or any(cell.status != "ok" for cell in cells):
        verdicts.add("inconclusive")
    elif "improved" in verdicts:
        verdicts.discard("inconclusive")
    return min(verdicts, key=GRAVITY.index, default="unchanged")
