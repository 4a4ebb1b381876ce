"""`combine` adds a column like `all`, of just some servers."""

import pytest

from tests.projects import NOTES, NOTES_TASKS, WEATHER, WEATHER_TASKS, good_model, tool
from tests.report.test_html import page, tables
from tests.scripted import call, prompt_of, say

CLOCK = [tool("get_time", "The time now."), tool("set_alarm", "Set an alarm."), tool("stop_alarm", "Stop it.")]
RAIN = [{"id": f"rain-{i}", "prompt": f"Rain {i}?", "expect_tool": "get_weather"} for i in range(8)]


def combine(project, settings=None, /, **combinations):
    project.servers({"combine": combinations, **(settings or {})}, weather=WEATHER, notes=NOTES, clock=CLOCK)


def ids(summary, column):
    return [task["id"] for task in summary["cells"][f"m::{column}"]["tasks"]]


def names(body):
    return [entry["function"]["name"] for entry in body["tools"]]


def distracted(body):
    """Fails one more of the RAIN tasks for each tool beyond the two of `weather`."""
    if not prompt_of(body).startswith("Rain"):
        return good_model(body)
    return call("get_weather", city="X") if int(prompt_of(body)[5]) >= len(body["tools"]) - 2 else say("No idea.")


@pytest.fixture
def desk(two_servers):
    combine(two_servers, desk=["notes", "weather"])
    two_servers.write("scenarios/clock/tasks.yaml", [{"id": "hour", "prompt": "Hour?", "expect_tool": "get_time"}])
    return two_servers


def test_a_combination_shows_the_tools_and_poses_the_tasks_of_its_servers(desk, model):
    summary = desk.json("sweep", "--servers", "desk")

    assert list(summary["cells"]) == ["m::weather", "m::notes", "m::clock", "m::desk", "m::all"]
    assert (sorted(ids(summary, "desk")), summary["cells"]["m::desk"]["args_rate"]) == (["chat", "find", "now"], 1)
    assert [names(body) for body in model.take()] == [["get_weather", "get_forecast", "find_notes", "erase_notes"]] * 3

    combine(desk, work=["Weather ", "", "notes", "notes"])
    assert desk.json("sweep", "--servers", "work", "--dry-run")["trials"] == 0


@pytest.mark.slow
def test_which_tasks_join_a_combination(desk):
    both = {"expect_calls": [{"tool": "get_weather"}, {"tool": "get_time"}]}
    desk.write("scenarios/weather/tasks.yaml", [WEATHER_TASKS[0], WEATHER_TASKS[1] | {"in_all": False}])
    desk.write("scenarios/desk/tasks.yaml", [{"id": "by-folder", "prompt": "A", "expect_tool": "find_notes"}])
    desk.write(
        "scenarios/probes.yaml",
        [
            {"id": "by-key", "prompt": "B", "expect_tool": "find_notes", "server": "Desk", "in_all": False},
            {"id": "by-origin", "prompt": "C", "expect_tool": "get_weather", "origin": "weather"},
            {"id": "needs-clock", "prompt": "D", "origin": "weather", **both},
            {"id": "anywhere", "prompt": "E", "expect_tool": None},
        ],
    )
    summary = desk.json("sweep")
    assert sorted(ids(summary, "desk")) == ["by-folder", "by-key", "by-origin", "find", "now"]
    assert {*ids(summary, "all")} - {*ids(summary, "desk")} == {"needs-clock", "anywhere", "hour"}
    assert "by-key" not in ids(summary, "all")

    desk.write("scenarios/desk/tasks.yaml", [{"prompt": "A", "expect_tool": "get_time"}])
    assert "'desk' has no tool 'get_time'" in desk.run("sweep", exit=2).stderr


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("work: [weather, nots]", "Did you mean 'notes'?"),
        ("work: [weather, weather]", "fewer than two"),
        ("work:", "fewer than two"),
        ("All: [weather, notes]", "cannot be named"),
        ("Notes: [weather, notes]", "is taken"),
    ],
)
def test_a_wrong_combination_is_named_with_its_line(two_servers, written, message):
    servers = "servers: {weather: {tools: weather.json}, notes: {tools: notes.json}}"
    two_servers.write("scorecard.yaml", f"{servers}\ncombine:\n  {written}\n")
    said = two_servers.run("report", exit=2).stderr
    assert "scorecard.yaml:3" in said and message in said


