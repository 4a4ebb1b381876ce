"""What about a server makes its trials stale, and what must not."""

import shutil

import pytest

from tests.projects import NOTES, NOTES_TASKS, REPOSITORY, Folder, tool
from tests.scripted import call, say, turns
from tests.servers import wayward
from tests.servers.remote import text_result

SERVER = wayward(NOTES, result=text_result("Erased."), settings={"execute": True})


def launch(*args, **env):
    return SERVER | {"args": [*SERVER["args"], *args], "env": env}


def planned(project):
    return project.run("sweep", "--dry-run").stdout


@pytest.fixture
def executed(project, model):
    project.write("scenarios/go.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    project.write("scenarios/tasks.yaml", NOTES_TASKS)
    model.script = turns(call("erase_notes"), say("Done."))
    return project


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "changed",
    [
        launch("--read-only", MODE="a"),
        launch(MODE="b"),
        launch(MODE="a") | {"command": "python"},
        launch(MODE="a") | {"cwd": "scenarios"},
    ],
    ids=["args", "env", "command", "cwd"],
)
def test_a_new_launch_makes_executed_trials_stale_and_says_why(executed, changed):
    executed.servers(s=launch(MODE="a"))
    executed.run("sweep")
    executed.servers(s=changed)
    assert executed.json("report", exit=None)["scenarios"]["m::go"]["status"] == "stale"
    assert "server's launch settings changed (1)\n1 trial to run, 1 reused" in planned(executed)


def test_a_secret_or_another_checkout_makes_nothing_stale(executed, model, monkeypatch, tmp_path):
    def with_secret(secret):
        database = f"postgres://app:{secret}@db.invalid/prod"
        server = launch("--token", secret, f"--api-key={secret}", "${HOME}", DB=database, PIN=secret, TOKEN=secret)
        return server | {"secrets": ["PIN"]}

    executed.servers(s=with_secret("first-secret"))
    executed.run("sweep")
    copy = Folder(shutil.copytree(executed.root, tmp_path / "elsewhere"), model)
    copy.servers(s=with_secret("${NEW_SECRET}"))
    monkeypatch.delenv("HOME")
    assert copy.json("report")["scenarios"]["m::go"]["status"] == "ok"


def sweep_listing(project, *tools):
    plan = project.write("plan.json", {"pages": [list(tools)]})
    project.servers(s=wayward(plan_file=str(plan)))
    project.write("scenarios/tasks.yaml", NOTES_TASKS)
    return project.run("sweep").stderr


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("second", "named"),
    [
        ([tool("clock", "It is 2031-04-09 08:00."), *NOTES], "order of tools"),
        ([*NOTES, tool("clock", "It is 2031-04-10 09:15.")], "description of clock"),
        ([*NOTES, tool("clock", "Tells the time.")], None),
    ],
    ids=["shuffled", "time", "edited"],
)
def test_a_listing_that_differs_by_chance_is_named(project, second, named):
    sweep_listing(project, *NOTES, tool("clock", "It is 2031-04-09 08:00."))
    said = sweep_listing(project, *second)
    assert f"from one start to the next: {named}." in said if named else "one start" not in said


def test_a_listing_that_differs_on_each_start_is_named(project):
    script = 'plan=$(echo "$2" | sed "s/PID/$$/"); exec "$0" "$1" "$plan"'
    server = wayward([*NOTES, tool("clock", "Worker PID.")])
    project.servers(s={"command": "sh", "args": ["-c", script, server["command"], *server["args"]]})
    project.run("lock")
    assert "from one start to the next: description of clock." in project.run("lock").stderr


def test_an_executed_trial_of_an_earlier_release_is_stale_once_and_says_why(project):
    shutil.copytree(REPOSITORY / "tests/formats/1", project.root, dirs_exist_ok=True)
    project.models("m", {"tag": "j", "judge_only": True})
    project.edit("scorecard.yaml", '"command": "vault"', '"command": "./absent"')  # Its locked tools stand in.
    said = planned(project)
    assert "stored without its server's launch settings" in said
    assert "changed" not in said
