"""A `pick` is found from the results that references met, and works on results that it has not seen."""

import json
import random

import pytest

from scorecard.adapter.picking import pick
from scorecard.commands.fit.rules.picks import induce

FORMS = {
    "columns": lambda rows: "\n".join(f"{id} | {title}" for id, title in rows) + "\n(3 more not shown)",
    "third column": lambda rows: "\n".join(f"{title}\t2025\t{id}\tok" for id, title in rows),
    "lines": lambda rows: "\n".join(id for id, _ in rows),
    "marked": lambda rows: "[DIR] old\n" + "\n".join(f"[FILE] {id}" for id, _ in rows),
    "labelled": lambda rows: "\n\n".join(f"Title: {title}\nID: {id}\nSize: 4" for id, title in rows),
    "bracketed": lambda rows: "Found:\n" + "\n".join(f"- {title} (id={id})" for id, title in rows),
    "json": lambda rows: json.dumps({"total": 3, "the hits": [{"id": i, "title": t} for i, t in rows]}, indent=1),
    "json blocks": lambda rows: "\n".join(json.dumps({"ref": {"id": id}, "title": title}) for id, title in rows),
}


def rows_of(chance):
    words = ["rye", "oat loaf", "a (long) rest", "50% off"]
    return [(f"{chance.choice('abc')}{chance.randrange(10**6)}.md", chance.choice(words)) for _ in range(3)]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_two_examples_give_a_pick_that_takes_every_value_and_nothing_else(form):
    chance = random.Random(1)
    for _ in range(5):
        first, second, unseen = (rows_of(chance) for _ in range(3))
        pattern = induce([(form(first), first[0][0]), (form(second), second[1][0])])
        assert pick(pattern, form(unseen)) == [id for id, _ in unseen], pattern


def test_a_pick_takes_nothing_from_a_result_that_found_nothing():
    assert pick(induce([("a1 | Rye", "a1"), ("b2 | Oats", "b2")]), "No chats match.") == []


def test_a_pick_quotes_no_address():
    assert "@" not in induce([(json.dumps({"ada@mailbox.test": [{"id": id}]}), id) for id in ("m1", "m2")])


def test_there_is_none_unless_one_pattern_finds_every_value():
    assert induce([("a1 | Rye", "a1"), ("Ask for b2 instead", "b2")]) is None
