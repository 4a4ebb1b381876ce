"""`draft` keeps only what it can check, and adds it without touching what is there."""

import json

import pytest

from scorecard.commands.draft.vetting import Unfit, vet
from scorecard.records.registry import build_registry, read_listing
from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, error, prompt_of, say

FILE = "scenarios/weather/tasks.yaml"
OWN = "# Mine.\n- prompt: Is it raining in Oslo?   # often\n  expect_tool: get_weather\n# The end."
NOW = [("Do I need a coat in Bergen?", {"city": "Bergen"}), ("Lima: hot or not, right now?", {"city": "Lima"})]
AHEAD = [
    ("Outlook for Turin over 4 days", {"city": "Turin", "days": 4}),
    ("Wet today. And later? In Quito.", {"city": "Quito"}),
]
CHAT = [("Tell me a joke.", None), ("Good morning!", None)]


class Author:
    """Gives out its drafts in turn, and reads each back as it meant it, unless `misreads` says otherwise."""

    def __init__(self, now=NOW, ahead=AHEAD, chat=CHAT, misreads=()):
        self.left = {"get_weather": list(now), "get_forecast": list(ahead), "no tool": list(chat)}
        self.meant = {
            text: {"tool": name, "arguments": args} for name, some in self.left.items() for text, args in some
        } | dict(misreads)

    def __call__(self, body):
        asked = prompt_of(body)
        if "request" not in body["response_format"]["json_schema"]["schema"]["properties"]:
            return say(json.dumps(self.meant[asked]))
        name = next((name for name in self.left if asked.startswith(f"Tool: {name.replace('_', ' ')}")), "no tool")
        request, arguments = self.left[name].pop(0) if self.left[name] else ("", None)
        return say(json.dumps({"arguments": arguments, "request": request}))


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    model.script = Author()
    return project


def prompts(project):
    """As a sweep finds them."""
    project.model.script = say("No.")
    return [task["prompt"] for task in project.json("sweep", "--no-write")["cells"]["m::weather"]["tasks"]]


def test_drafts_fill_the_gaps_and_can_be_swept(weather, model):
    weather.write(FILE, OWN)
    weather.edit("weather.json", "The days ahead.", "The weather in the days ahead.")
    weather.edit("weather.json", "The weather now.", "The weather today.")
    result = weather.run("draft", "--count", 2)
    assert "Kept 5 of 5 drafts." in result.stderr and "likely to flatter it" in result.stderr
    assert weather.read(FILE).startswith(OWN) and weather.read(FILE).count("drafted_by: m\n") == 5
    assert "expect_args: {days: 4}\n  expect_args_contains: {city: Turin}" in result.stdout
    assert '"Wet today. And later? In Quito."\n  category: near-miss' in result.stdout
    assert any("this other tool: get weather" in prompt_of(body) for body in model.take())

    assert "Raise --count" in weather.run("draft", "--count", 2).stderr and model.take() == []
    model.script = lambda body: call("get_forecast", city="turin, Italy", days=4)
    tasks = weather.json("sweep")["cells"]["m::weather"]["tasks"]
    assert len(tasks) == 6 and [task["prompt"] for task in tasks if task["args_rate"]] == [AHEAD[0][0]]


def test_starter_tasks_cover_nothing(weather):
    weather.write(FILE, [{"prompt": "Do this for me.", "expect_tool": "get_weather", "category": "starter"}])
    assert "Kept 1 of 1" in weather.run("draft", "--count", 1, "--tools", "get_weather").stderr


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (("Call get_weather for Rome", {"city": "Rome"}), "named a tool"),
        (("is it RAINING in oslo", {"city": "Oslo"}), "duplicate"),
        (("How warm is Rome?", {"city": 5}), "invalid arguments"),
        (("How warm is it here?", {"city": "Rome"}), "a required value is not in the request"),
        (("How warm is my city?", {"city": "city"}), "a required value is not in the request"),
        (("How warm is [your town]?", {"city": "your town"}), "no usable request"),
        (("Rome next week?", {"city": "Rome"}), "not read back as meant"),
    ],
)
def test_a_false_draft_is_dropped_and_replaced(weather, model, bad, reason):
    weather.write(FILE, OWN)
    model.script = Author([bad, *NOW], misreads={"Rome next week?": {"tool": "get_forecast"}})
    assert (
        f"Kept 1 of 2 drafts. Dropped: {reason} (1)."
        in weather.run("draft", "--count", 2, "--tools", "get_weather").stderr
    )
    assert prompts(weather) == ["Is it raining in Oslo?", NOW[0][0]]


def test_values_must_read_back_alike(weather, model):
    other = {"tool": "get_forecast", "arguments": {"city": "Turin", "days": 7}}
    model.script = Author(misreads={AHEAD[0][0]: other})
    assert "other values (1)" in weather.run("draft", "--count", 1, "--tools", "get_forecast").stderr
    assert prompts(weather) == [AHEAD[1][0]]


