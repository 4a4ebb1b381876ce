"""The intervals and tests against scipy, and seeded simulations. `pytest -m slow -s` prints the docs' figures."""

import random
from itertools import product
from statistics import fmean

import pytest
from scipy import stats

from scorecard.compare.pairs import Change, Pair
from scorecard.compare.verdicts import decide
from scorecard.score.statistics import (
    fall_test,
    interval,
    pass_hat,
    permutation_test,
    sign_test,
    spread_test,
    threshold,
)

TRUE_RATES = [0.5 + 0.04 * step for step in range(13)]


def test_known_values():
    assert interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert sign_test(8, 2) == 56 / 1024
    assert pass_hat(3, 4, 2) == 0.5
    assert (threshold([1 / 32, 1 / 2, 1 / 4, 1]), threshold([1 / 512, 1 / 512, 1 / 2])) == (0.05, 0.025)
    assert fall_test(0, 0, [1, 1, 1, 0], [1, 0, 0, 0]) == pytest.approx((17 / 70, 1 / 70))  # Fisher's tea tasting
    assert fall_test(8, 2, [1], [1]) == (sign_test(8, 2), 1 / 1024)
    assert fall_test(2, 0, [1, 1], [0, 0]) == pytest.approx((1 / 24, 1 / 24))


