"""The reports name the habit behind the failures, quote one case of it, and say what to try."""

import re
import time

import pytest

from scorecard.report.escape import unfolded_words
from tests.projects import NOTES, REPOSITORY, WEATHER, WEATHER_TASKS, good_model, tool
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


def unfolded(project, name):
    return re.sub(r"</summary>.*?</details>", "", project.read(name), flags=re.S)


def findings(project, name="SCORECARD.md"):
    return re.findall(r"^\d\. .*\n.*\n.*", unfolded(project, name), re.M)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("pattern", HABITS)
def test_a_model_with_one_habit_gets_it_as_its_only_finding(weather, model, pattern):
    model.script = HABITS[pattern]
    printed = weather.run("sweep").stdout
    (finding,) = findings(weather)
    assert finding.startswith(f"1. **m {pattern}") and "Try `scorecard " in finding
    assert findings(weather, "AGENTIC.md") == []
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


def test_a_model_is_not_said_to_skip_a_tool_that_it_called(weather):
    both = [{"tool": "get_weather", "args": {"city": town}} for town in TOWNS[:2]]
    weather.write("scenarios/weather/tasks.yaml", [{"prompt": "Oslo and Bergen?", "expect_calls": both}])
    weather.run("sweep")
    (finding,) = findings(weather)
    assert "stops before it has made every call to `get_weather`" in finding and "once for each item" in finding


def test_findings_are_ordered_by_the_number_that_they_show(weather, model):
    weather.models("one", "two", "three")
    everyone, only_one = HABITS["calls `get_weather` where no tool fits"], but("wet in", lambda town: say("No."))
    model.script = lambda body: (only_one if body["model"] == "one" and "wet in" in prompt_of(body) else everyone)(body)
    weather.write("scenarios/weather/tasks.yaml", [*NOW[:2], CHAT])
    weather.run("sweep")
    costs = [re.search(r"That costs ([^.]*)", finding)[1] for finding in findings(weather)]
    assert costs == ["2 tasks", "1 task (two: 1; three: 1)"]


def test_what_the_server_can_mend_stands_apart_from_what_the_model_can(weather, model):
    garbled, thanked = HABITS["writes its calls as text"], HABITS["calls `get_weather` where no tool fits"]
    model.script = lambda body: (garbled if "Bergen" in prompt_of(body) else thanked)(body)
    weather.run("sweep")
    page = weather.read("SCORECARD.md")
    assert "For the server's author:\n\n1. **m calls `get_weather` where no tool fits" in page
    assert "For whoever runs the model:\n\n1. **m writes its calls as text" in page


def test_findings_can_be_narrowed_to_a_server_and_keep_their_keys(two_servers, model):
    model.script = say("No.")
    two_servers.run("sweep")
    keys = [finding["key"] for finding in two_servers.json("show", "--findings")["findings"]]
    assert keys == ["tasks/no_call/weather", "tasks/no_call/notes"]
    (own,) = two_servers.json("show", "--findings", "notes")["findings"]
    assert (own["key"], own["tasks"], own["owner"]) == (keys[1], {"m": ["find"]}, "server")
    printed = two_servers.run("show", "--findings", "--server", "notes").stdout
    assert "although `find_notes` fits" in printed and "weather" not in printed


@pytest.mark.parametrize(("fails_in_all", "rate"), [(True, "50%"), (False, "100%")])
def test_which_model_gives_the_rate_among_other_servers_tools_too(two_servers, model, fails_in_all, rate):
    two_servers.write("scenarios/weather/tasks.yaml", WEATHER_TASKS[:1])
    model.script = lambda body: (
        say("No.") if fails_in_all and len(body["tools"]) > 2 and "rye" in prompt_of(body) else good_model(body)
    )
    two_servers.run("sweep")
    (line,) = re.findall(r"\*\*m\*\* passes .*", two_servers.read("SCORECARD.md"))
    assert "passes 100% of 2 written tasks" in line and line.endswith(f"Among other servers' tools: {rate} in `all`.")


@pytest.mark.slow
def test_history_says_when_a_run_measured_only_some_tasks(weather):
    weather.run("sweep", "--date", "2026-01-01")
    weather.run("sweep", "--date", "2026-01-02", "--force", "--tasks", "now-Oslo,chat")
    weather.run("report", "--html", "page.html")
    assert re.findall(r"This run measured[^<]*", weather.read("page.html")) == [
        "This run measured 2 of 6 tasks. The figure takes 4 from earlier runs."
    ]


def test_starter_drafted_and_written_tasks_are_kept_apart(weather, model):
    tasks = [NOW[0] | {"category": "starter"}, NOW[1] | {"drafted_by": "m"}, NOW[2], CHAT]
    weather.write("scenarios/weather/tasks.yaml", tasks)
    model.script = but("Lima", lambda town: say("No."))
    weather.run("sweep")
    rates = "50% of 2 written tasks and 100% of 1 starter task and 100% of 1 drafted task"
    assert f"**m** passes {rates}" in weather.read("SCORECARD.md")


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("replies", "pattern"),
    [
        ([call("get_weather", city="Lima"), say("No idea.")], "stops before it has called `get_forecast`"),
        ([say("No idea.")], "answers without a call although `get_weather` fits"),
        ([say('{"name": "get_weather", "arguments": {"city": "Lima"}}')], "writes its calls as text"),
        (
            [call("get_weather", city="Lima"), call("get_forecast", city="Lima", days=1), say("No.")],
            "misses the answer",
        ),
    ],
)
def test_a_missed_goal_is_put_down_to_the_call_that_never_came(weather, model, replies, pattern):
    mocks = {"get_weather": "dry", "get_forecast": "sleet"}
    weather.write("scenarios/coat.yaml", COAT | {"mocks": mocks, "required_tools": list(mocks)})
    model.script = lambda body: turns(*replies)(body) if "coat" in prompt_of(body) else perfect(body)
    weather.run("sweep")
    (finding,) = findings(weather, "AGENTIC.md")
    assert finding.startswith(f"1. **m {pattern}") and findings(weather) == []


@pytest.mark.slow
def test_the_unfolded_page_stays_short_with_many_models_and_failures(project, model):
    project.servers(weather=WEATHER, notes=NOTES, many=[tool(f"t{n}") for n in range(12)])
    project.models(*"abcdef")
    tasks = [{"prompt": f"t{n} " + "and so on " * 40, "expect_tool": f"t{(n + 1) % 12}"} for n in range(12)]
    project.write("scenarios/many/tasks.yaml", tasks)
    model.script = lambda body: call(prompt_of(body).split()[0])
    project.run("sweep")
    shown = len(findings(project))
    assert 3 <= shown <= 5 and len(unfolded(project, "SCORECARD.md").split()) <= 600
    assert f"<summary>{12 - shown} more findings</summary>" in project.read("SCORECARD.md")


@pytest.mark.parametrize("name", ["SCORECARD.md", "AGENTIC.md", "examples/memory/SCORECARD.md"])
def test_the_checked_in_reports_are_short_until_a_fold_is_opened(name):
    assert unfolded_words((REPOSITORY / name).read_text(encoding="utf-8")) <= 600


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
