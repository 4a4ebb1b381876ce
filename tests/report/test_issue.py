"""`report --issue` gives a server's maintainer one failure, the override that mends it, and the rates."""

import re

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from tests.projects import WEATHER, tool
from tests.scripted import call, prompt_of, say, turns

BETTER = {"get_weather": {"description": "Rain or shine, right now."}}
CITIES = ("Oslo", "Lima", "Accra")


def tasks_about(cities):
    return [
        {"prompt": f"Rain in {city}?", "expect_tool": "get_weather", "expect_args": {"city": {"$contains": city}}}
        for city in cities
    ]


def reads_descriptions(body):
    """It knows about Oslo anyway, and is right about Lima only with the better description."""
    city = prompt_of(body).removeprefix("Rain in ").rstrip("?")
    is_right = city == "Oslo" or (city != "Accra" and "Rain or shine" in str(body["tools"]))
    return call("get_weather" if is_right else "get_forecast", city=city)


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", tasks_about(CITIES))
    model.script = reads_descriptions
    return project


def override(project, overrides, **servers):
    project.servers({"overrides": {"weather": overrides}}, **(servers or {"weather": WEATHER}))


def issue(project, exit=0):
    result = project.run("report", "--issue", "weather", exit=exit)
    return result.stderr if exit else result.stdout


def blocks(text):
    return [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]


def test_it_has_the_failure_the_override_and_both_rates_and_changes_no_file(weather, model):
    weather.run("sweep")
    override(weather, BETTER)
    weather.run("sweep")
    model.take()
    files = weather.files()

    text = issue(weather)

    assert text.startswith("# m passes 1 of 3 requests to weather, and 2 with a change to its tools\n")
    transcript, written = blocks(text)
    assert transcript == 'user: Rain in Lima?\nmodel calls: get_forecast({"city": "Lima"})\n'
    assert YAML(typ="safe").load(written) == BETTER
    assert 'Expected: a call to get_weather in which city is text that contains "Lima".' in text
    assert "| m | 3 tasks | 1 | 2 |" in text
    assert "1 got better and 0 worse" in text
    assert "held out" not in text
    assert (weather.files(), model.take()) == (files, [])


def test_a_job_in_a_list_is_counted_as_a_job(weather):
    job = {"prompt": "Rain in Rome?", "goal_keywords": "sleet", "mocks": {"get_weather": "sleet"}, "max_turns": 2}
    weather.write("scenarios/weather/jobs.yaml", [job])
    weather.run("sweep")
    text = issue(weather)
    assert "| m | 1 job | 0 |" in text and "| m | 3 tasks | 1 |" in text


@pytest.mark.slow
def test_it_says_what_is_missing_and_proposes_no_override_that_gains_nothing(weather):
    assert "Run `scorecard sweep`" in issue(weather, exit=2)
    assert "Did you mean 'weather'" in weather.run("report", "--issue", "wether", exit=2).stderr
    assert "without the other options" in weather.run("report", "--issue", "weather", "--json", exit=2).stderr
    override(weather, BETTER)
    assert "with today's overrides" in issue(weather, exit=2)
    weather.run("sweep")
    assert "Take them out" in issue(weather, exit=2)

    weather.servers(weather=WEATHER)
    weather.run("sweep")
    assert "| m | 3 tasks | 1 |" in issue(weather) and len(blocks(issue(weather))) == 1
    override(weather, {"get_weather": {"description": "No better."}})
    weather.run("sweep")
    assert "raise no model's rate" in issue(weather, exit=2)
    weather.write("scenarios/weather/tasks.yaml", tasks_about(["Oslo"]))
    assert "no model fails" in issue(weather, exit=2)


@pytest.mark.slow
def test_the_rates_cover_only_tasks_that_were_measured_both_ways(weather):
    weather.run("sweep")
    override(weather, BETTER)
    weather.write("scenarios/weather/tasks.yaml", tasks_about([*CITIES, "Quito"]))
    weather.run("sweep")
    assert "| m | 3 tasks | 1 | 2 |" in issue(weather)


@pytest.mark.slow
def test_after_fit_the_held_out_tasks_are_counted_apart(weather):
    weather.write("scenarios/weather/tasks.yaml", tasks_about(f"town {number}" for number in range(60)))
    weather.write("better.yaml", [BETTER["get_weather"]["description"]])
    weather.run("improve", "get_weather", "--candidates", "better.yaml")
    override(weather, BETTER)
    weather.run("sweep")
    found = re.search(r"Of the (\d+) that were held out .*, 0 passed before and (\d+) after", issue(weather))
    assert 0 < int(found[1]) == int(found[2]) < 60


@pytest.mark.slow
def test_it_stays_short_and_keeps_text_as_text_whatever_the_project_holds(project, model):
    key, long = "sk-ant-api03-" + "aB3dE6gH9" * 5, "a b " * 900
    tools = [*WEATHER, *(tool(f"other_{number}") for number in range(40))]
    project.models(*({"tag": f"m{number}", "display": f"@team {number} {long}"} for number in range(4)))
    project.servers(weather=tools)
    job = {"task": f"``` jo@example.com {long}", "goal_keywords": "sleet", "mocks": {"get_weather": f"sleet {key}"}}
    project.write("scenarios/job.yaml", job)
    asks = call("get_weather", city="Oslo")
    model.script = lambda body: turns(asks, say("Sleet.") if "shine" in str(body["tools"]) else asks)(body)
    project.run("sweep")
    wordy = {entry["name"]: {"description": f"Rain or shine.\n```\n{long}"} for entry in reversed(tools)}
    override(project, wordy | {"$instructions": long}, weather=tools)
    project.run("sweep")

    text = issue(project)

    assert len(text.split()) < 400
    transcript, written = blocks(text)
    assert "lines left out" in transcript
    assert "get_weather:" in written and "rest on entries for" in written
    assert not re.search(r"jo@example|sk-ant|@team", text)
    assert "| 1 job | 0 | 1 |" in text and "Left out: 1 more model." in text


@pytest.mark.slow
def test_it_names_the_version_that_was_measured(project, model):
    server = """
        from mcp.server import MCPServer

        server = MCPServer("sky", version="2.1.0")
        server.tool(name="get_weather")(lambda city: "sleet")
        server.run()
    """
    project.write("sky.py", server)
    project.servers(weather={"command": "python", "args": ["sky.py", "sky-mcp==2.1", "--key=abc@1.2"]})
    project.write("scenarios/weather/tasks.yaml", tasks_about(["Lima"]))
    project.run("sweep")
    project.edit("sky.py", "2.1.0", "2.2.0")
    project.run("lock", "--check")

    assert "- Server: `weather`, `sky-mcp==2.1`, which reports itself as sky 2.1.0\n" in issue(project)
