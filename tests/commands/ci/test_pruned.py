"""What `prune` has removed does not come back from a runner or from the results branch."""

import shutil
from pathlib import Path

import pytest

from tests.commands.ci.runners import RESULTS, github, team

__all__ = ["github", "team"]


def reword(team):
    team.project.edit("weather.json", "The weather now", "So. The weather now")
    team.push()


def prune(team):
    assert "Removed" in team.project.run("prune").stdout
    team.push()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["pull-request", "commit"])
def test_a_spool_that_was_never_emptied_brings_nothing_back(team, github, model, how):
    """In a fleet, another machine publishes, so a runner learns only at its next job what has been published."""
    for _ in range(3):
        reword(team)
        job = team.job()
        job.step("restore", "measure")
        job.step("measure")
        shutil.copytree(spool := Path(job.outputs["spool"]), team.folder / "all", dirs_exist_ok=True)
        job.step("publish")
        team.merge()
    prune(team)
    shutil.copytree(team.folder / "all", spool, dirs_exist_ok=True)
    model.take()

    team.sweep(how=how)
    assert (list(github.branches()), len(team.trials("main")), model.take()) == (["main"], 6, [])
    assert not list(spool.rglob("*.jsonl"))


def test_an_open_results_pull_request_still_merges(team, github, model):
    """The pull request adds a journal to a folder that the pruning empties."""
    for date in ("2026-01-01", "2026-01-02", "2026-01-03"):
        team.project.run("sweep", "--force", "--date", date)
    team.project.write("scenarios/notes/new.yaml", [{"prompt": "Hello", "expect_tool": None}])
    team.push()
    runner = team.clone("main")
    runner.run("sweep", "--date", "2026-01-02")
    runner.commit()
    runner.git("push", str(github.bare), f"HEAD:refs/heads/{RESULTS}")
    prune(team)
    assert not (team.project.root / "results/2026-01-02").exists()
    team.merge()
    assert len(team.trials("main")) == 8
    team.project.run("report", "--check")


@pytest.mark.slow
def test_a_file_of_the_users_own_is_not_brought_back_from_the_results_branch(team):
    own = team.project.write("results/benchmarks/latency.jsonl", '{"ms": 31}\n')
    team.push()
    team.sweep()
    own.unlink()
    reword(team)
    assert "damaged" not in team.sweep().log
    assert "results/benchmarks/latency.jsonl" not in team.github.files(RESULTS)


@pytest.mark.slow
def test_a_job_that_began_before_the_pruning_publishes_only_its_own_trials(team, github):
    for _ in range(2):
        team.sweep()
        team.merge()
        reword(team)
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    prune(team)
    job.step("publish")
    assert (len(team.trials("main")), len(team.trials(RESULTS))) == (6, 11)
    team.sweep(machine="another")
    assert len(team.trials(RESULTS)) == 11


@pytest.mark.slow
def test_what_a_journal_gained_after_the_copy_that_was_pruned_is_not_lost(team, github, model):
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    [journal] = (spool := Path(job.outputs["spool"])).rglob("*.jsonl")
    team.project.write(f"results/{journal.relative_to(spool)}", b"".join(journal.read_bytes().splitlines(True)[:-1]))
    team.project.run("sweep", "--force", "--servers", "weather")
    team.push()
    prune(team)
    model.take()
    team.sweep()
    assert (len(team.trials("main")), len(team.trials(RESULTS)), model.take()) == (5, 6, [])
