"""A server is blamed by what it showed, never for what the user's own overrides did."""

import pytest

from tests.run.test_whose_fault import edit_journals
from tests.scripted import call, say, turns
from tests.servers.remote import Remote, text_result

FOUND = text_result("The rye recipe is on page 41.")
NOTHING = text_result("Nothing.")
EXPIRED = text_result("Bad credentials", isError=True)
REFERENCE = {"calls": [{"tool": "find_notes", "args": {"query": "rye"}}], "answer": "On page 41."}
SCENARIO = {"task": "Where is my rye recipe?", "goal_keywords": ["page 41"], "reference": REFERENCE}

HIDDEN_TOOL = {"hide": True}
HIDDEN_ARGUMENT = {"arguments": {"query": {"hide": True, "value": "oat"}}}
NARROW_ENUM = {"arguments": {"query": {"enum": ["oat"]}}}
RENAMED = {"name": "look_up", "arguments": {"query": {"name": "words"}}}


@pytest.fixture
def remote(project, model):
    """A remote server, and a model that calls the wrong tool and gives up."""
    with Remote() as server:
        project.write("scenarios/rye.yaml", SCENARIO)
        model.script = turns(call("erase_notes"), say("I cannot tell."))
        yield server


def override(project, remote, change):
    project.servers({"overrides": {"s": {"find_notes": change}}}, s={"url": f"{remote.url}/mcp", "execute": True})


def outcome(project, command="sweep"):
    found = project.json(command, exit=None)["scenarios"]["m::rye"]
    return found["status"], found["goal_rate"]


@pytest.mark.parametrize("change", [HIDDEN_TOOL, HIDDEN_ARGUMENT, NARROW_ENUM, RENAMED], ids=str)
@pytest.mark.parametrize(("answer", "expected"), [(FOUND, ("ok", 0)), (EXPIRED, ("error", None))], ids=["up", "down"])
def test_the_reference_is_replayed_without_overrides(project, remote, change, answer, expected):
    override(project, remote, change)
    remote.answers = [NOTHING, answer]
    assert outcome(project) == expected
    assert remote.arguments == [{}, {"query": "rye"}]


@pytest.mark.parametrize(
    ("change", "sent", "expected"),
    [(HIDDEN_ARGUMENT, call("find_notes"), ("ok", 0)), (RENAMED, call("look_up", words="rye"), ("error", None))],
    ids=["hidden", "renamed"],
)
def test_the_models_own_call_stands_in_only_if_it_arrived_as_the_references(
    project, model, remote, change, sent, expected
):
    remote.tools = [entry | {"annotations": {}} for entry in remote.tools]  # The reference is then not replayed.
    override(project, remote, change)
    remote.answers = [EXPIRED]
    model.script = turns(sent, say("I cannot tell."))
    assert outcome(project) == expected


def test_a_reference_that_reaches_no_server_blames_none(project, remote):
    override(project, remote, HIDDEN_ARGUMENT)
    project.write("scenarios/rye.yaml", SCENARIO | {"reference": REFERENCE | {"calls": [{"tool": "find_notes"}]}})
    assert outcome(project) == ("ok", 0)
    assert "reference_fails" in project.run("lint", exit=None).stdout


def test_lint_replays_a_reference_that_calls_a_hidden_tool(project, remote):
    override(project, remote, HIDDEN_TOOL)
    assert "reference_" not in project.run("lint", exit=None).stdout
    remote.answers = [NOTHING]
    assert "reference_fails" in project.run("lint", exit=None).stdout


def test_a_corrected_expectation_clears_the_server_without_a_request(project, model, remote):
    override(project, remote, {})
    model.script = turns(call("find_notes", query="rye"), say("On page 41."))
    mistyped = {"goal_keywords": ["page 14"], "reference": REFERENCE | {"answer": "On page 14."}}
    project.write("scenarios/rye.yaml", SCENARIO | mistyped)
    assert outcome(project) == ("error", None)
    project.write("scenarios/rye.yaml", SCENARIO)
    assert outcome(project, "report") == ("ok", 1)


@pytest.mark.parametrize(
    ("change", "answer", "detail", "expected"),
    [
        (HIDDEN_TOOL, NOTHING, "'page 41' is in no result", ("ok", 0)),
        (HIDDEN_ARGUMENT, NOTHING, "find_notes gave 'Error: No oat'", ("ok", 0)),
        (HIDDEN_ARGUMENT, EXPIRED, "find_notes gave 'Error: Bad credentials'", ("error", None)),
        (RENAMED, NOTHING, "'page 41' is in no result", ("error", None)),
    ],
)
def test_a_stored_outage_that_the_overrides_caused_is_scored(project, remote, change, answer, detail, expected):
    def as_stored_without_facts(trial):
        trial.pop("server_facts", None)
        message = f"the scenario's reference fails too, so the server is at fault: {detail}. Check its token"
        trial["transcript"]["fault"] = {"code": "outage", "message": message}

    override(project, remote, change)
    remote.answers = [answer]
    outcome(project)
    edit_journals(project, as_stored_without_facts)
    assert outcome(project, "report") == expected
