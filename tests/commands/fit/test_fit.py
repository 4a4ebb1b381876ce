"""`fit` finds overrides for a whole server, and offers them only when held-out tasks prove the gain."""

import json
import re

import pytest

from benchmarks.luck import fit_by_chance
from tests.commands.fit.halves import is_held_out
from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, error, prompt_of, say

NOW = [{"id": f"now-{i}", "prompt": f"Wet in town {i}?", "expect_tool": "get_weather"} for i in range(20)]
AHEAD = [{"id": f"ahead-{i}", "prompt": f"Outlook for town {i}?", "expect_tool": "get_forecast"} for i in range(20)]
HELD_OUT = [task["prompt"] for task in NOW + AHEAD if is_held_out(task["prompt"])]


def shown(body):
    return {entry["function"]["name"]: entry["function"] for entry in body["tools"]}


def goes_by_words(body):
    """Calls the tool whose description has the request's first word."""
    word = prompt_of(body).split()[0]
    name = next((name for name, tool in shown(body).items() if word in tool["description"]), None)
    return call(name, city="X") if name else say("I have no way to know.")


def described(**texts):
    return {"weather": {name: {"description": text} for name, text in texts.items()}}


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", NOW + AHEAD)
    model.script = goes_by_words
    return project


def fit(project, *flags, candidates=None, exit=0):
    given = ["--candidates", project.write("try.yaml", candidates).name] if candidates else ["--rounds", 0]
    return project.json("fit", *given, *flags, exit=exit)


def test_it_mends_several_tools_from_their_failures_and_the_gain_ships(weather, model):
    found = fit(weather, "--out", "fitted.yaml")
    held_out = {"model": "m", "before": 0, "after": 1, "tasks": len(HELD_OUT), "p": 0.5 ** len(HELD_OUT)}
    assert (found["verdict"], found["held_out"]) == ("improved", held_out)
    assert found["overrides"]["weather"].keys() == {"get_weather", "get_forecast"}
    assert not [prompt for prompt in HELD_OUT if prompt in json.dumps(found["selection"])]
    sent = model.take()
    assert found["tokens"] == 110 * len(sent)
    assert len({json.dumps(body["tools"]) for body in sent if prompt_of(body) in HELD_OUT}) == 2

    weather.servers({"overrides": "fitted.yaml"}, weather=WEATHER)
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1 and model.take() == []


def test_the_terminal_gives_overrides_to_paste(weather):
    printed = weather.run("fit", "weather", "--rounds", 0).stdout
    assert re.search(r"quoted requests \(chosen\) +\d+% +get_weather, get_forecast", printed)
    weather.write("pasted.yaml", printed[printed.index("overrides:\n") :])
    weather.servers({"overrides": "pasted.yaml"}, weather=WEATHER)
    assert "nothing to gain" in fit(weather)["reason"]


@pytest.mark.slow
def test_the_terminal_says_what_is_left_to_try_and_that_nothing_was_written(weather, model):
    model.script = say("No.")
    printed = weather.run("fit", "--rounds", 0, "--out", "fitted.yaml").stdout
    assert "fitted.yaml was not written. More tasks, or ideas of your own" in printed


@pytest.mark.slow
def test_it_warns_if_no_held_out_task_could_show_needless_calls(weather):
    assert "calls too readily" in " ".join(fit(weather)["notes"])
    weather.write("scenarios/weather/chat.yaml", [{"prompt": f"Thanks {n}!", "expect_tool": None} for n in range(8)])
    assert "calls too readily" not in " ".join(fit(weather)["notes"])


def test_passing_a_quoted_request_is_no_gain(weather, model):
    model.script = lambda body: next(
        (call(name, city="X") for name, tool in shown(body).items() if prompt_of(body) in tool["description"]), say("?")
    )
    found = fit(weather, "--out", "fitted.yaml")
    assert (found["verdict"], found["overrides"], found["held_out"]["tasks"]) == ("unproven", {}, 0)
    assert not (weather.root / "fitted.yaml").exists()
    assert not {prompt_of(body) for body in model.take()} & set(HELD_OUT)


@pytest.mark.slow
def test_a_loser_is_given_up_after_a_few_requests(weather, model):
    model.script = say("No.")
    candidates = fit(weather)["selection"]["candidates"]
    candidates = [candidate for candidate in candidates if candidate["lost"] != "refuted"]
    assert [candidate["rate"] for candidate in candidates] == [None] * 6
    assert len(model.take()) <= 40 - len(HELD_OUT) + 6 * len(candidates)


