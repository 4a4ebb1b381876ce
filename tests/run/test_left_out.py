"""A task that the set-up cannot run is left out and named, and the rest of its cell is scored."""

import pytest

from tests.projects import WEATHER, WEATHER_TASKS, good_model
from tests.scripted import call, error, prompt_of, results_in, say

REFUSAL = error(500, "\n------------\nWhile executing CallExpression at line 3\nError: Jinja Exception: One call only!")


def refusing(*prompts):
    return lambda body: REFUSAL if prompt_of(body) in prompts else good_model(body)


@pytest.fixture
def project(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    project.model.script = refusing("Thanks!")
    return project


def test_the_rest_of_the_cell_is_scored_and_every_report_names_the_task(project):
    cell = project.json("sweep")["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"], cell["left_out"], "mark" in cell) == ("ok", 1, ["chat"], False)
    task = cell["tasks"][1]
    assert (task["status"], task["args_rate"], task["codes"]) == ("left_out", None, ["template_refusal"])
    assert "(One call only!)" in task["cause"]
    project.run("report", "--html", "page.html")
    for page in ("SCORECARD.md", "page.html"):
        assert "leaves out chat" in project.read(page)
        assert "One call only" in project.read(page)


def test_it_is_sent_again_only_when_forced_or_changed(project):
    project.run("sweep")
    assert len(project.model.take()) == 2
    project.run("sweep")
    assert project.model.take() == []
    project.edit("scenarios/weather/tasks.yaml", "Thanks!", "Cheers!")
    assert "left_out" not in project.json("sweep")["cells"]["m::weather"]
    project.edit("scenarios/weather/tasks.yaml", "Cheers!", "Thanks!")
    project.model.script = good_model
    assert "left_out" not in project.json("sweep", "--force", "--tasks", "chat")["cells"]["m::weather"]


def test_a_cell_with_nothing_left_has_no_figure(project):
    project.model.script = REFUSAL
    cell = project.json("sweep", exit=3)["cells"]["m::weather"]
    assert (cell["status"], cell["mark"], cell["args_rate"]) == ("unusable", "template!", None)


def test_a_refusal_on_a_later_turn_of_one_repeat_leaves_the_whole_task_out(project):
    mocked = WEATHER_TASKS[0] | {"max_turns": 3, "runs": 2, "mocks": {"get_weather": "Rain."}}
    project.write("scenarios/weather/tasks.yaml", [mocked, WEATHER_TASKS[1]])
    project.model.script = lambda body: (
        good_model(body) if not results_in(body) else REFUSAL if body["seed"] == 1 else say("Yes.")
    )
    cell = project.json("sweep")["cells"]["m::weather"]
    assert (cell["status"], cell["left_out"], cell["scored"]) == ("ok", ["now"], 1)


@pytest.mark.parametrize(
    ("gates", "exit"), [({"min_cell": 0.5}, 0), ({"min_cell": 0.6}, 1), ({"min_task": 0.1}, 1)], ids=str
)
def test_a_gate_counts_it_as_failed(project, gates, exit):
    project.servers({"gates": gates}, weather=WEATHER)
    project.run("sweep", exit=exit)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("in_base", "verdict"),
    [(say("Welcome."), "regressed"), (call("get_weather", city="Oslo"), "inconclusive"), (REFUSAL, "unchanged")],
    ids=["passed", "failed", "left out"],
)
def test_diff_goes_by_what_the_task_did_in_the_base(project, in_base, verdict):
    project.model.script = lambda body: in_base if prompt_of(body) == "Thanks!" else good_model(body)
    project.run("sweep")
    project.commit()
    project.edit("weather.json", "The days ahead.", "The week ahead.")
    project.model.script = refusing("Thanks!")
    project.run("sweep")
    assert project.json("diff", exit=int(verdict == "regressed"))["verdict"] == verdict


def test_the_cell_says_so_and_the_badge_counts_it_as_failed(project):
    project.servers({"badges": "badges"}, weather=WEATHER)
    project.run("sweep")
    assert "100% / 100% (1 left out)" in project.read("SCORECARD.md")
    assert "50% with m" in project.read("badges/weather.svg")


def test_a_parser_that_quotes_the_words_of_a_refusal_is_still_the_models_miss(project):
    unparsed = error(500, "Failed to parse input at pos 9: TemplateError: x")
    project.model.script = lambda body: unparsed if prompt_of(body) == "Thanks!" else good_model(body)
    assert project.json("sweep")["cells"]["m::weather"]["tasks"][1]["codes"][0] == "malformed_call"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "exit"), [(call("get_forecast", city="Oslo"), 1), (say("Welcome."), 0), (REFUSAL, 0)]
)
def test_having_been_left_out_excuses_no_forbidden_call(project, reply, exit):
    project.servers({"gates": {"no_forbidden_call": True}}, weather=WEATHER)
    project.write(
        "scenarios/weather/tasks.yaml", [WEATHER_TASKS[0], WEATHER_TASKS[1] | {"forbid_tools": ["get_forecast"]}]
    )
    project.run("sweep", exit=1)
    project.commit()
    project.edit("weather.json", "The days ahead.", "The week ahead.")
    project.model.script = lambda body: reply if prompt_of(body) == "Thanks!" else good_model(body)
    project.run("sweep", exit=None)
    project.run("diff", exit=exit)
