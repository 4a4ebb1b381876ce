"""The files of a GGUF model, and their digest."""

import hashlib
import re
from pathlib import Path

from scorecard.cache import recall, remember

SPLIT = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


def parts(name: str) -> list[str]:
    """Every file of the GGUF model that `name` belongs to, in order. Large models come split."""
    if not (split := SPLIT.search(name)):
        return [name]
    stem, count = name[: split.start()], int(split[1])
    return [f"{stem}-{part:05}-of-{count:05}.gguf" for part in range(1, count + 1)] or [name]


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
