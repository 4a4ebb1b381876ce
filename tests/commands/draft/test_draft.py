"""`draft` fills the gaps with tasks that can be passed, and touches nothing that is there."""

import re

import pytest
import yaml

from tests.commands.draft.writers import brief_of, literal, phrases, wording
from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, calls, error, prompt_of, say
from tests.servers import wayward

FILE = "scenarios/weather/tasks.yaml"
OWN = "# Mine.\n- prompt: Is it raining in Oslo?   # often\n  expect_tool: get_weather\n# The end."
ONE = ("draft", "--count", 1, "--tools", "get_weather")
ONE_MORE = ("draft", "--count", 2, "--tools", "get_weather")


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    model.script = literal
    return project


def swept(project, script):
    project.model.script = script
    return project.json("sweep", "--no-write")["cells"]["m::weather"]["tasks"]


def prompts(project):
    """As a sweep finds them."""
    return [task["prompt"] for task in swept(project, say("No."))]


def attentive(body):
    """Reads the conversation as a person would, and knows nothing of the labels."""
    said = [message["content"] for message in body["messages"] if message["role"] == "user"]
    if "in a moment" in said[-1] or not said[0].startswith("get"):
        return say("All right.")
    text = " ".join(said)
    if correction := re.search(r" Sorry, not (\w+), I meant (\w+)\.", text):
        text = re.sub(rf"\b{correction[1]}\b", correction[2], text[: correction.start()])
    made = []
    for part in text.split("And another thing: "):
        days = re.search(r"days: (\d+)", part)
        arguments = {"city": re.search(r"city(?::| is) ([A-Z]\w+)", part)[1]} | ({"days": int(days[1])} if days else {})
        made.append((f"get_{part.split()[1].rstrip(',')}", arguments))
    return calls(*made)


def test_drafts_fill_the_gaps_and_only_an_attentive_model_passes_them(weather, model):
    weather.write(FILE, OWN)
    result = weather.run("draft")
    drafts = yaml.safe_load(result.stdout)
    assert weather.read(FILE).startswith(OWN) and yaml.safe_load(weather.read(FILE))[1:] == drafts
    assert "[2/3] weather/get_forecast\n  kept, simple: " in result.stderr
    assert "Kept 12 of 12 drafts." in result.stderr
    categories = {"simple", "withheld", "correction", "parallel", "absent-tool", "no-tool"}
    assert {task["category"] for task in drafts} == categories and {task["drafted_by"] for task in drafts} == {"m"}
    families = [task["family"] for task in drafts if "family" in task]
    assert [families.count(family) for family in set(families)] == [2] * 5

    model.take()
    assert "Raise --count" in weather.run("draft").stderr and model.take() == []
    assert [task["args_rate"] for task in swept(weather, attentive)].count(1) == 12
    assert not any(task["args_rate"] for task in swept(weather, call("get_forecast", city="Atlantis")))


def test_no_draft_holds_the_prompt_of_another_family(weather):
    drafts = [task for task in yaml.safe_load(weather.run("draft").stdout) if "family" in task]
    assert any(task["category"] == "parallel" for task in drafts)
    assert not [(a, b) for a in drafts for b in drafts if a["family"] != b["family"] and a["prompt"] in b["prompt"]]


@pytest.mark.slow
def test_the_writer_is_never_asked_to_solve_a_request_and_its_prompts_share_a_beginning(weather, model):
    weather.run("draft")
    sent = model.take()
    assert all("Goal" in brief_of(body) and "tools" not in body for body in sent)
    assert len({str(body["messages"][:-1]) for body in sent}) == 1


def test_a_drafted_conversation_calls_no_server(weather):
    weather.servers(weather=wayward(WEATHER, settings={"execute": True}))  # A call would crash this server.
    assert "then:" in weather.run("draft", "--tools", "get_weather").stdout
    assert {task["args_rate"] for task in swept(weather, attentive)} == {1}


def test_starter_tasks_cover_nothing(weather):
    weather.write(FILE, [{"prompt": "Do this for me.", "expect_tool": "get_weather", "category": "starter"}])
    assert "to word 1 request" in weather.run(*ONE).stderr


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("Call get_weather for {0}", "named a tool"),
        ("How warm is it here?", "left out a value"),
        ("The weather in {0} and in Rome?", "added a value"),
        ("Give me the forecast for the days ahead in {0}", "another tool fits as well"),
        ("How warm is [your town]?", "no usable request"),
    ],
)
def test_a_false_draft_is_shown_dropped_and_replaced(weather, model, bad, reason):
    model.script = phrases(get_weather=[bad])
    said = weather.run(*ONE).stderr
    assert f"  dropped, {reason}: {bad[:10]}" in said and f"Kept 2 of 3 drafts. Dropped: {reason} (1)." in said
    assert all(prompt.startswith("get weather") for prompt in prompts(weather))