def right_tool(body):
    return "get_weather" if prompt_of(body).startswith("Wet") else "get_forecast"


@pytest.mark.slow
def test_it_takes_the_names_that_the_model_tried(weather, model):
    model.script = lambda body: call(right_tool(body).removeprefix("get_"), city="X")
    names = {"get_weather": {"name": "weather"}, "get_forecast": {"name": "forecast"}}
    assert fit(weather)["overrides"] == {"weather": names}


def test_it_takes_the_argument_names_that_the_model_tried(weather, model):
    weather.write("scenarios/weather/tasks.yaml", [task | {"expect_args": {"city": "X"}} for task in NOW])
    model.script = call("get_weather", town="X")
    assert fit(weather)["overrides"] == {"weather": {"get_weather": {"arguments": {"city": {"name": "town"}}}}}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("cure", "key"), [("enum", "enum"), ("Leave it out", "description"), ("nothing", "hide")])
def test_an_invented_argument_gets_the_mildest_cure_that_works(weather, model, cure, key):
    unit = {"type": "string", "default": "metric", "description": "metric or imperial"}
    weather.servers(weather=[tool("get_weather", "The weather.", unit=unit)])
    absent = {"unit": {"$absent": True}}
    weather.write("scenarios/weather/tasks.yaml", [task | {"expect_args": absent} for task in NOW])

    def invents(body):
        schema = json.dumps(shown(body)["get_weather"]["parameters"])
        return call("get_weather", **({"unit": "imperial"} if "unit" in schema and cure not in schema else {}))

    model.script = invents
    change = fit(weather)["overrides"]["weather"]["get_weather"]["arguments"]["unit"]
    assert key in change and ("hide" in change) == (key == "hide")


@pytest.mark.slow
def test_an_example_call_shows_a_value_in_its_right_form(weather, model):
    tasks = [task | {"expect_args": {"city": task["id"].upper()}} for task in NOW]
    weather.write("scenarios/weather/tasks.yaml", tasks)

    def copies(body):
        number = re.search(r"\d+", prompt_of(body))[0]
        return call(
            "get_weather", city=f"NOW-{number}" if '"NOW-' in shown(body)["get_weather"]["description"] else "?"
        )

    model.script = copies
    text = fit(weather)["overrides"]["weather"]["get_weather"]["description"]
    assert re.fullmatch(
        r'The weather now\. Example: for "Wet in town (\d+)\?", call it with {"city": ?"NOW-\1"}\.', text
    )


@pytest.mark.slow
def test_it_reorders_for_a_model_that_takes_the_first_tool(weather, model):
    weather.write("scenarios/weather/tasks.yaml", AHEAD)
    model.script = lambda body: call(next(iter(shown(body))), city="X")
    found = fit(weather)
    assert found["verdict"] == "improved" and re.search("position|hide", json.dumps(found["overrides"]))


@pytest.mark.slow
def test_winners_are_combined_and_what_adds_nothing_is_dropped(weather):
    weather.servers({"overrides": {"weather": {"find_notes": {"name": "notes"}}}}, weather=WEATHER + NOTES)
    given = [described(get_weather="Wet?", erase_notes="Idle."), described(get_forecast="Outlook.")]
    kept = described(get_weather="Wet?", get_forecast="Outlook.")["weather"] | {"find_notes": {"name": "notes"}}
    assert fit(weather, candidates=given)["overrides"] == {"weather": kept}


@pytest.mark.slow
def test_a_task_whose_tool_is_hidden_is_lost(weather, model):
    model.script = lambda body: call(list(shown(body))[-1], city="X")
    weather.write(
        "scenarios/weather/tasks.yaml", NOW + AHEAD + [t | {"id": None, "prompt": f"{t['prompt']}!"} for t in AHEAD]
    )
    found = fit(weather, candidates={"overrides": {"weather": {"get_forecast": {"hide": True}}}})
    assert (found["verdict"], found["selection"]["candidates"][0]["rate"]) == ("unproven", None)


