"""The user's cache folder, and the short notes that commands keep there. All of it can be made again."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from scorecard.atomic import replacing


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "scorecard"


def recall(*key: object) -> str | None:
    try:
        return _note(key).read_text(encoding="utf-8")
    except OSError:
        return None


def remember(value: str, *key: object) -> None:
    """Keep `value` for `recall`. A cache that cannot be written only costs time."""
    note = _note(key)
    with suppress(OSError), replacing(note) as draft:
        draft.write_text(value, encoding="utf-8")


def _note(key: tuple[object, ...]) -> Path:
    return cache_folder() / "notes" / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
