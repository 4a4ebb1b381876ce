"""Whatever breaks around a perfect model, it is never `ok` below 100%, and after the remedy a sweep gives 100%."""

import json
from collections import Counter
from random import Random

import pytest

from tests.ollama import as_ollama
from tests.outages import OUTAGES
from tests.projects import NOTES, WEATHER
from tests.scripted import call, chunk, error, prompt_of, results_in, say, stream, usage
from tests.servers import wayward
from tests.servers.remote import Remote, text_result

WINDOW = 4096
CITIES = ["Oslo", "Rome", "Lima", "Kyiv", "Pune"]
RECIPE = text_result("The rye recipe is on page 41.")
FIND_RECIPE = {
    "task": "rye",
    "goal_keywords": ["page 41"],
    "reference": {"calls": [{"tool": "find_notes", "args": {"query": "rye"}}], "answer": "On page 41."},
}
ENGINE_FAULTS = OUTAGES | {
    "wrong key": error(401, "Incorrect API key"),
    "no model": error(404, "model not found"),
    "refused parameter": error(400, "Unsupported parameter: 'seed'"),
    "rate limit as 413": error(413, "rate_limit_exceeded"),
    "overflow": error(400, "the request exceeds the available context size"),
    "window ends the reply": stream(chunk(content="It"), chunk("length"), usage(WINDOW - 5, 5)),
    "schema": error(400, "JSON schema conversion failed"),
    "no tools": error(400, "this model does not support tools"),
    "default cap": stream(chunk(reasoning="Let me see"), chunk("length"), usage(100, 2048)),
    "filtered": say("It", finish="content_filter"),
}
OLLAMA_FAULTS = {
    "silent cut": stream(chunk(content="What tools?"), chunk("stop"), usage(WINDOW)),
    "dead runner": error(500, "llama runner process has terminated: signal: killed"),
}
REMOTE_FAULTS = [
    *(401, 403, 404, 429, 500, 503),
    (200, "text/html", "<h1>Sign in</h1>"),
    text_result("Bad credentials", isError=True),
    text_result("Please sign in again."),
    {"content": []},
]
LOCAL_FAULTS = {
    "no start": {"crash": "no licence"},
    "crash": {},
    "elicitation": {"ask": {"method": "elicitation/create", "params": {"message": "Sure?", "requestedSchema": {}}}},
    "sampling": {"ask": {"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 9}}},
    "internal error": {"result": {"error": {"code": -32603, "message": "The database is gone"}}},
}


def perfect(body, calling=call):
    prompt = prompt_of(body)
    if body["messages"][-1]["role"] == "tool":
        return say(results_in(body)[-1])
    if prompt == "Thanks!":
        return say("You are welcome.")
    return calling("find_notes", query=prompt) if prompt == "rye" else calling("get_weather", city=prompt)


def as_text(tool, **arguments):
    return say(f"<tool_call>{json.dumps({'name': tool, 'arguments': arguments})}</tool_call>")


def rates(project):
    """The status and pass rate of every cell and scenario after a plain sweep."""
    summary = project.json("sweep", exit=None)
    cells = {key: (cell["status"], cell["args_rate"]) for key, cell in summary["cells"].items()}
    return cells | {key: (found["status"], found["goal_rate"]) for key, found in summary["scenarios"].items()}


def assert_no_false_number(project):
    found = rates(project)
    assert {key: rate for key, (status, rate) in found.items() if status == "ok" and rate != 1} == {}
    assert {status for status, _ in found.values()} != {"ok"}, "no fault struck"


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["llama.cpp", "ollama"])
def test_no_fault_of_the_engine_or_the_network_is_charged_to_the_model(project, model, engine):
    """Each fault has a model of its own, and strikes a random run of that model's requests."""
    random = Random(engine)
    faults = ENGINE_FAULTS | (OLLAMA_FAULTS if engine == "ollama" else {})
    struck = {tag: range(first := random.randrange(10), first + random.choice([1, 2, 99])) for tag in faults}
    requests, mended = Counter(), False

    def script(body):
        tag = body["model"]
        requests[tag] += 1
        if tag == "no parser":
            return perfect(body, call if mended else as_text)
        return faults[tag] if requests[tag] - 1 in struck[tag] and not mended else perfect(body)

    tags = [*faults, "no parser"]
    project.models(*({"tag": tag, "retries": random.randrange(2)} for tag in tags))
    project.servers(weather=WEATHER)
    tasks = [{"prompt": city, "expect_tool": "get_weather", "expect_args": {"city": city}} for city in CITIES]
    tasks[0]["then"] = [{"prompt": "Thanks!", "expect_tool": None}]
    project.write("scenarios/weather/tasks.yaml", [*tasks, {"prompt": "Thanks!", "expect_tool": None}])
    project.write("scenarios/s.yaml", {"task": "Bonn", "goal_keywords": ["fog"], "mocks": {"get_weather": "fog"}})
    model.script, model.routes = script, {"/props": {"default_generation_settings": {"n_ctx": WINDOW}}}
    if engine == "ollama":
        as_ollama(model, {tag: f"digest of {tag}" for tag in tags}, WINDOW)

    assert_no_false_number(project)
    mended = True
    assert set(rates(project).values()) == {("ok", 1)}


@pytest.mark.slow
@pytest.mark.parametrize("fault", REMOTE_FAULTS, ids=str)
def test_no_fault_of_a_remote_server_is_charged_to_the_model(project, model, fault):
    random, model.script = Random(str(fault)), perfect
    with Remote() as server:
        project.servers({"runs": 2}, notes={"url": f"{server.url}/{random.choice(['mcp', 'sse'])}", "execute": True})
        project.write("scenarios/s.yaml", FIND_RECIPE)

        server.answers = [*[RECIPE] * random.randrange(2), fault]
        assert_no_false_number(project)
        server.answers = [RECIPE]
        assert set(rates(project).values()) == {("ok", 1)}


@pytest.mark.slow
@pytest.mark.parametrize("fault", LOCAL_FAULTS)
def test_no_fault_of_a_local_server_is_charged_to_the_model(project, model, tmp_path, fault):
    plan, model.script = tmp_path / "plan.json", perfect
    project.servers(notes=wayward(plan_file=str(plan), settings={"execute": True, "publish": True}))
    project.write("scenarios/s.yaml", FIND_RECIPE)
    pages = [[entry | {"annotations": {"readOnlyHint": True}} for entry in NOTES]]

    plan.write_text(json.dumps({"pages": pages, **LOCAL_FAULTS[fault]}))
    assert_no_false_number(project)
    plan.write_text(json.dumps({"pages": pages, "result": RECIPE}))
    assert set(rates(project).values()) == {("ok", 1)}
