"""The result folder: one JSON file a session, at `<vendor>/<id>.json`."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from mcp_server.takeout.session import Session

SESSION = TypeAdapter(Session)


@dataclass(frozen=True)
class Changes:
    added: tuple[Session, ...]
    updated: tuple[Session, ...]
    unchanged: int


def load_sessions(folder: Path) -> list[Session]:
    """The stored sessions, newest first. A damaged file is left out until a sync rewrites it."""
    files = ((path, path.stat()) for path in sorted(folder.glob("*/*.json")))
    sessions = (_load(path, stat.st_mtime_ns, stat.st_size) for path, stat in files)
    return sorted(filter(None, sessions), key=lambda session: session.started, reverse=True)


def store_sessions(folder: Path, sessions: Iterable[Session]) -> Changes:
    """Keep the latest copy of each session. Nothing is deleted, and an older export undoes nothing."""
    stored = {(s.vendor, s.id): s for s in load_sessions(folder)}
    latest = {(s.vendor, s.id): s for s in sorted(sessions, key=_recency)}
    added = tuple(s for key, s in latest.items() if key not in stored)
    updated = tuple(s for key, s in latest.items() if key in stored and _recency(s) > _recency(stored[key]))
    for session in added + updated:
        _write(folder / session.vendor / f"{session.id}.json", session)
    return Changes(added, updated, len(latest) - len(added) - len(updated))


def _recency(session: Session) -> tuple[datetime, int]:
    return session.updated, len(session.messages)


@cache
def _load(path: Path, *_version: int) -> Session | None:
    try:
        return SESSION.validate_python(json.loads(path.read_bytes()))
    except ValueError:
        logging.warning("%s is damaged; sync_takeout restores it from the exports", path)
        return None


def _write(path: Path, session: Session) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_bytes(SESSION.dump_json(session, indent=2) + b"\n")
    draft.replace(path)
