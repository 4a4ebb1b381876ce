"""A model with `pass_k` repeats jobs at a temperature above 0, and enters no other figure."""

import pytest

from tests.projects import NOTES, WEATHER, WEATHER_TASKS, good_model
from tests.scripted import call, error, prompt_of, say, turns

SAMPLED = {"tag": "warm", "model": "m", "params": {"temperature": 0.7}, "pass_k": {"scenarios": ["write-*"]}}


@pytest.fixture
def jobs(project, model):
    """Three scenarios. The model fails `write-flaky` under the seed of its second run."""
    project.servers({"gates": {"min_task": 1}}, weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    for id in ("read", "write-flaky", "write-steady"):
        project.write(f"scenarios/{id}.yaml", {"task": id, "goal_keywords": "sleet", "mocks": {"get_weather": "sleet"}})

    def script(body):
        if not prompt_of(body).startswith(("read", "write")):
            return good_model(body)
        fails = (prompt_of(body), body["seed"]) == ("write-flaky", 2)
        return turns(call("get_weather", city="Oslo"), say("Sun." if fails else "Sleet."))(body)

    model.script = script
    return project


def test_its_runs_have_a_table_of_their_own_and_change_no_other_figure(jobs, model):
    before, scorecard, agentic = jobs.json("sweep"), jobs.read("SCORECARD.md"), jobs.read("AGENTIC.md")
    model.take()
    jobs.models("m", SAMPLED)
    after = jobs.json("sweep")
    sent = {(prompt_of(body), body["temperature"], body["seed"]) for body in model.take()}
    assert sent == {(id, 0.7, seed) for id in ("write-flaky", "write-steady") for seed in (1, 2, 3)}

    assert {key: cell["pass_k"] for key, cell in after.pop("sampled").items()} == {
        "warm::write-flaky": {"k": 3, "rate": 0},
        "warm::write-steady": {"k": 3, "rate": 1},
    }
    assert (after, jobs.read("SCORECARD.md")) == (before, scorecard)
    lines = jobs.read("AGENTIC.md").splitlines()
    assert set(agentic.splitlines()) < set(lines)
    assert "| Job | warm at temperature 0.7 |" in lines
    assert "| write-flaky | 2 of 3 |" in lines
    assert "| Done every time | pass^3: 1 of 2 |" in lines


def test_a_sweep_of_repeated_runs_alone_says_whether_any_failed(jobs):
    jobs.models("m", SAMPLED)
    assert "Nothing failed." in jobs.run("sweep", "--models", "warm", "--tasks", "write-steady").stdout
    assert jobs.run("sweep", "--models", "warm").stdout.endswith("\n\nNext: scorecard show warm\n")
    assert "Sun." in jobs.run("show", "warm").stdout


def test_jobs_in_a_list_are_repeated_in_their_own_column_and_first_calls_are_not(jobs, model):
    jobs.servers(weather=WEATHER, notes=NOTES)
    job = {"id": "write-it", "goal_keywords": "sleet", "mocks": {"get_weather": "sleet"}, "max_turns": 3}
    first_call = {"id": "write-once", "prompt": "write-once", "expect_tool": "get_weather"}
    jobs.write("scenarios/weather/jobs.yaml", [job | {"prompt": "write-flaky"}, first_call])
    jobs.write("scenarios/notes/jobs.yaml", [job | {"prompt": "write-steady", "mocks": {"find_notes": "x"}}])
    jobs.models("m", SAMPLED | {"pass_k": {"scenarios": "write-it"}})
    sampled = jobs.json("sweep", "--models", "warm")["sampled"]
    rates = {key: cell["pass_k"]["rate"] for key, cell in sampled.items()}
    assert rates == {"warm::weather/write-it": 0, "warm::notes/write-it": 0}
    assert "| weather/write-it | 2 of 3 |" in jobs.read("AGENTIC.md")
    assert "Sun." in jobs.run("show", "warm::weather/write-it").stdout
    jobs.models("m", SAMPLED | {"pass_k": {"scenarios": "write-once"}})
    assert "matches no job" in jobs.run("sweep", exit=2).stderr


@pytest.mark.slow
def test_it_has_no_total_until_every_run_is_scored(jobs, model):
    jobs.models("m", SAMPLED | {"retries": 0})
    jobs.run("sweep", "--models", "warm", "--tasks", "write-steady")
    assert "| Done every time | – |" in jobs.read("AGENTIC.md")
    working, model.script = model.script, error(500, "boom")
    jobs.run("sweep", "--models", "warm", exit=3)
    assert "| write-flaky | err |" in jobs.read("AGENTIC.md")
    model.script = working
    assert "pass^3: 1 of 2" in jobs.run("sweep", "--models", "warm").stdout
    jobs.edit("weather.json", "The weather now.", "Now.")
    jobs.run("report", exit=None)
    assert "| write-flaky | 2 of 3 (stale) |\n| write-steady | 3 of 3 (stale) |\n| Done every time | – |" in jobs.read(
        "AGENTIC.md"
    )


@pytest.mark.slow
def test_other_commands_keep_its_trials_and_give_no_verdict_on_them(jobs):
    jobs.models("m", SAMPLED)
    jobs.run("sweep")
    jobs.commit()
    assert not any("warm" in key for key in jobs.json("diff")["cells"])
    assert "only a sweep" in jobs.run("compare", "m", "warm", exit=2).stderr
    assert "Sun." in jobs.run("show", "warm").stdout
    jobs.run("prune")
    assert jobs.json("sweep", "--dry-run")["trials"] == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"params": {}}, "raise 'temperature'"),
        ({"role": "upper"}, "'role' does not go with 'pass_k'"),
        ({"pass_k": {"runs": 1}}, "runs"),
        ({"pass_k": {"scenarios": "write-flakey"}}, "'write-flakey' in 'pass_k' matches no job"),
    ],
)
def test_a_row_that_cannot_give_a_figure_is_refused(jobs, change, said):
    jobs.models("m", SAMPLED | change)
    assert said in (message := jobs.run("sweep", exit=2).stderr) and "models.yaml:1" in message
