"""`doctor` finds what would spoil a sweep, says how to mend it, and writes nothing."""

import json
import re

import pytest

from tests.projects import WEATHER, tool
from tests.scripted import call, calls, chunk, error, prompt_of, results_in, say, stream, usage
from tests.servers import wayward


def healthy(body):
    if body["max_tokens"] == 1:
        return say("x", "length")
    if results := results_in(body):
        return say(results[0])
    return calls(*(("get_weather", {"city": city}) for city in re.findall("Paris|Tokyo|Lima", prompt_of(body))))


def counting(tokens):
    """A healthy model whose engine counts this many tokens in a request with the project's tools."""

    def script(body):
        if body["max_tokens"] == 1 and "tools" in body:
            return stream(chunk(content="x"), chunk("length"), usage(tokens, 1))
        return healthy(body)

    return script


def as_ollama(model, window):
    entry = {"name": "m", "model": "m", "digest": "abc", "context_length": window}
    model.routes = {"/api/tags": {"models": [entry]}, "/api/ps": {"models": [entry]}, "/api/version": {"version": "1"}}


def with_status(status, document):
    return [check for check in document["checks"] if check["status"] == status]


def test_a_sound_set_up_passes_and_nothing_is_written(two_servers, model):
    model.script, before = healthy, two_servers.files()

    document = two_servers.json("doctor")

    assert document["ok"]
    assert [(c["check"], c["model"], c["server"]) for c in with_status("ok", document)] == [
        ("list", None, "weather"),
        ("list", None, "notes"),
        ("answer", "m", None),
        *((check, "m", None) for check in ("call", "parallel", "second_turn")),
        *(("window", "m", column) for column in ("weather", "notes", "all")),
    ]
    assert two_servers.files() == before
    last = model.take()[-1]
    assert (last["max_tokens"], len(last["tools"]), prompt_of(last)) == (1, 4, "Where is my rye recipe?")


def test_it_checks_only_the_selection_and_refuses_unknown_names(two_servers, model):
    model.script = healthy
    two_servers.models("m", "other")

    checks = two_servers.json("doctor", "--models", "other", "--servers", "notes")["checks"]

    assert {(c["model"], c["server"]) for c in checks} == {(None, "notes"), ("other", None), ("other", "notes")}
    assert "Did you mean 'notes'?" in two_servers.run("doctor", "--servers", "nots", exit=2).stderr


def test_base_url_serves_a_model_that_names_none(two_servers, model):
    model.script = healthy
    two_servers.write("models.yaml", [{"tag": "m"}])

    assert "No check failed." in two_servers.run("doctor", "--base-url", model.url).stdout


def test_every_problem_is_found_in_one_go(project, model):
    project.servers(
        broken=wayward(crash="no licence"),
        unset={"command": "${SCORECARD_UNSET}"},
        live=wayward([*WEATHER, {"name": "shapeless"}]),
    )
    project.models("gone", {"tag": "keyless", "api_key_env": "SCORECARD_UNSET"}, "m")
    model.script = lambda body: error(404, "model not found") if body["model"] == "gone" else healthy(body)

    document = project.json("doctor", exit=1)

    failed = {c["server"] or c["model"]: f"{c['message']} {c['remedy']}" for c in with_status("failed", document)}
    assert failed.keys() == {"broken", "unset", "gone", "keyless"}
    assert "no licence" in failed["broken"]
    assert "SCORECARD_UNSET" in failed["unset"]
    assert "unknown model" in failed["gone"]
    assert "Export the key" in failed["keyless"]
    assert "shapeless" in with_status("warning", document)[0]["message"]
    assert [c["server"] for c in with_status("skipped", document)] == ["broken", "unset", "all"]
    assert ("m", "live") in [(c["model"], c["server"]) for c in with_status("ok", document)]


@pytest.mark.parametrize(
    ("reply", "message", "remedy"),
    [
        (say('<tool_call>{"name": "get_weather"}</tool_call>'), "wrote its call as text", "tool calling turned on"),
        (say("Sunny."), "made no call", "tool calling turned on"),
        (say("Let me think", "length"), "token limit", "max_tokens"),
        (error(400, "m does not support tools"), "does not support tools", "tool calling turned on"),
    ],
)
def test_a_model_that_emits_no_native_call_fails(two_servers, model, reply, message, remedy):
    model.script = lambda body: healthy(body) if body["max_tokens"] == 1 else reply

    (failed,) = with_status("failed", two_servers.json("doctor", exit=1))

    assert failed["check"] == "call"
    assert message in failed["message"]
    assert remedy in failed["remedy"]