def test_a_request_is_not_drafted_twice(weather, model):
    weather.servers(weather=[tool("get_weather", "The weather here.")])
    weather.write(FILE, OWN)
    model.script = phrases(get_weather=["is it raining in oslo"])
    assert "Kept 1 of 2 drafts. Dropped: duplicate (1)." in weather.run(*ONE_MORE).stderr


def test_a_withheld_value_must_stay_unsaid(weather, model):
    model.script = lambda body: wording("The weather in Rome?") if "Do not say" in brief_of(body) else literal(body)
    result = weather.run(*ONE)
    assert "added a value (1)" in result.stderr
    assert [task["category"] for task in yaml.safe_load(result.stdout)] == ["simple", "correction"]


def test_a_request_for_no_tool_must_fit_none_of_any_server(weather, model):
    weather.servers(weather=WEATHER, notes=NOTES)
    chat = ["Any notes on rye?", "Good morning!"]
    model.script = lambda body: literal(body) if brief_of(body)["Goal"].startswith("get") else wording(chat.pop(0))
    assert "a tool might fit (1)" in weather.run("draft", "--count", 1, "--servers", "weather").stderr
    assert prompts(weather)[-1] == "Good morning!"


def test_no_errand_is_out_of_reach_for_a_browser(weather):
    weather.servers(weather=WEATHER, browser=[tool("navigate", "Open a URL.")])
    drafts = weather.run("draft", "--count", 2, "--servers", "weather").stdout
    assert drafts.count("category: no-tool") == 2 and "absent-tool" not in drafts


@pytest.mark.slow_but_first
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
    odd = ": weather\" # or\\not? it's ${HOME} ☀ \x1b"
    path = weather.write(FILE, content)
    model.script = phrases(get_weather=["{0}" + odd.replace("{HOME}", "{{HOME}}")])
    assert "\x1b" not in weather.run(*ONE_MORE).output
    assert path.read_bytes().startswith(content) and (path.read_bytes() != content) == extended
    assert b"\r\n" not in content or b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    found = prompts(weather)
    assert "Is it raining in Oslo?" in found and any(prompt.endswith(odd) for prompt in found)


def test_a_new_file_goes_where_the_settings_look(weather):
    weather.servers({"tasks": ["evals/*.yml"]}, weather=WEATHER, notes=NOTES)
    weather.run(*ONE)
    assert "server: weather" in weather.read("evals/tasks.yml") and len(prompts(weather)) == 2


def test_no_write_only_prints(weather):
    before = weather.files()
    assert "expect_tool: get_weather" in weather.run("draft", "--no-write").stdout and weather.files() == before


def test_the_writer_has_room_and_variety_and_gives_up_in_time(weather, model):
    weather.models("m", {"tag": "w", "judge_only": True, "params": {"max_tokens": 256}})
    model.script = say("<think>Hm", finish="length")
    assert "Still wanted: weather/get_weather (1)" in weather.run(*ONE).stderr
    sent = model.take()
    assert [(body["model"], body["max_tokens"]) for body in sent] == [("w", 512 * 2**i) for i in range(4)]
    assert len({body["seed"] for body in sent}) == 4 and all(body["temperature"] > 0 for body in sent)


def test_an_outage_keeps_what_was_drafted(weather, model):
    model.script = lambda body: error(500, "boom") if "get forecast" in prompt_of(body) else literal(body)
    assert "weather/get_forecast: " in weather.run("draft", "--count", 1, exit=3).stderr
    assert [prompt.startswith("get weather") for prompt in prompts(weather)] == [True, True, False]


@pytest.mark.parametrize(("option", "name"), [("--tools", "get_wether"), ("--servers", "wether"), ("--writer", "mm")])
def test_a_misspelt_name_costs_no_call(weather, model, option, name):
    assert "Did you mean" in weather.run("draft", option, name, exit=2).stderr and model.take() == []


CHANGES = [
    tool(name, f"{what} in the working copy.", ["repo_path"], repo_path="string", context_lines="integer")
    for name, what in {"diff_staged": "Staged changes", "diff_unstaged": "Other changes", "status": "State"}.items()
]


def test_the_brief_has_the_word_that_tells_siblings_apart_and_not_the_servers_jargon(project, model):
    project.servers(git=CHANGES)
    model.script = literal
    project.run("draft", "--count", 1, "--tools", "diff_unstaged,status")
    said = {brief["Goal"]: brief.get("Say") for brief in map(brief_of, model.take())}
    assert said == {"diff unstaged. Other changes.": "unstaged", "status. State.": None}


def test_a_shortened_path_is_added_and_a_skipped_number_leaves_the_call(project, model):
    project.servers(git=CHANGES)
    model.script = phrases(diff_staged=["Hm", "What have I staged in my blog?"])
    task = yaml.safe_load(project.run("draft", "--count", 1, "--tools", "diff_staged").stdout)[0]
    path = re.fullmatch(r"What have I staged in my blog\? The repo is (/\S+)\.", task["prompt"])[1]
    assert task["expect_args"] == {"repo_path": {"$regex": f"^{path}/?$"}}
    assert "context lines" in brief_of(model.take()[1])["Details"]
