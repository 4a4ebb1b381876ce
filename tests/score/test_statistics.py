"""Seeded simulations of the intervals and of the verdict. `pytest -s` prints the figures that the docs quote."""

import math
import random
from functools import cache
from itertools import product
from statistics import fmean

import pytest

from scorecard.score.compare import CellChange, Pair, decide, overall
from scorecard.score.statistics import interval, pass_hat, sign_test, threshold

TRUE_RATES = [0.5 + 0.04 * step for step in range(13)]


@cache
def clopper_pearson_lower(passes, n):
    low, high = 0.0, 1.0
    for _ in range(30 * bool(passes)):
        p = (low + high) / 2
        tail = sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(passes, n + 1))
        low, high = (p, high) if tail < 0.025 else (low, p)
    return low


def chances(luck, rate, tasks, spread):
    """Each task's chance of passing: always 0 or 1 (`stable`), widely spread (`mixed`), or the same (`flaky`)."""
    if spread == "mixed":
        return [luck.betavariate(rate, 1 - rate) for _ in range(tasks)]
    return [float(luck.random() < rate) if spread == "stable" else rate for _ in range(tasks)]


def measure(luck, chance, repeats):
    return sum(luck.random() < chance for _ in range(repeats)) / repeats


def verdict(cells):
    decide(cells)
    return overall(cells)


def test_intervals_cover_the_truth_and_are_no_wider_than_clopper_pearsons():
    luck, coverages, ratios = random.Random(1), [], []
    for tasks, repeats, spread in product((8, 20, 50), (1, 3, 5), ("stable", "mixed", "flaky")):
        covered, widths, exact = [], [], []
        for rate in TRUE_RATES * 100:
            rates = [measure(luck, chance, repeats) for chance in chances(luck, rate, tasks, spread)]
            low, high = interval(rates)
            covered.append(low <= rate <= high)
            widths.append(high - low)
            passes = round(sum(rates))
            exact.append(1 - clopper_pearson_lower(tasks - passes, tasks) - clopper_pearson_lower(passes, tasks))
        coverages.append(fmean(covered))
        ratios.append(fmean(widths) / fmean(exact))
    print(f"least coverage {min(coverages):.1%}, greatest width {max(ratios):.2f} of Clopper-Pearson's")
    assert min(coverages) >= 0.93 and max(ratios) <= 1


def test_noise_alone_is_seldom_called_a_regression():
    luck, alarms = random.Random(2), []
    for (tasks, cells), repeats in product(((8, 10), (20, 4), (50, 1), (50, 4)), (1, 5)):
        suite = [chances(luck, 0.7, tasks, "flaky") for _ in range(cells)]
        verdicts = [
            verdict(
                [
                    CellChange("ok", [Pair("", measure(luck, c, repeats), measure(luck, c, repeats)) for c in cell])
                    for cell in suite
                ]
            )
            for _ in range(500)
        ]
        alarms.append(verdicts.count("regressed") / len(verdicts))
    print(f"most false alarms {max(alarms):.1%}")
    assert max(alarms) <= 0.05


def test_eight_broken_tasks_of_forty_are_caught_among_cells_with_a_little_noise():
    luck, caught = random.Random(3), []
    for _ in range(300):
        repeats = luck.randint(1, 5)
        rest = [Pair("", chance, chance) for chance in chances(luck, 0.8, 32, "stable")]
        others = [
            [Pair("", measure(luck, 0.98, repeats), measure(luck, 0.98, repeats)) for _ in range(40)] for _ in range(9)
        ]
        caught.append(
            verdict([CellChange("ok", pairs) for pairs in ([Pair("", 1, 0)] * 8 + rest, *others)]) == "regressed"
        )
    print(f"caught {fmean(caught):.1%}")
    assert fmean(caught) >= 0.9


def test_known_values():
    assert interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert sign_test(8, 2) == 56 / 1024
    assert pass_hat(3, 4, 2) == 0.5
    assert (threshold([5, 1, 2, 0]), threshold([9, 9, 1])) == (0.05, 0.025)
