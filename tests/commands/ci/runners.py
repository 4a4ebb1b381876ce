"""A team's repository on the stand-in for GitHub, and jobs that run the action's commands in this process."""

import json
import shutil
import subprocess
from contextlib import chdir
from copy import copy
from itertools import count

import pytest
from click.testing import CliRunner

from scorecard.cli import main
from tests.commands.ci.github import REPOSITORY, TOKEN, GitHub

RESULTS = "scorecard-results/main"


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github") as stand_in:
        yield stand_in


@pytest.fixture
def team(two_servers, github, tmp_path):
    """The `two_servers` project on main. A whole sweep of it is six trials."""
    team = Team(two_servers, github, tmp_path)
    team.push()
    return team


class Team:
    """`project` is the author's own clone."""

    def __init__(self, project, github, folder):
        self.project, self.github, self.folder = project, github, folder
        self._numbers = count()
        project.git("init", "-q", "--initial-branch=main")

    def push(self, branch="main"):
        self.project.commit()
        self.project.git("push", "-q", str(self.github.bare), f"HEAD:refs/heads/{branch}")

    def merge(self, branch=RESULTS):
        """Squashes a pull request into the author's branch, pushes that to main, and leaves its branch behind."""
        self.project.git("pull", "-q", "--squash", "--no-rebase", "--ff", str(self.github.bare), branch)
        self.push()
        for pull in self.github.pulls:
            pull["state"] = "closed" if pull["head"] == branch else pull["state"]

    def propose(self, branch="topic"):
        """Pushes the author's work as a pull request with its test merge, and returns the event."""
        self.push(branch)
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        merge = self.github.git(*identity, "commit-tree", "-p", "main", "-p", branch, "-mMerge", f"{branch}^{{tree}}")
        self.github.git("update-ref", "refs/pull/7/merge", merge)
        return {"number": 7, "pull_request": {"number": 7, "head": {"ref": branch}, "base": {"ref": "main"}}}

    def job(self, ref="refs/heads/main", **options):
        return Job(self, self.folder / f"job{next(self._numbers)}", ref, **options)

    def sweep(self, *selection, how="pull-request", exit=0, **options):
        """The steps of `command: sweep`."""
        job = self.job(**options)
        job.step("restore", "sweep")
        job.step("measure", *selection, exit=exit)
        job.step("publish", f"--as={how}")
        return job

    def review(self, event, exit=0, **options):
        """The steps of `command: review`."""
        job = self.job("refs/pull/7/merge", event=event, **{"depth": 2} | options)
        job.step("review", exit=exit)
        job.step("comment")
        return job

    def trials(self, branch, folder=""):
        """The model, fingerprint and repeat of each stored trial."""
        names = [name for name in self.github.files(branch) if name.startswith(folder) and name.endswith(".jsonl")]
        records = [json.loads(row) for name in names for row in self.github.read(branch, name).splitlines()]
        return [(r["model"], r["fingerprint"], r["repeat"]) for r in records if r["kind"] == "trial"]

    def clone(self, branch):
        """The project as anyone would find it on that branch."""
        clone = copy(self.project)
        clone.root = self.job(branch).checkout
        return clone


class Job:
    """Starts from a shallow checkout with no remote and no credentials. Jobs on one `machine` share its state."""

    def __init__(self, team, folder, ref, *, machine="gpu", config=".", event=None, token=TOKEN, depth=1):
        self.checkout, self.config, self.token, self.log = folder / "checkout", config, token, ""
        self.checkout.mkdir(parents=True)
        fetch = ("fetch", "-q", f"--depth={depth}", team.github.bare.as_uri(), ref)
        for step in (("init", "-q"), fetch, ("checkout", "-q", "FETCH_HEAD")):
            subprocess.run(["git", *step], cwd=self.checkout, check=True, capture_output=True)
        (folder / "event.json").write_text(json.dumps(event or {}))
        self._output, self._summary = folder / "output", folder / "summary"
        self.variables = {
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SERVER_URL": team.github.url,
            "GITHUB_API_URL": f"{team.github.url}/api",
            "GITHUB_REF": ref,
            "GITHUB_EVENT_NAME": "pull_request" if event else "push",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_OUTPUT": str(self._output),
            "GITHUB_STEP_SUMMARY": str(self._summary),
            "RUNNER_TEMP": str(folder / "temp"),
            "XDG_STATE_HOME": str(team.folder / machine),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def step(self, name, *arguments, exit=0):
        token = self.token if name in ("restore", "publish", "comment") else None
        with chdir(self.checkout):
            result = CliRunner().invoke(
                main,
                [f"--config={self.config}", "ci", name, *arguments],
                env=self.variables | {"SCORECARD_TOKEN": token},
                catch_exceptions=False,
            )
        self.log += result.output
        assert result.exit_code == exit, result.output
        return result.output

    def collect(self, *artifacts):
        """What download-artifact does with these folders."""
        for number, folder in enumerate(artifacts):
            shutil.copytree(folder, f"{self.outputs['parcel']}/artifact{number}")

    @property
    def outputs(self):
        return dict(row.split("=", 1) for row in self._output.read_text().splitlines())

    @property
    def summary(self):
        return self._summary.read_text(encoding="utf-8")
