"""What the rates and coverage count, and that a scenario's result stays apart from a task's."""

import json
import random
import re
from xml.etree import ElementTree

import pytest

from tests.projects import NOTES, NOTES_TASKS, WEATHER, tool
from tests.scripted import call, calls, prompt_of, say, turns
from tests.servers import wayward

OSLO = call("get_weather", city="Oslo")
SLEET = {"goal_keywords": ["sleet"], "mocks": {"get_weather": "sleet", "get_forecast": "sleet"}}


def rates(task):
    return task["tool_rate"], task["args_rate"], task["codes"]


@pytest.mark.parametrize(
    ("reply", "alone", "in_all"),
    [
        (call("get_forecast"), [], []),
        (call("get_moon"), ["unknown_tool"], ["unknown_tool"]),
        (call("find_notes", query="rain"), ["unknown_tool"], ["wrong_tool"]),
        (calls(("find_notes", {}), ("get_weather", {})), [], []),
    ],
)
def test_any_call_means_a_real_tool_of_the_tasks_server(project, model, reply, alone, in_all):
    project.servers(weather=WEATHER, notes=NOTES)
    project.write("scenarios/weather/tasks.yaml", [{"prompt": "Do something.", "expect_any_call": True}])
    model.script = reply
    cells = project.json("sweep")["cells"]
    for name, codes in (("m::weather", alone), ("m::all", in_all)):
        assert rates(cells[name]["tasks"][0]) == (int(not codes), int(not codes), codes)


def test_only_bfcls_relevance_cases_pass_on_an_invented_tool_or_on_silence(project, model):
    any_call, no_call = {"prompt": "Call.", "expect_any_call": True}, {"prompt": "Hush.", "expect_tool": None}
    tasks = [
        {"id": "live_relevance_3-3-0", "category": "live_relevance", **any_call},
        {"id": "irrelevance_7", "category": "irrelevance", **no_call},
        {"id": "mine", "category": "relevance", **any_call},
        {"id": "irrelevance", "category": "irrelevance", **no_call},
    ]
    project.servers()
    project.write("scenarios/inline.yaml", [task | {"tools": [tool("fire")]} for task in tasks])
    model.script = lambda body: call("invented") if prompt_of(body) == "Call." else say("")
    graded = project.json("sweep")["cells"]["m::inline"]["tasks"]
    assert list(map(rates, graded)) == [(1, 1, []), (1, 1, []), (0, 0, ["unknown_tool"]), (0, 0, ["goal_missed"])]


@pytest.mark.parametrize(("first", "rate"), [(OSLO, 1), (call("get_forecast", city="Oslo"), 0)])
def test_a_list_item_must_call_its_required_tools_and_a_scenario_need_not(project, model, first, rate):
    task = {"prompt": "Oslo?", "required_tools": ["get_weather"], **SLEET}
    project.servers(s=WEATHER)
    project.write("scenarios/tasks.yaml", [task])
    project.write("scenarios/it.yaml", task)
    model.script = turns(first, say("sleet"))
    card = project.json("sweep")
    assert (card["cells"]["m::s"]["tool_rate"], card["cells"]["m::s"]["args_rate"]) == (rate, rate)
    assert (card["scenarios"]["m::it"]["coverage"], card["scenarios"]["m::it"]["goal_rate"]) == (rate, 1)


@pytest.mark.parametrize("calling", [True, False])
def test_a_scenario_that_names_no_tool_is_covered_only_by_a_call(project, model, calling):
    project.write("fixture/a.txt", "a")
    project.servers(s=wayward([tool("echo")], result=1, settings={"execute": True, "fixture": "fixture"}))
    project.write("scenarios/state.yaml", {"task": "Go.", "expect_state": [{"file": "a.txt", "unchanged": True}]})
    project.write("scenarios/any.yaml", {"task": "Go on.", "expect_any_call": True, "mocks": {"echo": "ok"}})
    model.script = turns(call("echo"), say("Done.")) if calling else say("Done.")
    scenarios = project.json("sweep")["scenarios"]
    assert [scenarios[name]["coverage"] for name in ("m::state", "m::any")] == [calling, calling]


