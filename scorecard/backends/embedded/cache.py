"""What is kept in the user's cache folder between sweeps."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from scorecard.atomic import replacing

SPLIT = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "scorecard"


def parts(name: str) -> list[str]:
    """Every file of the GGUF model that `name` belongs to, in order. Large models come split."""
    if not (split := SPLIT.search(name)):
        return [name]
    stem, count = name[: split.start()], int(split[1])
    return [f"{stem}-{part:05}-of-{count:05}.gguf" for part in range(1, count + 1)] or [name]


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


def hash_weights(gguf: Path) -> str:
    """The SHA-256 of a model's files, read once for each size and modification time."""
    files = [Path(part) for part in parts(str(gguf))]
    stamp = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    if known := recall("digest", stamp):
        return known
    content = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: content)
    remember(content.hexdigest(), "digest", stamp)
    return content.hexdigest()


def _note(key: tuple[object, ...]) -> Path:
    return cache_folder() / "notes" / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
