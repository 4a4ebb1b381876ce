"""Adds tasks to the end of a task file, and leaves every earlier byte of the file as it is."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any

from scorecard.errors import BadInput, Place
from scorecard.project.document import read_yaml
from scorecard.project.files import shown_path
from scorecard.project.write import folder_for, render_tasks
from scorecard.records import Project


def task_file(project: Project, server: str) -> Path:
    """The server's first list of tasks that can be extended, or else a new file that `tasks` would find."""
    tasks = (task for task in project.tasks if server in (task.server, task.combination) and not task.scenario)
    own = dict.fromkeys(Path(task.place.file).absolute() for task in tasks)
    for path in (*own, *_named_by(project, server)):
        if _extended(path, [{"prompt": "Would this fit?"}]):
            return path
    raise BadInput(
        f"no file in 'tasks' can take more tasks for '{server}'. Add a pattern such as scenarios/**/*.yaml.",
        Place(shown_path(project.config)),
    )


def with_tasks(path: Path, tasks: Sequence[dict[str, Any]]) -> bytes:
    """The file's new content."""
    if content := _extended(path, tasks):
        return content
    raise BadInput("tasks can no longer be added to its end. Run the command again.", Place(shown_path(path)))


def _named_by(project: Project, server: str) -> Iterator[Path]:
    folder = folder_for(server)
    for stem in ("tasks", "drafts"):
        for pattern in project.settings.tasks:
            name = re.sub(r"\*+(?=/)", folder, pattern).replace("*", stem)
            if not re.search(r"[?\[]", name) and project.root / name != project.root / project.settings.models:
                yield project.root / name


def _extended(path: Path, tasks: Sequence[dict[str, Any]]) -> bytes | None:
    """The longer file, or None if it would not read back right, as with a list in brackets or with UTF-16."""
    old = path.read_bytes() if path.exists() else b""
    margin = re.search(rb"(?m)^(?:\xef\xbb\xbf)?( *)-\s", old)
    text = indent(render_tasks(tasks), margin[1].decode() if margin else "")
    text = text if old else text.lstrip("\n")
    content = old + (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()
    with TemporaryDirectory() as folder:
        (trial := Path(folder, path.name)).write_bytes(content)
        try:
            before = read_yaml(path).value if old else []
            return content if isinstance(before, list) and read_yaml(trial).value == [*before, *tasks] else None
        except BadInput:
            return None
