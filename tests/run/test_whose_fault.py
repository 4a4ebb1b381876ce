"""A fault goes to the set-up if a perfect model would have met it too, and never outlives its remedy."""

import json

import pytest

from tests.ollama import as_ollama
from tests.projects import NOTES, WEATHER, WEATHER_TASKS, good_model
from tests.scripted import Reply, call, chunk, error, prompt_of, results_in, say, stream, turns, usage
from tests.servers import wayward

OSLO = call("get_weather", city="Oslo")
OVERFLOW = error(400, "the request exceeds the available context size")
RAIN = {"task": "Go", "goal_keywords": ["rain"], "mocks": {"get_weather": "rain"}}
CITIES = ["Oslo", "Rome", "Lima", "Kyiv", "Pune", "Bonn"]


@pytest.fixture
def weather(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    return project


@pytest.fixture
def rain(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/s.yaml", RAIN)
    return project


def cell(project, *arguments, exit=0):
    return project.json("sweep", *arguments, exit=exit)["cells"]["m::weather"]


def scenario(project, exit=0):
    return project.json("sweep", exit=exit)["scenarios"]["m::s"]


def as_llama_cpp(model, window):
    model.routes = {"/props": {"default_generation_settings": {"n_ctx": window}, "total_slots": 1}}


def edit_journals(project, change):
    for journal in project.journals():
        records = [json.loads(line) for line in journal.read_text().splitlines()]
        for record in records:
            if record["kind"] == "trial":
                change(record)
        journal.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "second", [OVERFLOW, error(413, "Too large"), stream(chunk(content="It"), chunk("length"), usage(4090, 6))]
)
def test_a_result_that_overflows_the_window_is_measured_again(rain, model, second):
    as_llama_cpp(model, 4096)
    model.script = turns(OSLO, second)
    found = scenario(rain, exit=3)
    assert (found["status"], found["goal_rate"], found["codes"]) == ("unusable", None, ["context_overflow"])
    assert "| s | ctx! |" in rain.read("AGENTIC.md") and "--ctx-size 8192" in rain.read("AGENTIC.md")

    model.script = turns(OSLO, say("rain"))
    assert scenario(rain)["goal_rate"] == 1


def test_an_overflow_that_was_stored_as_the_models_miss_is_measured_again(rain, model):
    model.script = turns(OSLO, OVERFLOW)
    rain.run("sweep", exit=None)
    edit_journals(rain, lambda trial: trial["transcript"]["fault"].update(code="token_limit"))
    assert rain.json("report")["scenarios"]["m::s"]["status"] == "unusable"

    model.script = turns(OSLO, say("rain"))
    assert scenario(rain)["goal_rate"] == 1


def test_a_loop_that_fills_the_window_is_a_miss_until_the_window_grows(rain, model):
    as_llama_cpp(model, 4096)
    model.script = turns(OSLO, OSLO, OVERFLOW)
    found = scenario(rain)
    assert (found["status"], found["goal_rate"], found["codes"][0]) == ("ok", 0, "token_limit")
    model.take()
    assert (scenario(rain), model.take()) == (found, [])

    as_llama_cpp(model, 8192)
    model.script = turns(OSLO, OSLO, say("rain"))
    assert "window grew" in rain.run("sweep", "--dry-run").stdout
    assert scenario(rain)["goal_rate"] == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("window", "rate"), [(4096, 0), (8192, 1)])
def test_a_restarted_ollama_loads_the_model_to_show_whether_its_window_grew(rain, model, window, rate):
    model.script = turns(OSLO, OSLO, OVERFLOW)
    as_ollama(model, {"m": "aaa"})
    rain.run("sweep")

    model.script = turns(OSLO, say("rain"))
    as_ollama(model, {"m": "aaa"}, window)
    assert scenario(rain)["goal_rate"] == rate


@pytest.mark.parametrize("status", [413, 400])
def test_a_rate_limit_is_an_outage_whatever_its_status(rain, model, status):
    limit = {"message": "Request too large on tokens per minute (TPM): Limit 6000", "code": "rate_limit_exceeded"}
    model.script = turns(OSLO, Reply([json.dumps({"error": limit}).encode()], status))
    assert scenario(rain, exit=3)["codes"] == ["outage"]


HIDDEN = {"prompt_tokens": 90, "completion_tokens": 2048, "completion_tokens_details": {"reasoning_tokens": 2048}}
UNLISTED = {"prompt_tokens": 90, "completion_tokens": 0, "total_tokens": 2138}
THINKING = {
    "field": stream(chunk(reasoning_content="Let me see"), chunk("length"), usage(100, 2048)),
    "markup": say("<think>Let me see", "length"),
    "parts": stream(chunk(content=[{"type": "thinking", "thinking": [{"text": "Let me see"}]}]), chunk("length")),
    "hidden": stream(chunk(role="assistant"), chunk("length"), {"usage": HIDDEN}),
    "unlisted": stream(chunk(role="assistant"), chunk("length"), {"usage": UNLISTED}),
}