@pytest.mark.slow
def test_every_selected_model_is_checked_for_harm(weather, model):
    def contrary(body):
        is_upset = "Wet" in json.dumps(body["tools"]) and prompt_of(body) in HELD_OUT
        return say("No.") if is_upset else call(right_tool(body), city="X")

    weather.models("m", "other")
    model.script = lambda body: (goes_by_words if body["model"] == "m" else contrary)(body)
    found = fit(weather, "--out", "fitted.yaml")
    assert (found["verdict"], found["overrides"], found["models"]["other"]["verdict"]) == ("harmful", {}, "regressed")
    assert not (weather.root / "fitted.yaml").exists()
    assert fit(weather, "--models", "m")["verdict"] == "improved"


@pytest.mark.slow
def test_harm_in_all_counts_unless_the_server_is_fitted_alone(weather, model):
    weather.servers(weather=WEATHER, notes=NOTES)
    weather.write(
        "scenarios/notes/tasks.yaml", [{"prompt": f"Search {i}", "expect_tool": "find_notes"} for i in range(6)]
    )

    def lured(body):
        if not prompt_of(body).startswith("Search"):
            return goes_by_words(body)
        return call("get_weather", city="X") if "Wet" in json.dumps(body["tools"]) else call("find_notes", query="x")

    model.script = lured
    assert fit(weather, "weather")["verdict"] == "harmful"
    assert fit(weather, "weather", "--alone")["verdict"] == "improved"


@pytest.mark.slow
def test_for_all_it_ranks_the_tools_to_turn_off(weather, model):
    weather.servers(weather=WEATHER, notes=NOTES)
    weather.write("scenarios/notes/tasks.yaml", [{"id": "find", "prompt": "Search it.", "expect_tool": "find_notes"}])

    def robbed(body):
        thief = "erase_notes" if right_tool(body) == "get_weather" else "find_notes"
        is_robbed = thief in shown(body) and (thief == "erase_notes" or re.search(r" \d\?|Search", prompt_of(body)))
        return call(thief, query="x") if is_robbed else call(right_tool(body), city="X")

    model.script = robbed
    found = fit(weather, "all")
    ranked = [(entry["server"], entry["tool"], entry["tasks"]) for entry in found["turn_off"]]
    assert ranked == [("notes", None, ["find"]), ("notes", "erase_notes", []), ("notes", "find_notes", ["find"])]
    assert found["turn_off"][0]["after"] == 1 and found["turn_off"][1]["gain"] > 0.3
    assert found["turn_off"][1]["overrides"] == {"notes": {"erase_notes": {"hide": True}}}
    assert found["verdict"] == "improved" and found["overrides"]["notes"]["erase_notes"] == {"hide": True}
    assert "the server notes" in weather.run("fit", "--rounds", 0).stdout


@pytest.mark.slow
def test_a_writer_rewords_several_tools_and_a_second_run_costs_nothing(weather, model):
    def writes_or_reads(body):
        if "tools" not in body:
            return say(json.dumps({"description": "Clear at last."}))
        is_clear = shown(body)[right_tool(body)]["description"] == "Clear at last."
        return call(right_tool(body), city="X") if is_clear else say("No.")

    model.script = writes_or_reads
    found = weather.json("fit")
    assert found["overrides"] == described(get_weather="Clear at last.", get_forecast="Clear at last.")
    briefs = "".join(prompt_of(body) for body in model.take() if "tools" not in body)
    assert briefs and not [prompt for prompt in HELD_OUT if prompt in briefs]
    assert weather.json("fit") == found | {"tokens": 0} and model.take() == []


@pytest.mark.slow
def test_an_outage_proves_nothing_and_a_second_run_goes_on(weather, model):
    model.script = lambda body: error(503, "boom") if prompt_of(body) == HELD_OUT[0] else goes_by_words(body)
    assert fit(weather, exit=3)["overrides"] == {}
    model.script = goes_by_words
    model.take()
    assert fit(weather)["verdict"] == "improved" and len(model.take()) == 2


@pytest.mark.slow
def test_a_task_that_is_left_out_does_not_stop_the_search(weather, model):
    model.script = lambda body: error(500, "boom") if prompt_of(body) == HELD_OUT[0] else goes_by_words(body)
    weather.run("sweep")
    assert fit(weather, exit=None)["verdict"] != "incomplete"