@pytest.mark.parametrize(("passes", "failures"), list(product((0, 1, 7, 40), (1, 5, 33))))
def test_the_sign_test_the_interval_and_fishers_test_agree_with_scipy(passes, failures):
    tasks, rates = passes + failures, [1] * passes + [0] * failures
    assert sign_test(passes, failures) == pytest.approx(stats.binomtest(passes, tasks, alternative="greater").pvalue)
    wilson = stats.binomtest(passes, tasks).proportion_ci(method="wilson")
    assert interval(rates) == pytest.approx(tuple(wilson), abs=1e-6)
    fisher = stats.fisher_exact([[passes, failures], [3, 9]], alternative="greater")
    assert fall_test(0, 0, rates, [1] * 3 + [0] * 9)[0] == pytest.approx(fisher.pvalue)
    assert pass_hat(passes, tasks, 1 + failures // 5) == pytest.approx(
        stats.hypergeom.pmf(1 + failures // 5, tasks, passes, 1 + failures // 5)
    )


def exact(signed, statistic):
    """scipy's p-value over every way to deal the signs."""
    options = {"permutation_type": "samples", "alternative": "greater", "vectorized": False}
    return stats.permutation_test((signed,), statistic, **options).pvalue


@pytest.mark.parametrize("seed", range(20))
def test_the_permutation_test_counts_every_way_to_deal_the_signs(seed):
    draw = random.Random(seed)
    sizes = [draw.choice([0, 5, -5, draw.randint(-400, 1000)]) for _ in range(8)]
    assert permutation_test([size / 1000 for size in sizes]) == pytest.approx(exact(sizes, sum))


@pytest.mark.parametrize("seed", range(10))
def test_the_spread_test_counts_every_way_to_deal_the_signs(seed):
    draw = random.Random(seed)
    tools, falls = [draw.randrange(4) for _ in range(9)], [draw.choice([1, 1, -1]) for _ in range(9)]

    def groups(signs):
        own = [[sign for sign, tool in zip(signs, tools, strict=True) if tool == wanted] for wanted in set(tools)]
        return [(some.count(1), some.count(-1)) for some in own]

    expected = exact(falls, lambda signs: sum(worse for worse, better in groups(signs) if not better))
    assert spread_test(groups(falls)) == pytest.approx(expected)


def chances(luck, rate, tasks, spread):
    """Each task's chance of passing: always 0 or 1 (`stable`), widely spread (`mixed`), or the same (`flaky`)."""
    if spread == "mixed":
        return [luck.betavariate(rate, 1 - rate) for _ in range(tasks)]
    return [float(luck.random() < rate) if spread == "stable" else rate for _ in range(tasks)]


def measure(luck, chance, repeats):
    return sum(luck.random() < chance for _ in range(repeats)) / repeats


@pytest.mark.slow
def test_intervals_cover_the_truth_and_are_no_wider_than_clopper_pearsons():
    luck, coverages, ratios = random.Random(1), [], []
    bounds = {(k, n): stats.binomtest(k, n).proportion_ci() for n in (8, 20, 50) for k in range(n + 1)}
    for tasks, repeats, spread in product((8, 20, 50), (1, 3, 5), ("stable", "mixed", "flaky")):
        covered, widths, exact_widths = [], [], []
        for rate in TRUE_RATES * 100:
            rates = [measure(luck, chance, repeats) for chance in chances(luck, rate, tasks, spread)]
            low, high = interval(rates)
            covered.append(low <= rate <= high)
            widths.append(high - low)
            low, high = bounds[round(sum(rates)), tasks]
            exact_widths.append(high - low)
        coverages.append(fmean(covered))
        ratios.append(fmean(widths) / fmean(exact_widths))
    print(f"least coverage {min(coverages):.1%}, greatest width {max(ratios):.2f} of Clopper-Pearson's")
    assert min(coverages) >= 0.93 and max(ratios) <= 1


def simulate(luck, before, after, *, repeats=1, reworded=0.0, variants=1, tags=1, alike=0.0, per_tool=4, **options):
    """The verdict on a project. The sides hold each request's chance on each model.

    A reworded request has no partner. Each request has `variants` in its family and each model has `tags` rows, all
    with the same luck. With the chance `alike`, a model shares the first model's luck although it has another name.
    """
    cells, lost = {}, [luck.random() < reworded for _ in before]
    first = [[measure(luck, side[0], repeats) for side in sides] for sides in zip(before, after, strict=True)]
    for model in range(len(before[0])):
        rates = [
            first[request] if luck.random() < alike else [measure(luck, side[model], repeats) for side in sides]
            for request, sides in enumerate(zip(before, after, strict=True))
        ]
        unpaired = [[sides[side] for request, sides in enumerate(rates) if lost[request]] for side in (0, 1)]
        for tag in (f"{model}-{number}" for number in range(tags)):
            pairs = [
                Pair("", *sides, ((request, variant), request), tag, (model,), (("s", request // per_tool),))
                for request, sides in enumerate(rates)
                for variant in range(variants)
                if not lost[request]
            ]
            cells[tag] = Change(pairs, unpaired=unpaired)
    return decide(cells, **(options or {"by_tool": True})).verdict


NOISE = {
    "plain": {},
    "large tools": {"per_tool": 10},
    "families": {"variants": 3},
    "one model under several tags": {"tags": 3},
    "some reworded": {"reworded": 0.3},
    "all reworded": {"reworded": 1},
    "models half alike": {"alike": 0.5},
    "models wholly alike": {"alike": 1},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NOISE)
def test_noise_alone_is_seldom_called_a_regression_or_a_gain(name):
    luck, alarms = random.Random(4), {"regressed": [], "improved": []}
    for tasks, models, repeats in ((8, 10, 5), (12, 1, 3), (50, 1, 1), (40, 3, 1), (20, 8, 1)):
        verdicts = []
        for _ in range(400):
            suite = [[luck.betavariate(3.5, 1.5)] * models for _ in range(tasks)]
            verdicts.append(simulate(luck, suite, suite, repeats=repeats, **NOISE[name]))
        for verdict, rates in alarms.items():
            rates.append(verdicts.count(verdict) / len(verdicts))
    print(f"{name}: at most", *(f"{max(rates):.1%} {verdict}" for verdict, rates in alarms.items()))
    assert max(map(max, alarms.values())) <= 0.05


@pytest.mark.slow
def test_two_equal_models_are_seldom_told_apart():
    luck, suite = random.Random(2), [[0.7]] * 50
    alarms = fmean(simulate(luck, suite, suite, sides=2) in ("regressed", "improved") for _ in range(2000))
    print(f"either verdict {alarms:.1%}")
    assert alarms <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken", "on", "models", "reworded"),
    [(8, 1, 10, 0), (4, 8, 8, 0), (20, 1, 1, 1)],
    ids=["eight tasks in one cell of ten", "one tool on all models", "half, all reworded"],
)
def test_a_break_is_caught_among_a_little_noise(broken, on, models, reworded):
    luck, before = random.Random(5), [[0.98] * models] * 40
    after = [[0] * on + [0.98] * (models - on)] * broken + before[broken:]
    caught = fmean(simulate(luck, before, after, reworded=reworded) == "regressed" for _ in range(300))
    print(f"caught {caught:.1%}")
    assert caught >= 0.9