@pytest.mark.slow
def test_the_commands_take_its_name(desk, model):
    combine(desk, {"badges": "badges", "gates": {"min_cell": 0.9}}, desk=["notes", "weather"])
    model.script = lambda body: say("No.") if len(body["tools"]) == 4 else good_model(body)

    assert "m::desk scores 33.3%" in desk.run("sweep", "--servers", "desk", exit=1).output
    assert "33% with m" in desk.read("badges/desk.svg")
    assert "no_call" in desk.run("show", "m::desk").stdout
    assert list(desk.json("run", "--server", "desk")["cells"]) == ["m::desk"]
    checks = desk.json("doctor", "--servers", "desk", exit=None)["checks"]
    assert [check["server"] for check in checks if check["check"] == "list"] == ["weather", "notes"]
    assert "has 4 tools from desk" in desk.run("probe", "--server", "desk", input="").output


@pytest.mark.slow
def test_accuracy_is_set_against_the_tools_shown_on_the_same_tasks(desk, model):
    combine(desk, {"overrides": {"clock": {"stop_alarm": {"hide": True}}}}, desk=["notes", "weather"])
    desk.write("scenarios/weather/tasks.yaml", [*RAIN, WEATHER_TASKS[0] | {"in_all": False}])
    model.script = distracted

    def table():
        lines = desk.read("SCORECARD.md").splitlines()
        return [line.strip("| ").split(" (")[1].split(" | ") for line in lines if line.startswith("| weather")]

    desk.run("sweep", "--servers", "weather,desk")
    assert table() == [["8)", "alone", "2", "100%"], ["8)", "desk", "4", "75%"], ["8)", "all", "6", "–"]]
    desk.run("sweep")
    assert table()[2] == ["8)", "all", "6", "50%"]
    assert tables(page(desk), "points")[0][1] == ["m", "100%", "75%", "50%"]
    assert "- weather: 75% here, 100% alone" in desk.read("SCORECARD.md").partition("### desk")[2]


@pytest.mark.slow
def test_more_columns_are_no_more_evidence(desk, model):
    desk.models("m", "worse")
    desk.write("scenarios/weather/tasks.yaml", RAIN[:3])
    desk.write("scenarios/notes/tasks.yaml", NOTES_TASKS)
    model.script = lambda body: call("get_weather", city="X") if body["model"] == "m" else say("No.")
    combine(desk, desk=["notes", "weather"], timed=["clock", "weather"])
    desk.run("sweep")
    desk.commit()

    assert desk.json("compare", "m", "worse")["verdict"] == "inconclusive"
    desk.edit("weather.json", "The weather now.", "Now.")
    model.script = say("No.")
    desk.run("sweep")
    assert desk.json("diff", "HEAD")["verdict"] == "inconclusive"


@pytest.mark.slow
def test_diff_tests_it_and_a_removed_one_stands_in_for_no_server(desk, model):
    desk.write("scenarios/weather/tasks.yaml", RAIN)
    model.script = lambda body: call("get_weather", city="X")
    desk.run("sweep")
    desk.commit()
    desk.edit("notes.json", "Erase them all.", "For rain.")
    model.script = lambda body: say("No.") if len(body["tools"]) == 4 else call("get_weather", city="X")
    desk.run("sweep")
    cells = desk.json("diff", "HEAD", exit=1)["cells"]
    assert [name for name, cell in cells.items() if cell["verdict"] == "regressed"] == ["m::desk"]

    combine(desk)
    desk.edit("weather.json", "The weather now.", "Now.")
    stale = desk.json("report")["cells"]["m::weather"]
    assert (stale["status"], stale["args_rate"]) == ("stale", 1)


def test_a_log_that_was_recorded_behind_it_finds_its_servers(desk):
    def chat(name):
        made = {"id": "c", "type": "function", "function": {"name": f"mcp__desk__{name}", "arguments": "{}"}}
        return {"messages": [{"role": "user", "content": f"Do {name}."}, {"role": "assistant", "tool_calls": [made]}]}

    desk.write("log.json", [chat("erase_notes"), chat("get_time")])
    imported = desk.run("import", "log", "log.json").stdout
    assert "server: notes" in imported and "server: clock" not in imported
