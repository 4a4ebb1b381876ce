"""What sweeps, reports, `doctor` and `show` make of a chat template, with a scripted llama.cpp."""

import asyncio
import json
from datetime import date

import pytest

from scorecard.records import Tool
from scorecard.run.template.schemas import SchemaReader
from tests.projects import WEATHER, WEATHER_TASKS, good_model, tool
from tests.scripted import call, prompt_of, results_in, say

UNIT = {"type": "string", "enum": ["C", "F"]}
WITH_UNIT = [tool("get_weather", "The weather now.", ["city"], city="string", unit=UNIT)]


def without(*keywords):
    """A template that prints the request as JSON, but for these keys."""

    def strip(value):
        if isinstance(value, dict):
            return {key: strip(inner) for key, inner in value.items() if key not in keywords}
        return list(map(strip, value)) if isinstance(value, list) else value

    return lambda body: json.dumps(strip({"tools": body.get("tools"), "messages": body.get("messages")}))


def use(project, template):
    project.model.routes = {"/props": {"default_generation_settings": {"n_ctx": 8192}}}
    if template:
        project.model.routes["/apply-template"] = lambda body: {"prompt": template(body)}


@pytest.fixture
def project(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    project.model.script = good_model
    return project


def test_no_request_is_spent_without_tools_and_the_remedy_needs_no_force(project):
    use(project, without("tools"))
    assert project.json("sweep", exit=3)["cells"]["m::weather"]["mark"] == "template!"
    assert project.model.take() == []
    use(project, without())
    assert project.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


@pytest.mark.slow
def test_a_score_from_before_any_check_goes_once_the_template_is_seen_to_lack_the_tools(project):
    use(project, None)
    project.model.script = say("I have no tools.")
    assert project.json("sweep")["cells"]["m::weather"]["args_rate"] == 0.5
    use(project, without("tools"))
    project.run("sweep", "--force", "--tasks", "now", exit=3)
    cell = project.json("report", exit=None)["cells"]["m::weather"]
    assert (cell["mark"], cell["scored"]) == ("template!", 0)
    use(project, without())
    project.model.script = good_model
    assert project.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


@pytest.mark.slow
def test_trials_from_before_any_check_stay_current_under_a_sound_template(project):
    use(project, None)
    project.run("sweep", "--tasks", "chat")
    use(project, without())
    assert "Ran 1 trial and reused 1" in project.run("sweep").stderr


@pytest.mark.slow
def test_what_was_found_is_reported_offline_and_outlives_pruning(project):
    use(project, lambda body: f"{date.today():%B %d, %Y} {without('default')(body)}")
    for _ in range(2):
        project.run("sweep", "--force")
    assert sum(path.read_text().count('"kind":"template"') for path in project.journals()) == 1
    project.commit()
    project.model.seen.clear()
    project.run("prune")
    project.run("report", "--html", "page.html")
    for page in map(project.read, ("SCORECARD.md", "page.html")):
        assert "get_weather.unit" in page and "holds today" in page
    assert project.model.seen == []


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("lost", "sent", "blame"),
    [
        ("enum", {"city": "Oslo", "unit": "celsius"}, None),
        ("unit", {"city": "Oslo"}, None),
        ("enum", {"city": "Rome", "unit": "C"}, "suspect"),
        ("nothing", {"city": "Oslo", "unit": "celsius"}, "suspect"),
    ],
)
def test_a_mistake_in_what_was_hidden_is_blamed_on_neither_model_nor_tool(project, lost, sent, blame):
    use(project, without(lost))
    project.models({"tag": "a", "role": "lower"}, {"tag": "b", "role": "upper"})
    project.servers({"bracket": {"min_upper": 0, "min_lower": 0}}, weather=WITH_UNIT)
    project.edit("scenarios/weather/tasks.yaml", '"city": "Oslo"', '"city": "Oslo", "unit": "C"')
    project.model.script = lambda body: say("Welcome.") if "Thanks" in str(body) else call("get_weather", **sent)
    task = project.json("sweep")["cells"]["a::weather"]["tasks"][0]
    assert (task["args_rate"], task.get("blame")) == (0, blame)
    assert ("but its chat template hides" in project.read("SCORECARD.md")) == (blame is None)


