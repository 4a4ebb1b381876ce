"""What ${TRIAL_DIR} stands for outside a trial."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from scorecard.commands.console import say
from scorecard.errors import BadInput
from scorecard.project.variables import TRIAL_DIR
from scorecard.records import Project
from scorecard.records.fields import VARIABLE
from scorecard.servers.fixture import TrialDir

HEADER = "Scorecard-Trial-Dir"


def needs_folder(project: Project, name: str) -> bool:
    """A default, as in ${TRIAL_DIR:-data}, changes nothing, because a sweep never uses it."""
    return "TRIAL_DIR" in dict(
        VARIABLE.findall(repr((project.settings.servers[name].reach, project.overrides.get(name))))
    )


def read_folder(given: str) -> Path:
    if not (folder := Path(given).expanduser().absolute()).is_dir():
        remedy = "Put the folder that the server is to work in into TRIAL_DIR, or give it with --trial-dir."
        raise BadInput(f"TRIAL_DIR is {given}, which is not a folder. {remedy}")
    return folder


def folder_asked_for(headers: Mapping[str, str], folder: Path | None) -> Path | None:
    """A client on HTTP may narrow the folder, as a sweep does for each trial. It can never leave it."""
    if folder is None or (asked := headers.get(HEADER)) is None:
        return folder
    with suppress(OSError, ValueError, RuntimeError):
        if (inner := (folder / asked).resolve()).is_relative_to(folder.resolve()) and inner.is_dir():
            return inner
    problem = f"{HEADER} names no folder inside that of --trial-dir. For a sweep, set its TMPDIR to that folder."
    say(f"A client was turned away: {problem}")
    raise BadInput(problem)


@contextmanager
def stand_in(project: Project, name: str) -> Iterator[Path]:
    """A copy of the fixture, for a client that gave no folder. It is kept if anything was written to it."""
    fixture = project.settings.servers[name].fixture
    copy = TrialDir(project.root / fixture if fixture else None)
    remedy = "To work on your own files, set the variable TRIAL_DIR to their folder."
    say(f"For '{name}', {TRIAL_DIR} is a temporary folder, which the next start will not see. {remedy}")
    try:
        yield copy.path
    finally:
        if copy.observe("*", read=False, changes_only=True):
            kept = shutil.move(copy.path, tempfile.mkdtemp(prefix="scorecard-kept-"))
            say(f"What '{name}' wrote is now in {kept}. {remedy}")
        copy.remove()
