"""Where the overrides that a command has found go, and what the user has to do with them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place
from scorecard.project.files import find_files, shown_path
from scorecard.project.load import OUTPUTS
from scorecard.project.overrides import read_overrides_file
from scorecard.project.setups import watched_by
from scorecard.project.write import block_yaml, inline_yaml
from scorecard.records import Project


def check_out(out: Path, project: Project, others: Iterable[Path] = (), flag: str = "--out") -> None:
    """Raises BadInput if the file cannot be written, or has another use. Only --out may replace the overrides."""
    place = Place(shown_path(out))
    if not out.parent.is_dir():
        raise BadInput(f"its folder does not exist. Make it, or give {flag} another path.", place)
    if _holds_overrides(out, project):
        if flag == "--out":
            return
        others = [out]
    for path in (*others, *_files_of(project)):
        if out.samefile(path) if out.exists() and path.exists() else out.resolve() == path.resolve():
            raise BadInput(f"{flag} would replace this file of your project. Give it another path.", place)
    if _is_other_data(out.resolve(), project):
        raise BadInput(f"{flag} would replace this file, which is not for overrides. Give it another path.", place)


def _holds_overrides(path: Path, project: Project) -> bool:
    named = project.settings.overrides
    return isinstance(named, str) and path.exists() and path.samefile(project.root / named)


def _files_of(project: Project) -> Iterator[Path]:
    root, settings = project.root, project.settings
    yield from (project.config, root / settings.models, *(root / name for name in OUTPUTS))
    yield from find_files(root, settings.tasks)
    yield from (Path(place.file) for place in project.server_places.values())
    yield from (skill.path.parent / name for skill in project.skills for name in skill.files)
    patterns = {fixture.path for task in project.tasks for fixture in task.setup.fixtures.values()}
    for server in settings.servers.values():
        patterns.update(filter(None, (server.tools, server.env_file, server.fixture, *server.watch)))
    yield from (path for pattern in patterns for path in watched_by(pattern, root))


def _is_other_data(path: Path, project: Project) -> bool:
    """No setting names a journal, an image or a server's source, so these are told by their suffix and content."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return False
    try:
        if path.is_file():
            read_overrides_file(path, project.settings.servers)
    except BadInput:
        return True
    return path.is_relative_to(project.results.resolve())


def how_to_ship(overrides: dict[str, Any], column: str, out: Path | None, project: Project) -> str:
    """The overrides include today's, so they replace what the project has."""
    then = f"`scorecard sweep` then measures them, and `scorecard serve {column}` puts them in front of a client."
    if out is None:
        return f"Make this the `overrides` of scorecard.yaml. {then}\n\n{block_yaml({'overrides': overrides}).rstrip()}"
    path = Path(os.path.relpath(out.resolve(), project.root.resolve())).as_posix()
    if _holds_overrides(out, project):
        return f"Wrote {shown_path(out)}. {then}"
    return f"Wrote {shown_path(out)}. Name it in scorecard.yaml, as `overrides: {inline_yaml(path)}`. {then}"
