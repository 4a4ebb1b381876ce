"""A drafted task fails the right values in the wrong places."""

import json
import re

import pytest

from tests.projects import tool
from tests.scripted import call, prompt_of, say

RELATION = {
    "type": "object",
    "properties": {
        "from": {"type": "string", "description": "The name of the entity where the relation starts"},
        "to": {"type": "string", "description": "The name of the entity where the relation ends"},
        "relationType": {"type": "string"},
    },
    "required": ["from", "to", "relationType"],
}
RELATE = tool("create_relations", "Create relations.", ["relations"], relations={"type": "array", "items": RELATION})
FACT = re.compile(r"([A-Z]\w+(?: [A-Z]\w+)?) ([a-z]+s(?: to)?) ([A-Z]\w+(?: [A-Z]\w+)?)")


def relation(subject, verb, other):
    return {"relations": [{"from": subject, "to": other, "relationType": verb}]}


def writer(body):
    """States the fact that it is given, or else one of its own, and answers any question about that fact rightly."""
    fact = FACT.search(prompt_of(body).partition("Details:")[2]) or FACT.search("John teaches Mike")
    reply = {"request": f"Please note that {fact[0]}.", "tool": "create_relations"}
    return say(json.dumps(reply | {"arguments": relation(*fact.groups())}))


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("read", "rate"),
    [
        pytest.param(lambda subject, verb, other: (subject, verb, other), 1, id="as asked"),
        pytest.param(lambda subject, verb, other: (subject.lower(), verb.replace(" ", "_"), other), 1, id="respelt"),
        pytest.param(lambda subject, verb, other: (other, verb, subject), 0, id="turned round"),
        pytest.param(lambda subject, verb, other: (subject, other, verb), 0, id="shuffled"),
        pytest.param(lambda subject, verb, other: (f"{subject} {verb} {other}",) * 3, 0, id="all in each"),
    ],
)
def test_a_relation_has_a_direction(project, model, read, rate):
    project.servers(memory=[RELATE])
    model.script = writer
    project.run("draft", "--count", 1, "--tools", "create_relations")
    model.script = lambda body: call("create_relations", **relation(*read(*FACT.search(prompt_of(body)[7:]).groups())))
    cell = project.json("sweep")["cells"]["m::memory"]
    assert (cell["tool_rate"], cell["args_rate"]) == (1, rate)
