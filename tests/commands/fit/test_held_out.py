"""The held-out tasks have no part in any choice, and luck on them is never taken for a gain."""

import json

import pytest

from benchmarks.luck import improve_by_chance, look_again, repeat
from tests.commands.fit.halves import names
from tests.projects import NOTES, WEATHER
from tests.scripted import call, error, prompt_of, say

TASKS = "scenarios/weather/tasks.yaml"
CHOOSING, HELD_OUT = (names("Wet in town {}?", 5, held_out=half) for half in (False, True))
AHEAD = [*names("Outlook for town {}?", 5, held_out=False), *names("Outlook for town {}?", 5, held_out=True)]


def tasks(prompts, tool="get_weather", **keys):
    return [{"prompt": prompt, "expect_tool": tool, **keys} for prompt in prompts]


def reader(body):
    """Calls the right tool only if its description says "good"."""
    if "tools" not in body:
        return say(json.dumps({"description": "A good one."}))
    name = "get_forecast" if prompt_of(body) in AHEAD else "get_weather"
    description = next(tool["function"]["description"] for tool in body["tools"] if tool["function"]["name"] == name)
    return call(name, city="X") if "good" in description else say("No.")


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write(TASKS, tasks(CHOOSING + HELD_OUT))
    model.script = reader
    return project


def improve(project, text="good", *flags, tool="get_weather"):
    project.write("try.yaml", [text])
    return project.json("improve", *filter(None, [tool]), "--candidates", "try.yaml", "--min-tasks", 10, *flags)


def fit(project, text="good"):
    project.write("try.yaml", {"weather": {"get_weather": {"description": text}}})
    return project.json("fit", "weather", "--candidates", "try.yaml", "--out", "fitted.yaml")


@pytest.mark.slow_but_first
@pytest.mark.parametrize("search", [fit, improve])
@pytest.mark.parametrize(("broken", "verdict"), [(12, "unproven"), (7, "improved")])
def test_mended_tasks_are_no_gain_if_one_family_loses_more(weather, model, search, broken, verdict):
    family, singles = [f"Variant {n}?" for n in range(broken)], names("Wet in town {}?", 8, held_out=True)
    weather.write(TASKS, tasks(CHOOSING + singles) + tasks(family, family=names("f{}", 1, held_out=True)[0]))

    def trades(body):
        is_edited = "good" in json.dumps(body["tools"])
        return call("get_weather", city="X") if is_edited != (prompt_of(body) in family) else say("No.")

    model.script = trades
    assert search(weather)["verdict"] == verdict
    assert (weather.root / "fitted.yaml").exists() == (search is fit and verdict == "improved")


@pytest.mark.slow
@pytest.mark.parametrize(("refused", "verdict"), [(CHOOSING[0], "improved"), (AHEAD[-1], "harmful")])
def test_a_task_that_is_left_out_under_a_candidate_counts_against_it(weather, model, refused, verdict):
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + tasks(AHEAD[-1:], "get_forecast"))

    def refuses_one(body):
        if prompt_of(body) == refused and "good" in json.dumps(body["tools"]):
            return error(500, "Jinja Exception: Not that.")
        return call("get_forecast", city="X") if prompt_of(body) in AHEAD else reader(body)

    model.script = refuses_one
    assert fit(weather)["verdict"] == verdict


def test_no_choice_sees_a_held_out_prompt_inside_another_task(weather, model):
    chosen, held = (names("f{}", 3, held_out=half) for half in (False, True))
    asked = {"role": "user", "content": [{"type": "text", "text": HELD_OUT[1]}]}
    earlier = [asked, {"role": "assistant", "content": "No."}]
    mixed = [
        *tasks([f"Hm. And another thing: {HELD_OUT[0].upper()}"], id="joined", family=chosen[0]),
        *tasks(["And now?"], id="history", family=chosen[1], history=earlier),
        *tasks(["Well?"], id="later", family=chosen[2], then=tasks(HELD_OUT[2:3])),
        *tasks([f"{CHOOSING[0]} And here?"], id="chosen-on", family=held[0]),
    ]
    apart = tasks([f"A{HELD_OUT[3]}"], id="other-word", family=chosen[0])
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + mixed + apart)
    found = weather.json("fit")
    assert found["verdict"] == "improved" and "other-word" in found["tasks"]["selection"]
    assert found["tasks"]["neighbours"] == [task["id"] for task in mixed]
    sent = model.take()
    judging = next(n for n, body in enumerate(sent) if prompt_of(body) == HELD_OUT[4])
    choosing = json.dumps([*sent[: judging - 4], found["selection"]]).lower()
    assert "the poor description" in choosing and not [prompt for prompt in HELD_OUT[:3] if prompt.lower() in choosing]