def tools_only_before_results(body):
    return without(*(["tools"] if results_in(body) else []))(body)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "dropped", "is_excused"),
    [
        (without("tool_calls"), ["calls"], True),
        (tools_only_before_results, ["later_tools"], False),
        (without(), None, False),
    ],
    ids=["calls", "later tools", "nothing"],
)
def test_a_model_that_never_sees_its_earlier_call_is_not_blamed_for_repeating_it(
    project, template, dropped, is_excused
):
    use(project, template)
    task = {
        "id": "rain",
        "task": "Rain in Oslo?",
        "goal_keywords": ["rain"],
        "max_turns": 3,
        "mocks": {"get_weather": "Rain."},
    }
    project.write("scenarios/weather/rain.yaml", task | {"required_tools": ["get_weather"]})
    project.model.script = lambda body: call("get_weather", city="Oslo") if "Oslo" in prompt_of(body) else say("Bye.")
    summary = project.json("sweep")
    assert summary["scenarios"]["m::rain"].get("dropped") == dropped
    assert "dropped" not in summary["cells"]["m::weather"]
    assert ("but its chat template hides" in project.read("AGENTIC.md")) == is_excused


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("lost", "problems"),
    [
        ("tools", {"template": "failed"}),
        ("default", {"keywords": "warning"}),
        ("tool_calls", {"second_turn": "failed"}),
        ("nothing", {}),
    ],
)
def test_doctor_says_the_same(project, lost, problems):
    use(project, without(lost))
    project.model.script = lambda body: say("23") if "foggy" in str(body) else call("get_weather", city="Paris")
    checks = project.json("doctor", exit=int("failed" in problems.values()))["checks"]
    assert {c["check"]: c["status"] for c in checks if c["status"] != "ok" and c["check"] != "parallel"} == problems


def test_show_prints_one_prompt_as_the_engine_renders_it(project):
    use(project, lambda body: f"<{len(body['tools'])} tools>{body['messages'][-1]['content']}")
    assert project.run("show", "now", "--prompt").stdout == "<2 tools>Is it raining in Oslo?\n"
    assert project.json("show", "chat", "--prompt")["prompt"] == "<2 tools>Thanks!"
    assert "--task" in project.run("show", "--prompt", exit=2).stderr
    use(project, None)
    assert project.run("show", "now", "--prompt", exit=3).stdout == ""
    assert project.model.take() == []


NODE = {"type": "object", "properties": {"label": UNIT, "next": {"$ref": "#/$defs/Node"}}}


@pytest.mark.parametrize(
    ("lost", "argument", "hidden"),
    [
        ("$ref", {"$ref": "#/$defs/Node"}, [("t.x", "fields")]),
        ("enum", {"$ref": "#/$defs/Node"}, [("t.x.label", "values")]),
        ("items", {"type": "array", "items": NODE}, [("t.x", "fields")]),
        ("maximum", {"type": "array", "items": {"type": "integer", "maximum": 0}}, [("t.x[]", "limits")]),
        ("enum", UNIT | {"description": "In Celsius."}, [("t.x", "values")]),
        ("enum", UNIT | {"description": "C or F."}, []),
        ("title", UNIT | {"title": "Unit"}, []),
        ("$defs", True, []),
    ],
)
def test_the_parts_of_a_schema_that_a_template_hides(lost, argument, hidden):
    async def render(tools):
        return without(lost)({"tools": tools})

    schema = {"type": "object", "properties": {"x": argument}, "$defs": {"Node": NODE}}
    found = asyncio.run(SchemaReader(render).hidden_in([Tool("t", "", "t", "A tool.", schema)]))
    assert [(one.place, one.part) for one in found] == hidden


@pytest.mark.slow
def test_an_engine_that_stops_rendering_midway_leaves_what_was_found(project):
    project.servers(weather=WITH_UNIT)
    use(project, without("enum"))
    project.run("sweep")
    use(project, lambda body: None if "get_weather" in json.dumps(body) else without("enum")(body))
    assert "get_weather.unit" in project.run("sweep", "--force").stdout
