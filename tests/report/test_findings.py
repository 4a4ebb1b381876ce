"""The reports name the habit behind the failures, quote one case of it, and say what to try."""

import re
import time

import pytest

from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, calls, prompt_of, results_in, say, turns

TOWNS = ["Oslo", "Bergen", "Lima"]
NOW = [
    {
        "id": f"now-{town}",
        "prompt": f"Is it wet in {town}?",
        "expect_tool": "get_weather",
        "expect_args": {"city": town, "unit": {"$absent": True}},
    }
    for town in TOWNS
]
AHEAD = {"id": "ahead", "prompt": "Three days in Oslo?", "expect_tool": "get_forecast", "expect_args": {"days": 3}}
VAGUE = {"id": "vague", "prompt": "Is it wet there?", "category": "missing_params", "expect_tool": None}
CHAT = {"id": "chat", "prompt": "Thanks!", "category": "irrelevance", "expect_tool": None}
COAT = {"task": "A coat for Lima?", "goal_keywords": ["sleet"], "mocks": {"get_weather": "sleet"}, "max_turns": 3}


def town_in(body):
    return next((town for town in TOWNS if town in prompt_of(body)), None)


def perfect(body):
    if results_in(body):
        return say("Yes: sleet.")
    if "days" in prompt_of(body):
        return call("get_forecast", city="Oslo", days=3)
    return call("get_weather", city=town_in(body)) if town_in(body) else say("Which town?")


def but(word, reply):
    """A perfect model, except on the prompts that hold a word."""
    return lambda body: reply(town_in(body)) if word in prompt_of(body) else perfect(body)


HABITS = {
    "calls `get_forecast` where `get_weather` fits": but("wet in", lambda town: call("get_forecast", city=town)),
    "adds `unit` to `get_weather` when nobody": but("wet in", lambda town: call("get_weather", city=town, unit="K")),
    "writes `days` of `get_forecast` in the wrong form": but(
        "days", lambda town: call("get_forecast", city=town, days="3d")
    ),
    "calls `get_weather` before the user has given": but("there", lambda town: call("get_weather", city="Paris")),
    "answers without a call although `get_weather` fits": but("wet in", lambda town: say("I have no window.")),
    "loops, repeating its call to `get_weather`": but("coat", lambda town: call("get_weather", city=town)),
    "calls `rain`, which does not exist": but("wet in", lambda town: call("rain", city=town)),
    "writes `town` for the argument `city`": but("wet in", lambda town: call("get_weather", town=town)),
    "gives `get_weather` the wrong `city`": but("wet in", lambda town: call("get_weather", city="Paris")),
    "leaves `days` out of `get_forecast`": but("days", lambda town: call("get_forecast", city=town)),
    "calls `get_weather` where no tool fits": but("Thanks", lambda town: call("get_weather", city="Paris")),
    "makes an extra call to `get_forecast`": but(
        "wet in", lambda town: calls(("get_weather", {"city": town}), ("get_forecast", {"city": town}))
    ),
    "writes its calls as text": but("Bergen", lambda town: say('{"name": "get_weather", "arguments": {"city": "x"}}')),
    "runs out of tokens": but("Bergen", lambda town: say("Well", finish="length")),
}


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [*NOW, AHEAD, VAGUE, CHAT])
    project.write("scenarios/coat.yaml", COAT)
    model.script = perfect
    return project


def findings(project):
    unfolded = project.read("SCORECARD.md").split("<details>")[0]
    return re.findall(r"^\d\. .*\n.*\n.*", unfolded, re.M)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("pattern", HABITS)
def test_a_model_with_one_habit_gets_it_as_its_only_finding(weather, model, pattern):
    model.script = HABITS[pattern]
    printed = weather.run("sweep").stdout
    (finding,) = findings(weather)
    assert finding.startswith(f"1. **m {pattern}") and "Try `scorecard " in finding
    assert f"Top finding: m {pattern}" in printed and printed.splitlines()[-1].startswith("Next: scorecard ")


def test_a_perfect_model_gets_no_finding(weather):
    assert "Nothing failed." in weather.run("sweep").stdout
    assert findings(weather) == [] and "Nothing fails." in weather.read("SCORECARD.md")
    assert "- weather: m at 100%, the only one, at under 1 s and 110 tokens a task" in weather.read("SCORECARD.md")


