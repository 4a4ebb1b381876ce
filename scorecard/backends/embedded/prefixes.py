"""The saved states of slots, in a folder that any number of processes may share.

A prefix is two files: the state as llama.cpp wrote it, and a list of its tokens. Both are named after the engine's key
and a checksum of that key and the state. llama.cpp would restore a state with damaged values, or one from other weights
of the same shape, so a state is used only if it matches its name.
"""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scorecard.cache import cache_folder

CAP = 4 << 30  # bytes, for the prefixes of all models together

Tokens = Sequence[int]


def prefix_folder() -> Path:
    return cache_folder() / "prefixes"


def shared_length(one: Tokens, other: Tokens) -> int:
    """The number of tokens with which both begin."""
    differences = (position for position, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


@dataclass(frozen=True, eq=False)
class Prefix:
    state: Path
    tokens: Tokens


class Prefixes:
    """The prefixes of one engine. `key` is a hash of all that affects a state, apart from its tokens."""

    def __init__(self, folder: Path, key: str, cap: int = CAP) -> None:
        self._folder = folder
        self._key = key
        self._cap = cap
        self._listed: dict[Path, Prefix | None] = {}  # None for a list of tokens that cannot be read

    def closest(self, tokens: Tokens) -> Prefix | None:
        """The prefix that shares the most with `tokens`. The folder is listed anew, as others may have saved one."""
        states = self._folder.glob(f"{self._key}-*.state")
        self._listed = {state: self._listed.get(state) or _read(state) for state in states}
        prefixes = filter(None, self._listed.values())
        return max(prefixes, key=lambda prefix: shared_length(prefix.tokens, tokens), default=None)

    def claim(self, prefix: Prefix) -> None:
        """Checks a prefix and marks it as just used. Raises OSError, after removing it, if it is damaged or gone."""
        try:
            if self._name_for(prefix.state) != prefix.state:
                raise OSError(f"{prefix.state} does not match its checksum")
            prefix.state.touch()
        except OSError:
            _remove(prefix.state)
            raise

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Where the engine may write a state for `add`. A draft that a killed process leaves is never read."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # A state holds a user's prompt.
        draft = self._folder / f"{uuid.uuid4().hex}.draft"
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def add(self, draft: Path, tokens: Tokens) -> Prefix:
        """The state gets its name last, so whoever finds it finds its tokens too."""
        state = self._name_for(draft)
        state.with_suffix(".tokens").write_text(json.dumps(tokens))
        draft.replace(state)
        self._trim()
        return Prefix(state, tokens)

    def _name_for(self, file: Path) -> Path:
        with file.open("rb") as stream:
            checksum = hashlib.file_digest(stream, lambda: hashlib.sha256(self._key.encode()))
        return self._folder / f"{self._key}-{checksum.hexdigest()[:32]}.state"

    def _trim(self) -> None:
        """Removes what was used longest ago, until the folder is within the cap and within half of its disk's room."""
        files = []
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):  # Another process may be trimming too.
                files.append((file, file.stat()))
        size = sum(status.st_size for _, status in files)
        cap = min(self._cap, (size + shutil.disk_usage(self._folder).free) // 2)
        for file, status in sorted(files, key=lambda entry: entry[1].st_mtime_ns):
            if size > cap and not (file.suffix == ".tokens" and file.with_suffix(".state").exists()):
                size -= status.st_size
                _remove(file)


_TOKENS = TypeAdapter(list[int])


def _read(state: Path) -> Prefix | None:
    """Wrong tokens could only cost time, because the engine compares a prompt with those in the state itself."""
    try:
        return Prefix(state, _TOKENS.validate_json(state.with_suffix(".tokens").read_bytes()))
    except (OSError, ValidationError):
        return None


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink(missing_ok=True)
        file.with_suffix(".tokens").unlink(missing_ok=True)
