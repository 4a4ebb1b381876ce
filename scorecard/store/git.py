"""What git knows about a project: whether it would track a path, and how the files stood at a ref."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import current_thread, main_thread

from scorecard.errors import BadInput
from scorecard.records import Project


def tracks_journals(project: Project) -> bool:
    """Whether git would track a new journal in the project's results folder."""
    journal = project.results.resolve() / "2000-01-01" / "journal.jsonl"
    try:
        return git(project.root, "check-ignore", "-q", "--", str(journal)).returncode == 1
    except FileNotFoundError:  # Without git, nothing is tracked.
        return False


def repository_of(folder: Path) -> Path | None:
    return next(
        (parent for parent in (folder.resolve(), *folder.resolve().parents) if (parent / ".git").exists()), None
    )


def commit_of(ref: str, folder: Path) -> str | None:
    return git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}").stdout.strip() or None


@contextmanager
def checked_out(ref: str, path: Path) -> Iterator[Path]:
    """Where `path` lies in a temporary copy of its repository at `ref`. The working tree is not touched."""
    if (repository := repository_of(path.parent)) is None:
        raise BadInput("this project is not in a git repository. Commit a scorecard first, then compare with it.")
    tree = git(repository, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{tree}}")
    if tree.returncode:
        raise BadInput(f"git knows no commit '{ref}'. Check the name; in a shallow clone, fetch it first.")
    with _temporary_folder() as folder:
        if problem := _export(repository, tree.stdout.strip(), folder / "tree", folder / "index"):
            raise BadInput(f"git could not read '{ref}': {problem}")
        yield folder / "tree" / path.parent.resolve().relative_to(repository.resolve()) / path.name


def _export(repository: Path, tree: str, copy: Path, index: Path) -> str | None:
    """Returns git's complaint, if any. A submodule whose commit has not been fetched stays an empty folder."""
    for step in (("read-tree", tree), ("checkout-index", "-a", f"--prefix={copy}/")):
        if (done := git(repository, "-c", "core.sparseCheckout=false", *step, GIT_INDEX_FILE=str(index))).returncode:
            return done.stderr.strip()
    for name, commit in submodules(repository, GIT_INDEX_FILE=str(index)).items():
        if (repository / name / ".git").exists():
            _export(repository / name, commit, copy / name, index)
    return None


def submodules(repository: Path, **variables: str) -> dict[str, str]:
    """The commit of each submodule, by path."""
    entries = (entry.partition("\t") for entry in _entries(repository, "ls-files", "--stage", **variables))
    return {name: about.split()[1] for about, _, name in entries if about.startswith("160000 ")}


def ignored(repository: Path) -> list[str]:
    """The files of the working tree that git ignores. A folder that holds no other files is one entry."""
    return _entries(repository, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")


def _entries(repository: Path, *arguments: str, **variables: str) -> list[str]:
    return git(repository, *arguments, "-z", **variables).stdout.split("\0")[:-1]


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    """SIGTERM and a hang-up would end the process at once and leave the folder, so they unwind the stack instead."""

    def stop(number: int, _frame: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)  # The signal may have interrupted the removal below.
        raise SystemExit(128 + number)

    folder = tempfile.mkdtemp(prefix="scorecard-base-")
    with ExitStack() as stack:
        for number in (n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) == signal.SIG_DFL and current_thread() is main_thread():
                stack.callback(signal.signal, number, signal.signal(number, stop))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield Path(folder).resolve()


def git(folder: Path, *arguments: str, input: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    command = ["git", "-C", str(folder), *arguments]
    env = os.environ | variables
    # A file's name need not be valid in any encoding.
    return subprocess.run(command, input=input, capture_output=True, errors="surrogateescape", env=env, check=False)