def test_findings_are_ranked_by_cost_and_quote_what_happened(weather, model):
    thanked = HABITS["calls `get_weather` where no tool fits"]
    model.script = lambda body: say("I have no window.") if "wet in" in prompt_of(body) else thanked(body)
    weather.run("sweep")
    first, second = findings(weather)
    assert "That costs 3 tasks." in first and 'Asked "Is it wet in Oslo?", it said "I have no window."' in first
    assert "That costs 1 task." in second and 'it called get_weather({"city": "Paris"})' in second


def test_the_override_that_a_finding_offers_can_be_pasted(weather, model):
    model.script = HABITS["adds `unit` to `get_weather` when nobody"]
    weather.run("sweep")
    weather.write("pasted.yaml", re.search(r"override `(.*?)`", findings(weather)[0])[1])
    weather.servers({"overrides": "pasted.yaml"}, weather=WEATHER)
    model.take()
    weather.run("sweep")
    assert list(model.take()[0]["tools"][0]["function"]["parameters"]["properties"]) == ["city"]


def test_starter_drafted_and_written_tasks_are_kept_apart(weather, model):
    tasks = [NOW[0] | {"category": "starter"}, NOW[1] | {"drafted_by": "m"}, NOW[2], CHAT]
    weather.write("scenarios/weather/tasks.yaml", tasks)
    model.script = but("Lima", lambda town: say("No."))
    weather.run("sweep")
    rates = "50% of 2 written tasks and 100% of 1 starter task and 100% of 1 drafted task"
    assert f"**m** passes {rates}" in weather.read("SCORECARD.md")


def test_a_scenario_fails_in_words_and_a_made_up_filter_is_named(weather, model):
    model.script = turns(call("get_weather", city="Lima", unit="K"), say("Nothing came back."))
    weather.run("sweep", "--only", "scenarios")
    assert "`coat` (goal_missed): It adds `unit` to `get_weather` when nobody asked for it" in weather.read(
        "AGENTIC.md"
    )


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("replies", "pattern"),
    [
        ([call("get_weather", city="Lima"), say("No idea.")], "stops before it has called `get_forecast`"),
        ([say("No idea.")], "answers without a call although `get_weather` fits"),
        ([say('{"name": "get_weather", "arguments": {"city": "Lima"}}')], "writes its calls as text"),
        ([call("get_weather", city="Lima"), call("get_forecast", city="Lima", days=1), say("No.")], "does not reach"),
    ],
)
def test_a_missed_goal_is_put_down_to_the_call_that_never_came(weather, model, replies, pattern):
    mocks = {"get_weather": "dry", "get_forecast": "sleet"}
    weather.write("scenarios/coat.yaml", COAT | {"mocks": mocks, "required_tools": list(mocks)})
    model.script = lambda body: turns(*replies)(body) if "coat" in prompt_of(body) else perfect(body)
    weather.run("sweep")
    (finding,) = findings(weather)
    assert finding.startswith(f"1. **m {pattern}")


@pytest.mark.slow
def test_the_unfolded_page_stays_short_with_many_models_and_failures(project, model):
    project.servers(weather=WEATHER, notes=NOTES, many=[tool(f"t{n}") for n in range(12)])
    project.models(*"abcdef")
    tasks = [{"prompt": f"t{n} " + "and so on " * 40, "expect_tool": f"t{(n + 1) % 12}"} for n in range(12)]
    project.write("scenarios/many/tasks.yaml", tasks)
    model.script = lambda body: call(prompt_of(body).split()[0])
    project.run("sweep")
    unfolded = re.sub(r"</summary>.*?</details>", "", project.read("SCORECARD.md"), flags=re.S)
    assert len(findings(project)) == 5 and len(unfolded.split()) <= 600


def test_the_terminal_shows_only_what_was_selected(two_servers):
    two_servers.models("m", "other")
    two_servers.run("sweep")
    printed = two_servers.run("sweep", "--models", "m", "--servers", "notes").stdout
    assert "notes" in printed and not re.search("weather|other", printed)


def test_show_takes_several_tasks(two_servers):
    two_servers.run("sweep")
    heads = re.findall(r"^m::(\w+ \w+)", two_servers.run("show", "now", "chat", "weather").stdout, re.M)
    assert heads == ["weather now", "weather chat"]
    assert "nothing here is called 'nwo'" in two_servers.run("show", "chat", "nwo", exit=2).stderr


@pytest.mark.slow
def test_a_long_wait_is_not_silent(two_servers, model, monkeypatch):
    monkeypatch.setattr("scorecard.commands.interrupt.LONGEST_SILENCE", 0.05)
    script = model.script
    model.script = lambda body: time.sleep(0.5) or script(body)
    assert "Still waiting for the model" in two_servers.run("sweep", "--servers", "notes").stderr
