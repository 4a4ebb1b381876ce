"""What GitHub's runner tells a step, and where a project's work is kept between steps, jobs and runs."""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from scorecard.commands.ci.github import GitHub
from scorecard.commands.ci.remote import Remote
from scorecard.commands.ci.render import SUMMARY_BYTES, cut
from scorecard.errors import BadInput
from scorecard.jsontext import hash_of
from scorecard.project.load import CONFIG
from scorecard.store.git import repository_of

RESULTS_BRANCHES = "scorecard-results/"


class Context:
    def __init__(self, config: Path) -> None:
        # The token leaves the environment before any project is read, so no ${VARIABLE} or child process gets it.
        self._token = os.environ.pop("SCORECARD_TOKEN", "").strip()
        self.repository = _variable("GITHUB_REPOSITORY")
        if (checkout := repository_of(config.parent)) is None:
            raise BadInput(f"{config} is not in a git checkout. Run actions/checkout first, and check `config`.")
        self.checkout = checkout.resolve()
        self.config = config.parent.resolve() / config.name
        path = self.config.relative_to(self.checkout)
        # The name tells the projects of one repository apart. It is empty for a scorecard.yaml at the top.
        self.name = "-".join(re.findall(r"\w+", str(path.parent if path.name == CONFIG else path)))
        self.key = hash_of(path.as_posix())[:8]

    @cached_property
    def branch(self) -> str:
        """The branch that a sweep measures and publishes to."""
        event, ref = _variable("GITHUB_EVENT_NAME"), _variable("GITHUB_REF")
        if event.startswith("pull_request"):
            raise BadInput(
                f"a sweep does not run on `{event}`, which a fork can set off. "
                "To measure a branch, run the sweep workflow by hand and choose that branch."
            )
        if not ref.startswith("refs/heads/") or ref.startswith(f"refs/heads/{RESULTS_BRANCHES}"):
            raise BadInput(f"a sweep cannot publish to {ref}. Run it on a branch of your own.")
        return ref.removeprefix("refs/heads/")

    @property
    def results_branch(self) -> str:
        return RESULTS_BRANCHES + "--".join(filter(None, (self.branch, self.name)))

    @property
    def pull_request(self) -> dict[str, Any]:
        pull: dict[str, Any] | None = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes()).get("pull_request")
        if not pull or _variable("GITHUB_EVENT_NAME") != "pull_request":
            raise BadInput("a review runs on the `pull_request` event only. Change the workflow's trigger.")
        return pull

    @property
    def spool(self) -> Path:
        """The folder of this machine's unpublished journals. Jobs clean the checkout and RUNNER_TEMP, but not this."""
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        return state / "scorecard" / self.repository / f"{self.key}-{hash_of(self.branch)[:8]}"

    @property
    def scratch(self) -> Path:
        """A folder for files that later steps of this job read."""
        return Path(_variable("RUNNER_TEMP")) / f"scorecard-{self.key}"

    @property
    def parcel(self) -> Path:
        """A folder with the tool lists that this job has seen and, in a fleet, the journals that it hands over."""
        return self.scratch / "parcel"

    @cached_property
    def remote(self) -> Remote:
        return Remote(self.checkout, f"{_variable('GITHUB_SERVER_URL')}/{self.repository}", self._needed_token())

    @cached_property
    def github(self) -> GitHub:
        return GitHub(_variable("GITHUB_API_URL"), self.repository, self._needed_token())

    def output(self, **values: object) -> None:
        """Each value must be one line."""
        with Path(_variable("GITHUB_OUTPUT")).open("a", encoding="utf-8") as file:
            file.writelines(f"{name}={value}\n" for name, value in values.items())

    def summarise(self, markdown: str) -> None:
        Path(_variable("GITHUB_STEP_SUMMARY")).write_bytes(cut(markdown, SUMMARY_BYTES).encode())

    def _needed_token(self) -> str:
        if not self._token:
            raise BadInput("this step needs a token in SCORECARD_TOKEN. Check the action's `token` input.")
        return self._token


def _variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise BadInput(f"{name} is not set. `scorecard ci` runs in GitHub Actions; elsewhere use `scorecard sweep`.")
    return value
