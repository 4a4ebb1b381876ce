"""The workflows and action.yml themselves, run by act on this machine, with local stand-ins for remote actions."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import yaml

from tests.commands.ci.github import READ_ONLY, TOKEN
from tests.commands.ci.github import REPOSITORY as NAME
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
OWN_RUNNER = ("--var=SCORECARD_RUNNER=self-hosted",)
HOSTED = ("--env=RUNNER_ENVIRONMENT=github-hosted",)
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
    "actions/cache/restore": (
        '[ ! -e "$CACHES/$KEY" ] || { tar -xf "$CACHES/$KEY" -C ~ && echo cache-hit=true >> "$GITHUB_OUTPUT"; }',
        ["key"],
    ),
    "actions/cache/save": (
        '[ ! -e "$CACHES/$KEY" ] && tar -cf "$CACHES/$KEY" -C ~ .cache/{scorecard,huggingface}',
        ["key"],
    ),
    "actions/create-github-app-token": (
        'echo "app 0 0" >> "$STEPS" && echo "token=$PRIVATE_KEY" >> "$GITHUB_OUTPUT"',
        ["private-key"],
    ),
}
# `uv sync` installs the launcher, which notes what a test needs to know of each step.
UV = """#!/usr/bin/env bash
echo "${UV_PYTHON:-any} $*" >> "$STEPS.uv"
[ "$2" != freeze ] || printf 'numpy==2\\nxllamacpp==1.2\\n'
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
            repository = "/".join(name.split("/")[:2])
            self.options.append(f"--local-repository={repository}@{commit}={folder / repository}")
        (folder / "caches").mkdir()
        (folder / "bin").mkdir()
        for name, script in {"uv": UV, "scorecard": LAUNCHER}.items():
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)

    def start(self, workflow, event="push", payload=None, ref="refs/heads/main", options=OWN_RUNNER):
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
            "CACHES": self.folder / "caches",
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

    def uv_calls(self):
        """Of the last run: UV_PYTHON and the arguments of each call."""
        return self.steps_file.with_suffix(".uv").read_text().splitlines()

    def steps(self):
        """Of the last run: each command's name, its process, and whether it was given the token."""
        rows = map(str.split, self.steps_file.read_text().splitlines())
        return [(name, int(process), given == "1") for name, process, given in rows]


def _stand_in(name):
    script, inputs = STAND_INS[name]
    variables = {key.upper().replace("-", "_").replace("PATH", "FOLDER"): f"${{{{ inputs.{key} }}}}" for key in inputs}
    step = {"id": "it", "shell": "bash", "run": script, "env": variables}
    inputs = {key: {"default": ""} for key in inputs}
    outputs = {key: {"value": f"${{{{ steps.it.outputs.{key} }}}}"} for key in ("token", "cache-hit")}
    runs = {"using": "composite", "steps": [step]}
    return yaml.safe_dump({"name": name, "inputs": inputs, "outputs": outputs, "runs": runs})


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
def test_a_push_to_main_runs_the_tests(act):
    act.run(OWN / "test.yml", options=HOSTED)
    assert act.uv_calls()[-1] == "any run pytest"


@needs_act
@pytest.mark.parametrize("workflow", [TEMPLATES / "scorecard-sweep.yml", OWN / "sweep.yml"], ids=lambda path: path.name)
def test_with_no_runner_of_ours_a_sweep_measures_what_a_hosted_one_can(act, team, github, workflow):
    team.project.models({"tag": "m", "runner": "ubuntu-latest"}, "big")
    shutil.copy(ACTION, team.project.root)
    team.push()
    act.options.remove("--platform=self-hosted=-self-hosted")
    log = act.run(workflow, options=HOSTED)
    assert "Skipped big, which needs a self-hosted runner" in log and "unsupported platform" not in log
    for row in (PERFECT, "| big | – | – | – |"):
        assert row in github.read(RESULTS, "SCORECARD.md")


@needs_act
def test_a_hosted_runner_keeps_the_embedded_model_but_not_its_source(act, team):
    """The launcher stands in for the measuring: a real engine would take minutes, and the network."""
    team.project.write("models.yaml", [{"tag": "small", "local": {"hub": "team/small"}}])
    team.push()
    download = """[ "$3" != measure ] || {
      [ -e ~/.cache/scorecard/small.gguf ] || echo Downloading
      mkdir -p ~/.cache/{scorecard,huggingface/hub} && cd ~/.cache && touch scorecard/small.gguf huggingface/hub/blob
      mkdir -p scorecard/prefixes && touch scorecard/prefixes/tools.state
      ln -s blob huggingface/hub/model.safetensors && echo downloaded=true >> "$GITHUB_OUTPUT"
      exit
    }
    exec"""
    (act.folder / "bin/scorecard").write_text(LAUNCHER.replace("exec", download))
    assert "Downloading" in act.run(TEMPLATES / "scorecard-sweep.yml", options=HOSTED)
    [cache] = (act.folder / "caches").iterdir()
    with tarfile.open(cache) as archive:
        assert [member.name for member in archive if not member.isdir()] == [".cache/scorecard/small.gguf"]
    shutil.rmtree(act.folder / "home/.cache/scorecard")
    assert "Downloading" not in act.run(TEMPLATES / "scorecard-sweep.yml", options=HOSTED)


@needs_act
def test_the_action_installs_a_gpu_build_by_its_own_python_and_makes_an_apps_token_last(act, team, github, tmp_path):
    text = (TEMPLATES / "scorecard-sweep.yml").read_text()
    inputs = {"token": READ_ONLY, "app-client-id": "1", "app-private-key": TOKEN}
    (workflow := tmp_path / "app.yml").write_text(text + "".join(f"          {k}: '{v}'\n" for k, v in inputs.items()))
    act.run(workflow, options=[*OWN_RUNNER, "--var=SCORECARD_GPU=cu128", "--env=UV_PYTHON=3.10"])
    assert [name for name, _, _ in act.steps()] == ["restore", "measure", "app", "publish"]
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")
    sync, _, install = act.uv_calls()
    assert re.fullmatch(r"any sync .* --extra local", sync)
    assert re.fullmatch(r"any pip install .* --index https://\S+/whl/cu128 xllamacpp==1.2", install)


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
    if "pull_request" in triggers:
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