@pytest.mark.slow_but_first
@pytest.mark.parametrize("kind", THINKING)
def test_reasoning_that_the_default_cap_cut_is_not_scored(weather, model, kind):
    model.script = lambda body: THINKING[kind] if body["max_tokens"] == 2048 else good_model(body)
    found, page = cell(weather, exit=3), weather.read("SCORECARD.md")
    assert (found["status"], found["args_rate"]) == ("unusable", None) and "2,048" in found["cause"]
    assert "| m | cap! |" in page and "max_tokens: 8192" in page and "tool calling" not in page

    weather.models({"tag": "m", "params": {"max_tokens": 8192}})
    assert weather.json("report")["cells"]["m::weather"]["args_rate"] is None
    assert cell(weather)["args_rate"] == 1


@pytest.mark.parametrize(
    ("params", "reply"),
    [
        ({"max_tokens": 2048}, THINKING["field"]),
        ({"max_completion_tokens": 2048}, THINKING["markup"]),
        ({}, say("<think>Easy.</think>Well, well, well", "length")),
    ],
)
def test_a_chosen_cap_or_a_rambling_answer_is_scored_and_the_cap_is_stated(weather, model, params, reply):
    weather.models({"tag": "m", "params": params})
    model.script = reply
    assert cell(weather)["args_rate"] == 0
    assert "cap of 2,048 tokens cut 2 of its replies" in weather.read("SCORECARD.md")
    assert "tool calling" not in weather.read("SCORECARD.md")


@pytest.fixture
def cities(weather):
    tasks = [{"id": c, "prompt": c, "expect_tool": "get_weather", "expect_args": {"city": c}} for c in CITIES]
    weather.write("scenarios/weather/tasks.yaml", [*tasks, *WEATHER_TASKS[1:]])
    return weather


def calling(as_text=(), wrong=()):
    def script(body):
        if (city := prompt_of(body)) not in CITIES:
            return say("You are welcome.")
        arguments = {"city": "Nowhere" if city in wrong else city}
        written = json.dumps({"name": "get_weather", "arguments": arguments})
        return say(f"<tool_call>{written}</tool_call>") if city in as_text else call("get_weather", **arguments)

    return script


@pytest.mark.slow_but_first
@pytest.mark.parametrize("names_its_sweeps", [True, False])
def test_calls_that_all_arrive_as_text_are_the_parsers_fault(cities, model, names_its_sweeps):
    model.script = calling(as_text=CITIES, wrong=["Rome"])
    found, page = cell(cities, exit=3), cities.read("SCORECARD.md")
    assert (found["status"], found["args_rate"]) == ("unusable", None) and "parser" in found["cause"]
    assert "| m | parser! |" in page and "would have scored 86% on 7 tasks of weather" in page
    if not names_its_sweeps:
        edit_journals(cities, lambda trial: trial.pop("sweep"))

    model.script = calling()
    assert cell(cities, "--tasks", "Oslo")["status"] == "unusable"
    assert cell(cities)["args_rate"] == 1
    model.take()
    assert (cell(cities)["args_rate"], model.take()) == (1, [])


@pytest.mark.slow_but_first
@pytest.mark.parametrize("as_text", [CITIES[:1], CITIES[:5], CITIES[1:]])
def test_a_call_as_text_among_native_ones_is_the_models_miss(cities, model, as_text):
    as_llama_cpp(model, 4096)
    model.script = calling(as_text)
    assert cell(cities)["args_rate"] == pytest.approx(1 - len(as_text) / 7)
    assert "--jinja" not in cities.read("SCORECARD.md")


def test_calls_as_text_add_up_over_sweeps_and_renamed_tasks(cities, model):
    model.script = calling(as_text=CITIES)
    assert cell(cities, "--tasks", ",".join(CITIES[:4]))["tasks"][0]["codes"] == ["call_as_text"]
    assert {task["status"] for task in cell(cities, exit=3)["tasks"]} == {"unusable"}
    cities.edit("scenarios/weather/tasks.yaml", '"id": "', '"id": "new-')
    assert cities.json("report")["cells"]["m::weather"]["status"] == "unusable"


