"""A stale case, in a report or in a base, counts by the version that the project kept."""

import json

import pytest

from tests.projects import NOTES, tool
from tests.scripted import call, error, results_in, say

TASKS = [{"id": f"t{i}", "prompt": f"Rain {i}?", "expect_tool": "get_weather"} for i in range(10)]


def unless_bad(body):
    if "Bad" in json.dumps([body["tools"], body["messages"]]) or results_in(body):
        return say("No.")
    return call("get_weather")


def offer(project, weather="Fine.", other="Fine.", server="weather", **settings):
    project.servers(settings, **{server: [tool("get_weather", weather), tool("get_time", other)]})


def shown(project, *options):
    cell = project.json("report", *options)["cells"]["m::weather"]
    return cell["status"], cell["args_rate"]


def collapse(project, **settings):
    """The verdict on a change that breaks every task."""
    offer(project, "Bad again.", **settings)
    project.run("sweep")
    return project.json("diff", exit=None)["verdict"]


@pytest.fixture
def passing(project, model):
    project.models({"tag": "m", "retries": 0})
    model.script = unless_bad
    offer(project)
    project.write("scenarios/tasks.yaml", TASKS)
    project.run("sweep")
    project.commit()
    return project


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("tried", "after_undo", "harmless"),
    [
        ({"weather": "Bad."}, ("sweep", "commit"), {"weather": "Good."}),
        ({"weather": "Bad."}, ("commit",), {"weather": "Good."}),
        ({"weather": "Bad."}, (), {"other": "Good."}),
        ({"system": "Bad."}, ("sweep",), {"system": "Good."}),
    ],
    ids=["swept", "only committed", "neither", "a system prompt"],
)
def test_an_edit_that_was_undone_is_neither_the_stale_figure_nor_the_base(passing, tried, after_undo, harmless):
    offer(passing, **tried)
    passing.run("sweep")
    offer(passing)
    for step in after_undo:
        passing.commit() if step == "commit" else passing.run(step)
    offer(passing, **harmless)
    passing.commit()
    assert shown(passing) == ("stale", 1)
    assert "100% (stale)" in passing.read("SCORECARD.md")
    assert collapse(passing) == "regressed"


@pytest.mark.slow
def test_what_the_log_shows_is_stored_once_so_that_a_shallow_clone_agrees(passing, tmp_path):
    offer(passing, "Bad.")
    passing.run("sweep")
    offer(passing)
    passing.commit()
    offer(passing, "Good.")
    passing.run("report")
    passing.commit()
    passing.run("report")
    assert not passing.git("status", "--porcelain").stdout
    passing.git("clone", "-q", "--depth=1", passing.root.as_uri(), str(tmp_path / "shallow"))
    passing.run("report", "--check", "--config", tmp_path / "shallow")


def test_an_edit_that_was_kept_is_the_stale_figure_and_the_base(passing):
    offer(passing, "Bad.")
    passing.run("sweep")
    offer(passing, "Bad.", "Good.")
    passing.commit()
    assert (shown(passing), collapse(passing)) == (("stale", 0), "unchanged")


def test_a_return_is_recorded_once_and_costs_no_request(passing, model):
    offer(passing, "Bad.")
    passing.run("sweep")
    offer(passing)
    model.take()
    for _ in range(2):
        passing.run("sweep")
        assert (len(passing.journals()), model.take()) == (3, [])


def test_a_sweep_that_is_cut_short_blends_no_two_versions(passing):
    offer(passing, "Bad.")
    passing.run("sweep", "--tasks", "t0,t1,t2")
    assert shown(passing) == ("stale", 1)
    passing.run("sweep", "--tasks", "t3,t4,t5")
    assert shown(passing) == ("stale", 0)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("mock", "verdict"), [("Rain.", "regressed"), ("Snow.", "inconclusive")])
def test_an_override_of_another_tool_leaves_mocked_trials_standing_and_another_mock_does_not(passing, mock, verdict):
    passing.write("scenarios/tasks.yaml", [task | {"mocks": {"get_weather": "Rain."}} for task in TASKS])
    passing.run("sweep")
    overrides = {"weather": {"get_time": {"description": "The time."}}}
    offer(passing, overrides=overrides)
    passing.write("scenarios/tasks.yaml", [task | {"mocks": {"get_weather": mock}} for task in TASKS])
    passing.commit()
    assert collapse(passing, overrides=overrides) == verdict


def test_a_base_that_met_only_outages_counts_by_its_last_version(passing, model):
    offer(passing, "Good.")
    model.script = error(401, "No.")
    passing.run("sweep", exit=3)
    passing.commit()
    model.script = unless_bad
    assert collapse(passing) == "regressed"


def test_a_base_that_renamed_everything_without_a_sweep_keeps_its_trials(passing):
    passing.models({"tag": "new", "model": "m"})
    passing.write("scenarios/tasks.yaml", [task | {"id": f"new-{task['id']}"} for task in TASKS])
    offer(passing, "Good.", server="sky")
    passing.commit()
    assert collapse(passing, server="sky") == "regressed"


def test_a_new_column_takes_no_figure_from_another(passing):
    passing.servers(weather=[tool("get_weather", "Fine."), tool("get_time", "Fine.")], notes=NOTES)
    passing.write("scenarios/tasks.yaml", [task | {"server": "weather"} for task in TASKS])
    assert passing.json("report")["cells"]["m::all"]["status"] == "missing"


def test_overrides_are_claimed_only_for_a_figure_that_was_measured_with_them(passing):
    def claims():
        cell = passing.json("report")["cells"]["m::weather"]
        return cell["status"], "overrides" in cell, "with overrides" in passing.read("SCORECARD.md")

    offer(passing, overrides={"weather": {"get_time": {"hide": True}}})
    assert claims() == ("stale", False, False)
    passing.run("sweep")
    assert claims() == ("ok", True, True)


def test_a_row_that_leaves_gives_no_trials_to_another_row_of_the_same_model(project, model):
    offer(project)
    project.write("scenarios/tasks.yaml", TASKS[:2])
    project.models({"tag": "m"}, {"tag": "b", "model": "m"})
    model.script = unless_bad
    project.run("sweep", "--models", "m")
    model.script = say("No.")
    project.run("sweep", "--models", "b", "--runs", "3")
    offer(project, "Good.")
    project.run("sweep", "--models", "b")
    project.models("m")
    assert shown(project) == ("stale", 1)
    offer(project)
    assert shown(project) == ("ok", 1)


def test_a_renamed_row_keeps_its_trials_beside_further_repeats(passing, model):
    passing.models({"tag": "new", "model": "m"})
    model.take()
    for requests in (10, 0):
        assert passing.json("sweep", "--runs", "2")["cells"]["new::weather"]["scored"] == 20
        assert len(model.take()) == requests
