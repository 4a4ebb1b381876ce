"""What git knows about a project: whether it would track a path, and how the files stood at a ref."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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
    folder = folder.resolve()
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def commit_of(ref: str, folder: Path) -> str | None:
    return git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}").stdout.strip() or None


def first_parents(ref: str, folder: Path, most: int) -> list[str]:
    """The commit and those before it, as far as this clone has them. There are none outside a repository."""
    if repository_of(folder) is None:
        return []
    log = git(folder, "rev-list", "--first-parent", f"--max-count={most}", "--end-of-options", ref, "--")
    return log.stdout.split()


@contextmanager
def checked_out(ref: str, path: Path, results: Path | None = None) -> Iterator[Path]:
    """Where `path` lies in a temporary copy of its repository at `ref`. The working tree is not touched.

    A year's journals are slow to unpack. Those in `results` that have not changed since `ref` become links instead.
    """
    if (repository := repository_of(path.parent)) is None:
        raise BadInput("this project is not in a git repository. Commit a scorecard first, then compare with it.")
    tree = git(repository, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{tree}}")
    if tree.returncode:
        raise BadInput(f"git knows no commit '{ref}'. Check the name; in a shallow clone, fetch it first.")
    with _temporary_folder() as folder:
        linked = list(_link_journals(repository, tree.stdout.strip(), results, folder / "tree")) if results else []
        if problem := _export(repository, tree.stdout.strip(), folder / "tree", folder / "index", linked):
            raise BadInput(f"git could not read '{ref}': {problem}")
        yield folder / "tree" / path.parent.resolve().relative_to(repository.resolve()) / path.name


def _export(repository: Path, tree: str, copy: Path, index: Path, without: Iterable[str] = ()) -> str | None:
    """Returns git's complaint, if any. A submodule whose commit has not been fetched stays an empty folder."""
    options = {"input": "".join(f"{name}\0" for name in without), "GIT_INDEX_FILE": str(index)}
    removal = ("update-index", "--force-remove", "-z", "--stdin")
    for step in (("read-tree", tree), removal, ("checkout-index", "-a", f"--prefix={copy}/")):
        if (done := git(repository, "-c", "core.sparseCheckout=false", *step, **options)).returncode:
            return done.stderr.strip()
    for name, commit in submodules(repository, GIT_INDEX_FILE=str(index)).items():
        if (repository / name / ".git").exists():
            _export(repository / name, commit, copy / name, index)
    return None


def unchanged_journals(folder: Path, ref: str) -> list[str]:
    """The journals in a folder that are as `ref` holds them, by their paths in that folder."""
    held = git(folder, "ls-tree", "-rz", "--name-only", ref).stdout.split("\0")
    changes = git(folder, "diff", "-z", "--name-only", "--no-renames", "--relative", ref, "--", ".")
    same = set() if changes.returncode else set(held) - set(changes.stdout.split("\0"))
    journals = (name for name in sorted(same) if name.endswith(".jsonl"))
    return [name for name in journals if (folder / name).is_file() and not (folder / name).is_symlink()]


def _link_journals(repository: Path, tree: str, results: Path, copy: Path) -> Iterator[str]:
    """Yields the path of each journal that it has linked. Not every system allows links."""
    for name in unchanged_journals(results, tree) if repository_of(results) == repository else ():
        journal = (results.resolve() / name).relative_to(repository)
        with suppress(OSError):
            (copy / journal).parent.mkdir(parents=True, exist_ok=True)
            (copy / journal).symlink_to(repository / journal)
            yield journal.as_posix()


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
