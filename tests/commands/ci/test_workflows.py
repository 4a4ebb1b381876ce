"""The workflows and action.yml themselves, run by act on this machine, with local stand-ins for remote actions."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import yaml

from tests.commands.ci.github import REPOSITORY as NAME
from tests.commands.ci.github import TOKEN
from tests.commands.ci.runners import RESULTS, github, team
from tests.projects import REPOSITORY, good_model, wait_until
from tests.scripted import error

__all__ = ["github", "team"]
ROUTES = Path("/proc/net/route")
needs_act = pytest.mark.skipif(
    not (shutil.which("act") and ROUTES.exists() and len(ROUTES.read_text().splitlines()) <= 1),
    reason="needs act on PATH and a network with only loopback; .ci/actions runs it",
)

ACTION = REPOSITORY / "action.yml"
OWN, TEMPLATES = REPOSITORY / ".github/workflows", REPOSITORY / "scorecard/commands/init/templates/workflows"
WORKFLOWS = [*sorted(OWN.iterdir()), *sorted(TEMPLATES.iterdir())]
PERFECT = "| m | 100% / 100% | 100% / 100% | 100% / 100% |"

# Each is a script, and the inputs that it reads.
STAND_INS = {
    "actions/checkout": (
        'git init -q && git fetch -q --depth="${FETCH_DEPTH:-1}" "file://$BARE" "$GITHUB_REF" '
        "&& git checkout -q FETCH_HEAD",
        ["fetch-depth"],
    ),
    "astral-sh/setup-uv": ("true", []),
    "actions/upload-artifact": (
        '[ ! -d "$FOLDER" ] || { mkdir "$ARTIFACTS/$NAME" && cp -r "$FOLDER/." "$ARTIFACTS/$NAME"; }',
        ["name", "path"],
    ),
    "actions/download-artifact": ('mkdir -p "$FOLDER" && cp -r "$ARTIFACTS"/$PATTERN "$FOLDER"', ["pattern", "path"]),
}
# `uv sync` installs the launcher, which notes what a test needs to know of each step.
UV = """#!/usr/bin/env bash
[ -z "$UV_PROJECT_ENVIRONMENT" ] || { mkdir -p "$UV_PROJECT_ENVIRONMENT/bin" && cp "$LAUNCHER" "$_"; }
"""
LAUNCHER = """#!/usr/bin/env bash
echo "$3 $$ $(env | grep -c "$TOKEN_PATTERN")" >> "$STEPS"
exec "$PYTHON" -m scorecard "$@"
"""


class Act:
    """Every action is local. GitHub's stand-in is also the proxy, and notes any request for another host."""

    def __init__(self, team, folder):
        self.team, self.folder, self._runs = team, folder, count()
        self.options = ["--no-skip-checkout", "--no-cache-server", "--action-offline-mode", "--pull=false"]
        self.options += ["--container-daemon-socket=-", "--concurrent-jobs=1", f"--secret=GITHUB_TOKEN={TOKEN}"]
        self.options += [f"--{server}-server-addr=127.0.0.1" for server in ("cache", "artifact")]
        self.options += [f"--platform={label}=-self-hosted" for label in ("ubuntu-latest", "self-hosted")]
        uses = set(re.findall(r"uses: (\S+)@(\w+)", "".join(path.read_text() for path in (ACTION, *WORKFLOWS))))
        for name, commit in uses:
            (folder / name).mkdir(parents=True)
            (folder / name / "action.yml").write_text(_stand_in(name) if name in STAND_INS else ACTION.read_text())
            self.options.append(f"--local-repository={name}@{commit}={folder / name}")
        (folder / "bin").mkdir()
        for name, script in {"uv": UV, "scorecard": LAUNCHER}.items():
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)

    def start(self, workflow, event="push", payload=None, ref="refs/heads/main", options=()):
        github, run = self.team.github, self.folder / f"run{next(self._runs)}"
        (run / "artifacts").mkdir(parents=True)
        (run / "event.json").write_text(json.dumps({"ref": ref, **(payload or {})}))
        # act 0.2.87 does not know `concurrency.queue`, and has no queues.
        (run / "workflow.yml").write_text(workflow.read_text().replace("  queue: max\n", ""))
        self.steps_file = run / "steps"
        variables = {
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_REF": ref,
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_API_URL": f"{github.url}/api",
            "BARE": github.bare,
            "ARTIFACTS": run / "artifacts",
            "LAUNCHER": self.folder / "bin/scorecard",
            "PYTHON": sys.executable,
            "STEPS": self.steps_file,
            "TOKEN_PATTERN": f"^SCORECARD_TOKEN={TOKEN[:4]}",
        }
        command = ["act", event, f"--workflows={run}/workflow.yml", f"--eventpath={run}/event.json", *self.options]
        command += [*options, *(f"--env={name}={value}" for name, value in variables.items())]
        environment = {
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder / "home"),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{self.folder}/no-docker.sock",
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), github.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(command, cwd=self.team.project.root, env=environment, text=True, **pipes)

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        log = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, log
        assert not self.team.github.strays
        return log

    def steps(self):
        """Of the last run: each command's name, its process, and whether it was given the token."""
        rows = map(str.split, self.steps_file.read_text().splitlines())
        return [(name, int(process), given == "1") for name, process, given in rows]


