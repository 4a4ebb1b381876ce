"""Whose fault a failure is, and the gates."""

from xml.etree import ElementTree

import pytest

from tests.projects import WEATHER, tool
from tests.scripted import Reply, call, error, prompt_of

RIGHT = call("get_weather", city="Oslo")
WRONG = [call("get_forecast", city="Oslo"), call("get_weather", city="Olso"), call("weather_now")]
ROLES = ({"tag": "small", "role": "lower"}, {"tag": "big", "role": "upper"})


@pytest.fixture
def suite(project, model):
    """Twenty tasks. Call it with the numbers of the tasks that each model fails."""
    project.servers(weather=WEATHER)
    tasks = [
        {"id": f"t{i}", "prompt": str(i), "expect_tool": "get_weather", "expect_args": {"city": "Oslo"}}
        for i in range(20)
    ]
    project.write("scenarios/tasks.yaml", tasks)

    def fail(**failures):
        model.script = lambda body: WRONG[n % 3] if (n := int(prompt_of(body))) in failures[body["model"]] else RIGHT

    return fail


def blames(summary):
    return [task.get("blame") for task in summary["cells"]["small::weather"]["tasks"][:6]]


@pytest.mark.parametrize("models", [ROLES, ("big", "small")])
def test_the_bracket_tells_interface_from_model(project, suite, models):
    project.models(*models)
    suite(small={0, 1, 2, 3, 19}, big={0, 1, 2, 4})
    assert blames(project.json("sweep")) == ["suspect", "suspect", "suspect", "model_limit", "odd", "sound"]

    report = project.read("SCORECARD.md")
    assert "The bracket is small (lower) and big (upper)." in report
    assert ("derived from the scores" in report) == (models is not ROLES)
    evidence = "Confused with `get_forecast` ×3. Arguments that go wrong: `city` ×4. Invented names: `weather_now` ×2."
    assert f"1. `get_weather` (weather) ×9. Both models fail 3 tasks. {evidence}" in report


@pytest.mark.parametrize("clock", [[tool("get_time", "The time.")], [{"name": "unusable", "inputSchema": {}}]])
def test_a_tool_that_takes_another_servers_request_fails_and_is_not_confused_with_itself(project, model, clock):
    project.models("m")
    project.servers(weather=WEATHER, clock=clock)
    project.write("scenarios/clock/tasks.yaml", [{"prompt": "Am I late?", "expect_any_call": True}])
    model.script = lambda body: RIGHT
    project.run("sweep", "--servers", "all")
    assert "1. `get_weather` (weather) ×1. Codes: `wrong_tool` ×1." in project.read("SCORECARD.md")


@pytest.mark.parametrize(
    ("models", "small", "big", "why", "bracket"),
    [
        (["small"], 2, 0, "only one model is measured", None),
        (ROLES, 10, 7, "the upper model passes 65% overall, under the 70%", {"min_upper": 0.6}),
        (ROLES, 15, 2, "the lower model passes 25% overall, under the 30%", {"min_lower": 0.25}),
    ],
)
def test_blame_is_withheld_where_the_models_prove_nothing(project, suite, models, small, big, why, bracket):
    project.models(*models)
    suite(small=range(small), big=range(big))
    assert set(blames(project.json("sweep"))) == {None}
    report = project.read("SCORECARD.md")
    assert f"No blame is given: {why}" in report and "without blame:\n\n1. `get_weather`" in report

    project.servers({"bracket": bracket}, weather=WEATHER)
    assert blames(project.json("report"))[0] == ("suspect" if bracket else None)


def test_stale_figures_are_never_ranked(project, suite):
    project.models(*ROLES)
    suite(small={0}, big={0})
    project.run("sweep")
    project.edit("weather.json", "The weather now.", "Weather.")
    project.run("report")
    assert "What to fix" not in project.read("SCORECARD.md")


def test_a_cross_check_runs_the_upper_model_on_failures_only_and_stays_out_of_the_matrix(project, model, suite):
    project.models(*ROLES[::-1])
    suite(small={0, 1, 2}, big={0, 1})
    summary = project.json("sweep", "--cross-check")

    assert [prompt_of(body) for body in model.take() if body["model"] == "big"] == ["0", "1", "2"]
    assert (summary["cells"]["big::weather"]["status"], summary["cells"]["big::weather"]["args_rate"]) == (
        "missing",
        None,
    )
    assert blames(summary)[:4] == ["suspect", "suspect", "model_limit", None]
    assert project.json("sweep")["cells"]["big::weather"]["args_rate"] == 0.9
    assert len(model.take()) == 17

    project.edit("weather.json", "The weather now.", "Now.")
    cell = project.json("sweep", "--cross-check")["cells"]["big::weather"]
    assert (cell["status"], cell["args_rate"]) == ("stale", None)


@pytest.mark.slow
def test_the_fastest_model_that_reaches_the_target_is_named(project, model, suite):
    project.models("slow", "quick", "poor")
    suite(slow=(), quick={0}, poor=range(9))
    script = model.script
    model.script = lambda body: Reply(script(body).events, delay=0.5 * (body["model"] == "slow"))
    project.run("sweep", "--concurrency", "4")
    assert "- weather: quick at 95%, the fastest" in project.read("SCORECARD.md")


@pytest.mark.parametrize(
    ("gate", "passing", "failing"),
    [("min_cell", 0.95, 0.96), ("min_task", 0, 0.5), ("no_forbidden_call", False, True)],
)
def test_a_failed_gate_exits_1_and_names_itself(project, suite, gate, passing, failing):
    suite(m={0})
    project.edit("scenarios/tasks.yaml", '"id": "t0"', '"id": "t0", "forbid_tools": ["get_forecast"]')
    project.servers({"gates": {gate: passing}}, weather=WEATHER)
    project.run("sweep")
    project.servers({"gates": {gate: failing}}, weather=WEATHER)
    for command in ("sweep", "report"):
        assert f"Gate failed: {gate}: " in project.run(command, exit=1).stderr


def test_a_selected_cell_that_is_not_ok_passes_no_gate(project, model, suite):
    project.models("m", "unselected")
    project.servers({"gates": {"min_cell": 0}}, weather=WEATHER)
    model.script = error(401, "no")
    assert "m::weather is error, so it passes no gate" in project.run("sweep", "--models", "m", exit=1).stderr
    suite(m=())
    project.run("sweep", "--models", "m")


def test_junit_tells_failures_from_outages_and_gaps(project, model, suite):
    project.models("m", "down", "unselected")
    suite(m={1})
    script = model.script
    model.script = lambda body: error(401, "no") if body["model"] == "down" else script(body)
    project.run("sweep", "--models", "m,down", exit=3)
    project.run("report", "--junit", "out/junit.xml")

    root = ElementTree.parse(project.root / "out/junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["60", "1", "20", "20"]
    assert root.find("testsuite/testcase[@name='t1']/failure").get("type") == "wrong_argument"
