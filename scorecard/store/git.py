"""What git knows about a project: whether it would track a path, and how the files stood at a ref."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
    with tempfile.TemporaryDirectory(prefix="scorecard-base-") as folder:
        copy, index = Path(folder, "tree"), {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        for step in (("read-tree", tree.stdout.strip()), ("checkout-index", "-a", f"--prefix={copy}/")):
            if (done := git(repository, "-c", "core.sparseCheckout=false", *step, **index)).returncode:
                raise BadInput(f"git could not read '{ref}': {done.stderr.strip()}")
        yield copy / path.parent.resolve().relative_to(repository.resolve()) / path.name


def git(folder: Path, *arguments: str, input: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=input, capture_output=True, text=True, env=os.environ | variables, check=False)
