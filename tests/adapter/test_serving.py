"""For every key, a sweep and `serve` give a model the same tools and the same results."""

import asyncio

import pytest

from scorecard import limits
from scorecard.adapter.listing import apply_overrides
from scorecard.adapter.session import Session
from scorecard.records import Listing, Result
from scorecard.records.overrides import ToolOverride
from scorecard.records.registry import build_registry
from tests.adapter.conftest import FOLLOW, LIBRARY, SHELF, assert_served_as_swept, library
from tests.adapter.library import TOOLS

OVERRIDES = {
    "*": {"repeats": "refuse", "error": {"note": "Choose another."}},
    "search": {"name": "find", "follow": FOLLOW | {"count": 2}, "result": {"max_chars": 5, "note": "Answer now."}},
    "read": {"arguments": {"id": {"name": "book", "enum": SHELF}}, "result": {"max_chars": 22}},
    "read_many": {"arguments": {"ids": {"enum": SHELF}}},
    "shelf": {"hide": True},
}


@pytest.fixture
def client(project, serve):
    def start(overrides):
        server = LIBRARY | {"execute": True, "fixture": "fixture"}
        library(project, overrides, server, max_turns=20, expect_any_call=True)
        client = serve("books")
        client.greeting = client.greet()
        return client

    return start


@pytest.mark.slow
def test_every_key_gives_the_same_in_a_sweep_and_in_serve(project, client):
    rye, new = ("find", {"query": "rye"}), ("read", {"book": "b4"})
    calls = [rye, rye, new, ("add", {"id": "b4", "text": "Spelt."}), new, rye, ("read_many", {"ids": ["b1", "b9"]})]
    tools, results = assert_served_as_swept(project, client(OVERRIDES), *calls, ("find", {"query": 7}))
    assert (
        results[0]
        == results[5]
        == (
            "b1 | \n[18 more characters not shown]\n\n[id: b1]\nRye needs a long rest.\n\n"
            "[id: b2]\nRye and caraway go tog\n[6 more characters not shown]\n\nAnswer now."
        )
    )
    assert "same call" in results[1]
    assert results[2] == 'Error: read: book: "b4" is not one of ["b1","b2","b3"]\n\nChoose another.'
    assert results[4] == "Spelt."
    assert '"b9" is not one of' in results[6]
    assert [len(offered["read"]["properties"]["book"]["enum"]) for offered in tools[3:5]] == [3, 4]
    assert tools[0]["read_many"]["properties"]["ids"]["items"] == {"type": "string", "enum": ["b1", "b2", "b3"]}


@pytest.mark.slow
def test_both_kinds_of_error_get_their_note(project, client):
    calls = ("read", {"id": "b9"}), ("read_many", {"ids": ["b9"]})
    _, results = assert_served_as_swept(project, client({"*": {"error": {"note": "Look again."}}}), *calls)
    assert results == ["Error: No book 'b9'.\n\nLook again."] * 2


@pytest.mark.slow
def test_serve_announces_new_values_and_asks_only_after_a_write(project, client):
    talk = client(OVERRIDES)
    assert talk.greeting["capabilities"]["tools"]["listChanged"]
    tools = {tool["name"]: tool for tool in talk.ask("tools/list")["result"]["tools"]}
    assert ["outputSchema" in tools[name] for name in ("find", "add")] == [False, True]
    assert "structuredContent" not in talk.call("find", query="oats")["result"]
    assert "structuredContent" in talk.call("add", id="b1", text="No new id.")["result"]
    assert talk.others == []
    talk.call("add", id="b4", text="Spelt.")
    assert [message["method"] for message in talk.others] == ["notifications/tools/list_changed"]
    assert project.read("calls").split() == ["shelf", "search", "read", "add", "shelf", "add", "shelf"]
    assert "error" in talk.call("shelf")


@pytest.mark.slow
def test_serve_fills_in_a_hidden_value(client, monkeypatch):
    monkeypatch.setenv("ORG", "acme")
    talk = client({"search": {"arguments": {"key": {"hide": True, "value": "org-${ORG}"}}}})
    assert talk.call("search", query="barley")["result"]["content"][0]["text"] == "key='org-acme'"


@pytest.mark.slow
def test_a_secret_in_a_long_error_is_hidden_before_the_error_is_cut(client, monkeypatch):
    monkeypatch.setenv("BOOKS_TOKEN", "opensesame42" * 4)
    lookup = {"tool": "read", "args": {"id": "x " * 130 + "${BOOKS_TOKEN}"}, "pick": ".+"}
    talk = client({"search": {"arguments": {"query": {"enum": lookup}}}})
    talk.names()
    said = talk.leave()
    assert "x ${BOOKS_TOKEN}" in said
    assert "opensesame" not in said


def test_a_call_is_forgotten_after_the_stated_time():
    listed = build_registry("books", {"books": Listing(tuple(TOOLS))})
    registry, now = apply_overrides(listed, {"books": {"shelf": ToolOverride(repeats="refuse")}}), [0]
    session = Session(registry, fill=None, warn=None, clock=lambda: now[0])

    async def send(tool, arguments):
        return Result("Three books.")

    def is_refused_after(seconds):
        now[0] += seconds
        return asyncio.run(session.call(registry.by_name["shelf"], {}, send)).refused

    assert [is_refused_after(seconds) for seconds in (0, limits.REPEAT_SECONDS - 1, 1)] == [False, True, False]
