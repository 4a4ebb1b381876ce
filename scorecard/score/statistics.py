"""Intervals and tests. The unit is always that of a `Sample`, and never a repeat."""

import math
from collections.abc import Collection, Iterable, Sequence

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
    """Wilson's 95% interval for the mean of independent rates.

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


def permutation_test(falls: Sequence[float]) -> float:
    """The exact one-sided p-value: how often random signs would give these falls, in thousandths, as large a sum."""
    sizes = [round(fall * 1000) for fall in falls]
    # The sum is as large if the sizes that draw a minus add up to no more than the real rises do.
    chances = [1.0] + [0.0] * -sum(size for size in sizes if size < 0)
    for size in sizes:
        chances = [(plus + minus) / 2 for plus, minus in zip(chances, [0.0] * abs(size) + chances, strict=False)]
    return math.fsum(chances)


def fall_test(worse: int, better: int, old: Sequence[float], new: Sequence[float]) -> tuple[float, float]:
    """The exact one-sided p-value of a fall, and the least p-value that these data could have given.

    Pairs flip like fair coins, as in the sign test. The rates in `old` and `new` have no partner, so they are dealt
    to the two sides at random, as in Fisher's test. The statistic is the number of high rates on the old side.
    """
    middle, size, flips = mean([*old, *new]) or 0.0, len(old) + len(new), worse + better
    high_old, high_new = (sum(not reaches(middle, rate) for rate in side) for side in (old, new))
    high = high_old + high_new
    deals = {
        dealt: math.comb(high, dealt) * math.comb(size - high, len(old) - dealt) / math.comb(size, len(old))
        for dealt in range(min(high, len(old)) + 1)
    }
    needed = {dealt: max(0, worse + high_old - dealt) for dealt in deals}
    p_value = math.fsum(deals[dealt] * sign_test(n, flips - n) for dealt, n in needed.items() if n <= flips)
    return min(p_value, 1.0), deals[max(deals)] * 0.5**flips


def spread_test(groups: Collection[tuple[int, int]]) -> float:
    """The exact p-value of the falls in those groups that have no rise. Each group counts its falls and its rises."""
    falls = sum(worse for worse, better in groups if not better)
    # The chance of each number of such falls. The last entry stands for as many as were seen, or more.
    chances = [1.0] + [0.0] * falls
    for size in map(sum, groups):
        moved = [chance * 0.5**size for chance in chances]
        chances = [chance - part for chance, part in zip(chances, moved, strict=True)]
        for number, part in enumerate(moved):
            chances[min(number + size, falls)] += part
    return chances[falls]


def threshold(least: Sequence[float], alpha: float = ALPHA) -> float:
    """The p-value that a test must reach, given the least p-value that each test could have given.

    This is Tarone's correction. It divides the level among only the tests that have the data to reach that level.
    """
    k = 1
    while sum(p_value <= alpha / k for p_value in least) > k:
        k += 1
    return alpha / k


def fewest_flips(level: float = ALPHA) -> int:
    """How many tasks must flip one way, and none the other, to reach `level`."""
    return math.ceil(-math.log2(level))
