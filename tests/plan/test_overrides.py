"""Overrides change what the model sees. Tasks, mocks, servers, the lock and reports keep the server's own terms."""

import json

import pytest

from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, prompt_of, results_in, say, turns
from tests.servers import vault

SEARCH = tool("search_nodes", "Search.", ["query", "limit"], query="string", scope="string", limit="integer")
MEMORY = [tool("read_graph", "All of it."), tool("open_nodes", "Open."), SEARCH]
RECALL = {
    "name": "recall",
    "description": "Look up what you remember.",
    "arguments": {
        "query": {"name": "words", "description": "Keywords."},
        "scope": {"enum": ["all", "people"], "default": "all"},
        "limit": {"hide": True, "value": 10},
    },
    "position": 1,
}
OVERRIDES = {"memory": {"search_nodes": RECALL, "read_graph": {"hide": True}}}
ASK = {"id": "ask", "prompt": "Who is Ana?", "expect_tool": "search_nodes"}
EXPECTED = {"query": "Ana", "scope": "all", "limit": 10}


@pytest.fixture
def memory(project):
    project.servers({"overrides": OVERRIDES}, memory=MEMORY)
    project.write("scenarios/memory/tasks.yaml", [ASK | {"expect_args": EXPECTED}])
    return project


def names_sent(body):
    return [entry["function"]["name"] for entry in body["tools"]]


def test_the_model_sees_the_overrides_and_everything_else_the_servers_own_names(memory, model):
    model.script = call("recall", words="Ana")
    cell = memory.json("sweep")["cells"]["m::memory"]
    assert (cell["args_rate"], cell["overrides"]) == (1, True)
    assert names_sent(model.requests[0]) == ["recall", "open_nodes"]
    properties = {
        "words": {"type": "string", "description": "Keywords."},
        "scope": {"type": "string", "enum": ["all", "people"], "default": "all"},
    }
    assert model.requests[0]["tools"][0]["function"] == {
        "name": "recall",
        "description": "Look up what you remember.",
        "parameters": {"type": "object", "properties": properties, "required": ["words"]},
    }
    assert json.loads(memory.read("tools.lock.json"))["servers"]["memory"]["tools"] == MEMORY
    assert memory.json("show", "ask")["trials"][0]["calls"] == [
        {"name": "search_nodes", "arguments": EXPECTED, "result": None}
    ]
    assert "Measured with overrides: memory." in memory.read("SCORECARD.md")


@pytest.mark.parametrize(
    ("reply", "codes"),
    [
        (call("recall", words="Ana", limit=500), []),
        (call("search_nodes", query="Ana", limit=10), ["unknown_tool"]),
        (call("read_graph"), ["unknown_tool"]),
        (call("recall", query="Ana"), ["missing_argument"]),
        (call("recall", words="Ana", scope="places"), ["wrong_argument", "invalid_arguments"]),
        (say('<tool_call>{"name": "recall", "arguments": {"words": "Ana"}}</tool_call>'), ["call_as_text"]),
    ],
)
def test_a_call_is_held_to_what_the_model_saw(memory, model, reply, codes):
    model.script = reply
    assert memory.json("sweep")["cells"]["m::memory"]["tasks"][0]["codes"] == codes


def test_a_task_that_needs_a_hidden_tool_fails_with_no_request_until_it_has_another_way(memory, model):
    tasks = "scenarios/memory/tasks.yaml"
    memory.write(tasks, [{"prompt": "Dump it.", "expect_tool": "read_graph"}])
    model.script = call("open_nodes")
    cell = memory.json("sweep")["cells"]["m::memory"]
    assert (cell["status"], cell["args_rate"], cell["tasks"][0]["codes"], model.requests) == (
        "ok",
        0,
        ["hidden_tool"],
        [],
    )
    memory.write(tasks, [{"prompt": "Dump it.", "expect_one_of": ["read_graph", "open_nodes"]}])
    assert memory.json("sweep")["cells"]["m::memory"]["args_rate"] == 1


def test_mocks_match_the_servers_own_arguments_and_a_hidden_value_is_fingerprinted(memory, model):
    mocks = {"search_nodes": {"$cases": [{"when": EXPECTED, "result": "a pilot"}]}}
    memory.write("scenarios/memory/tasks.yaml", [ASK | {"mocks": mocks, "goal_keywords": ["pilot"]}])
    model.script = turns(call("recall", words="Ana"), say("A pilot."))
    assert memory.json("sweep")["cells"]["m::memory"]["args_rate"] == 1
    assert model.requests[1]["messages"][1]["tool_calls"][0]["function"]["name"] == "recall"
    memory.edit("scorecard.yaml", '"value": 10', '"value": 11')
    assert memory.json("sweep", "--dry-run")["trials"] == 1


