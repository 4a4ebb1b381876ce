"""Hashes of the settings and files that decide what an executed server does."""

import hashlib
from pathlib import Path

from scorecard.errors import BadInput, Place
from scorecard.jsontext import hash_of
from scorecard.project.files import find_files
from scorecard.project.server_secrets import without_secrets
from scorecard.records import Server

_CACHES = {"__pycache__", "node_modules", ".git", ".venv", ".DS_Store", "Thumbs.db"}


def hash_setup(server: Server, root: Path, place: Place, outputs: list[Path]) -> str:
    """A hash of the launch, the fixture and the watched files, without caches, line ends or the sweep's `outputs`."""
    fixture = []
    if server.fixture:
        folder = root / server.fixture
        if not folder.is_dir():
            raise BadInput(f"the fixture '{server.fixture}' is not a folder. Check the path.", place)
        fixture = _hash_files(list(folder.rglob("*")), folder)
    watched = []
    for pattern in server.watch:
        files = watched_by(pattern, root)
        if not files:
            raise BadInput(f"'watch' pattern '{pattern}' matches no file. Correct it.", place)
        watched += [file for file in files if not any(file.is_relative_to(output) for output in outputs)]
    return hash_of([fixture, _hash_files(watched, root), hash_launch(server)])


def watched_by(pattern: str, root: Path) -> list[Path]:
    """The files that an entry of `watch` names. A folder stands for everything in it."""
    return find_files(root, (f"{pattern}/**" if (root / pattern).is_dir() else pattern,))


def hash_launch(server: Server) -> str:
    """A hash of how the server is reached, without its secrets.

    Variables enter as they are written, so that the hash needs none to be set and is the same on every machine.
    """
    return hash_of({key: value for key, value in without_secrets(server).items() if value})


def _hash_files(files: list[Path], base: Path) -> list[tuple[str, str]]:
    hashes = {}
    for file in files:
        name = file.relative_to(base) if file.is_relative_to(base) else file
        cached = file.suffix == ".pyc" or any(p in _CACHES or (p[0], p[-6:]) == (".", "_cache") for p in name.parts)
        if file.is_file() and not cached:
            data = file.read_bytes()
            text = data if b"\0" in data else data.replace(b"\r\n", b"\n")
            hashes[name.as_posix()] = hashlib.sha256(text).hexdigest()
    return sorted(hashes.items())
