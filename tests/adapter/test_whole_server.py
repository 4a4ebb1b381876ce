"""The entries that concern a whole server: `"*"` and `$instructions`."""

import pytest

from scorecard.records.overrides import ServerOverrides
from tests.projects import tool
from tests.scripted import call

TOOLS = [
    tool("search", "Search.", ["owner"], owner="string", query="string"),
    tool("read", "Read.", owner="string"),
    tool("instructions", "How to."),
]
TASK = {"id": "ask", "prompt": "Who is Ana?", "expect_tool": "search"}


def sweep(project, model, overrides, exit=0):
    project.servers({"overrides": {"notes": overrides}}, notes=TOOLS)
    project.write("scenarios/notes/tasks.yaml", [TASK])
    model.script = call("search", owner="me")
    return project.run("sweep", exit=exit)


def shown(body):
    return {entry["function"]["name"]: entry["function"]["parameters"]["properties"] for entry in body["tools"]}


def test_hiding_every_tool_spares_those_with_an_entry(project, model):
    sweep(project, model, {"*": {"hide": True}, "search": {}, "instructions": None})
    assert list(shown(model.take()[0])) == ["search", "instructions"]
    sweep(project, model, {"read": {"hide": True}})
    assert model.take() == []


def test_defaults_for_an_argument_reach_the_tools_that_have_it(project, model):
    defaults = {"arguments": {"owner": {"description": "Whose.", "enum": ["me"]}}}
    sweep(project, model, {"*": defaults, "read": {"arguments": {"owner": {"description": "Who."}}}})
    tools = shown(model.requests[0])
    assert tools["search"]["owner"] == {"type": "string", "description": "Whose.", "enum": ["me"]}
    assert tools["read"]["owner"] == {"type": "string", "description": "Who.", "enum": ["me"]}
    assert tools["instructions"] == {}


@pytest.mark.parametrize(
    ("own", "hide", "value"),
    [
        ({"description": "Who."}, True, "me"),
        ({"hide": True}, True, "me"),
        ({"hide": True, "value": "you"}, True, "you"),
        ({"hide": False}, False, None),
    ],
)
def test_a_hidden_argument_stays_hidden_unless_its_tool_says_otherwise(own, hide, value):
    written = {"*": {"arguments": {"owner": {"hide": True, "value": "me"}}}, "read": {"arguments": {"owner": own}}}
    owner = ServerOverrides.model_validate(written).for_tool("read", ["owner"]).arguments["owner"]
    assert (owner.hide, owner.value) == (hide, value)


@pytest.mark.parametrize(
    ("entry", "line", "words"),
    [
        ('"*":\n      name: one', 5, "cannot be the same"),
        ('"*":\n      arguments:\n        ownr: {hide: true}', 6, "Did you mean 'owner'"),
        ('read: {}\n    "*":\n      arguments:\n        owner: {hide: true}', 7, "search requires 'owner'"),
        ('"*":\n      hid: true', 5, "Did you mean 'hide'"),
        ("$instructions: [a]", 4, "must be text"),
        ("$instruction: Call a tool.", 4, "must be a mapping"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, entry, line, words):
    project.write("notes.json", {"tools": TOOLS})
    project.write("scenarios/notes/tasks.yaml", [TASK])
    project.write("scorecard.yaml", f"servers: {{notes: {{tools: notes.json}}}}\noverrides:\n  notes:\n    {entry}\n")
    output = project.run("sweep", exit=2).output
    assert f"scorecard.yaml:{line}:" in output
    assert words in output


def test_instructions_are_sent_and_the_report_says_what_they_need(project, model):
    sweep(project, model, {})
    assert model.take()[0]["messages"][0]["role"] == "user"
    project.servers({"overrides": {"notes": {"$instructions": "Search first."}}}, notes=TOOLS)
    project.run("report")
    assert "needs a client" not in project.read("SCORECARD.md")
    project.run("sweep")
    assert model.take()[0]["messages"][0] == {"role": "system", "content": "Search first."}
    assert "needs a client that sends them" in project.read("SCORECARD.md")
