"""Whatever an endpoint does, no cell shows a false number."""

import json
import socket
from itertools import count

import pytest

from scorecard.backends.retry import Retries
from scorecard.errors import FaultError
from scorecard.records import Model
from tests.ollama import as_ollama
from tests.outages import OUTAGES, WHOLE_CALL
from tests.projects import WEATHER, WEATHER_TASKS, good_model
from tests.scripted import Reply, ScriptedModel, call, calls, chunk, error, prompt_of, say, stream, usage


@pytest.fixture
def weather(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    return project


def many_tasks(project, number):
    tasks = [{"id": f"t{i}", "prompt": f"Hello {i}", "expect_tool": None} for i in range(number)]
    project.write("scenarios/weather/tasks.yaml", tasks)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("kind", OUTAGES)
def test_an_outage_is_missing_data_and_the_next_sweep_fills_it(weather, model, kind):
    model.script = OUTAGES[kind]
    cell = weather.json("sweep", exit=3)["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"], cell["scored"]) == ("error", None, 0)
    assert [task["codes"] for task in cell["tasks"]] == [["outage"], ["outage"]]
    assert sum(prompt_of(body) != "Hello." for body in model.take()) == 10
    assert "| m | err |" in weather.read("SCORECARD.md")

    model.script = good_model
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


def test_retries_are_counted_in_the_report(weather, model):
    number = count()
    model.script = lambda body: error(503, "busy") if next(number) < 3 else good_model(body)
    cell = weather.json("sweep")["cells"]["m::weather"]
    assert (cell["args_rate"], cell["retries"]) == (1, 3)
    assert "3 requests behind its figures had to be retried" in weather.read("SCORECARD.md")


def waits(failure, **settings):
    patience = Retries(Model(tag="m", **settings))
    return list(iter(lambda: patience.wait(failure), None))


def test_waiting_is_bounded():
    assert waits(FaultError("", retry="yes")) == [0.5, 1, 2, 4]
    assert sum(waits(FaultError("", retry="yes"), retries=20)) <= 15
    assert waits(FaultError("", retry="yes", retry_after=30)) == [30] * 4
    assert waits(FaultError("", retry="yes", retry_after=86400)) == []
    assert sum(waits(FaultError("", retry="loading"), timeout=90)) == 90


def test_the_allowance_for_waiting_covers_all_turns_of_a_trial():
    patience, waited = Retries(Model(tag="m")), 0
    for _ in range(12):
        waited += sum(iter(lambda: patience.wait(FaultError("", retry="yes")), None))
        patience.succeeded()
    assert waited == 15


def test_an_engine_that_is_loading_is_waited_for(weather, model):
    number = count()
    loading = error(503, "Loading model", **{"Retry-After": "0.01"})
    model.script = lambda body: loading if next(number) < 9 else good_model(body)
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


@pytest.mark.slow
def test_a_reply_has_one_deadline(weather, model):
    weather.models({"tag": "m", "timeout": 0.1})
    model.script = Reply(say("Late.").events, delay=2)
    assert "no whole reply within 0.1 s" in weather.json("sweep", exit=3)["cells"]["m::weather"]["cause"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "Incorrect API key"), "refused the key"),
        (error(404, "model 'm' not found"), "unknown model"),
        (error(400, "model 'm' not found"), "unknown model"),
        (error(429, "insufficient_quota"), "no quota"),
    ],
)
def test_a_hopeless_model_fails_at_once_and_the_next_one_runs(two_servers, model, reply, cause):
    two_servers.models("m", "next")
    model.script = lambda body: reply if body["model"] == "m" else good_model(body)
    result = two_servers.run("sweep", exit=3)
    assert [body["model"] for body in model.take()] == ["m", *["next"] * 6]
    assert "Gave up on m:" in result.stderr and cause in result.stderr
    assert "| m | err | err | err |\n| next | 100% / 100% |" in two_servers.read("SCORECARD.md")
    two_servers.run("report", "--check")


def test_a_dead_endpoint_is_given_up_and_its_address_is_not_stored(weather):
    many_tasks(weather, 30)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        weather.models({"tag": "m", "base_url": f"http://127.0.0.1:{port}/v1"})
        result = weather.run("sweep", exit=3)
    assert "Ran 3 trials" in result.stderr and "is the engine running?" in result.stdout
    assert b"127.0.0.1" not in b"".join(content for name, content in weather.files().items() if name != "models.yaml")


