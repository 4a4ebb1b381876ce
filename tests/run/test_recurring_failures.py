"""A request that always fails is no outage, and an engine that fails only after a long run is said to."""

import threading
from itertools import count
from types import SimpleNamespace

import pytest

from scorecard.run import breaker
from tests.ollama import as_ollama
from tests.outages import OUTAGES
from tests.projects import WEATHER
from tests.scripted import Reply, call, chunk, error, prompt_of, results_in, stream

CITIES = ["Oslo", "Rome", "Lima", "Kyiv", "Pune"]
BOOM = error(500, "boom")
# The first two hold words that would otherwise point at a schema or at the window.
PARSER_FAILURES = [
    error(500, "got exception: Unexpected empty grammar stack after accepting piece: <tool_call>x (151)"),
    stream(chunk(content="It"), {"error": {"message": "Invalid diff: 'context size' not found at start of 'x'"}}),
    error(500, 'unexpected tokens remaining in message header: Some("to=functions.x")'),
    error(400, "Unexpected token 12606 while expecting start token 200006"),
    stream(chunk(content="It"), {"error": {"message": "Expecting ',' delimiter: line 1 column 9 (char 8)"}}),
]


@pytest.fixture
def cities(project):
    project.servers(weather=WEATHER)
    tasks = [{"id": c, "prompt": c, "expect_tool": "get_weather", "expect_args": {"city": c}} for c in CITIES]
    project.write("scenarios/weather/tasks.yaml", tasks)
    return project


def sound(body):
    return call("get_weather", city=prompt_of(body))


def failing(failure, *prompts):
    return lambda body: (failure() if callable(failure) else failure) if prompt_of(body) in prompts else sound(body)


def cell(project, *arguments, exit=0):
    return project.json("sweep", *arguments, exit=exit)["cells"]["m::weather"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize("failure", PARSER_FAILURES)
def test_a_reply_that_the_parser_always_refuses_is_the_models_miss(cities, model, failure):
    model.script = failing(failure, "Rome")
    found = cell(cities)
    assert (found["status"], found["args_rate"], found["tasks"][1]["codes"]) == ("ok", 0.8, ["malformed_call"])
    assert [prompt_of(body) for body in model.take()[:4]] == ["Oslo", "Rome", "Oslo", "Rome"]
    assert (cell(cities), model.take()) == (found, [])
    journal = cities.journals()[0].read_text()
    assert '"recurred":true' in journal and "malformed_call" not in journal


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "failure",
    [
        BOOM,
        error(400, "Unable to generate parser for this template"),
        *(OUTAGES[kind] for kind in ("error chunk", "hang-up", "no delta", "abort")),
    ],
)
def test_any_other_request_that_always_fails_is_left_out_and_named(cities, model, failure):
    model.script = failing(failure, *CITIES[:3])
    found = cell(cities)
    assert (found["status"], found["args_rate"], found["left_out"]) == ("ok", 1, CITIES[:3])
    assert found["tasks"][0]["codes"] == ["always_fails"]
    assert "leaves out Oslo, Rome, Lima" in cities.read("SCORECARD.md")
    model.take()
    assert (cell(cities), model.take()) == (found, [])

    model.script = sound
    assert "left_out" not in cell(cities, "--force", "--tasks", ",".join(CITIES[:3]))


@pytest.mark.slow
def test_a_cell_in_which_every_request_fails_has_no_figure(cities, model):
    model.script = failing(BOOM, *CITIES)
    found = cell(cities, exit=3)
    assert (found["status"], found["mark"], found["args_rate"]) == ("unusable", "request!", None)


@pytest.mark.slow
def test_a_later_turn_that_always_fails_leaves_its_scenario_out(cities, model):
    cities.write("scenarios/s.yaml", {"task": "Bonn", "goal_keywords": ["fog"], "mocks": {"get_weather": "fog"}})
    model.script = lambda body: BOOM if results_in(body) else sound(body)
    found = cities.json("sweep", exit=None)["scenarios"]["m::s"]
    assert (found["goal_rate"], found["codes"]) == (None, ["always_fails"])


