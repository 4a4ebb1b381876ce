"""`report --otlp` writes traces under the GenAI conventions, and `import log` reads them back."""

import json
import re

import pytest
from ruamel.yaml import YAML

from tests.projects import WEATHER, WEATHER_TASKS
from tests.scripted import call, calls, error, prompt_of, say, turns

CASES = [{"when": {"city": "Olso"}, "error": "No such city."}, {"result": "sleet"}]
JOB = {"task": "Coat for Oslo?", "system": "Be brief.", "goal_keywords": "sleet"}
JOB |= {"mocks": {"get_weather": {"$cases": CASES}}}


@pytest.fixture
def weather(project, model):
    """Two tasks, one of which fails, and a job that is done after an error."""
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    project.write("scenarios/coat.yaml", JOB)
    job = turns(call("get_weather", city="Olso"), call("get_weather", city="Oslo"), say("Yes: sleet."))
    replies = {"Is it raining in Oslo?": call("get_forecast", city="Oslo"), "Thanks!": say("Welcome.")}
    model.script = lambda body: replies.get(prompt_of(body)) or job(body)
    return project


def plain(holder):
    """A span or an event, with its attributes as keys."""
    return holder | {pair["key"]: next(iter(pair["value"].values())) for pair in holder["attributes"]}


def spans_of(project):
    project.run("report", "--otlp", "traces.json", exit=None)
    (line,) = project.read("traces.json").split("\n")[:-1]
    return [plain(span) for span in json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"]]


def test_a_trial_is_a_trace_of_its_replies_and_calls(weather):
    weather.run("sweep")
    spans = spans_of(weather)

    (trace,) = (span["traceId"] for span in spans if span.get("scorecard.task") == "coat")
    root, *children = (span for span in spans if span["traceId"] == trace)
    assert [span["name"] for span in (root, *children)] == [
        "invoke_agent coat",
        *["chat m", "execute_tool get_weather"] * 2,
        "chat m",
    ]
    assert {span["parentSpanId"] for span in children} == {root["spanId"]}
    assert all(re.fullmatch(r"[0-9a-f]{32} [0-9a-f]{16}", f"{span['traceId']} {span['spanId']}") for span in spans)
    assert len({span["spanId"] for span in spans}) == len(spans) == 10
    times = [int(span[key]) for span in children for key in ("startTimeUnixNano", "endTimeUnixNano")]
    assert [int(root["startTimeUnixNano"]), *times, int(root["endTimeUnixNano"])] == sorted(
        [times[0], *times, times[-1]]
    )
    assert [span.get("error.type") for span in children] == [None, "tool_error", None, None, None]
    last = children[-1]
    assert (last["gen_ai.usage.input_tokens"], last["gen_ai.request.temperature"], last["kind"]) == ("100", 0, 3)
    roles = [message["role"] for message in json.loads(last["gen_ai.input.messages"])]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "tool"]
    events = [plain(event) for span in spans for event in span.get("events", ())]
    assert {event["scorecard.task"]: event["gen_ai.evaluation.score.label"] for event in events} == {
        "now": "fail",
        "chat": "pass",
        "coat": "pass",
    }
    assert spans_of(weather) == spans


@pytest.mark.slow
def test_import_log_reads_it_back_as_tasks_that_the_same_model_passes(weather):
    weather.run("sweep")
    spans_of(weather)

    imported = weather.run("import", "log", "traces.json", "--server", "weather").stdout

    tasks = {task["prompt"]: task for task in YAML(typ="safe").load(imported)}
    assert {prompt: task["expect_tool"] for prompt, task in tasks.items()} == {
        "Is it raining in Oslo?": "get_forecast",
        "Thanks!": None,
        "Coat for Oslo?": "get_weather",
    }
    job = tasks["Coat for Oslo?"]
    assert (job["system"], job["expect_args"]) == ("Be brief.", {"city": "Oslo"})
    assert "No such city." in job["mocks"]["get_weather"]["$cases"][0]["error"]
    weather.write("scenarios/weather/tasks.yaml", imported)
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


@pytest.mark.slow
def test_a_shared_trial_comes_once_a_stale_one_never_and_an_outage_as_an_error(weather, model):
    weather.write("scenarios/weather/twin.yaml", [WEATHER_TASKS[1] | {"id": "twin", "expect_tool": "get_weather"}])
    weather.run("sweep")
    weather.write("scenarios/coat.yaml", JOB | {"system": "Be briefer."})
    weather.write("scenarios/weather/more.yaml", [{"id": "down", "prompt": "Hm?", "expect_tool": None}])
    model.script = error(500, "no memory")
    weather.run("sweep", "--tasks", "down", exit=3)

    roots = {span["scorecard.task"]: span for span in spans_of(weather) if "parentSpanId" not in span}

    assert set(roots) == {"now", "chat", "down"}
    assert [plain(event)["gen_ai.evaluation.score.value"] for event in roots["chat"]["events"]] == [1, 0]
    assert (roots["down"]["error.type"], roots["down"]["status"]["code"], roots["down"]["events"]) == ("outage", 2, [])


@pytest.mark.slow
def test_a_conversation_has_its_history_images_and_overrides_and_no_key(project, model, monkeypatch):
    monkeypatch.setenv("KEY", key := "sk-ant-api03-" + "aB3dE6gH9" * 5)
    follow = {"get_weather": {"name": "now", "follow": {"tool": "get_forecast", "args": {"city": "Oslo"}}}}
    project.servers({"system": "Use ${KEY}.", "overrides": {"weather": follow}}, weather=WEATHER)
    project.models({"tag": "m", "vision": True})
    project.write("sky.png", b"\x89PNG\r\n\x1a\n")
    history = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    talk = {"task": "Oslo?", "history": history, "images": ["sky.png"], "expect_tool": "get_weather"}
    talk |= {"mocks": {"get_weather": "sleet", "get_forecast": "sun"}, "then": {"prompt": "More.", "expect_tool": None}}
    project.write("scenarios/talk.yaml", talk)
    model.script = turns(None, call("now", city="Oslo"), say("Sleet."), calls(("now", "{broken")), say("Sorry."))
    project.run("sweep")

    spans = spans_of(project)

    assert key not in project.read("traces.json")
    assert [span["gen_ai.tool.name"] for span in spans if "scorecard.override" in span] == ["get_forecast"]
    messages, sent = json.loads(spans[-1]["gen_ai.input.messages"]), model.requests[-1]["messages"]
    assert [message["role"] for message in messages] == [message["role"] for message in sent]
    assert [part["type"] for part in messages[3]["parts"]] == ["text", "blob"]
    assert messages[5]["parts"][0]["response"] == sent[5]["content"]
    assert messages[-2]["parts"][0]["arguments"] == "{broken"
    assert json.loads(spans[-1]["gen_ai.tool.definitions"])[0]["name"] == "now"
