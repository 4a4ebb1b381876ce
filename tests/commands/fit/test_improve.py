"""`improve` recommends a text only when tasks that had no part in choosing it prove the gain."""

import json
import re
import shutil

import pytest

from tests.commands.fit.halves import is_held_out
from tests.projects import NOTES, NOTES_TASKS, REPOSITORY, WEATHER, Folder
from tests.scripted import call, error, prompt_of, results_in, say, turns

TODAY = "The weather now."
NOW = [{"id": f"now-{i}", "prompt": f"Wet in town {i}?", "expect_tool": "get_weather"} for i in range(40)]
AHEAD = [{"id": f"ahead-{i}", "prompt": f"Outlook for town {i}?", "expect_tool": "get_forecast"} for i in range(3)]
HELD_OUT = [task["prompt"] for task in NOW if is_held_out(task["prompt"])]
SELECTION = [task["prompt"] for task in NOW if task["prompt"] not in HELD_OUT]


def description(body):
    return next(t["function"]["description"] for t in body["tools"] if t["function"]["name"] == "get_weather")


def reader(body):
    """Finds get_weather when its description says "good" or quotes the prompt, and can be lured to it."""
    text, prompt = description(body), prompt_of(body)
    if prompt.startswith("Wet"):
        return call("get_weather", city="X") if "good" in text or prompt in text else say("Who knows.")
    if prompt.startswith("Outlook"):
        return call("get_weather" if "greedy" in text else "get_forecast", city="X")
    return call("get_weather", city="X") if "nosy" in text else call("find_notes", query="rye")


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", NOW + AHEAD)
    model.script = reader
    return project


def improve(project, *texts, flags=(), exit=0):
    project.write("texts.yaml", list(texts))
    return project.json("improve", "get_weather", "--candidates", "texts.yaml", *flags, exit=exit)


@pytest.mark.slow
@pytest.mark.parametrize("others", [AHEAD, []])
def test_the_opening_line_adds_up_to_the_tasks_that_choose(weather, others):
    weather.write("scenarios/weather/tasks.yaml", NOW + others)
    weather.write("texts.yaml", ["A good one."])
    guards = sum(not is_held_out(task["prompt"]) for task in others)

    result = weather.run("improve", "get_weather", "--candidates", "texts.yaml")

    assert f"{len(SELECTION)} tasks to choose on" in result.stderr
    assert re.findall(r"also chooses on (\d+) of those", result.stderr) == ([str(guards)] if others else [])
    assert f"Choosing, on {len(SELECTION) + guards} tasks" in result.stdout