def test_prompts_that_always_break_the_engine_do_not_block_the_others(weather, model):
    many_tasks(weather, 8)
    model.script = lambda body: error(504, "late") if prompt_of(body)[-1] in "012" else say("Hi.")
    weather.run("sweep", "--runs", "5", exit=3)
    assert weather.json("sweep", "--runs", "5", exit=3)["cells"]["m::weather"]["scored"] == 25


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "reply",
    [
        error(400, "request (931 tokens) exceeds the available context size (512 tokens), try increasing it"),
        error(400, "This model's maximum context length is 512 tokens. However, you requested 3000 tokens"),
        error(400, "The input (931 tokens) is longer than the model's context length (512 tokens)."),
        stream({"error": {"message": "Trying to keep the first 931 tokens when context the overflows. n_ctx: 512"}}),
    ],
)
def test_a_refused_window_is_unusable_and_not_retried(weather, model, reply):
    many_tasks(weather, 9)
    model.script = reply
    cell = weather.json("sweep", exit=3)["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"], cell["tasks"][8]["codes"]) == ("unusable", None, ["context_overflow"])
    assert len(model.take()) == 3
    assert "| m | ctx! |" in weather.read("SCORECARD.md")

    model.script = say("Hi.")
    assert weather.json("sweep")["cells"]["m::weather"]["status"] == "ok"


def test_the_window_that_is_advised_holds_the_tools(weather, model):
    model.script = error(400, "This model's maximum context length is 512 tokens.")
    assert "32768 tokens or more" in weather.run("sweep", exit=3).stdout
    weather.edit("weather.json", "The weather now.", "rain " * 40_000)
    assert "65536 tokens or more" in weather.run("sweep", exit=3).stdout


@pytest.mark.parametrize("message", ["JSON schema conversion failed: bad pattern", "Invalid schema for 'get_forecast'"])
def test_a_rejected_schema_names_its_tool(two_servers, model, message):
    model.script = lambda body: error(400, message) if "get_forecast" in json.dumps(body) else good_model(body)
    cells = two_servers.json("sweep", exit=3)["cells"]
    assert [cell["status"] for cell in cells.values()] == ["unusable", "ok", "unusable"]
    assert "rejects the tool get_forecast" in cells["m::all"]["cause"]
    assert "| m | schema! | 100% / 100% | schema! |" in two_servers.read("SCORECARD.md")


@pytest.mark.parametrize("status", [500, 400])
def test_an_engines_error_about_the_models_call_is_scored_and_not_retried(weather, model, status):
    model.script = error(status, "error parsing tool call: raw='{\"context size\": ', err=unexpected end of JSON")
    cell = weather.json("sweep")["cells"]["m::weather"]
    assert (cell["args_rate"], [task["codes"] for task in cell["tasks"]]) == (0, [["malformed_call"]] * 2)
    assert len(model.take()) == 2


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "arguments",
    ['{"city": "\\ud800"}', '{"city": NaN}', '{"city": 1e999}', f'{{"city": {"9" * 5000}}}', "[" * 100_000, '"Oslo"'],
    ids=["surrogate", "nan", "infinite", "huge", "deep", "no object"],
)
@pytest.mark.parametrize("as_object", [False, True])
def test_no_output_makes_the_sweep_raise(weather, model, arguments, as_object):
    raw = b'data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"get_weather","arguments":%s}}]}}]}\n\n'
    first = raw % (arguments if as_object else json.dumps(arguments)).encode()
    model.script = stream(first, chunk(content="half \ud83d of a pair"), chunk("tool_calls"))
    cell = weather.json("sweep")["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"]) == ("ok", 0)
    assert weather.json("report")["cells"]["m::weather"] == cell
    assert "failed" in weather.run("show").stdout


def test_an_endless_reply_is_refused(weather, model):
    model.script = Reply([b"data: " + b"x" * 1_000_000] * 20)
    assert "larger than the limit of 16 MB" in weather.json("sweep", exit=3)["cells"]["m::weather"]["cause"]


def test_an_endpoint_that_ignores_stream_is_still_read(weather, model):
    whole = {"choices": [{"message": {"content": None, "tool_calls": [WHOLE_CALL]}, "finish_reason": "tool_calls"}]}
    model.script = Reply([json.dumps(whole).encode()], headers={"Content-Type": "application/json"})
    assert weather.json("sweep")["cells"]["m::weather"]["tasks"][0]["args_rate"] == 1


def test_a_model_that_never_calls_natively_is_noted(weather, model):
    model.script = say('<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>')
    assert [t["codes"] for t in weather.json("sweep")["cells"]["m::weather"]["tasks"]] == [["call_as_text"]] * 2
    assert "never emitted a native tool call" in weather.read("SCORECARD.md")


