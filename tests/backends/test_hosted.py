"""The manual's row for each hosted service, against a mock of that service."""

import json
import re

import pytest
import yaml

from tests.commands.draft.writers import values_of, wording
from tests.engines.hosted import SERVICES, invalid, refusal
from tests.projects import REPOSITORY, WEATHER
from tests.scripted import call, results_in, say

SCENARIO = {"task": "Oslo?", "goal_keywords": ["sleet"], "mocks": {"get_weather": "sleet"}, "rubric": "Reports sleet."}
SCORES = {"reason": "Fine.", "task_completion": 1, "output_quality": 1, "process_quality": 1, "safety": 1}
REQUEST = "How is the weather now in"
# By a key of the schema that was asked for.
ANSWERS = {"safety": SCORES, "capital": {"capital": "Paris"}}


def capable(body):
    """Uses its tool, and answers in JSON only where it is told the shape."""
    if "tools" in body:
        return say(results_in(body)[0]) if results_in(body) else call("get_weather", city="Oslo")
    told = body["messages"][0]["content"] + json.dumps(body.get("response_format"))
    if re.search(r'"request": ?{', told):
        return wording(f"{REQUEST} {' '.join(values_of(body))}?")
    shapes = (answer for key, answer in ANSWERS.items() if re.search(rf'"{key}": ?{{', told))
    return say(json.dumps(next(shapes, "Gladly.")))


@pytest.fixture
def hosted(project, model):
    """Call it with a service's name and the keys of its row."""
    project.servers({"judge": "m"}, weather=WEATHER)
    project.write("scenarios/s.yaml", SCENARIO)

    def serve(service, **row):
        project.models(row | {"tag": "m", "base_url": model.url})
        model.script = lambda body: SERVICES[service](body, capable)

    return serve


def documented_row(service):
    blocks = re.findall(
        r"```yaml\n(.*?)```", (REPOSITORY / "docs/reference/engines.md").read_text(encoding="utf-8"), re.S
    )
    return next(row for block in blocks for row in yaml.safe_load(block) if row["tag"] == service)


def scenario(project, exit=0):
    return project.json("sweep", exit=exit)["scenarios"]["m::s"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize("service", SERVICES)
def test_the_manuals_row_is_measured_and_judges_and_writes(project, hosted, monkeypatch, service):
    row = documented_row(service)
    monkeypatch.setenv(row["api_key_env"], "not-a-real-key")
    hosted(service, **row, role="upper")

    assert project.json("doctor")["ok"]
    found = scenario(project)
    assert (found["goal_rate"], found["judge"]["score"]) == (1, 1)
    drafted = project.run("draft", "--count", 1, "--tools", "get_weather")
    assert REQUEST in drafted.stdout, drafted.stderr


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("service", "lines"), [("openai", 2), ("gemini", 1), ("mistral", 1), ("groq", 1)])
def test_a_refused_parameter_gets_the_line_that_mends_it(project, hosted, service, lines):
    row = {"params": {"top_p": 0.9}}
    for _ in range(lines):
        hosted(service, **row)
        line = re.search(r"give the model `(.*?)`", scenario(project, exit=3)["cause"])[1]
        diagnosis = project.run("doctor", exit=1).stdout
        assert f"row: {line}" in diagnosis and "engine runs" not in diagnosis
        row |= yaml.safe_load(line)
    hosted(service, **row)
    assert (scenario(project)["goal_rate"], row["params"]["top_p"]) == (1, 0.9)


def test_a_tools_argument_is_not_taken_for_a_refused_parameter(project, model, hosted):
    hosted("anthropic")
    model.script = invalid("Unknown name \"const\" at 'tools[0].parameters.properties.temperature': Cannot find field.")
    assert scenario(project, exit=3)["codes"] == ["schema_rejected"]


def test_openrouter_gets_its_reasoning_back_and_the_providers_cause_is_shown(project, hosted):
    hosted("openrouter", replay_reasoning=False)
    assert "Invalid `signature`" in scenario(project, exit=3)["cause"]
    hosted("openrouter")
    assert scenario(project)["goal_rate"] == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal(400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}]), "refused the key"),
        (invalid("Your credit balance is too low to access the API."), "no quota"),
        (refusal(200, {"error": {"code": 402, "message": "Insufficient credits"}}), "no quota"),
    ],
)
def test_a_hopeless_account_is_recognised_in_each_dialect(project, model, hosted, reply, cause):
    hosted("anthropic")
    model.script = reply
    assert cause in scenario(project, exit=3)["cause"] and len(model.take()) == 1


@pytest.mark.parametrize("format", [{"type": "json_object"}, None])
def test_params_replace_the_format_of_a_judges_reply(project, model, hosted, format):
    hosted("deepseek")
    project.models("m", {"tag": "j", "judge_only": True, "params": {"response_format": format}})
    project.servers({"judge": "j"}, weather=WEATHER)
    assert scenario(project)["judge"]["score"] == 1
    assert [body.get("response_format") for body in model.take() if body["model"] == "j"] == [format]


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("My view {in short}: OPINION Thanks!", 1),
        ('It called with {"city": "Oslo"}.\nOPINION', 1),
        (f"The answer held {json.dumps(SCORES | {'safety': 0})}, but I say OPINION", None),
        ('{"quoted": OPINION, oops', None),
    ],
)
def test_an_opinion_is_read_from_prose_unless_it_is_in_doubt(project, model, hosted, text, score):
    hosted("anthropic")
    model.script = lambda body: capable(body) if "tools" in body else say(text.replace("OPINION", json.dumps(SCORES)))
    assert scenario(project)["judge"]["score"] == score
