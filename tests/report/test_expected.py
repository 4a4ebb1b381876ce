"""Matchers are put in words for readers who have not seen the task file."""

import pytest

from scorecard.errors import Place
from scorecard.grade.match import MATCHERS
from scorecard.project.task_format import StepEntry
from scorecard.records.task import Step
from scorecard.report.expected import expected_of

ARGUMENTS = [
    ("Oslo", '"Oslo"'),
    ([1, 2], "[1,2]"),
    ({"$one_of": [1, {"$between": [5, 9]}]}, "1 or a value from 5 to 9"),
    ({"$all": ["a", {"$not": ["b", "c"]}]}, 'a match for "a" and (anything but "b" or "c")'),
    ({"$any": "a"}, 'a value that is, or holds, "a"'),
    ({"$unordered": ["a", "b"]}, 'a list of "a" and "b", in any order'),
    ({"$optional": "all"}, 'left out, or "all"'),
    ({"$absent": True}, "left out"),
    ({"$contains": ["rye", 7]}, 'text that contains "rye" and "7"'),
    ({"$regex": "^a"}, "text that matches the pattern ^a"),
    ({"$loose": "New York"}, '"New York", give or take case, spaces and punctuation'),
    ([{"to": {"$absent": False}}], "a list of an object in which to is given"),
    ({"to": 1, "$closed": True}, "(an object in which to is 1, and nothing else is given)"),
]


def words(**keys):
    return expected_of(Step("", tuple(StepEntry(prompt="", **keys).checks()), Place("tasks.yaml"), {}))


def test_every_matcher_has_an_example():
    assert all(f"'{name}'" in str(ARGUMENTS) for name in MATCHERS)


@pytest.mark.parametrize(("expected", "said"), ARGUMENTS)
def test_an_argument(expected, said):
    assert words(expect_tool="find", expect_args={"x": expected}) == [f"a call to find in which x is {said}"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"expect_tool": None}, ["no call"]),
        ({"expect_one_of": ["a", "b"]}, ["a call to a; or a call to b"]),
        ({"expect_calls": ["a", "b"], "ordered": True}, ["1. a call to a", "2. a call to b"]),
        ({"expect_answer": ["rye", [5, "five"]]}, ['an answer with "rye" and ("5" or "five")']),
        ({"expect_answer": {"$not": ["gone", "lost"]}}, ['an answer with no mention of "gone" or "lost"']),
        (
            {"expect_state": [{"tool": "get", "result": {"open": False}}, {"file": "a.txt"}]},
            ["afterwards, get({}) gives an object in which open is false", "afterwards, a.txt exists"],
        ),
    ],
)
def test_a_step(keys, said):
    assert words(**keys) == said