def test_the_budget_is_in_tokens_and_keeps_enough_to_judge(weather, model):
    assert "tokens. Raise --budget" in weather.run("fit", "--budget", 100, exit=2).stderr and model.take() == []
    found = fit(weather, "--budget", 9500, candidates=[described(get_weather="Wet"), described(get_forecast="Outlook")])
    assert found["verdict"] == "improved" and found["tokens"] <= 9500 and "1 candidate untried" in found["notes"][0]


@pytest.mark.slow
def test_each_further_candidate_on_the_same_tasks_needs_more_proof(weather):
    given = (described(get_weather=text, get_forecast="Outlook") for text in ("Wet", "Wet", "Wet!"))
    levels = [fit(weather, candidates=candidates)["level"] for candidates in given]
    assert levels == [0.04, 0.04, 0.005]


@pytest.mark.slow
def test_the_rules_build_on_a_candidate_that_proves_nothing_alone(weather, model):
    chosen_on = [task["prompt"] for task in NOW if task["prompt"] not in HELD_OUT][:3]

    def helped(body):
        is_helped = prompt_of(body) in chosen_on and "Mine." in json.dumps(body["tools"])
        return call("get_weather", city="X") if is_helped else goes_by_words(body)

    model.script = helped
    found = fit(weather, candidates=described(get_weather="Mine."))
    assert (found["verdict"], found["level"]) == ("improved", 0.005) and "judged alone first" in found["notes"][0]


@pytest.mark.slow
def test_luck_is_not_taken_for_a_gain(project):
    runs = [fit_by_chance(project, seed) for seed in range(10)]
    assert sum(bool(run["chosen"]) for run in runs) >= 5
    assert "improved" not in [run["verdict"] for run in runs]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["wether"], "weather: {get_weather: {hide: true}}", "Did you mean 'weather'?"),
        (
            [],
            "- weather: {get_weather: {hide: true}}\n- weather:\n    get_wether: {hide: true}",
            "try.yaml:3: 'weather' has",
        ),
        ([], "weather:\n  get_weather: {descripton: x}", "try.yaml:2:"),
        ([], "- Some text.", "try.yaml:1:"),
        ([], "", "no override to try"),
    ],
)
def test_bad_input_costs_no_call(weather, model, arguments, content, message):
    weather.write("try.yaml", content)
    assert message in weather.run("fit", *arguments, "--candidates", "try.yaml", exit=2).stderr
    assert model.take() == []


def test_too_few_tasks_offers_draft(weather):
    weather.write("scenarios/weather/tasks.yaml", NOW[:6])
    assert "scorecard draft --servers weather" in weather.run("fit", exit=2).stderr


@pytest.mark.slow
def test_a_combination_is_fitted_and_changes_only_its_own_servers(weather):
    weather.servers({"combine": {"desk": ["weather", "notes"]}}, weather=WEATHER, notes=NOTES, clock=[tool("now")])
    assert (
        fit(weather, "desk", candidates=described(get_weather="Wet", get_forecast="Outlook"))["verdict"] == "improved"
    )
    weather.write("try.yaml", {"clock": {"now": {"hide": True}}})
    assert "no override of 'desk'" in weather.run("fit", "desk", "--candidates", "try.yaml", exit=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("private", "told"),
    [
        ("ada@mailbox.test", "to {}"),
        ("sk-live4f9Qz81LmX02bTt7", "with {}"),
        ("tulip-77-Q", "my password is {}"),
        ("12 Alder Road", "at {}"),
    ],
)
def test_nothing_private_is_quoted_or_shown_to_the_writer(weather, model, private, told):
    # The private requests are the shortest, which are the first to be quoted.
    own = [
        task | {"prompt": f"Wet {i} {told.format(private)}", "expect_args": {"city": private}}
        for i, task in enumerate(NOW)
    ]
    plain = [
        task | {"prompt": f"Wet in the long and narrow valley above the town {i}?"} for i, task in enumerate(AHEAD)
    ]
    weather.write("scenarios/weather/tasks.yaml", own + [task | {"expect_tool": "get_weather"} for task in plain])
    model.script = lambda body: say(
        f"I know no {private}." if private in prompt_of(body) and "tools" in body else "No."
    )

    weather.json("fit")
    bodies = model.take()
    shown_tools = json.dumps([body["tools"] for body in bodies if "tools" in body])
    briefs = "".join(prompt_of(body) for body in bodies if "tools" not in body)
    assert "narrow valley" in shown_tools and "[hidden]" in briefs
    assert private not in shown_tools + briefs and "mailbox" not in shown_tools
