"""Intervals and tests. The unit is always the task: repeats of one task are not independent evidence."""

import math
from collections.abc import Iterable, Sequence

ALPHA = 0.05
_Z = 1.959964
_ROUNDING = 1e-9


def reaches(rate: float, least: float) -> bool:
    """Whether a rate is at least `least`, allowing for the rounding of floats."""
    return rate >= least - _ROUNDING


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def interval(rates: Iterable[float | None]) -> tuple[float, float] | None:
    """Wilson's 95% interval for the mean of per-task rates.

    A rate between 0 and 1 varies no more than a coin with the same mean, so repeats only make the interval safer.
    """
    known = [rate for rate in rates if rate is not None]
    if not known:
        return None
    n, p = len(known), math.fsum(known) / len(known)
    centre = p + _Z**2 / (2 * n)
    spread = _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n * n))
    scale = 1 + _Z**2 / n
    return (0.0 if p == 0 else (centre - spread) / scale), (1.0 if p == 1 else (centre + spread) / scale)


def pass_hat(passes: int, runs: int, k: int) -> float:
    """The chance that k repeats all pass, estimated without bias from `runs` of them."""
    return math.comb(passes, k) / math.comb(runs, k)


def sign_test(towards: int, against: int) -> float:
    """The exact one-sided p-value: how often fair coins would put this many flips on one side."""
    flips = towards + against
    ways, tail = 1, 0
    for others in range(against + 1):
        tail += ways
        ways = ways * (flips - others) // (others + 1)
    return tail / (1 << flips)


def threshold(flips: Sequence[int]) -> float:
    """The p-value that a cell must reach, given each cell's number of flips.

    This is Tarone's correction. It divides the level among only the cells with enough flips to reach that level.
    """
    k = 1
    while sum(0.5**count <= ALPHA / k for count in flips) > k:
        k += 1
    return ALPHA / k


def fewest_flips(level: float = ALPHA) -> int:
    """How many tasks must flip one way, and none the other, to reach `level`."""
    return math.ceil(-math.log2(level))