@pytest.mark.slow
@pytest.mark.parametrize(("wording", "status"), [("boom (req_a{}f)".format, "ok"), ("!".__mul__, "error")])
def test_the_error_must_be_the_same_but_for_its_ids(cities, model, wording, status):
    number = count(1)
    model.script = failing(lambda: error(500, wording(next(number))), "Rome")
    assert cell(cities, exit=None)["status"] == status


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "failure",
    [
        *(OUTAGES[kind] for kind in ("429", "502 page", "shared cache full")),
        error(400, "rate limit reached"),
        error(400, "'messages.1': property 'reasoning' is unsupported"),
    ],
)
def test_load_and_errors_with_a_remedy_stay_outages(cities, model, failure):
    model.script = failing(failure, "Rome")
    assert cell(cities, exit=3)["tasks"][1]["codes"] == ["outage"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize("failure", [BOOM, PARSER_FAILURES[0]])
def test_an_engine_that_no_longer_answers_what_it_did_has_an_outage(cities, model, failure):
    number = count()
    model.script = lambda body: sound(body) if next(number) == 0 or prompt_of(body) == "Hello." else failure
    assert [task["codes"] for task in cell(cities, exit=3)["tasks"]] == [[], *[["outage"]] * 4]


@pytest.mark.slow
def test_an_engine_that_fails_at_random_has_no_task_left_out_in_that_sweep(cities, model):
    script = failing(BOOM, "Rome")
    model.script = lambda body: BOOM if len(model.requests) == 1 else script(body)
    assert cell(cities, exit=3)["tasks"][1]["codes"] == ["outage"]
    assert cell(cities)["left_out"] == ["Rome"]


def test_an_outage_that_ends_with_the_last_retry_costs_nothing(cities, model):
    number = count()
    model.script = lambda body: BOOM if next(number) < 5 else sound(body)
    found = cell(cities)
    assert (found["args_rate"], found["retries"], found["scored"]) == (1, 5, 5)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("minutes", "failure", "said"), [(65, BOOM, True), (5, BOOM, False), (65, OUTAGES["429"], False)]
)
def test_failures_that_begin_after_a_long_run_call_for_a_restart(cities, model, monkeypatch, minutes, failure, said):
    """Each reply takes `minutes`, and the fourth request is the first that fails."""
    monkeypatch.setattr(breaker, "time", SimpleNamespace(monotonic=lambda: 60 * minutes * len(model.requests)))
    model.script = lambda body: sound(body) if len(model.requests) <= 3 else failure
    cause = cell(cities, exit=3)["cause"]
    assert ("after 2 h 10 min" in cause, " UTC" in cause, "Restart the engine" in cause) == (said,) * 3
    assert ("Restart the engine" in cities.read("SCORECARD.md")) == said
    cities.run("report", "--check")


XML_ERROR = "XML syntax error on line 3"


@pytest.fixture
def hanging_ollama(model):
    """Its parser fails on Rome. With `hangs`, it then answers nothing until the model is unloaded."""
    free = threading.Event()
    free.set()

    def serve(failure, *, hangs):
        def fail(reply):
            if hangs:
                free.clear()
            return reply

        def chat(body):
            free.wait()
            return fail(failure) if prompt_of(body) == "Rome" else sound(body)

        def native_chat(body):
            if not body["messages"]:
                free.set()
                return unload(body)
            free.wait()
            return {"done": True} if body["options"]["num_predict"] == 1 else fail({"error": XML_ERROR})

        model.script = chat
        log = as_ollama(model, {"m": "aaa"})
        unload, model.routes["/api/chat"] = model.routes["/api/chat"], native_chat
        return log, free

    yield serve
    free.set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "hangs", "concurrency", "unloads"),
    [
        (error(500, XML_ERROR), True, 1, 1),
        (error(500, XML_ERROR), False, 1, 0),
        (error(500, XML_ERROR), True, 4, 1),
        (Reply([chunk(content="Let me look.")]), True, 1, 2),
    ],
)
def test_ollama_is_unloaded_only_if_it_hangs(cities, hanging_ollama, failure, hangs, concurrency, unloads):
    cities.models({"tag": "m", "timeout": 1, "concurrency": concurrency})
    log, free = hanging_ollama(failure, hangs=hangs)
    found = cell(cities)
    assert (found["status"], found["args_rate"], log.count("unload m"), free.is_set()) == ("ok", 0.8, unloads, True)
    assert concurrency > 1 or found["retries"] == 0


@pytest.mark.slow
def test_an_ollama_that_already_hangs_is_unloaded_after_one_timeout(cities, hanging_ollama):
    cities.models({"tag": "m", "timeout": 1})
    _, free = hanging_ollama(BOOM, hangs=False)
    free.clear()
    assert "stopped answering for m 1 time" in cities.run("sweep", "--tasks", "Oslo").stderr