@pytest.mark.slow
def test_a_family_stays_in_one_half_and_counts_as_one_task(weather):
    weather.write("scenarios/weather/tasks.yaml", [task | {"family": f"f{i // 2}"} for i, task in enumerate(NOW)])
    weather.write("texts.yaml", ["A good one."])
    refusal = weather.run("improve", "get_weather", "--candidates", "texts.yaml", exit=2).stderr
    assert "has 20 tasks" in refusal and "a family counts as one" in refusal

    result = improve(weather, "A good one.", flags=("--min-tasks", 20))
    held, chosen = ({int(id[4:]) // 2 for id in result["tasks"][part]} for part in ("held_out", "selection"))
    assert held.isdisjoint(chosen)
    assert result["held_out"]["m"]["p_value"] == 0.5 ** len(held)


def test_the_best_text_is_judged_alone_and_printed_to_paste(weather, model):
    weather.write("texts.yaml", [SELECTION[0], "A good one, but longer.", "A good\none."])
    result = weather.run("improve", "get_weather", "--candidates", "texts.yaml")
    assert re.search(rf"m, held out +{len(HELD_OUT)} +0% +100% +0 +{len(HELD_OUT)} +improved", result.stdout)
    assert re.search(r"m, neighbours +3 +100% +100% +0 +0 +unchanged", result.stdout)
    assert result.stdout.endswith("`scorecard sweep`:\n\nA good\none.\n")
    sent = model.take()
    assert {description(body) for body in sent if prompt_of(body) in HELD_OUT} == {TODAY, "A good\none."}
    assert f"Spent {len(sent)} of 1,000 calls." in result.stdout
    assert len({(description(body), prompt_of(body)) for body in sent}) == len(sent)


@pytest.mark.slow
def test_a_text_that_loses_its_own_tasks_in_all_is_harmful(weather, model):
    weather.servers(weather=WEATHER, notes=NOTES)
    model.script = lambda body: (
        reader(body)
        if len(body["tools"]) == 2
        else call("find_notes" if "good" in description(body) else "get_weather", city="X")
    )
    found = improve(weather, "good")
    assert (found["verdict"], found["neighbours"]["m::all"]["verdict"]) == ("harmful", "regressed")


def test_a_judge_that_is_down_decides_nothing(weather, model):
    weather.models("m", {"tag": "j", "judge_only": True})
    weather.servers({"judge": "j"}, weather=WEATHER)
    ruled = {"answer_rules_out": ["sun"], "mocks": {"get_weather": "wet"}}
    weather.write("scenarios/weather/tasks.yaml", [task | ruled for task in NOW])
    contender = turns(call("get_weather", city="X"), say("No sun."))
    model.script = lambda body: error(500, "boom") if body["model"] == "j" else contender(body)
    assert improve(weather, "good", flags=["--budget", 2000], exit=3)["verdict"] == "incomplete"


@pytest.mark.slow
def test_its_trials_count_only_once_the_text_ships(weather, model):
    before, files = weather.json("sweep"), weather.files()
    assert improve(weather, "good")["after"] == "good"
    assert all(weather.files()[name] == content for name, content in files.items())
    assert weather.json("report", "--check") == before
    weather.edit("weather.json", TODAY, "Something else.")
    cell = weather.json("report")["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"]) == ("stale", before["cells"]["m::weather"]["args_rate"])

    model.take()
    weather.edit("weather.json", "Something else.", "good")
    assert weather.json("sweep")["cells"]["m::weather"]["args_rate"] == 1 and model.take() == []


@pytest.mark.slow
def test_a_text_that_helps_only_where_it_was_chosen_is_refused(weather):
    found = improve(weather, " ".join(SELECTION))
    assert found["selection"]["candidates"][0]["rate"] == 1 and found["held_out"]["m"]["after"] == 0
    assert (found["verdict"], found["after"]) == ("unproven", None)
    assert "Make this" not in weather.run("improve", "get_weather", "--candidates", "texts.yaml").stdout


def test_without_a_better_text_the_held_out_part_stays_unused(weather, model):
    assert improve(weather, "No better.", TODAY)["verdict"] == "unproven"
    assert not {prompt_of(body) for body in model.take()} & set(HELD_OUT)


@pytest.mark.slow
def test_each_further_text_on_the_same_tasks_needs_more_proof(weather, model):
    lucky = " ".join([SELECTION[0], *HELD_OUT[:5]])
    assert improve(weather, lucky)["verdict"] == "improved"
    assert improve(weather, lucky)["calls"] == 0
    again = improve(weather, f"{lucky} Really.")
    assert (again["verdict"], again["level"], again["held_out"]["m"]["p_value"]) == ("unproven", 0.005, 1 / 32)


def test_a_text_that_takes_a_neighbours_calls_is_refused(weather):
    found = improve(weather, "good and greedy")
    assert (found["verdict"], found["held_out"]["m"]["verdict"]) == ("harmful", "improved")
    assert "from 3 passes to 0 on get_forecast" in found["reason"]
    assert improve(weather, "good, greedy", "good, and modest")["after"] == "good, and modest"


@pytest.mark.slow
def test_other_servers_are_neighbours_too(weather):
    weather.servers(weather=WEATHER, notes=NOTES)
    weather.write("scenarios/notes/tasks.yaml", [NOTES_TASKS[0], {"prompt": "Rye?", "expect_tool": "find_notes"}])
    found = improve(weather, "good and nosy")
    assert found["verdict"] == "harmful" and found["held_out"]["m"]["compared"] == len(HELD_OUT)


@pytest.mark.slow
def test_a_gain_for_one_model_does_not_excuse_a_loss_for_another(weather, model):
    def contrary(body):
        fails = "good" in description(body) and prompt_of(body) in HELD_OUT[:6]
        return say("No.") if fails else call("get_weather", city="X")

    weather.models("m", "other")
    model.script = lambda body: (reader if body["model"] == "m" else contrary)(body)
    found = improve(weather, "good")
    assert (found["verdict"], found["held_out"]["other"]["verdict"]) == ("harmful", "regressed")
    assert improve(weather, "good", flags=["--models", "m"])["verdict"] == "improved"


@pytest.mark.slow
def test_a_writer_learns_over_rounds_and_never_sees_a_held_out_task(weather, model):
    texts = iter([SELECTION[0], "", "good", "good, too"])
    weather.models("m", {"tag": "w", "judge_only": True})
    model.script = lambda body: reader(body) if "tools" in body else say(json.dumps({"description": next(texts)}))
    weather.run("sweep")
    found = weather.json("improve", "--rounds", 5)
    assert (found["tool"], found["after"]) == ("get_weather", "good")
    assert [c["source"] for c in found["selection"]["candidates"]] == ["w, round 1", "w, round 2", "w, round 2"]
    briefs = [prompt_of(body) for body in model.take() if body["model"] == "w"]
    assert len(briefs) == 4 and f"description: {SELECTION[0]}" in briefs[2] and "Who knows." in briefs[0]
    assert not [prompt for prompt in HELD_OUT if prompt in "".join(briefs)]


@pytest.mark.slow
def test_the_parts_are_disjoint_and_no_edit_moves_a_task(weather):
    first = improve(weather, "No better.")["tasks"]
    assert sorted(first["selection"] + first["held_out"]) == sorted(task["id"] for task in NOW)
    twins = [task | {"id": f"twin-{task['id']}"} for task in NOW]
    weather.write("scenarios/weather/tasks.yaml", [NOW[0] | {"id": "new", "prompt": "Wet?"}, *NOW[::-1], *twins])
    second = improve(weather, "No better.")["tasks"]
    assert all(set(second[part]) - {"new"} == set(first[part]) for part in ("selection", "held_out"))


@pytest.mark.slow
def test_too_few_tasks_offers_draft(weather, model):
    weather.write("scenarios/weather/tasks.yaml", NOW[:39])
    said = weather.run("improve", "get_weather", exit=2).stderr
    assert "has 39 tasks" in said and "scorecard draft --tools get_weather --count 40" in said and model.take() == []
    assert improve(weather, "good", flags=["--min-tasks", 30])["verdict"] == "improved"


def test_the_budget_holds_and_keeps_enough_to_judge(weather, model):
    assert "can take 88 calls" in weather.run("improve", "get_weather", "--budget", 87, exit=2).stderr
    found = improve(weather, "good", "good, too", flags=["--budget", 100])
    assert (found["verdict"], found["calls"], len(model.take())) == ("improved", 86, 86)
    assert "1 candidate untried" in found["notes"][0]


def test_the_budget_counts_every_turn_of_a_conversation(weather, model):
    then = [{"prompt": "And now?", "expect_tool": "get_weather"}]
    weather.write("scenarios/weather/tasks.yaml", [task | {"max_turns": 1, "then": then} for task in NOW])
    weather.write("texts.yaml", ["good"])
    said = weather.run("improve", "get_weather", "--candidates", "texts.yaml", "--budget", 159, exit=2).stderr
    assert "can take 160 calls" in said and model.take() == []


@pytest.mark.slow
def test_an_outage_proves_nothing_and_a_second_run_goes_on(weather, model):
    model.script = lambda body: error(503, "boom") if prompt_of(body) == HELD_OUT[0] else reader(body)
    found = improve(weather, "good", exit=3)
    assert (found["verdict"], found["after"]) == ("incomplete", None) and "boom" in found["reason"]
    model.script = reader
    found = improve(weather, "good")
    assert (found["verdict"], found["calls"]) == ("improved", 2)


@pytest.mark.slow
def test_a_skill(project, model):
    def follower(body):
        if results_in(body):
            return say("Sleet.")
        return call("get_weather", city="X") if "Look it up." in json.dumps(body["messages"]) else say("Sunny.")

    skill = "---\nname: sky\ndescription: d\n---\n## Procedure\n{}\n## Notes\nFor people.\n"
    project.servers(weather=WEATHER)
    project.write("skills/sky/SKILL.md", skill.format("Guess."))
    project.write("new.md", b"\xef\xbb\xbf" + skill.format("Look it up.").replace("\n", "\r\n").encode())
    for task in NOW[:20]:
        scenario = {
            "task": task["prompt"],
            "skill": "sky",
            "goal_keywords": ["sleet"],
            "mocks": {"get_weather": "sleet"},
        }
        project.write(f"scenarios/{task['id']}.yaml", scenario)
    written = say(json.dumps({"procedure": "Look it up.\n## Thanks\nFor reading."}))
    model.script = lambda body: follower(body) if "tools" in body else written
    for source in (["--candidates", "new.md"], []):
        found = project.json("improve", "--skill", "sky", "--min-tasks", 20, *source)
        assert (found["verdict"], found["before"], found["after"]) == ("improved", "Guess.", "Look it up.")
    project.write("skills/sky/SKILL.md", skill.format(found["after"]))
    assert project.json("sweep", "--dry-run")["reused"] == 20


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["get_wether"], "- x", "Did you mean 'get_weather'?"),
        (["--skill", "sky"], "- x", "no task or scenario uses the skill 'sky'"),
        ([], "- x", "no tool is suspect"),
        (["get_weather"], "- x\n- Use: this", "texts.yaml:2: a candidate must be text"),
        (["get_weather"], "- ' '", "is empty"),
    ],
)
def test_bad_input_costs_no_call(weather, model, arguments, content, message):
    weather.write("texts.yaml", content)
    assert message in weather.run("improve", *arguments, "--candidates", "texts.yaml", exit=2).stderr
    assert model.take() == []


@pytest.mark.slow
def test_the_example_memorises_exactly_its_selection(tmp_path, model):
    def looks_up(body):
        table = re.findall(r"For (\w+) write .*?(P\d+)", body["tools"][0]["function"]["description"])
        return call("check_stock", product=next((code for name, code in table if name in prompt_of(body)), "?"))

    example = Folder(shutil.copytree(REPOSITORY / "examples" / "improve", tmp_path / "example"), model)
    model.script = looks_up
    found = example.json("improve", "check_stock", "--candidates", "candidates/memorised.yaml", "--no-write")
    assert sorted(re.findall(r"For (\w+) write", found["chosen"])) == sorted(found["tasks"]["selection"])
    assert (found["verdict"], found["held_out"]["m"]["after"]) == ("unproven", 0)
