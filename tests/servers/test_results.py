"""The model gets what a client would give it, and what a trial cannot supply is unscored and named."""

import base64
import sys
from pathlib import Path

import pytest

from tests.projects import NOTES
from tests.scripted import call, calls, results_in, say, turns
from tests.servers import wayward
from tests.servers.remote import text_result

EXECUTE = {"execute": True}


def blocks(*content):
    return {"content": list(content)}


def blob(kind, data):
    resource = {"uri": "file:///q3", "mimeType": kind, "blob": base64.b64encode(data).decode()}
    return blocks({"type": "resource", "resource": resource})


SHOWN = [
    (text_result("Found 1 crate.", structuredContent={"crates": ["rye"]}), 'Found 1 crate.\n{"crates":["rye"]}'),
    (text_result("Found 1 crate.", structuredContent={"stock": 1}), 'Found 1 crate.\n{"stock":1}'),
    (text_result("degrees: 5", structuredContent={"degrees": -5}), 'degrees: 5\n{"degrees":-5}'),
    (
        text_result('{\n "a": "\\u00e9",\n "b": 2}', structuredContent={"b": 2, "a": "é"}),
        '{\n "a": "\\u00e9",\n "b": 2}',
    ),
    (text_result("Name: rye, Stock: 4", structuredContent={"name": "rye", "stock": 4.0}), "Name: rye, Stock: 4"),
    (text_result("Two\nlines", structuredContent={"result": "Two\nlines"}), "Two\nlines"),
    (blocks(*({"type": "text", "text": n} for n in "12")) | {"structuredContent": {"result": [1, 2]}}, "1\n2"),
    (blob("application/pdf", b"%PDF-1.7"), "[resource file:///q3 application/pdf]"),
    (blob("text/csv", b"a,b"), "[resource file:///q3 text/csv]\na,b"),
    (blob("text/plain", b"\xff"), "[resource file:///q3 text/plain]"),
    (blocks({"type": "resource", "resource": {"uri": "note://1", "text": "Rye"}}), "[resource note://1]\nRye"),
    (blocks({"type": "resource_link", "uri": "note://1", "name": "Rye"}), "[resource_link note://1 Rye]"),
    ({"structuredContent": {"n": 1}}, '{"n":1}'),
    ({"content": None, "isError": None}, ""),
    ({"content": "Bare text"}, "Bare text"),
    (blocks({"type": "table", "rows": [[1]]}, None, {"text": "Done"}), '[table {"rows":[[1]]}]\nDone'),
    (blocks({"type": "video", "mimeType": "video/mp4", "data": "AAAA"}), '[video {"mimeType":"video/mp4"}]'),
    (blocks({"type": "text", "text": {"n": 1}}), '{"n":1}'),
    (text_result("Cut \ud83d"), "Cut \ufffd"),
]


def test_what_is_usable_in_a_result_reaches_the_model(project, model):
    project.servers(s=wayward(NOTES, results=[result for result, _ in SHOWN], settings=EXECUTE))
    project.write("scenarios/s.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    model.script = turns(calls(*[("erase_notes", {})] * len(SHOWN)), say("Done."))
    project.run("sweep")
    assert results_in(model.requests[-1]) == [text for _, text in SHOWN]


@pytest.mark.slow
def test_the_trials_folder_is_the_root(project, model):
    project.write("data/notes.txt", "Rye is on page 41.")
    asking = {"command": sys.executable, "args": [str(Path(__file__).with_name("asking.py"))]}
    project.servers(s=asking | EXECUTE | {"fixture": "data"})
    project.write("scenarios/read.yaml", {"task": "read_notes", "goal_keywords": ["page 41"]})
    project.write("scenarios/erase.yaml", {"task": "erase_notes", "required_tools": ["erase_notes"]})
    model.script = lambda body: say(r[0]) if (r := results_in(body)) else call(body["messages"][0]["content"])
    scenarios = project.json("sweep", exit=3)["scenarios"]
    assert scenarios["m::read"]["goal_rate"] == 1
    assert "asked for elicitation" in scenarios["m::erase"]["cause"]


def sweep_one_call(project, model, server, exit):
    project.servers(s=server)
    project.write("scenarios/go.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    model.script = turns(call("erase_notes"), say("Done."))
    return project.json("sweep", exit=exit)["scenarios"]["m::go"]


def test_an_older_server_gets_its_root_too(project, model):
    sweep_one_call(project, model, wayward(NOTES, ask={"method": "roots/list"}, settings=EXECUTE), exit=0)
    assert results_in(model.requests[-1]) == ['{"roots": [{"uri": "file://${TRIAL_DIR}"}]}']


def test_a_server_that_is_given_a_folder_is_not_moved_to_an_empty_one(project, model):
    project.write("data/notes.txt", "")
    server = wayward(NOTES, ask={"method": "roots/list"}, settings=EXECUTE | {"env": {"FOLDER": "data"}})
    assert "asked for roots" in sweep_one_call(project, model, server, exit=3)["cause"]


QUESTION = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("plan", "need"),
    [
        ({"ask": {"method": "elicitation/create", "params": QUESTION}}, "elicitation"),
        ({"ask": {"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 9}}}, "sampling"),
        ({"result": text_result("Client does not support form elicitation.", isError=True)}, "elicitation"),
        ({"result": text_result("Sampling not supported", isError=True)}, "sampling"),
        ({"result": {"error": {"code": -32042, "message": "Open this page first"}}}, "elicitation"),
    ],
)
def test_what_a_trial_cannot_supply_is_unscored_by_name(project, model, plan, need):
    scenario = sweep_one_call(project, model, wayward(NOTES, settings=EXECUTE, **plan), exit=3)
    assert scenario["goal_rate"] is None
    assert f"asked for {need}" in scenario["cause"]


def test_an_error_that_only_uses_such_a_word_is_an_ordinary_result(project, model):
    error = text_result("Error: a sampling rate of 9 Hz is not supported", isError=True)
    sweep_one_call(project, model, wayward(NOTES, result=error, settings=EXECUTE), exit=0)
    assert "9 Hz" in results_in(model.requests[-1])[0]