def test_families_that_share_a_request_are_in_one_half(weather):
    (chosen,), (held,) = (names("f{}", 1, held_out=half) for half in (False, True))
    families = [*tasks(["Same?", "Mine?"], family=held), *tasks(["Same?"], id="twin", family=chosen)]
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + families + tasks(["Yours?"], family=chosen))
    parts = improve(weather, "No better.")["tasks"]
    assert (len(parts["selection"]), len(parts["held_out"])) == (8, 5)


@pytest.mark.parametrize(("failing", "picked"), [(AHEAD[:1], "get_forecast"), (CHOOSING[:1], "get_weather")])
def test_the_selection_alone_picks_the_tool_to_improve(weather, model, failing, picked):
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + tasks(AHEAD, "get_forecast"))
    unlucky = HELD_OUT if picked == "get_forecast" else AHEAD[5:]
    model.script = lambda body: (
        say("No.")
        if prompt_of(body) in failing + unlucky
        else call("get_forecast" if prompt_of(body) in AHEAD else "get_weather", city="X")
    )
    weather.run("sweep")
    assert improve(weather, tool=None)["tool"] == picked


def test_all_the_looks_of_fit_and_improve_share_five_percent(weather):
    runs = [fit(weather), improve(weather, "good!"), fit(weather, "good."), improve(weather, "good?")]
    assert [run["level"] for run in runs] == pytest.approx([0.04, 0.01 / 2, 0.01 / 6, 0.01 / 12])
    assert [run["verdict"] for run in runs] == ["improved", "unproven", "unproven", "unproven"]
    assert fit(weather) == runs[0] | {"tokens": 0}
    assert improve(weather, "good!")["level"] == runs[1]["level"]


@pytest.mark.slow
def test_a_look_is_spent_also_if_its_candidate_has_shipped(weather):
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + tasks(AHEAD, "get_forecast"))
    assert improve(weather)["verdict"] == "improved"
    weather.edit("weather.json", "The weather now.", "good")
    weather.run("sweep", "--force")
    weather.write("try.yaml", {"weather": {"get_forecast": {"description": "good"}}})
    assert weather.json("fit", "--candidates", "try.yaml")["level"] == pytest.approx(0.005)


@pytest.mark.slow
def test_a_check_for_harm_is_no_look(weather):
    weather.servers(weather=WEATHER, notes=NOTES)
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT) + tasks(AHEAD, "get_forecast"))
    assert [improve(weather, tool=tool)["level"] for tool in ("get_weather", "get_forecast")] == [0.04, 0.04]


@pytest.mark.slow
@pytest.mark.parametrize("searches", [("a", "b", "c"), ("a,b", "a", "b"), ("a", "a,b", "a,b,c")])
def test_choosing_other_models_gains_no_level(weather, searches):
    weather.models("a", "b", "c")
    weather.write(TASKS, tasks(CHOOSING + names("Wet in town {}?", 12, held_out=True)))
    levels = {}
    for tags in searches:
        level = improve(weather, "good", "--models", tags)["level"]
        levels |= {tag: max(level, levels.get(tag, 0)) for tag in tags.split(",")}
    assert sum(levels.values()) <= 0.05


@pytest.mark.slow
def test_judging_a_candidate_again_with_more_tasks_is_another_look(weather):
    first = improve(weather)
    weather.write(TASKS, tasks(CHOOSING + HELD_OUT + [f"Damp in town {n}?" for n in range(8)]))
    assert [first["level"], improve(weather)["level"], improve(weather)["level"]] == [0.04, 0.005, 0.005]


@pytest.mark.slow
@pytest.mark.parametrize("search", [improve_by_chance, look_again])
def test_luck_seldom_passes_for_a_gain(search):
    """`python -m benchmarks luck` plays more seeds."""
    runs = list(repeat(search, 20))
    assert all(run["chosen"] for run in runs)
    assert [run["verdict"] for run in runs].count("improved") <= 0.05 * len(runs)