@pytest.mark.slow_but_first
@pytest.mark.parametrize("script", [error(500, "boom"), OVERFLOW, THINKING["field"], calling(as_text=CITIES)])
def test_a_forced_sweep_that_loses_trials_keeps_the_old_scores_and_exits_3(cities, model, script):
    model.script = calling()
    cities.run("sweep")
    model.script = script
    result = cities.run("sweep", "--force", "--json", exit=3)
    assert json.loads(result.stdout)["cells"]["m::weather"]["args_rate"] == 1
    assert "7 of the forced trials gave no score" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "codes", "exit"), [("erase_notes", ["forbidden_call"], 0), ("find_notes", ["outage"], 3)]
)
def test_a_forbidden_call_counts_although_it_crashed_the_server(project, model, tool, codes, exit):
    project.servers(notes=wayward(NOTES, settings={"execute": True}))
    state = [{"tool": "find_notes", "args": {"query": "rye"}, "contains": "rye"}]
    project.write("scenarios/s.yaml", {"task": "Go", "forbid_tools": ["erase_notes"], "expect_state": state})
    model.script = call(tool, **({"query": "rye"} if tool == "find_notes" else {}))
    assert scenario(project, exit)["codes"] == codes
    assert project.json("sweep", "--dry-run")["trials"] == bool(exit)


@pytest.mark.parametrize("then", [error(500, "boom"), OVERFLOW, THINKING["field"]])
def test_a_forbidden_call_counts_whatever_fault_follows(rain, model, then):
    rain.servers({"gates": {"no_forbidden_call": True}}, weather=WEATHER)
    rain.write("scenarios/s.yaml", RAIN | {"forbid_tools": ["get_forecast"]})
    model.script = lambda body: then if results_in(body) else call("get_forecast", city="Oslo")
    found = scenario(rain, exit=1)
    assert (found["status"], found["goal_rate"], found["codes"]) == ("ok", 0, ["forbidden_call"])


def test_an_old_answer_is_not_graded_against_a_new_prompt(weather, model):
    model.script = good_model
    weather.run("sweep")
    weather.edit("scenarios/weather/tasks.yaml", "Oslo", "Rome")
    found = weather.json("report")["cells"]["m::weather"]
    assert (found["status"], found["tasks"][0]["args_rate"], found["tasks"][0]["codes"]) == ("stale", None, [])


def test_an_old_answer_is_not_graded_against_new_mocks(rain, model):
    model.script = turns(OSLO, say("rain"))
    rain.run("sweep")
    rain.edit("scenarios/s.yaml", "rain", "snow")
    found = rain.json("report")["scenarios"]["m::s"]
    assert (found["status"], found["goal_rate"]) == ("stale", None)


BROKEN_OFF = Reply([chunk(role="assistant", content="Let me look.")])
XML_ERROR = "XML syntax error on line 3: element <schema> closed by </function>"


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("reply", "native", "code"),
    [
        (error(500, XML_ERROR), None, "malformed_call"),
        (error(500, "failed to parse JSON: unexpected end of JSON input"), None, "malformed_call"),
        (error(500, "EOF"), None, "malformed_call"),
        (error(500, "prediction aborted, token repeat limit reached"), None, "token_limit"),
        (BROKEN_OFF, {"error": XML_ERROR}, "malformed_call"),
        (BROKEN_OFF, {"error": "error parsing tool call: raw='{', err=unexpected end"}, "malformed_call"),
        (BROKEN_OFF, {"message": {"content": "um um um"}, "done": False}, "token_limit"),
        (BROKEN_OFF, {"error": "an error was encountered while running the model: unexpected EOF"}, "outage"),
        (BROKEN_OFF, {"message": {"content": "Rain."}, "done": True}, "outage"),
        (BROKEN_OFF, None, "outage"),
        (error(500, "llama runner process has terminated: signal: killed"), None, "outage"),
        (error(500, "error unmarshalling llm prediction response: invalid character 'x'"), None, "outage"),
    ],
)
def test_ollamas_own_api_tells_a_models_miss_from_an_outage(weather, model, reply, native, code):
    model.script, asked = reply, []
    as_ollama(model, {"m": "aaa"})
    model.routes["/api/chat"] = lambda body: asked.append(body["options"]) or native
    assert cell(weather, exit=3 if code == "outage" else 0)["tasks"][0]["codes"] == [code]
    assert {options.pop("num_predict") for options in asked} <= {1, 32, 2048}
    assert all(options == {"temperature": 0, "top_p": 1, "seed": 1} for options in asked)


@pytest.mark.parametrize(
    ("choice", "code"),
    [
        ({"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}, "malformed_call"),
        ({"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}, "malformed_call"),
        ({"finish_reason": "error", "delta": {"content": "It"}}, "outage"),
    ],
)
def test_a_finish_reason_may_report_a_malformed_call(weather, model, choice, code):
    model.script = stream({"choices": [choice]})
    assert cell(weather, exit=3 if code == "outage" else 0)["tasks"][0]["codes"] == [code]
