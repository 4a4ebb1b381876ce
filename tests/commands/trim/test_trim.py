"""`trim` makes tools fit, gives up the least first, and spares what tasks use."""

import json

import pytest
import yaml

from benchmarks.trim import LIMIT, SERVERS, write_project
from scorecard.trim.cuts import first_sentence
from tests.projects import NOTES, WEATHER, needs_shared, tool
from tests.scripted import call, error

MORE = " It goes on at length about this and that." * 6
TASK = {"id": "rain", "prompt": "Rain in Oslo?", "expect_tool": "get_weather", "expect_args": {"unit": "C"}}


def wordy(name, text="Does its job well."):
    arguments = {key: {"type": "string", "description": f"The {key} to use.{MORE}"} for key in ("city", "unit", "lang")}
    return tool(name, text + MORE, ["city"], **arguments)


TOOLS = [wordy("get_weather", "The weather now, after find_city."), *map(wordy, ("find_city", "a", "b", "c"))]


@pytest.fixture
def big(project):
    project.servers(s=TOOLS)
    project.write("scenarios/s/tasks.yaml", [TASK])
    return project


def least(project):
    return project.json("trim", "--tokens", 1, exit=1)


def lost(found):
    return {(cut["kind"], cut["tool"], *filter(None, [cut.get("argument")])) for cut in found["given_up"]}


def test_what_is_written_is_what_a_sweep_then_shows(big, model):
    said = big.run("trim", "s", "--tokens", 700, "--out", "overrides.yaml").stdout
    assert "2 shown of 5 tools" in said and "Hid 3 tools that no task uses: a, b, c." in said
    written = yaml.safe_load(big.read("overrides.yaml"))["s"]
    assert list(written) == ["*", "get_weather", "find_city"]
    assert (written["*"], written["get_weather"]) == ({"hide": True}, {})

    big.servers({"overrides": "overrides.yaml"}, s=TOOLS)
    model.script = call("get_weather", city="Oslo", unit="C")
    cell = big.json("sweep")["cells"]["m::s"]
    assert cell["args_rate"] == 1 and cell["tools"]["tokens"] <= 700
    assert [entry["function"]["description"] for entry in model.requests[0]["tools"]] == [
        TOOLS[0]["description"],
        "Does its job well.",
    ]
    assert big.json("trim", "--tokens", 700)["given_up"] == []


