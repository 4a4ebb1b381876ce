"""`scorecard.load` and `scorecard.sweep` give a program what the command line gives a person."""

import asyncio
import dataclasses
import signal
import subprocess
import sys
import threading

import pytest

import scorecard
from tests.projects import WEATHER, WEATHER_TASKS, wait_until
from tests.scripted import call, error, prompt_of, say, turns


def test_the_surface_is_what_the_manual_promises(two_servers):
    card = scorecard.sweep(two_servers.root / "scorecard.yaml")
    cell, trial = card.cells["m::weather"], card.trials[0]

    assert scorecard.__all__ == ["BadInput", "__version__", "load", "sweep"]
    assert not hasattr(scorecard, "Card")
    assert [[field.name for field in dataclasses.fields(value)] for value in (card, cell, trial)] == [
        ["cells", "trials"],
        ["status", "tool_rate", "args_rate", "interval"],
        ["model", "registry", "task", "repeat", "passed", "codes", "answer", "calls"],
    ]
    for value, name in (card, "trials"), (cell, "args_rate"), (trial, "passed"), (trial.calls[0], "name"):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, name, None)
    with pytest.raises(TypeError):
        card.cells["m::weather"] = cell


def test_the_figures_are_those_of_the_command_line(two_servers, model):
    model.script = call("get_weather", city="Bergen")

    card = scorecard.sweep(two_servers.root)

    two_servers.run("report", "--check")
    summary = two_servers.json("report")["cells"]
    assert card.cells.keys() == summary.keys()
    for key, cell in card.cells.items():
        expected = [summary[key][name] for name in ("status", "tool_rate", "args_rate", "interval")]
        assert [cell.status, cell.tool_rate, cell.args_rate, list(cell.interval)] == expected
    assert (card.cells["m::weather"].tool_rate, card.cells["m::weather"].args_rate) == (0.5, 0)


def test_load_calls_no_model_and_writes_nothing(two_servers, model, monkeypatch):
    assert scorecard.load(two_servers.root).cells["m::weather"].status == "missing"
    swept = scorecard.sweep(two_servers.root)
    before, _ = two_servers.files(), model.take()
    monkeypatch.chdir(two_servers.root / "scenarios")

    assert scorecard.load() == swept == scorecard.sweep()
    assert (model.take(), two_servers.files()) == ([], before)


def test_a_trial_holds_its_calls_and_its_answer(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [WEATHER_TASKS[0] | {"mocks": {"get_weather": "Sleet."}}])
    model.script = turns(call("get_weather", city="Rome"), say("There is sleet."))

    (trial,) = scorecard.sweep(project.root).trials

    assert (trial.model, trial.registry, trial.task, trial.repeat) == ("m", "weather", "now", 0)
    assert (trial.passed, trial.codes, trial.answer) == (False, ("wrong_argument",), "There is sleet.")
    assert [(c.name, c.arguments, c.result) for c in trial.calls] == [("get_weather", {"city": "Rome"}, "Sleet.")]


def test_only_the_selection_is_measured(two_servers, model):
    two_servers.models("m", "n")

    card = scorecard.sweep(two_servers.root, models="n", servers=["weather"], tasks=["n*"])

    assert [(body["model"], prompt_of(body)) for body in model.take()] == [("n", "Is it raining in Oslo?")]
    assert [(trial.model, trial.task, trial.passed) for trial in card.trials] == [("n", "now", True)]


def test_a_stale_trial_is_not_passed_off_as_current(two_servers):
    scorecard.sweep(two_servers.root, servers=["weather", "notes"])
    two_servers.edit("weather.json", "The weather now.", "The sky.")

    card = scorecard.load(two_servers.root)

    assert card.cells["m::weather"].status == "stale"
    assert {trial.registry for trial in card.trials} == {"notes"}


def test_an_outage_is_a_status_and_no_failure(two_servers, model):
    model.script = error(503, "down")

    card = scorecard.sweep(two_servers.root, servers=["notes"])

    assert (card.cells["m::notes"].status, card.cells["m::notes"].args_rate) == ("error", None)
    assert [(trial.passed, trial.codes) for trial in card.trials] == [(None, ("outage",))]


@pytest.mark.parametrize("selection", [{"models": ["mm"]}, {"servers": ["wether"]}, {"tasks": ["x-*"]}])
def test_an_unknown_name_is_bad_input(two_servers, selection):
    with pytest.raises(scorecard.BadInput):
        scorecard.sweep(two_servers.root, **selection)


def test_a_missing_project_is_bad_input(tmp_path):
    with pytest.raises(scorecard.BadInput, match="cannot read"):
        scorecard.load(tmp_path / "scorecard.yaml")


def test_a_sweep_runs_inside_an_event_loop(two_servers):
    async def cell():
        return scorecard.sweep(two_servers.root)

    assert asyncio.run(cell()).cells["m::all"].args_rate == 1


@pytest.mark.slow
def test_an_interruption_stops_the_sweep(two_servers, model):
    release = threading.Event()
    model.script = lambda _: release.wait(60) and say("Late.")
    code = "import scorecard\ntry: scorecard.sweep()\nexcept KeyboardInterrupt: print('stopped')"
    with subprocess.Popen([sys.executable, "-c", code], cwd=two_servers.root, stdout=subprocess.PIPE) as program:
        wait_until(lambda: model.requests)
        program.send_signal(signal.SIGINT)
        try:
            assert program.communicate(timeout=50)[0] == b"stopped\n"
        finally:
            release.set()