def _stand_in(name):
    script, inputs = STAND_INS[name]
    variables = {key.upper().replace("-", "_").replace("PATH", "FOLDER"): f"${{{{ inputs.{key} }}}}" for key in inputs}
    step = {"shell": "bash", "run": script, "env": variables}
    inputs = {key: {"default": ""} for key in inputs}
    return yaml.safe_dump({"name": name, "inputs": inputs, "runs": {"using": "composite", "steps": [step]}})


@pytest.fixture
def act(team, tmp_path):
    return Act(team, tmp_path / "act")


@contextmanager
def halfway(act, model):
    """Runs the sweep workflow until three trials are stored, and gives act's process and the id of scorecard's."""
    released = threading.Event()
    model.script = lambda body: (len(model.requests) < 4 or released.wait(120)) and good_model(body)
    process = act.start(TEMPLATES / "scorecard-sweep.yml")
    try:
        wait_until(lambda: len(model.requests) == 4 or process.poll() is not None, 120)
        assert len(model.take()) == 4, process.communicate()[0]
        wait_until(lambda: sum(path.read_text().count('"kind":"trial"') for path in act.folder.rglob("*.jsonl")) == 3)
        yield process, act.steps()[-1][1]
    finally:
        process.kill()
        released.set()
        process.wait()
        process.stdout.close()


@needs_act
def test_a_sweep_that_is_told_to_stop_publishes_what_it_has(act, team, model):
    with halfway(act, model) as (process, measuring):
        os.kill(measuring, signal.SIGINT)
        process.communicate()
    assert (process.returncode, len(team.trials(RESULTS))) == (1, 3)


@needs_act
def test_the_sweep_workflow_resumes_after_a_kill_recovers_from_a_rejected_push_and_then_rests(act, team, github, model):
    workflow = TEMPLATES / "scorecard-sweep.yml"
    with halfway(act, model) as (process, measuring):
        process.send_signal(signal.SIGSTOP)  # as in a power cut, no further step runs
        os.kill(measuring, signal.SIGKILL)
    assert list(github.branches()) == ["main"]

    github.refuse_pushes("Try again")
    github.before_push += [lambda: None, lambda: github.refuse_pushes(None)]
    log = act.run(workflow)
    assert "Not published" in log
    assert (len(model.take()), len(team.trials(RESULTS))) == (3, 6)
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")
    assert [(name, given) for name, _, given in act.steps()] == [
        ("restore", True),
        ("measure", False),
        ("publish", True),
    ]

    before = github.branches()
    act.run(workflow, "schedule")
    assert (model.take(), github.branches(), github.writes) == ([], before, [("POST", "pulls")])


@needs_act
def test_the_fleet_workflow_merges_its_shards_even_when_jobs_fail(act, team, github, model):
    team.project.models("m", {"tag": "down", "retries": 0}, "unasked")
    shutil.copy(ACTION, team.project.root)  # this repository's workflows use `./`
    team.push()
    model.script = lambda body: good_model(body) if body["model"] == "m" else error(500, "Busy")
    inputs = {"models": "m, down", "shards": "3", "force": False}
    act.run(OWN / "sweep.yml", "workflow_dispatch", {"inputs": inputs}, succeeds=False)
    steps = [(name, given) for name, _, given in act.steps() if name != "restore"]
    assert steps == [("plan", False), *[("measure", False)] * 6, ("publish", True)]
    assert sum(body["model"] == "m" for body in model.take()) == 6
    for row in (PERFECT, "| down | err | err | err |", "| unasked | – | – | – |"):
        assert row in github.read(RESULTS, "SCORECARD.md")

    act.run(OWN / "sweep.yml", "workflow_dispatch", {"inputs": {"models": "m"}})
    assert [name for name, _, _ in act.steps()] == ["restore", "plan", "restore", "publish"]


@needs_act
def test_the_review_workflows_keep_one_comment(act, team, github):
    shutil.copy(ACTION, team.project.root)
    team.project.run("sweep")
    team.push()
    team.project.edit("weather.json", "The weather now.", "Things.")
    act.run(TEMPLATES / "scorecard-review.yml", "pull_request", team.propose(), "refs/pull/7/merge")
    assert "stale: description of get_weather" in github.comments[0]["body"]
    assert [(name, given) for name, _, given in act.steps()] == [("review", False), ("comment", True)]

    team.project.edit("weather.json", "Things.", "The weather now.")
    act.run(OWN / "pull-request.yml", "pull_request", team.propose(), "refs/pull/7/merge", ["--job=review"])
    [comment] = github.comments
    assert "## Scorecard: unchanged" in comment["body"]


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_no_workflow_takes_a_forks_code_to_a_machine_of_ours(path):
    workflow = yaml.safe_load(path.read_text())
    triggers = workflow[True]  # YAML 1.1 reads `on` as a boolean
    assert workflow["permissions"] == {}
    if triggers == "pull_request":
        for job in workflow["jobs"].values():
            assert (job["runs-on"], job["permissions"]["contents"]) == ("ubuntu-latest", "read")
    else:
        assert set(triggers) == {"push", "schedule", "workflow_dispatch"}


@pytest.mark.parametrize("path", [ACTION, *WORKFLOWS], ids=lambda path: path.name)
def test_actions_are_pinned_and_no_script_holds_an_expression(path):
    document = yaml.safe_load(path.read_text())
    for job in document.get("jobs", {"action": document.get("runs")}).values():
        for step in job["steps"]:
            assert re.fullmatch(r"\./|\S+@[0-9a-f]{40}", step.get("uses", "./"))
            assert "${{" not in step.get("run", "")
