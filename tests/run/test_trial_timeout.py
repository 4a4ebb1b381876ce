"""`trial_timeout` bounds a whole trial, and a trial that runs out of time is never a miss."""

import threading

import pytest

from tests.projects import NOTES, WEATHER, WEATHER_TASKS, good_model, tool
from tests.scripted import call, error, prompt_of, results_in, say, turns
from tests.servers import wayward

BRIEF = {"trial_timeout": 0.2}


@pytest.fixture
def stall():
    """A script that answers only once the test is over."""
    over = threading.Event()
    yield lambda _: over.wait() and say("At last.")
    over.set()


@pytest.fixture
def weather(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS[:1])
    return project


def outcome(project, exit):
    cell = project.json("sweep", exit=exit)["cells"]["m::weather"]
    return cell["status"], cell["args_rate"]


def test_a_late_trial_is_named_with_its_remedy_and_measured_again(weather, model, stall):
    weather.servers(BRIEF, weather=WEATHER)
    model.script = stall
    assert outcome(weather, 3) == ("error", None)
    assert "waited for the model; raise 'trial_timeout'" in weather.read("SCORECARD.md")

    weather.models({"tag": "m", "trial_timeout": 600})
    model.script = good_model
    assert outcome(weather, 0) == ("ok", 1)


def test_the_limit_makes_no_trial_stale(weather, model):
    model.script = good_model
    weather.run("sweep")
    model.take()
    weather.servers(BRIEF, weather=WEATHER)
    weather.models({"tag": "m", **BRIEF})
    assert outcome(weather, 0) == ("ok", 1) and model.requests == []


def test_it_bounds_the_waits_between_retries(weather, model):
    weather.models({"tag": "m", **BRIEF})
    model.script = error(429, "slow down", **{"Retry-After": "100"})
    assert outcome(weather, 3) == ("error", None) and len(model.requests) <= 1


@pytest.mark.slow
def test_it_bounds_a_call_to_a_server(project, model):
    project.servers({"trial_timeout": 3}, desk=wayward([tool("look")], hang="call", settings={"execute": True}))
    project.write("scenarios/job.yaml", {"task": "Look.", "goal_keywords": ["seen"]})
    model.script = turns(call("look"), say("Nothing."))
    job = project.json("sweep", exit=3)["scenarios"]["m::job"]
    assert (job["status"], job["goal_rate"]) == ("error", None)
    assert "waited for server 'desk'" in project.read("AGENTIC.md")


@pytest.mark.slow
@pytest.mark.parametrize(("called", "expected"), [("find_notes", ("error", None)), ("erase_notes", ("ok", 0))])
def test_only_a_forbidden_call_is_scored_and_a_loop_is_not(project, model, stall, called, expected):
    project.servers({"trial_timeout": 2}, notes=NOTES)
    mocks = {"find_notes": "Nothing.", "erase_notes": "Done."}
    scenario = {"task": "Find rye.", "goal_keywords": ["rye"], "forbid_tools": ["erase_notes"], "mocks": mocks}
    project.write("scenarios/job.yaml", scenario)
    model.script = lambda body: stall(body) if len(results_in(body)) == 2 else call(called, query="rye")
    job = project.json("sweep", exit=None)["scenarios"]["m::job"]
    assert (job["status"], job["goal_rate"]) == expected


@pytest.mark.slow
@pytest.mark.parametrize("first_turn_stalls", [True, False])
def test_a_model_is_given_up_only_if_late_trials_got_no_reply(project, model, stall, first_turn_stalls):
    project.servers({"trial_timeout": 2}, notes=NOTES)
    project.models({"tag": "m", "concurrency": 4})
    task = {"expect_answer": "rye", "max_turns": 3, "mocks": {"find_notes": "rye"}}
    project.write("scenarios/notes/tasks.yaml", [task | {"prompt": f"Find {number}."} for number in range(4)])
    model.script = lambda body: (
        stall(body) if first_turn_stalls or results_in(body) else call("find_notes", query=prompt_of(body))
    )
    assert ("Gave up" in project.run("sweep", exit=3).stderr) == first_turn_stalls


@pytest.mark.parametrize("seconds", [0, "soon"])
def test_a_limit_that_is_no_time_is_refused(weather, seconds):
    weather.models({"tag": "m", "trial_timeout": seconds})
    assert "models.yaml:1" in weather.run("sweep", exit=2).stderr