@pytest.mark.slow
def test_it_gives_up_the_least_first_and_no_more_than_it_must(big):
    start, floor = (least(big)[side]["tokens"] for side in ("before", "after"))
    worst = []
    for limit in (*range(start, floor, -((start - floor) // 12)), floor + 30, floor):
        found = big.json("trim", "--tokens", limit)
        assert found["fits"] and found["after"]["tokens"] <= limit
        kinds = [(cut["kind"], cut["tool"] == "get_weather") for cut in found["given_up"]]
        worst += [kind for kind in kinds[-1:] if kind not in worst]
        assert bool(kinds) == (limit < start)
    assert worst[:3] == [("short_texts", False), ("hidden_tool", False), ("short_texts", True)]
    assert {kind for kind, _ in worst[3:]} <= {"hidden_argument", "bare_arguments"} and worst[3:]
    assert len(big.json("trim", "--tokens", start - 1)["given_up"]) == 1


def test_tools_that_cannot_fit_exit_1_and_nothing_is_written(big):
    result = big.run("trim", "--tokens", 50, "--out", "overrides.yaml", exit=1)
    assert "It cannot fit. The least is 1 shown of 5 tools" in result.stdout
    assert not (big.root / "overrides.yaml").exists()


CALL = {"id": "1", "type": "function", "function": {"name": "a", "arguments": '{"lang": "no"}'}}
HISTORY = [
    {"role": "user", "content": "Hei"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Ok"},
]


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("keys", "hidden_of_a"),
    [
        ({"forbid_tools": ["a"]}, {"unit", "lang"}),
        ({"mocks": {"get_weather": "Wet", "a": {"$cases": [{"when": {"lang": "no"}, "result": "Ok"}]}}}, {"unit"}),
        ({"reference": {"calls": [{"tool": "a", "args": {"unit": "F"}}], "answer": "Wet"}}, {"lang"}),
        ({"history": HISTORY}, {"unit"}),
        ({"system": "Always call `a` with a lang."}, {"unit"}),
        ({"then": [{"prompt": "And?", "expect_tool": "a", "expect_args": {"lang": {"$absent": True}}}]}, {"unit"}),
    ],
)
def test_whatever_a_task_names_stays(big, keys, hidden_of_a):
    big.write("scenarios/s/tasks.yaml", [TASK | keys])
    hidden = {cut[1:] for cut in lost(least(big)) if cut[0].startswith("hidden")}
    assert hidden == {("find_city",), ("b",), ("c",), ("get_weather", "lang"), *(("a", name) for name in hidden_of_a)}


def test_an_argument_that_the_schema_may_require_stays(big):
    either = {"anyOf": [{"required": ["unit"]}, {"required": ["lang"]}]}
    big.servers(s=[TOOLS[0] | {"inputSchema": TOOLS[0]["inputSchema"] | either}])
    assert not [cut for cut in lost(least(big)) if cut[0] == "hidden_argument"]


@pytest.mark.slow
def test_the_users_own_overrides_stay_as_they_are(big):
    own = {"description": f"Mine.{MORE}", "name": "weather", "arguments": {"lang": {"default": "en"}}}
    overrides = {"s": {"$instructions": "Be brief.", "get_weather": own, "a": {"position": 1}, "b": {"hide": True}}}
    big.servers({"overrides": overrides | {"notes": {"find_notes": {"name": "seek"}}}}, s=TOOLS, notes=NOTES)
    big.write("scenarios/s/tasks.yaml", [TASK, {"prompt": "B", "expect_tool": "b"}])

    found = big.json("trim", "s", "--tokens", 1, exit=1)
    written = found["overrides"]["s"]
    assert found["overrides"]["notes"] == {"find_notes": {"name": "seek"}} and written["$instructions"] == "Be brief."
    assert (written["a"], written["b"]) == ({"position": 1, "hide": True}, {"hide": True})
    assert (written["get_weather"]["description"], written["get_weather"]["name"]) == (own["description"], "weather")
    assert written["get_weather"]["arguments"]["lang"] == {"default": "en", "description": ""}
    assert "Your own overrides hide b" in found["notes"][0]


@pytest.mark.slow
def test_a_tool_that_leads_to_a_used_one_stays(big):
    follow = {"tool": "get_weather", "pick": {"city": ".+"}}
    big.servers({"overrides": {"s": {"a": {"follow": follow}, "get_weather": {"hide": True}}}}, s=TOOLS)
    found = least(big)
    assert {cut[1] for cut in lost(found) if cut[0] == "hidden_tool"} == {"find_city", "b", "c"}
    assert found["overrides"]["s"]["a"]["follow"] == follow and found["notes"] == []


@pytest.mark.slow
def test_a_combination_is_trimmed_as_a_whole_and_some_tool_always_stays(project):
    project.servers({"combine": {"pair": ["s", "t"]}}, s=TOOLS, t=TOOLS, notes=NOTES)
    found = project.json("trim", "pair", "--tokens", 1, exit=1)
    assert (found["before"]["tools"], found["after"]["tools"], set(found["overrides"])) == (10, 1, {"s", "t"})
    assert "No task uses any" in found["notes"][0]
    assert "Did you mean 'pair'?" in project.run("trim", "pear", exit=2).stderr
    assert "file of your project" in project.run("trim", "s", "--out", "s.json", exit=2).stderr


@pytest.mark.slow
def test_the_default_is_half_of_the_smallest_known_window(big, model):
    assert big.json("trim")["limit"] == 2048
    model.routes["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 3000}]}
    cell = big.json("sweep")["cells"]["m::s"]
    assert cell["room"] == {"window": 3000, "taken": 100, "left": 2900}
    assert "takes 100 of 3,000 tokens, and leaves 2,900." in big.read("SCORECARD.md")
    assert big.json("trim")["limit"] == 1500
    big.models("m", {"tag": "small", "base_url": None, "local": {"hub": "example/absent", "context": 2000}})
    assert big.json("trim")["limit"] == 1000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mark", "is_refused", "message"),
    [
        ("ctx!", lambda body: len(json.dumps(body)) > 4000, "This model's maximum context length is 2048 tokens."),
        ("schema!", lambda body: "x-novel" in json.dumps(body), "JSON schema conversion failed: Pattern must start"),
    ],
)
def test_a_cell_names_it_as_the_remedy_and_the_remedy_works(big, model, mark, is_refused, message):
    tools = TOOLS if mark == "ctx!" else [*WEATHER, tool("odd", "Odd.", code={"type": "string", "x-novel": 1})]
    big.servers(s=tools)
    model.script = lambda body: error(400, message) if is_refused(body) else call("get_weather", city="X", unit="C")
    assert big.json("sweep", exit=3)["cells"]["m::s"]["mark"] == mark
    assert "`scorecard trim s`" in big.read("SCORECARD.md")

    big.run("trim", "s", "--tokens", 900, "--out", "overrides.yaml")
    big.servers({"overrides": "overrides.yaml"}, s=tools)
    assert big.json("sweep")["cells"]["m::s"]["args_rate"] == 1


def test_a_schema_that_engines_refuse_is_simplified_however_much_room_there_is(project):
    project.servers(s=[*WEATHER, tool("odd", "Odd.", anything=True)])
    assert project.json("trim")["overrides"] == {"s": {"odd": {"schema": "simple"}}}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Lists the files. Use it often.", "Lists the files."),
        ("  Lists the files in a\n    folder. Use it.", "Lists the files in a folder."),
        ("Notion | Move a page\nErrors:\n400: Bad", "Notion | Move a page"),
        ("Optional. A zone, e.g. Europe/Oslo or v1.2. More.", "Optional. A zone, e.g. Europe/Oslo or v1.2."),
        ("It is one of:\n1. Get it\n2. Put it", "It is one of:\n1. Get it\n2. Put it"),
        ("查询天气。返回温度。", "查询天气。"),
        ("One sentence alone. ", "One sentence alone."),
    ],
)
def test_a_first_sentence(text, first):
    assert first_sentence(text) == first


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("server", SERVERS)
def test_big_servers_fit_with_their_everyday_tasks(project, server):
    write_project(project.root, server)
    found = project.json("trim", "--tokens", LIMIT, "--out", "overrides.yaml")
    assert found["before"]["tokens"] > LIMIT >= found["after"]["tokens"]

    project.write("scorecard.yaml", json.loads(project.read("scorecard.yaml")) | {"overrides": "overrides.yaml"})
    cell = project.json("sweep")["cells"][f"m::{server}"]
    assert [task["codes"] for task in cell["tasks"]] == [["no_call"]] * 10
    assert cell["tools"]["tokens"] == found["after"]["tokens"]
    project.run("lint")
