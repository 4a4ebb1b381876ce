"""A remote server's trouble is never the model's miss, and never outlives its remedy."""

import json

import pytest

from tests.scripted import call, calls, results_in, say, turns
from tests.servers.remote import Remote, text_result

FOUND = text_result("The rye recipe is on page 41.")
EXPIRED = text_result("Bad credentials", isError=True)
SCENARIO = {"task": "Where is my rye recipe?", "goal_keywords": ["page 41"]}
REFERENCE = {"reference": {"calls": [{"tool": "find_notes", "args": {"query": "rye"}}], "answer": "On page 41."}}


@pytest.fixture
def remote(project, model):
    """A remote server, one scenario, and a model that reports what the server told it."""
    with Remote() as server:
        project.servers(s={"url": f"{server.url}/mcp", "execute": True})
        project.write("scenarios/rye.yaml", SCENARIO)
        model.script = lambda body: say(r[-1]) if (r := results_in(body)) else call("find_notes", query="rye")
        yield server


def outcome(project, exit=0):
    scenario = project.json("sweep", exit=exit)["scenarios"]["m::rye"]
    return scenario["cause"] if exit else scenario["goal_rate"]


def rpc_error(status, code, message):
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return status, "application/json", json.dumps(body)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("path", "answer", "cause"),
    [
        *(("mcp", status, f"HTTP {status}") for status in (401, 403, 404, 429, 500, 503, 302)),
        *(("sse", status, f"HTTP {status}") for status in (401, 404, 503)),
        ("mcp", rpc_error(429, -32602, "Slow down"), "HTTP 429"),
        ("mcp", rpc_error(400, -32000, "No valid session"), "HTTP 400"),
        ("mcp", (200, "text/html", "<h1>Sign in</h1>"), "sign-in page"),
        ("mcp", (200, "application/json", '{"jsonrpc": "2.'), "did not answer find_notes"),
    ],
    ids=str,
)
def test_a_refused_call_is_an_outage_and_is_measured_again(project, remote, path, answer, cause):
    project.servers(s={"url": f"{remote.url}/{path}", "execute": True, "timeout": 5})
    remote.answers = [answer]
    assert cause in outcome(project, exit=3)
    remote.answers = [FOUND]
    assert outcome(project) == 1


def test_invalid_arguments_are_the_models_to_read_whatever_the_status(project, model, remote):
    remote.answers = [rpc_error(400, -32602, "The query is too short")]
    assert outcome(project) == 0
    assert results_in(model.requests[-1]) == ["Error: The query is too short"]


def test_a_forgotten_session_is_replaced(project, remote):
    remote.answers = [404, FOUND]
    assert outcome(project) == 1
    assert len(set(remote.calls)) == 2


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("afterwards", "exit"), [(FOUND, 0), (text_result("No notebook is open."), 3)])
def test_a_miss_after_the_sessions_state_was_lost_is_not_scored(project, model, remote, afterwards, exit):
    remote.answers = [text_result("Opened."), 404, afterwards]
    model.script = turns(calls(("find_notes", {"query": "a"}), ("find_notes", {"query": "b"})), say("On page 41."))
    assert ("new session" in outcome(project, exit)) if exit else outcome(project) == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize("path", ["mcp", "sse"])
@pytest.mark.parametrize(
    ("headers", "remedy"), [({}, 'Authorization: "Bearer ${TOKEN}"'), ({"Authorization": "Bearer old"}, "Renew")]
)
def test_a_server_that_wants_a_token_says_how_to_give_one(project, remote, path, headers, remedy):
    project.servers(s={"url": f"{remote.url}/{path}", "headers": headers})
    remote.gate = 401
    said = project.run("lock", exit=3).stderr
    assert "HTTP 401" in said
    assert remedy in said


@pytest.mark.slow_but_first
@pytest.mark.parametrize("read_only", [True, False])
def test_where_the_reference_fails_too_the_server_is_at_fault(project, remote, read_only):
    remote.tools = [entry | {"annotations": {"readOnlyHint": read_only}} for entry in remote.tools]
    project.write("scenarios/rye.yaml", SCENARIO | REFERENCE)
    remote.answers = [EXPIRED]
    assert "reference fails too" in outcome(project, exit=3)
    assert len(remote.calls) == (2 if read_only else 1), "a reference that may change real data is not replayed"
    remote.answers = [FOUND]
    assert outcome(project) == 1


def test_a_server_may_report_its_expired_token_as_a_success(project, remote):
    project.write("scenarios/rye.yaml", SCENARIO | REFERENCE)
    remote.answers = [text_result("Please sign in again.")]
    assert "reference fails too" in outcome(project, exit=3)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("reference_answer", ["On page 41.", "A slip in the reference."])
def test_an_error_that_the_reference_does_not_meet_is_the_models_miss(project, remote, reference_answer):
    project.write("scenarios/rye.yaml", SCENARIO | {"reference": REFERENCE["reference"] | {"answer": reference_answer}})
    remote.answers = [text_result("No such note", isError=True), FOUND]
    assert outcome(project) == 0


@pytest.mark.slow_but_first
@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_half_a_character_spoils_nothing_else(project, model, remote, path):
    project.servers(s={"url": f"{remote.url}/{path}", "execute": True, "timeout": 5})
    remote.answers = [text_result("On page 41 \ud83d")]
    assert outcome(project) == 1
    assert results_in(model.requests[-1]) == ["On page 41 \ufffd"]