@pytest.mark.slow
def test_args_rate_never_exceeds_tool_rate(project, model):
    chance = random.Random(12)
    routes = [{}, {"expect_tool": None}, {"expect_tool": "get_weather"}, {"expect_any_call": True}]
    extras = [
        {"required_tools": ["get_weather"]},
        {"allow_tools": ["get_forecast"]},
        {"forbid_tools": ["erase_notes"]},
        {"answer_rules_out": ["sun"]},
        {"goal_keywords": [], "answer_excludes": ["hail"]},
    ]
    moves = [OSLO, call("get_forecast", city="Oslo"), call("get_weather"), call("erase_notes"), call("nope")]
    endings = [say("sleet"), say("sleet"), say("sleet, not sun"), say(""), say("sleet", finish="length")]
    tasks = [{"prompt": str(n), "category": f"c{n % 20}", "runs": 1 + (n % 4 == 0), **SLEET} for n in range(120)]
    for task in tasks:
        for keys in (chance.choice(routes), *chance.sample(extras, 2)):
            task |= keys
    scripts = {
        (task["prompt"], seed): turns(
            *chance.choices(moves, [4, 4, 1, 1, 1], k=chance.randrange(3)), chance.choice(endings)
        )
        for task in tasks
        for seed in (1, 2)
    }
    project.servers(s=WEATHER + NOTES)
    project.write("scenarios/tasks.yaml", tasks)
    model.script = lambda body: scripts[prompt_of(body), body["seed"]](body)

    cell = project.json("sweep")["cells"]["m::s"]

    assert 0 < cell["args_rate"] < cell["tool_rate"] < 1
    groups = [*cell["categories"].values(), *cell["tasks"]]
    assert [group for group in groups if (group["args_rate"] or 0) > group["tool_rate"]] == []


@pytest.mark.slow_but_first
@pytest.mark.parametrize("name", ["now", "weather"])
@pytest.mark.parametrize("scenario_passes", [True, False])
def test_a_scenario_named_like_a_task_or_a_server_keeps_its_own_result(project, model, name, scenario_passes):
    project.servers({"gates": {"min_task": 1, "min_cell": 1}}, weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [{"id": "now", "prompt": "Task?", "expect_tool": "get_weather"}])
    project.write(f"scenarios/weather/{name}.yaml", {"task": "Scenario?", **SLEET})
    right = "Scenario?" if scenario_passes else "Task?"
    model.script = lambda body: turns(OSLO, say("sleet"))(body) if prompt_of(body) == right else say("Wrong.")

    result = project.run("sweep", "--json", exit=1)
    card = json.loads(result.stdout)
    assert card["scenarios"][f"m::{name}"]["goal_rate"] == scenario_passes
    assert card["cells"]["m::weather"]["args_rate"] == (not scenario_passes)
    assert ("min_cell" in result.stderr) == scenario_passes
    assert f"| {name} | {'100% / 100%' if scenario_passes else '0% / 0%'}" in project.read("AGENTIC.md")

    shown = project.run("show").stdout
    assert ("Task?" in shown, "Scenario?" in shown) == (scenario_passes, not scenario_passes)

    project.run("report", "--junit", "j.xml", "--html", "r.html", exit=1)
    cases = ElementTree.parse(project.root / "j.xml").iter("testcase")
    failed = {(case.get("classname"), case.get("name")): case.find("failure") is not None for case in cases}
    assert {"scenarios" in suite: value for (suite, _), value in failed.items()} == {
        True: not scenario_passes,
        False: scenario_passes,
    }
    anchors = re.findall(r' id="([^"]+)"', project.read("r.html"))
    assert len(anchors) == len(set(anchors))
    assert all(prompt in project.read("r.html") for prompt in ("Task?", "Scenario?"))


def test_a_new_scenario_takes_neither_the_history_nor_the_plan_of_its_namesake(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [{"id": "weather", "prompt": "Oslo?", "expect_tool": "get_weather"}])
    model.script = turns(OSLO, say("sleet"))
    project.run("sweep")

    project.write("scenarios/weather/weather.yaml", {"task": "Oslo?", **SLEET})
    assert project.json("report")["scenarios"]["m::weather"]["status"] == "missing"

    project.run("sweep")
    project.edit("weather.json", "The days ahead.", "The coming days.")
    project.run("lock")
    card = project.json("report")
    assert (card["cells"]["m::weather"]["status"], card["cells"]["m::weather"]["args_rate"]) == ("stale", 1)
    assert (card["scenarios"]["m::weather"]["status"], card["scenarios"]["m::weather"]["goal_rate"]) == ("stale", 1)
    planned = project.json("sweep", "--dry-run")["cells"]
    assert {name: cell["trials"] for name, cell in planned.items()} == {"m::weather": 1, "m::weather (scenario)": 1}


def test_sweeping_a_scenario_does_not_hold_the_server_of_that_name_to_a_gate(project, model):
    project.servers({"gates": {"min_task": 1}}, weather=WEATHER, notes=NOTES)
    project.write("scenarios/notes/tasks.yaml", NOTES_TASKS)
    project.write("scenarios/weather/notes.yaml", {"task": "Oslo?", **SLEET})
    model.script = turns(OSLO, say("sleet"))
    project.run("sweep", "--servers", "weather")
    assert "min_task: find in m::notes" in project.run("sweep", "--servers", "notes", exit=1).stderr