def test_a_real_server_gets_the_call_in_its_own_terms_and_lint_plays_the_reference(project, model):
    overrides = {"s": {"add_note": {"name": "jot", "arguments": {"text": {"name": "line"}}}}}
    project.servers({"overrides": overrides}, s=vault(execute=True, fixture="fixture"))
    project.write("fixture/notes.txt", "")
    reference = {"calls": [{"tool": "add_note", "args": {"text": "milk"}}], "answer": "Done."}
    state = {"tool": "read_notes", "contains": "milk"}
    project.write("scenarios/note.yaml", {"task": "Note milk.", "expect_state": state, "reference": reference})
    model.script = turns(call("jot", line="milk"), say("Done."))
    assert project.json("sweep")["scenarios"]["m::note"]["goal_rate"] == 1
    assert results_in(model.requests[1]) == ["milk\n"]
    assert "reference" not in project.run("lint").stdout


def test_in_all_positions_span_the_servers_and_only_names_that_still_collide_are_prefixed(project, model):
    overrides = {"b": {"find_notes": {"name": "look_up", "position": 1}, "erase_notes": {"name": "get_weather"}}}
    project.servers({"overrides": overrides}, a=[NOTES[0], WEATHER[0]], b=NOTES)
    project.write("scenarios/t.yaml", [{"prompt": name, "origin": name, "expect_tool": "find_notes"} for name in "ab"])
    model.script = lambda body: call({"a": "find_notes", "b": "look_up"}[prompt_of(body)], query="x")
    assert project.json("sweep")["cells"]["m::all"]["args_rate"] == 1
    assert names_sent(model.requests[0]) == ["look_up", "find_notes", "a__get_weather", "b__get_weather"]


def test_removing_the_overrides_costs_no_request_and_diff_tests_them(memory, model):
    memory.servers(memory=MEMORY)
    model.script = lambda body: call("recall", words="Ana") if "recall" in names_sent(body) else say("No idea.")
    assert "overrides" not in memory.json("sweep")["cells"]["m::memory"]
    memory.commit()
    memory.servers({"overrides": OVERRIDES}, memory=MEMORY)
    memory.run("sweep")
    change = memory.json("diff")["cells"]["m::memory"]
    assert (change["before"], change["after"]) == (0, 1)
    assert "description of search_nodes" in change["flips"][0]["changed"]
    memory.servers(memory=MEMORY)
    assert memory.json("sweep", "--dry-run")["trials"] == 0


@pytest.mark.parametrize("content", [OVERRIDES, {"overrides": OVERRIDES}])
def test_the_overrides_may_stand_in_a_file(memory, model, content):
    memory.write("scenarios/overrides.yaml", content)
    memory.servers({"overrides": "scenarios/overrides.yaml"}, memory=MEMORY)
    model.script = call("recall", words="Ana")
    assert memory.json("sweep")["cells"]["m::memory"]["args_rate"] == 1


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("memry: {}", 1, "Did you mean 'memory'?"),
        ("memory:\n  serch_nodes: {hide: true}", 2, "Did you mean 'search_nodes'?"),
        ("memory:\n  open_nodes:\n    descripton: x", 3, "Did you mean 'description'?"),
        ("memory:\n  open_nodes:\n    name: read_graph", 3, "two tools would be called"),
        ("memory:\n  open_nodes:\n    name: open it", 3, "engines refuse such a name"),
        ("memory:\n  search_nodes:\n    arguments:\n      qery: {name: q}", 4, "Did you mean 'query'?"),
        ("memory:\n  search_nodes:\n    arguments:\n      query: {name: scope}", 4, "two arguments would be called"),
        ("memory:\n  search_nodes:\n    arguments:\n      query: {hide: true}", 4, "Give it a 'value'"),
        ("memory:\n  search_nodes:\n    arguments:\n      limit: {value: 3}", 4, "add 'hide: true'"),
        ("memory:\n  search_nodes:\n    arguments:\n      limit: {default: many}", 4, "the server would refuse"),
        ("memory:\n  search_nodes:\n    arguments:\n      scope: {enum: [a], default: b}", 4, "not in the 'enum'"),
    ],
)
def test_an_override_that_does_not_fit_is_bad_input_with_its_line(memory, model, text, line, message):
    memory.write("o.yaml", text.encode())
    memory.servers({"overrides": "o.yaml"}, memory=MEMORY)
    error = memory.run("sweep", exit=2).stderr
    assert f"o.yaml:{line}: " in error and message in error and not model.requests


def test_lint_judges_the_tools_as_shown_and_names_an_override_that_no_longer_fits(project):
    project.servers({"overrides": {"s": {"bare": {"description": "Does a thing."}}}}, s=[tool("bare")])
    assert "missing_description" not in project.run("lint").stdout
    project.write("s.json", {"tools": [tool("renamed")]})
    output = project.run("lint", exit=1).stdout
    assert "override_misfit" in output and "missing_description" in output


@pytest.mark.parametrize("hide", [True, False])
def test_lint_wants_no_task_for_a_hidden_tool(project, hide):
    project.servers({"overrides": {"s": {"spare": {"hide": hide}}}}, s=[tool("used"), tool("spare")])
    project.write("scenarios/s/tasks.yaml", [{"prompt": "Do it.", "expect_tool": "used"}])
    assert ("untested_tool" in project.run("lint").stdout) != hide