def findings(project, exit):
    return {c["check"]: c for c in project.json("doctor", exit=exit)["checks"] if c["status"] != "ok"}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("trigger", "reply", "check", "status", "message"),
    [
        ("Lima", say('<tool_call>{"name": "get_weather"}</tool_call>'), "call", "warning", "as text for 1 of 3"),
        ("Lima", error(500, "error parsing tool call"), "call", "warning", "could not parse"),
        ("both cities", call("get_weather", city="Paris"), "parallel", "warning", "made one call"),
        ('"c1"', error(500, "only supports single tool-calls at once"), "parallel", "failed", "single tool-calls"),
        ("foggy", call("get_weather", city="Paris"), "second_turn", "warning", "called the tool again"),
        ("foggy", say("I cannot know."), "second_turn", "warning", "I cannot know."),
        ("foggy", error(500, "roles must alternate"), "second_turn", "failed", "roles must alternate"),
    ],
)
def test_calls_are_checked_as_a_sweep_would_meet_them(two_servers, model, trigger, reply, check, status, message):
    model.script = lambda body: reply if trigger in json.dumps(body) else healthy(body)

    found = findings(two_servers, exit=int(status == "failed"))[check]

    assert found["status"] == status and message in found["message"]


@pytest.mark.parametrize(
    ("shown", "dropped"),
    [
        (lambda message: message, None),
        (lambda message: message["content"], "the model's earlier calls"),
        (lambda message: message if message["role"] != "tool" else "", "tool results"),
    ],
)
def test_a_template_that_drops_a_part_of_the_history_fails(two_servers, model, shown, dropped):
    def script(body):
        tokens = len(json.dumps([shown(message) for message in body["messages"]]))
        return stream(*healthy(body).events[:-1], usage(tokens))

    model.script = script

    found = findings(two_servers, exit=int(bool(dropped)))

    assert [check["message"] for check in found.values()] == ([f"its template drops {dropped}"] if dropped else [])


@pytest.mark.parametrize(("size", "warnings"), [(20_000, ["window"]), (2000, [])])
def test_a_mocked_result_must_fit_beside_the_request(project, model, size, warnings):
    project.servers(weather=WEATHER)
    project.write("scenarios/s.yaml", {"task": "Go", "goal_keywords": ["x"], "mocks": {"get_weather": "x" * size}})
    model.routes = {"/props": {"default_generation_settings": {"n_ctx": 4096}}}
    model.script = healthy

    assert list(findings(project, exit=0)) == warnings


def test_a_refused_window_fails_only_the_registry_that_is_too_large(two_servers, model):
    model.script = lambda body: error(400, "context length exceeded") if body.get("tools", [])[2:] else healthy(body)

    result = two_servers.run("doctor", exit=1)

    assert "FAIL  m::all: does not fit the window" in result.stdout
    assert "context window of 32768 tokens" in result.stdout
    assert "1 of 9 checks failed." in result.stdout


def test_a_rejected_schema_names_its_tool(two_servers, model):
    model.script = lambda body: error(400, "bad schema") if "erase_notes" in str(body) else healthy(body)

    (failed,) = with_status("failed", two_servers.json("doctor", "--servers", "notes", exit=1))

    assert "rejects the tool erase_notes" in failed["message"]


@pytest.mark.parametrize(("tokens", "status"), [(300, "ok"), (3900, "warning"), (4096, "failed")])
def test_ollamas_silent_cut_is_caught_and_its_hidden_keywords_noted(project, model, tokens, status):
    project.servers(shop=[tool("buy", "Buy some.", amount={"type": "integer", "minimum": 1})])
    as_ollama(model, 4096)
    model.script = counting(tokens)

    *_, window, keywords = project.json("doctor", exit=int(status == "failed"))["checks"]

    assert window["status"] == status
    assert ("OLLAMA_CONTEXT_LENGTH=8192" in (window["remedy"] or "")) == (status != "ok")
    assert keywords["status"] == "warning"
    assert "minimum (1 tool)" in keywords["message"]


@pytest.mark.parametrize(("tokens", "exit"), [(2000, 0), (2100, 1)])
def test_vllm_must_also_have_room_for_the_whole_reply(two_servers, model, tokens, exit):
    model.routes = {"/v1/models": {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 4096}]}}
    model.script = counting(tokens)

    assert ("--max-model-len" in two_servers.run("doctor", exit=exit).stdout) == bool(exit)


def test_a_task_that_does_not_fit_its_tools_fails_with_its_line(two_servers, model):
    model.script = healthy
    two_servers.edit("notes.json", "find_notes", "seek_notes")

    (failed,) = with_status("failed", two_servers.json("doctor", exit=1))

    assert "tasks.yaml:1: 'notes' has no tool 'find_notes'" in failed["remedy"]
