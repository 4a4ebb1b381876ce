"""Seeded simulations of the intervals and of the verdict. `pytest -s` prints the figures that the docs quote."""

import math
import random
from functools import cache
from itertools import product
from statistics import fmean

import pytest

from scorecard.compare.commits import across_models
from scorecard.compare.verdicts import CellChange, Pair, decide, overall
from scorecard.score.statistics import fall_test, interval, pass_hat, permutation_test, sign_test, threshold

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
            verdict([CellChange("ok", pairs) for pairs in ([Pair("", 1, 0) for _ in range(8)] + rest, *others)])
            == "regressed"
        )
    print(f"caught {fmean(caught):.1%}")
    assert fmean(caught) >= 0.9


def simulate(luck, before, after, *, models, repeats=1, reworded=0.0, copies=1):
    """The whole verdict on a column. The sides hold each task's chance on each model; a tool has four tasks.

    A reworded task has no partner, and each request is sent under `copies` ids.
    """
    cells, tagged, lost = [], [], [luck.random() < reworded for _ in before]
    for tag in range(models):
        cells.append(cell := CellChange("ok", unpaired=([], [])))
        for task, sides in enumerate(zip(before, after, strict=True)):
            old, new = (measure(luck, side[tag], repeats) for side in sides)
            if lost[task]:
                cell.unpaired[0].append(old)
                cell.unpaired[1].append(new)
            else:
                cell.pairs += [Pair("", old, new, ties=((tag, task),), tools=(("s", task // 4),))] * copies
        tagged += [(tag, pair) for pair in cell.pairs]
    return verdict([*cells, *across_models(tagged).values()])


def test_noise_alone_is_seldom_called_a_regression_by_all_the_tests_together():
    luck, alarms = random.Random(4), {}
    shapes = ((12, 1, 3), (40, 1, 1), (12, 3, 1), (20, 8, 1))
    for (tasks, models, repeats), (reworded, copies) in product(shapes, ((0, 1), (0, 3), (0.3, 1), (1, 1))):
        verdicts = []
        for _ in range(400):
            suite = [[luck.betavariate(3.5, 1.5)] * models for _ in range(tasks)]
            options = {"models": models, "repeats": repeats, "reworded": reworded, "copies": copies}
            verdicts.append(simulate(luck, suite, suite, **options))
        alarms[tasks, models, reworded, copies] = verdicts.count("regressed") / len(verdicts)
    print(f"most false alarms with tools and unpaired tasks {max(alarms.values()):.1%}")
    assert max(alarms.values()) <= 0.05


@pytest.mark.parametrize(
    ("broken", "models", "reworded"), [(4, 8, 0), (20, 1, 1)], ids=["one tool on all models", "half, all reworded"]
)
def test_a_break_that_no_cells_pairs_can_prove_is_caught(broken, models, reworded):
    luck, before = random.Random(5), [[0.98] * models] * 40
    after = [[0] * models] * broken + before[broken:]
    caught = fmean(simulate(luck, before, after, models=models, reworded=reworded) == "regressed" for _ in range(300))
    print(f"caught {caught:.1%}")
    assert caught >= 0.9


def test_known_values():
    assert interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert sign_test(8, 2) == 56 / 1024
    assert pass_hat(3, 4, 2) == 0.5
    assert (threshold([1 / 32, 1 / 2, 1 / 4, 1]), threshold([1 / 512, 1 / 512, 1 / 2])) == (0.05, 0.025)
    assert fall_test(0, 0, [1, 1, 1, 0], [1, 0, 0, 0]) == pytest.approx((17 / 70, 1 / 70))  # Fisher's tea tasting
    assert fall_test(8, 2, [1], [1]) == (sign_test(8, 2), 1 / 1024)
    assert fall_test(2, 0, [1, 1], [0, 0]) == pytest.approx((1 / 24, 1 / 24))


@pytest.mark.parametrize("seed", range(20))
def test_the_permutation_test_counts_every_way_to_deal_the_signs(seed):
    draw = random.Random(seed)
    sizes = [draw.choice([0, 5, -5, draw.randint(-400, 1000)]) for _ in range(8)]
    sums = [sum(signed) for signed in product(*((size, -size) for size in sizes))]
    assert permutation_test([size / 1000 for size in sizes]) == fmean(total >= sum(sizes) for total in sums)
