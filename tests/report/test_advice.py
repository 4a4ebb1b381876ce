"""Advice quotes the text to change, and prints an edit only if that gains on the stored calls."""

import json
import re

import pytest

from tests.projects import WEATHER, tool
from tests.report.test_findings import findings
from tests.scripted import call, prompt_of, results_in, say

NO_UNIT = {"unit": {"$absent": True}}
HIDE_UNIT = {"weather": {"get_weather": {"arguments": {"unit": {"hide": True}}}}}


def asks(prompt, tool="get_weather", **args):
    return {"id": prompt, "prompt": prompt, "expect_tool": tool, "expect_args": args}


def suite(project, model, *kinds):
    """Each kind is a number of tasks, what they expect, and the reply to them. The model ignores every edit."""
    tasks, replies = [], {}
    for kind, (number, expected, reply) in enumerate(kinds):
        for prompt in (f"Oslo-{kind}-{n}" for n in range(number)):
            tasks.append(asks(prompt, **expected))
            replies[prompt] = reply
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", tasks)
    model.script = lambda body: replies[prompt_of(body)]
    return project.json("sweep")


def printed_edits(project):
    pattern = r"override `(\{.*?\})`\. On the stored calls, it mends (\d+) results? and breaks (\w+)"
    found = re.findall(pattern, project.read("SCORECARD.md"))
    return [(json.loads(edit), int(mends), int(breaks.replace("none", "0"))) for edit, mends, breaks in found]


def passing(summary):
    return {task["id"] for task in summary["cells"]["m::weather"]["tasks"] if task["args_rate"]}


WITH_UNIT = call("get_weather", city="Oslo", unit="K")
INVENTS, NEEDS = (NO_UNIT, WITH_UNIT), ({"unit": "K"}, WITH_UNIT)
RIGHT = ({"city": "Oslo"}, call("get_weather", city="Oslo"))
TRIES_RAIN = ({"city": "Oslo"}, call("rain", city="Oslo"))
TRIES_TOWN = ({"city": "Oslo"}, call("get_weather", town="Oslo"))
NO_DAYS = call("get_forecast", city="Oslo")
OMITS_DAYS = ({"tool": "get_forecast", "days": 3}, NO_DAYS)
WANTS_NO_DAYS = ({"tool": "get_forecast", "days": {"$absent": True}}, NO_DAYS)

# By edit: the tasks that it mends, those that it breaks, and the edit itself.
EDITS = {
    "hide": (INVENTS, NEEDS, HIDE_UNIT["weather"]),
    "name": (TRIES_RAIN, RIGHT, {"get_weather": {"name": "rain"}}),
    "argument name": (TRIES_TOWN, RIGHT, {"get_weather": {"arguments": {"city": {"name": "town"}}}}),
    "default": (OMITS_DAYS, WANTS_NO_DAYS, {"get_forecast": {"arguments": {"days": {"default": 3}}}}),
}


@pytest.mark.slow_but_first
@pytest.mark.parametrize("name", EDITS)
def test_every_printed_edit_gains_just_what_it_says_when_it_is_swept(project, model, name):
    mended, broken, edit = EDITS[name]
    before = passing(suite(project, model, (3, *mended), (1, *broken)))
    assert printed_edits(project) == [({"weather": edit}, 3, 1)]
    (finding,) = project.json("show", "--findings")["findings"]
    assert (finding["edit"], finding["mends"], finding["breaks"]) == printed_edits(project)[0]

    project.servers({"overrides": finding["edit"]}, weather=WEATHER)
    after = passing(project.json("sweep"))
    assert (len(after - before), len(before - after)) == (3, 1)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("breaks", [6, 3])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_that_does_not_gain_is_not_printed(project, model, name, breaks):
    mended, broken, _ = EDITS[name]
    suite(project, model, (3, *mended), (breaks, *broken))
    (finding,) = findings(project)
    assert "override" not in finding and "description of" in finding


@pytest.mark.slow
def test_an_edit_is_replayed_on_the_tasks_that_were_not_selected_too(project, model):
    suite(project, model, (2, *INVENTS), (3, *NEEDS))
    assert "override" not in project.run("sweep", "--tasks", "Oslo-0-*").stdout
    assert "override" not in project.run("show", "--findings", "Oslo-0-0").stdout


@pytest.mark.slow
def test_an_edit_that_lowers_one_models_figure_is_not_printed(project, model):
    project.models("m", "careful")
    suite(project, model, (3, *INVENTS), (1, *NEEDS))
    assert printed_edits(project) == [(HIDE_UNIT, 6, 2)]
    invents = model.script
    model.script = lambda body: RIGHT[1] if body["model"] == "careful" and "-0-" in prompt_of(body) else invents(body)
    project.run("sweep", "--force")
    assert printed_edits(project) == []


@pytest.mark.slow
@pytest.mark.parametrize(("in_job", "edits"), [(WITH_UNIT, []), (RIGHT[1], [(HIDE_UNIT, 2, 0)])])
def test_a_job_whose_results_would_change_is_taken_to_break(project, model, in_job, edits):
    suite(project, model, (2, *INVENTS))
    coat = {"task": "Coat?", "goal_keywords": ["sleet"], "mocks": {"get_weather": "sleet"}}
    project.write("scenarios/coat.yaml", coat)
    model.script = lambda body: say("Yes: sleet.") if results_in(body) else in_job
    project.run("sweep")
    assert printed_edits(project) == edits


@pytest.mark.slow
def test_an_edit_is_replayed_on_top_of_the_overrides_that_are_there(project, model):
    suite(project, model, (2, NO_UNIT, call("sky", city="Oslo", unit="K")))
    project.servers({"overrides": {"weather": {"get_weather": {"name": "sky"}}}}, weather=WEATHER)
    project.run("sweep")
    assert printed_edits(project) == [(HIDE_UNIT, 2, 0)]


@pytest.mark.slow
def test_a_missed_skill_is_shown_with_its_description(project, model):
    project.servers(weather=WEATHER)
    project.write("skills/sky/SKILL.md", "---\nname: sky\ndescription: Read the sky.\n---\nLook up.\n")
    project.write("scenarios/weather/tasks.yaml", [{"prompt": "What do these clouds mean?", "expect_skill": "sky"}])
    project.run("sweep")
    (finding,) = findings(project)
    assert finding.startswith("1. **m does not pick the right skill") and 'It reads "Read the sky"' in finding


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("zone", "advice"),
    [
        (
            {"description": "An IANA name, such as Europe/Oslo."},
            'Describing `zone` was not enough, so add the values that it misses, or an `enum`. It reads "An IANA name',
        ),
        ({}, "Say in the description of `zone` what it means. It has none."),
        ({"enum": ["US/Pacific", "US/Seattle"]}, "when each of its values applies. It has none."),
    ],
)
def test_advice_shows_the_text_and_asks_for_nothing_that_is_there(project, model, zone, advice):
    project.servers(clock=[tool("get_time", "The time.", ["zone"], zone={"type": "string", **zone})])
    project.write("scenarios/clock/tasks.yaml", [asks("Seattle?", "get_time", zone="US/Pacific")])
    model.script = call("get_time", zone="US/Seattle")
    project.run("sweep")
    assert advice in findings(project)[0]
