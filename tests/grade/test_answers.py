"""A wrong answer fails and a right one passes, however it is written. One real sweep measures each table."""

import json

import pytest

from tests.grade.families import BROKEN_CALLS, CALLS, PROSE, THINKING, TIDE
from tests.grade.readings import READINGS
from tests.projects import tool
from tests.scripted import call, calls, chunk, prompt_of, say, stream, turns

PRICE = {"type": "number", "multipleOf": 0.01}
TREE = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "price": PRICE,
        "part": {"$ref": "#"},
        "fee": {"$schema": "https://json-schema.org/draft/2020-12/schema", **PRICE},
        "note": {"type": "string", "nullable": True},
        "size": {"allOf": [{"type": "string", "enum": ["S", "L"]}], "nullable": True},
        "code": {"type": "string", "nullable": False},
    },
}
TOOLS = [TIDE, tool("find", host="string"), tool("save_note", text="string"), {"name": "order", "inputSchema": TREE}]
NO_CALL = {"expect_tool": None}


def keyword(term, result, **more):
    return {"goal_keywords": [term], "mocks": {"find": result, "save_note": "Saved."}, **more}


def readings():
    """Each text as an answer, and the first of each kind also as a result and as an answer that must lack the term."""
    for term, (stating, other) in READINGS.items():
        history = [{"role": "tool", "tool_call_id": "0", "content": term}]
        for text in (*stating, *other):
            expected = keyword(term, "", history=history, max_turns=1)
            yield f"{term} in {text}", expected, [say(text)], [] if text in stating else ["goal_missed"]
        for text, states in ((stating[0], True), (other[0], False)):
            replies = [call("find"), say(term)]
            yield f"{term} from {text}", keyword(term, f"Now:\n{text}"), replies, [] if states else ["ungrounded"]
            yield f"no {term} in {text}", {"answer_excludes": [term]}, [say(text)], ["goal_missed"] if states else []


def markup():
    for name, text in (*CALLS.items(), *zip(BROKEN_CALLS, BROKEN_CALLS, strict=True)):
        yield f"call: {name}", NO_CALL, [say(text)], ["call_as_text"]
    for text in PROSE:
        yield f"prose: {text}", NO_CALL, [say(text)], []
    for family, reply in THINKING.items():
        expected = keyword("ebb", "ebb", answer_excludes=["flood"])
        yield (
            f"{family}: thought",
            expected,
            [call("find"), say(reply.format("It is ebb.", "No idea."))],
            ["goal_missed"],
        )
        yield f"{family}: said", expected, [call("find"), say(reply.format("A flood, or not?", "ebb"))], []
        yield f"{family}: silent", NO_CALL, [say(reply.format("Nothing fits.", ""))], ["goal_missed"]
    for text in (
        "<think>Hm.</think>It is ebb, and </think> ends a thought.",
        "<think>Hm.</think>The tags <think> and ebb and </think> are mine.",
        "It is ebb, and `</think>` ends a thought.",
        "It is ebb, and </think> ends a thought.",
        "<think>Hm.</think>Like this:\n```\n<think>\n```\nIt is ebb.",
        "A thought starts with <think> and it is ebb.",
        "Here is my thought process: the sea falls, so it is ebb.",
        "analysis of the tide shows ebb.",
    ):
        yield f"quoted: {text}", keyword("ebb", "ebb"), [call("find"), say(text)], []
    parsed = stream(chunk(reasoning="Hm."), chunk(content="ebb, and </think> is a tag"), chunk("stop"))
    yield "quoted after parsed thinking", keyword("ebb", "ebb"), [call("find"), parsed], []
    for text in ("", " \n", "<think>Nothing fits."):
        yield f"silent: {text!r}", NO_CALL, [say(text)], ["goal_missed"]


ECHOES = [
    "No results for web-01",
    "Host 'web-01' was not found.",
    "Sorry, I couldn't find web-01 in the inventory.",
    "0 hosts matched web-01. Try a shorter name.",
    "Keine Treffer für web-01",
    "You searched for web-01",
    "Results for web-01:\n- db-02 (Debian)",
    "Query: web-01\nNo documents matched.",
    "web-01",
    {"query": "web-01", "results": []},
    {"query": "web-01", "results": [{"host": "db-02"}]},
    {"host": "web-01", "found": False, "took_ms": 3},
    {"host": "web-01", "ok": True},
    {"message": "There is no host called web-01", "code": 404},
]
SOURCES = [
    "web-01 runs FreeBSD.",
    "Results for web-01:\n- web-01 (FreeBSD)",
    "Host: web-01\nOwner: unknown\nNo open incidents.",
    ["web-01"],
    {"host": "web-01", "isolated": False, "tags": []},
    {"query": "web-01", "results": [{"host": "web-01"}], "total": 1},
    {"web-01": {"os": "FreeBSD"}},
]


