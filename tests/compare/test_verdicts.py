"""The table of verdicts, with no project."""

from dataclasses import FrozenInstanceError

import pytest

from scorecard.compare.pairs import Change, Pair
from scorecard.compare.verdicts import decide
from scorecard.records import Model
from scorecard.score.sample import weights_of

RATES = {"-": (1, 0), "+": (0, 1), "=": (1, 1)}


def cell(signs, tag="m", weights=None, **fields):
    """A sign for each request, and a space between the requests of two tools."""
    requests = [(tool, sign) for tool, own in enumerate(signs.split()) for sign in own]
    pairs = [
        Pair(str(number), *RATES[sign], (number,), tag, (weights or tag,), (("server", str(tool)),))
        for number, (tool, sign) in enumerate(requests)
    ]
    return Change(pairs, **fields)


@pytest.mark.parametrize(
    ("signs", "verdict"),
    [
        ("====", "unchanged"),
        ("----", "inconclusive"),
        ("-----", "regressed"),
        ("+++++", "improved"),
        ("- - - - -", "regressed"),
        ("-----+", "inconclusive"),
        ("------- +++++++", "regressed"),
        ("+++++++ --+ --+ --+ --+ --+ --+ --+", "inconclusive"),
        ("--- --- ---- ++++++++++", "regressed"),
        ("- - - - - + + + + +", "inconclusive"),
    ],
)
def test_one_model(signs, verdict):
    assert decide({"m": cell(signs)}, by_tool=True).verdict == verdict


@pytest.mark.parametrize(
    ("signs", "weights", "verdict"),
    [
        ("----", None, "regressed"),
        ("++++", None, "improved"),
        ("---=", None, "inconclusive"),
        ("----", "same", "inconclusive"),
        ("-----", "same", "regressed"),
    ],
)
def test_eight_models(signs, weights, verdict):
    assert decide({tag: cell(signs, tag, weights) for tag in "abcdefgh"}, by_tool=True).verdict == verdict


@pytest.mark.parametrize(
    ("signs", "fields", "complete", "verdict"),
    [
        ("-----", {"status": "missing"}, False, "regressed"),
        ("+++++", {"status": "missing"}, True, "inconclusive"),
        ("+++++", {}, False, "inconclusive"),
        ("=====", {}, False, "inconclusive"),
        ("=====", {"not_comparable": {"x": "removed"}}, True, "inconclusive"),
        ("", {"status": "unusable", "broken": "too long"}, True, "regressed"),
        ("=", {"unpaired": ([1] * 4, [0] * 4)}, True, "regressed"),
        ("=", {"unpaired": ([0] * 4, [1] * 4), "not_comparable": {"x": "removed"}}, True, "inconclusive"),
    ],
)
def test_gaps_withhold_a_gain_and_never_a_fall(signs, fields, complete, verdict):
    assert decide({"m": cell(signs, **fields)}, complete=complete).verdict == verdict


def test_a_comparison_cannot_be_changed():
    comparison = decide({"m": cell("-----")})
    for value in (comparison, comparison.cells["m"]):
        with pytest.raises(FrozenInstanceError):
            value.verdict = "unchanged"


@pytest.mark.parametrize(
    ("one", "other", "related"),
    [
        ({"model": "qwen3:8b"}, {"model": "Qwen3:8b-q4_K_M"}, True),
        ({"model": "org/llama"}, {"model": "org/llama-FP8"}, True),
        ({"local": {"hub": "org/a", "quantization": "Q4_0"}}, {"local": {"hub": "org/a"}}, True),
        ({"model": "qwen3:8b"}, {"model": "qwen3:4b"}, False),
        ({"local": {"hub": "org/a"}}, {"local": {"hub": "org/b"}}, False),
    ],
)
def test_quantisations_of_one_model_are_related(one, other, related):
    assert (weights_of(Model(tag="a", **one), []) == weights_of(Model(tag="b", **other), [])) == related