def test_a_request_for_no_tool_must_fit_none_of_any_server(weather, model):
    weather.servers(weather=WEATHER, notes=NOTES)
    chat = [("Any notes on rye?", None), ("Where did I jot that?", None), *CHAT]
    model.script = Author(chat=chat, misreads={"Where did I jot that?": {"tool": "find_notes"}})
    assert "a tool might fit (2)" in weather.run("draft", "--count", 1, "--servers", "weather").stderr
    assert prompts(weather) == [NOW[0][0], AHEAD[0][0], CHAT[0][0]]


ZONES = tool(
    "meet",
    "Plan a meeting.",
    ["zone"],
    zone={"type": "string", "description": "An IANA name"},
    at={"type": "string", "description": "HH:MM"},
    topic="string",
    room={"type": "string", "enum": ["north_wing", "attic"]},
    people={"type": "array", "items": {"type": "string"}},
    remote="boolean",
)


@pytest.mark.parametrize(
    ("request_", "arguments", "expected"),
    [
        ("", {}, {}),
        ("at 14:30", {"at": "14:30", "topic": "budget", "remote": True}, {"at": "14:30"}),
        ("in the north wing", {"room": "north_wing"}, {"room": "north_wing"}),
        ("on our plans for May", {"topic": "our plans for May"}, {}),
        ("titled 'big plans'", {"topic": "big plans"}, {"topic": ["big", "plans"]}),
        ("with Ada and Bo", {"people": ["Ada", "Bo"]}, {"people": ["Ada", "Bo"]}),
        ("with Ada", {"people": ["Ada", "Bo"]}, {}),
        ("at 3 pm", {"at": "3 pm"}, None),
        ("at 10:00 PM", {"at": "10:00"}, None),
        ("on EST", {"zone": "EST"}, None),
        ("please", {"topic": "New York"}, None),
    ],
)
def test_only_what_the_request_states_is_expected(request_, arguments, expected):
    tools = build_registry("s", {"s": read_listing([ZONES])}).tools
    reply = {
        "request": f"Get us together in New York {request_}",
        "arguments": {"zone": "America/New_York"} | arguments,
    }
    if expected is None:
        with pytest.raises(Unfit):
            vet(reply, tools[0], tools, [])
    else:
        draft = vet(reply, tools[0], tools, [])
        assert draft.exact | draft.contains == {"zone": ["New", "York"]} | expected
        assert draft.agrees_with(reply["arguments"]) and not draft.agrees_with({"zone": "Asia/Tokyo"})


@pytest.mark.parametrize(
    ("content", "extended"),
    [
        (b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode(), True),
        (b"---\n  - prompt: Is it raining in Oslo?\n    expect_tool: get_weather", True),
        (b"[{prompt: 'Is it raining in Oslo?', expect_tool: get_weather}]", False),
        (OWN.encode("utf-16"), False),
    ],
)
def test_a_file_keeps_its_bytes_and_any_text_stays_text(weather, model, content, extended):
    odd = 'Rome: "hot" # or\\not? it\'s ${HOME} ☀ \x1b[0m'
    path = weather.write(FILE, content)
    model.script = Author([(odd, {"city": "Rome"})])
    assert "\x1b" not in weather.run("draft", "--count", 2, "--tools", "get_weather").output
    assert path.read_bytes().startswith(content) and (path.read_bytes() != content) == extended
    assert b"\r\n" not in content or b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert sorted(prompts(weather)) == ["Is it raining in Oslo?", odd]


def test_a_new_file_goes_where_the_settings_look(weather):
    weather.servers({"tasks": ["evals/*.yml"]}, weather=WEATHER, notes=NOTES)
    weather.run("draft", "--count", 1, "--tools", "get_weather")
    assert "server: weather" in weather.read("evals/tasks.yml") and prompts(weather) == [NOW[0][0]]


def test_no_write_only_prints(weather):
    before = weather.files()
    assert NOW[0][0] in weather.run("draft", "--no-write").stdout and weather.files() == before


def test_the_writer_has_room_and_variety_and_gives_up_in_time(weather, model):
    weather.models("m", {"tag": "w", "judge_only": True, "params": {"max_tokens": 256}})
    model.script = say("<think>Hm", finish="length")
    assert (
        "Still wanted: weather/get_weather (1)" in weather.run("draft", "--count", 1, "--tools", "get_weather").stderr
    )
    sent = model.take()
    assert [(body["model"], body["max_tokens"]) for body in sent] == [("w", 512), ("w", 1024), ("w", 2048)]
    assert len({body["seed"] for body in sent}) == 3 and all(body["temperature"] > 0 for body in sent)


def test_an_outage_keeps_what_was_drafted(weather, model):
    author = Author()
    model.script = lambda body: error(500, "boom") if "Tool: get forecast" in prompt_of(body) else author(body)
    assert "weather/get_forecast: " in weather.run("draft", "--count", 1, exit=3).stderr
    assert prompts(weather) == [NOW[0][0], CHAT[0][0]]


@pytest.mark.parametrize(("option", "name"), [("--tools", "get_wether"), ("--servers", "wether"), ("--writer", "mm")])
def test_a_misspelt_name_costs_no_call(weather, model, option, name):
    assert "Did you mean" in weather.run("draft", option, name, exit=2).stderr and model.take() == []
