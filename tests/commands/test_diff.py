"""`diff` says whether a change is real, and names it."""

import pytest

from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, calls, prompt_of, say, turns

TASKS = "scenarios/tasks.yaml"


@pytest.fixture
def committed(project, model):
    """Twelve tasks, all passing at HEAD. The model fails as many as the description says: "Breaks 5."."""
    project.servers(weather=WEATHER)
    project.write(TASKS, [{"id": f"t{i}", "prompt": f"{i}", "expect_tool": "get_weather"} for i in range(12)])

    def script(body):
        last_word = body["tools"][0]["function"]["description"].split()[-1].rstrip(".")
        broken = last_word.isdigit() and int(prompt_of(body)) < int(last_word)
        return call("get_forecast" if broken else "get_weather", city="Oslo")

    model.script = script
    project.run("sweep")
    project.commit()
    return project


def break_tasks(project, number):
    project.edit("weather.json", "The weather now.", f"Breaks {number}.")


def test_nothing_changed(committed):
    assert committed.json("diff")["verdict"] == "unchanged"


def test_a_regression_lists_its_flips_and_names_the_edit_and_undoing_it_is_a_gain(committed, model):
    break_tasks(committed, 5)
    committed.run("sweep")
    model.seen = []

    diff = committed.json("diff", exit=1)
    cell = diff["cells"]["m::weather"]
    assert (diff["verdict"], cell["p_value"], len(cell["flips"])) == ("regressed", 1 / 32, 5)
    for text in (committed.run("diff", exit=1).stdout, committed.run("diff", "--markdown", exit=1).stdout):
        assert "t0: 100% → 0% (wrong_tool)" in text
        assert text.count("Changed: description of get_weather") == 1

    committed.commit()
    committed.edit("weather.json", "Breaks 5.", "The weather now.")
    assert committed.json("diff")["verdict"] == "improved"
    assert committed.json("diff", "HEAD~1")["verdict"] == "unchanged"
    assert model.seen == []


def test_a_few_flips_prove_nothing_but_can_fail_a_gate(committed):
    break_tasks(committed, 4)
    committed.run("sweep")
    assert committed.json("diff")["verdict"] == "inconclusive"
    assert "could have detected is 5 of its 12 tasks (42%)" in committed.run("diff").stdout
    for cap, exit in ((4, 0), (3, 1)):
        committed.edit(
            "scorecard.yaml",
            committed.read("scorecard.yaml"),
            f"servers: {{weather: {{tools: weather.json}}}}\ngates: {{max_newly_failing: {cap}}}",
        )
        assert ("Gate failed: max_newly_failing" in committed.run("diff", exit=exit).stderr) == bool(exit)


def test_a_stale_tree_is_inconclusive_and_a_stale_base_is_compared_by_its_last_trials(committed):
    break_tasks(committed, 6)
    diff = committed.json("diff")
    assert (diff["verdict"], diff["cells"]["m::weather"]["unmeasured"]) == (
        "inconclusive",
        ["description of get_weather"],
    )
    assert "| m::weather | 100% | – | 0 | 0 | stale |" in committed.run("diff", "--markdown").stdout

    committed.commit()
    committed.run("sweep")
    assert committed.json("diff", exit=1)["verdict"] == "regressed"


def test_tasks_whose_prompt_or_expectation_changed_are_not_comparable(committed):
    committed.edit(TASKS, '"prompt": "0"', '"prompt": "00"')
    committed.edit(TASKS, '"prompt": "1", "expect_tool": "get_weather"', '"prompt": "1", "expect_tool": null')
    committed.edit(TASKS, '"t2"', '"renamed"')
    committed.edit(TASKS, '"t3", "prompt": "3"', '"other", "prompt": "33"')
    committed.run("sweep")
    diff = committed.json("diff")
    reasons = {"t0": "prompt changed", "t1": "expectation changed", "other": "new task", "t3": "removed"}
    assert (diff["verdict"], diff["cells"]["m::weather"]["not_comparable"]) == ("inconclusive", reasons)


