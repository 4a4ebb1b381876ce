import pytest

from scorecard import limits
from scorecard.adapter.picking import PickError, pick, pick_rows


@pytest.mark.parametrize(
    ("pattern", "text", "values"),
    [
        (r"^(\S+) \|", "a | one\r\nnothing\r\nb | two", ["a", "b"]),
        (".+", "a b\n\nc", ["a b", "c"]),
        (r"'name': '(\w+)'", "[{'name': 'a'}, {'name': 'b'}]\n[{'name': 'c'}]", ["a", "b", "c"]),
        (r"x(\d)?$", "x\nx1", ["1"]),
        ("$.hits[*].id", '{"hits": [{"id": 0}, {"id": null}, {"id": "b"}]}', [0, "b"]),
        ("$.hits[?match(@.id, 'b.')].id", '{"hits": [{"id": "ab1"}, {"id": "b1"}]}', ["b1"]),
        ("$.hits[?search(@.id, 'b2')].id", '{"hits": [{"id": "ab2"}, {"id": 2}]}', ["ab2"]),
        ("$.id", 'Found:\n{\n  "id": 1\n}\n[image]\n{"id": 2}', [1, 2]),
        ("$[*].id", '{"id": 1}\n{"id": 2}', [1, 2]),
        ("$[*]", "[]", []),
        ("$.id", '{"id": NaN}', []),
        ("$.id", "No JSON.", []),
    ],
)
def test_what_is_picked(pattern, text, values):
    assert pick(pattern, text) == values


REPOSITORY = {"owner": "$[*].owner", "repo": "$[*].repo"}


def test_an_item_with_an_empty_value_is_left_out_whole():
    items = '[{"owner": null, "repo": "a"}, {"owner": "bo", "repo": ""}, {"owner": "cy", "repo": "c"}]'
    assert pick_rows(REPOSITORY, items) == [{"owner": "cy", "repo": "c"}]


def test_a_pattern_that_may_match_nothing_still_gives_one_value_for_a_line():
    assert pick_rows({"id": r"^\d+", "line": ".*"}, "1 a\n2 b") == [
        {"id": "1", "line": "1 a"},
        {"id": "2", "line": "2 b"},
    ]


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ('[{"repo": "a"}, {"owner": "bo", "repo": "b"}]', "1 for 'owner' and 2 for 'repo'"),
        ('[{"owner": null, "repo": "a"}, {"owner": "bo", "repo": null}]', "no item"),
        ('[{"owner": null, "repo": "a"}]', "nothing for 'owner'"),
    ],
)
def test_values_of_different_items_are_not_paired(items, words):
    with pytest.raises(PickError, match=words):
        pick_rows(REPOSITORY, items)


@pytest.mark.parametrize("pattern", ["(", "$.a[", "$.a | $.b", "$.~"])
def test_a_pattern_outside_the_standards_is_refused(pattern):
    with pytest.raises(PickError, match="this is no"):
        pick(pattern, "")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("^(a|aa)+$", "a" * 80 + "!"),
        ("$[?match(@, '(a|aa)+')]", f'["{"a" * 80}!"]'),
        ("$" + "..*" * 12 + "..x", "[" * 60 + "]" * 60),
    ],
    ids=["regex", "match", "descent"],
)
def test_a_pattern_that_would_never_end_is_stopped(pattern, text, monkeypatch):
    monkeypatch.setattr(limits, "PICK_SECONDS", 0.02)
    with pytest.raises(PickError, match="took longer"):
        pick(pattern, text)
