"""A checkout's repository on GitHub, through git. No branch, index or file of the checkout is touched."""

import base64
import tempfile
from collections.abc import Iterable
from pathlib import Path

from scorecard.errors import BadInput
from scorecard.secrets import Secrets
from scorecard.store.git import commit_of, git

_NAME, _EMAIL = "github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com"
_IDENTITY = {
    f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in (("NAME", _NAME), ("EMAIL", _EMAIL))
}


class GitFailed(BadInput):
    """A git command exited with an error, as when a push is rejected."""


class Remote:
    def __init__(self, checkout: Path, url: str, token: str) -> None:
        """The token reaches git in the environment of its own process: no file and no command line holds it."""
        self._checkout, self._url, self._secrets = checkout, url, Secrets()
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        for secret in (token, login):
            self._secrets.add(secret)
        self._login = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": "3"}
        header = f"http.{url}.extraHeader"
        # The empty header drops the one that actions/checkout may have left.
        settings = [("credential.helper", ""), (header, ""), (header, f"Authorization: Basic {login}")]
        for number, (key, value) in enumerate(settings):
            self._login |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}

    def fetch(self, *branches: str) -> list[str | None]:
        """The newest commit of each branch, fetched with its parent, or None where there is no such branch."""
        refs = [f"refs/heads/{branch}" for branch in branches]
        listed = (row.split("\t") for row in self._git("ls-remote", self._url, *refs, **self._login).splitlines())
        tips = {ref: commit for commit, ref in listed if ref in refs}
        if wanted := [commit for commit in tips.values() if commit != commit_of("HEAD", self._checkout)]:
            depth = ["--depth=2"] if self._git("rev-parse", "--is-shallow-repository") == "true" else []
            self._git("fetch", "--no-tags", "--no-recurse-submodules", *depth, self._url, *wanted, **self._login)
        return [tips.get(ref) for ref in refs]

    def commit(self, parent: str, tree: Path, files: Iterable[Path], message: str) -> str:
        """A commit on no branch: `parent`, with these files of the working tree at `tree`."""
        names = "".join(f"{file.resolve().relative_to(tree.resolve()).as_posix()}\0" for file in files)
        with tempfile.TemporaryDirectory(prefix="scorecard-index-") as folder:
            index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            where = (f"--git-dir={self._git('rev-parse', '--absolute-git-dir')}", "-C", str(tree), "--work-tree=.")
            self._git("read-tree", parent, **index)
            self._git(*where, "update-index", "--add", "-z", "--stdin", input=names, **index)
            content = self._git("write-tree", **index)
        return self._git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, content, **_IDENTITY)

    def changes(self, commit: str) -> str:
        """A text that is empty for an empty commit, and equal for two commits that make the same changes."""
        return self._git("diff-tree", "-r", "--no-commit-id", "-m", commit)

    def push(self, commit: str | None, branch: str, *, replacing: str | None) -> None:
        """Raises GitFailed unless the branch still stands at `replacing`. None stands for no branch."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{replacing or ''}"
        self._git("push", "--no-follow-tags", lease, self._url, f"{commit or ''}:{ref}", **self._login)

    def _git(self, *arguments: str, **options: str) -> str:
        # A hook would see the token, and the servers that ran in this checkout could have written one.
        settings = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.sparseCheckout=false", "gc.auto=0")
        done = git(self._checkout, *(word for setting in settings for word in ("-c", setting)), *arguments, **options)
        if done.returncode:
            raise GitFailed(f"git said: {self._secrets.hide(done.stderr.strip())}")
        return done.stdout.strip()