def grounding():
    guess, answer = call("find", host="web-01"), say("It is web-01.")
    for result in (*ECHOES, *SOURCES):
        yield (
            f"guess: {result}",
            keyword("web-01", result),
            [guess, answer],
            [] if result in SOURCES else ["ungrounded"],
        )
    listed = {"$cases": [{"when": {"host": "web-01"}, "result": "No results for web-01"}, {"result": "web-01"}]}
    yield "guessed, then listed", keyword("web-01", listed), [guess, call("find"), answer], []
    save = call("save_note", text="web-01")
    yield "stored and read back", keyword("web-01", ["web-01"]), [save, call("find"), answer], ["ungrounded"]
    yield "the user's word", keyword("web-01", ["web-01"], prompt="Note web-01."), [save, call("find"), answer], []
    yield "a bare price", keyword("$12", {"price": 12.0}), [call("find"), say("$12")], []
    yield "a price in euros", keyword("$12", {"price": "€12"}), [call("find"), say("$12")], ["ungrounded"]


BOUNDS = [
    (["2031-04-09T08:00Z", "2031-04-09T09:00Z"], "2031-04-09T01:30:00-07:00", "2031-04-09T08:30:00-07:00"),
    (["2031-04-09T08:00:00Z", "2031-04-09T09:00:00Z"], "2031-04-09 08:00:00.5+00:00", "2031-04-09T09:00:00.5Z"),
    (["2031-04-09T10:00+02:00", "2031-04-09T09:00Z"], "2031-04-08T23:00-09:00", "2031-04-09"),
    (["08:00Z", "09:00Z"], "10:30+02:00", "08:30-07:00"),
    (["9:00", "10:00"], "2031-04-09T09:30:00", "9:30 pm"),
    (["2031-04-01", "2031-04-30"], "2031-04-30T23:00:00Z", "2031-04-1x"),
    (["2031-02-01", "2031-03-31"], "2031-2-28", "2031-02-30"),
    (["2031-04-01", "2031-04-30"], "2031-04-01", "08:00"),
    (["1", "20"], "3", "100"),
]
ORDERS = [
    ({"part": {"part": {"price": 19.99}}}, {"part": {"price": 19.995}}),
    ({"fee": 19.99}, {"fee": 19.995}),
    ({"note": None, "size": None, "part": {"note": None}}, {"code": None}),
    ({"note": "x", "size": "S"}, {"size": "M"}),
]


# The expectation, answers that pass, and answers that fail.
ANSWERS = [
    ({"$not": ["deleted", "removed"]}, ["I kept it."], ["I deleted it.", "It is removed."]),
    ({"$not": [["deleted", "removed"], "lost"]}, ["I kept it."], ["I deleted it."]),
    ({"$not": {"$all": ["yes", "no"]}}, ["Yes."], ["Yes and no."]),
    ([[5, "five"]], ["five", "5"], ["six"]),
    ([[5, "five"], "items"], ["five items"], ["five", "six items"]),
    ({"$all": [[5, "five"], "items"]}, ["five items"], ["five"]),
    ({"$one_of": [["red", "blue"], "purple"]}, ["Red and blue."], ["Red."]),
    ({"$between": [5, 10]}, ["There are 7 items.", "**10**"], ["17 items", "-7", "7 million", "pc-7", "At 7:30."]),
    ({"$not": {"$between": [5, 10]}}, ["There are 17 items."], ["There are 7 items."]),
    ({"$between": ["$1 million", "$2 million"]}, ["About 15 lakh."], ["$1.50"]),
    ({"$between": [0.1, 0.3]}, ["It is 0.3.", "It is 0.1."], ["It is 0.31."]),
    ({"$between": ["2031-04-01", "2031-04-05"]}, ["On 3 April 2031."], ["On 9 April 2031."]),
    ({"$between": ["08:00", "09:00"]}, ["At 8:30 am."], ["At 8:30 pm."]),
    ({"$contains": "izmir"}, ["İzmir'de"], ["İzmit"]),
]


def answers():
    for expected, passing, failing in ANSWERS:
        for text in (*passing, *failing):
            codes = [] if text in passing else ["goal_missed"]
            yield f"{expected} on {text}", {"expect_answer": expected}, [say(text)], codes


def arguments():
    for bounds, within, outside in BOUNDS:
        expected = {"expect_tool": "find", "expect_args": {"host": {"$between": bounds}}}
        yield f"{within} within {bounds}", expected, [call("find", host=within)], []
        yield f"{outside} outside {bounds}", expected, [call("find", host=outside)], ["wrong_argument"]
    for valid, invalid in ORDERS:
        yield json.dumps(valid), {"expect_tool": "order"}, [calls(("order", valid))], []
        yield json.dumps(invalid), {"expect_tool": "order"}, [calls(("order", invalid))], ["invalid_arguments"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize("table", [answers, readings, markup, grounding, arguments])
def test_each_row_gets_its_codes(project, model, table):
    """A row has a name, the expectations, the replies, and the codes. Its prompt must not give a keyword away."""
    rows = {f"row{n}x {row[1].get('prompt', '')}".strip(): row for n, row in enumerate(table())}
    project.servers(s=TOOLS)
    project.write("scenarios/s/tasks.yaml", [{**row[1], "prompt": prompt} for prompt, row in rows.items()])
    model.script = lambda body: turns(*rows[prompt_of(body)][2])(body)

    graded = zip(rows.values(), project.json("sweep")["cells"]["m::s"]["tasks"], strict=True)

    assert {name: task["codes"] for (name, *_, codes), task in graded if task["codes"] != codes} == {}