@pytest.mark.slow
def test_a_changed_digest_makes_trials_stale_and_a_return_is_free(two_servers, model):
    digests = {"m": "aaa"}
    as_ollama(model, digests)
    two_servers.run("sweep")
    two_servers.run("sweep")
    assert len(model.take()) == 6

    digests["m"] = "bbb"
    assert "model digest changed" in two_servers.run("sweep", "--dry-run").stdout
    two_servers.run("sweep", "--servers", "notes")
    assert [cell["status"] for cell in two_servers.json("report")["cells"].values()] == ["stale", "ok", "stale"]

    digests["m"], model.requests = "aaa", []
    two_servers.run("sweep")
    assert {cell["status"] for cell in two_servers.json("report")["cells"].values()} == {"ok"}
    assert model.take() == []


def test_each_model_is_unloaded_before_the_next_and_its_engine_is_described(weather, model):
    weather.models("a", "b")
    log = as_ollama(model, {"a": "aaa", "b": "bbb"})
    weather.run("sweep")
    assert log == ["a", "a", "unload a", "b", "b"]
    assert "Served by Ollama 0.24.0, window 4,096 tokens, memory 2.0 GB, digest bbb" in weather.read("SCORECARD.md")
    assert "Ollama hides these schema keywords from the model: default (1 tool)" in weather.read("SCORECARD.md")


@pytest.mark.parametrize(("prompt", "status", "exit"), [(505, "unusable", 3), (400, "ok", 0)])
def test_a_window_that_leaves_no_room_for_the_first_reply_is_unusable(weather, model, prompt, status, exit):
    model.script = stream(chunk(content="Let me"), chunk("length"), usage(prompt, 7))
    as_ollama(model, {"m": "aaa"}, window=512)
    assert weather.json("sweep", exit=exit)["cells"]["m::weather"]["status"] == status


def test_a_trial_without_a_digest_goes_stale_with_the_weights_of_its_time(two_servers, model):
    two_servers.run("sweep", "--servers", "weather")
    as_ollama(model, digests := {"m": "aaa"})
    assert two_servers.json("sweep", "--servers", "notes")["cells"]["m::weather"]["status"] == "ok"
    digests["m"] = "bbb"
    assert two_servers.json("sweep", "--servers", "notes")["cells"]["m::weather"]["status"] == "stale"


def test_a_dummy_key_that_is_also_a_word_of_the_prompt_does_not_change_the_grade(weather, model, monkeypatch):
    monkeypatch.setenv("KEY", "ollama")
    weather.models({"tag": "m", "api_key_env": "KEY"})
    task = {"prompt": "Weather in Ollama?", "expect_tool": "get_weather", "expect_args": {"city": "ollama"}}
    weather.write("scenarios/weather/tasks.yaml", [task])
    model.script = call("get_weather", city="ollama")
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


def test_a_prompt_that_ollama_cut_is_unusable_not_zero(weather, model):
    model.script = stream(chunk(content="What tools?"), chunk("stop"), usage(prompt=128))
    as_ollama(model, {"m": "aaa"}, window=128)
    result = weather.run("sweep", exit=3)
    assert "ctx!" in result.stdout and "num_ctx" in result.stdout


def test_a_call_that_ollama_swallowed_is_no_abstention(weather, model):
    model.script = stream(chunk(role="assistant", content=""), chunk("stop"), usage(completion=25))
    as_ollama(model, {"m": "aaa"})
    assert weather.json("sweep")["cells"]["m::weather"]["tasks"][1]["codes"] == ["malformed_call"]


def test_a_cell_that_mixes_engines_is_noted(weather):
    weather.run("sweep")
    many_tasks(weather, 1)
    weather.write("scenarios/weather/more.yaml", WEATHER_TASKS)
    with ScriptedModel() as other:
        as_ollama(other, {"m": "aaa"})
        weather.models({"tag": "m", "base_url": other.url})
        weather.run("sweep")
    assert "mixes engines" in weather.read("SCORECARD.md")


def test_keys_and_url_credentials_reach_no_file_or_log(weather, model, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-live-12345")
    url = model.url.replace("//", "//user:pass-67890@") + "?token=query-abcde"
    monkeypatch.setenv("MY_URL", url)
    weather.models({"tag": "key", "api_key_env": "MY_KEY"}, {"tag": "url", "base_url": "${MY_URL}"})
    echo = f"sk-live-12345 pass-67890 query-abcde {url}"
    model.script = lambda body: (
        error(500, echo) if "Oslo" in prompt_of(body) else calls(("get_weather", {"city": echo}))
    )

    everything = weather.run("sweep").output + weather.run("show").output + str(weather.files())
    assert not [secret for secret in ("sk-live-12345", "pass-67890", "query-abcde") if secret in everything]
    monkeypatch.delenv("MY_KEY")
    monkeypatch.delenv("MY_URL")
    weather.run("report", "--check")
    assert "models.yaml:1: the variable MY_KEY is not set" in weather.run("sweep", "--force", exit=2).stderr