@pytest.mark.parametrize(("old", "new"), [("city", "place"), ("Oslo", "OSL")])
def test_an_argument_or_value_that_came_later_is_not_held_against_old_trials(project, model, old, new):
    project.servers(weather=[tool("get_weather", city={"enum": ["Oslo"]})])
    project.write(
        TASKS, [{"prompt": i, "expect_tool": "get_weather", "expect_args": {"city": "Oslo"}} for i in range(8)]
    )
    model.script = call("get_weather", city="Oslo")
    project.run("sweep")
    for name in ("weather.json", TASKS):
        project.edit(name, old, new)
    project.run("report")
    assert "| m | stale |" in project.read("SCORECARD.md")

    project.commit()
    model.script = calls(("get_weather", '{"city": "Oslo"}'.replace(old, new)))
    assert project.json("sweep")["cells"]["m::weather"]["args_rate"] == 1
    assert project.json("diff")["verdict"] == "inconclusive"


def test_more_repeats_of_flaky_tasks_are_no_regression(committed, model):
    model.script = lambda body: say("No.") if body["seed"] == 3 else call("get_weather", city="Oslo")
    committed.run("sweep", "--runs", "3")
    assert committed.json("diff")["verdict"] == "unchanged"


def test_a_skill_a_schema_and_a_model_are_named_as_the_change(committed, model):
    committed.write("skills/s/SKILL.md", "Look.")
    committed.write(
        "scenarios/s.yaml", {"task": "0", "skill": "s", "goal_keywords": ["ok"], "mocks": {"get_weather": "ok"}}
    )
    model.script = turns(call("get_weather", city="Oslo"), say("ok"))
    committed.run("sweep")
    committed.commit()
    committed.write("skills/s/SKILL.md", "Guess.")
    committed.edit("weather.json", '"integer"', '"number"')
    committed.models({"tag": "m", "revision": "2"})
    model.script = say("No.")
    committed.run("sweep", "--only", "scenarios")
    [flip] = committed.json("diff")["cells"]["m::(scenarios)"]["flips"]
    assert flip["changed"] == ["model", "schema of get_forecast", "skill"]


def test_a_project_in_a_subfolder_and_a_ref_that_git_does_not_know(committed):
    committed.git(
        "mv", "-k", *(path.name for path in committed.root.iterdir()), str(committed.write("evals/.keep", "").parent)
    )
    assert "There is no scorecard.yaml at HEAD" in committed.run("diff", "--config", "evals").stderr
    committed.commit()
    assert committed.json("diff", "--config", "evals")["cells"]["m::weather"]["compared"] == 12
    assert "git knows no commit 'nope'" in committed.run("diff", "nope", "--config", "evals", exit=2).stderr


@pytest.mark.slow
def test_many_hidden_tools_are_one_edit(two_servers):
    crowded = [*WEATHER, *(tool(f"spare_{n}", "Spare.", city="string") for n in range(50))]
    two_servers.servers(weather=crowded, notes=NOTES)
    two_servers.run("sweep")
    two_servers.commit()
    overrides = {"weather": {"*": {"hide": True}, "get_weather": {}}, "notes": {"erase_notes": {"hide": True}}}
    two_servers.servers({"overrides": overrides}, weather=crowded, notes=NOTES)
    two_servers.run("sweep")

    titles = [edit["title"] for edit in two_servers.json("diff", "HEAD")["edits"]]
    assert titles == ["51 tools of weather hidden (1 shown of 52)", "tool erase_notes hidden"]
    assert len(two_servers.run("diff", "HEAD").stdout.splitlines()) < 30
    two_servers.commit()
    two_servers.servers(weather=crowded, notes=NOTES)
    assert two_servers.json("diff", "HEAD")["edits"][0]["title"] == "51 tools of weather shown again (52 shown of 52)"
