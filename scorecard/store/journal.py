"""Append-only files with a line per record. Each process writes its own file, so merging is copying."""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import TypeAdapter

from scorecard.errors import BadInput, Place
from scorecard.records import Opinion, Trial
from scorecard.records.pruning import CellHistory, PrunedJournal
from scorecard.records.trial import (
    FORMAT,
    DigestChange,
    EndedEarly,
    FirstTokens,
    Held,
    Record,
    TemplateCheck,
    ToolList,
    WrittenText,
)

_KINDS: dict[str, type] = {
    "trial": Trial,
    "tools": ToolList,
    "template": TemplateCheck,
    "digest": DigestChange,
    "held": Held,
    "opinion": Opinion,
    "written": WrittenText,
    "ended": EndedEarly,
    "first_tokens": FirstTokens,
    "history": CellHistory,
    "pruned": PrunedJournal,
}
_HEADS = {kind: f'{{"format":{FORMAT},"kind":"{name}",'.encode() for name, kind in _KINDS.items()}
_NAME = re.compile(r"\d{6}-[0-9a-f]{8}(\+\d+)*")
# The start of a record of any format, even if another tool has respaced it
_RECORD = re.compile(rb'\W*"format": ?\d+(, ?"kind":|\})')
_LARGEST = 1 << 40  # A position is a journal's number times this many bytes, plus an offset.


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(record: Record) -> bytes:
    kind: type = type(record)
    return _HEADS[kind] + _adapter(kind).dump_json(record, exclude_defaults=True)[1:] + b"\n"


def decode(line: bytes) -> Record | None:
    """None for a blank line. Raises ValueError for a damaged line, and BadInput for one that a newer release wrote."""
    if not (line := line.removeprefix(b"\xef\xbb\xbf").strip(b"\0 \t\r\n")):
        return None
    kind = next((kind for kind, head in _HEADS.items() if line.startswith(head)), None)
    if kind is None:  # The line has another format, or some other tool has respaced it.
        fields = json.loads(line)
        if not isinstance(fields, dict):
            raise ValueError("not a record")
        refuse_newer(fields.get("format"))
        if (kind := _KINDS.get(str(fields.get("kind")))) is None or fields.get("format") != FORMAT:
            raise ValueError("not a record")
    record: Record = _adapter(kind).validate_json(line)
    return record


def refuse_newer(format: Any, place: Place | None = None) -> None:
    if isinstance(format, int) and format > FORMAT:
        message = f"this has format {format}, which is newer than this release reads ({FORMAT}). Upgrade scorecard."
        raise BadInput(message, place)


def new_journal(folder: Path) -> Path:
    """The name says nothing of the machine, as journals are checked in."""
    return folder / f"{datetime.now(UTC):%H%M%S}-{secrets.token_hex(4)}.jsonl"


def journals_in(folder: Path) -> list[Path]:
    """Users keep files of their own here too. A journal is known by its name or, once renamed, by its first lines."""
    files = (path for path in sorted(folder.glob("**/*.jsonl")) if path.is_file())
    return [path for path in files if _NAME.fullmatch(path.stem) or _starts_with_records(path)]


def _starts_with_records(path: Path) -> bool:
    with path.open("rb") as file:
        return any(map(_RECORD.match, islice(file, 10)))


class Journals:
    """Reads the journals in `source`, and appends to a journal of its own in `folder`. Either may be absent."""

    def __init__(self, source: Path | None, folder: Path | None, warn: Callable[[str], None]) -> None:
        self._source = source
        self._folder = folder
        self._warn = warn
        self._read: dict[Path, tuple[int, int]] = {}  # each journal's number, and the bytes taken from it so far
        self._paths: list[Path] = []  # by number
        self._warned: set[Path] = set()
        self._own: Path | None = None
        self._file: BinaryIO | None = None

    def read_new(self, put_off: Callable[[bytes, int], bool] = lambda line, position: False) -> Iterator[Record]:
        """The records that no earlier call gave, and that this process did not write.

        `put_off` may take a line instead, with the position at which `fetch` finds that line again.
        """
        for path in journals_in(self._source) if self._source else ():
            if path != self._own:
                yield from self._read_rest(path, put_off)

    def fetch(self, position: int) -> Trial | None:
        """The trial on a line that was put off, or None if the line is damaged."""
        number, offset = divmod(position, _LARGEST)
        with (path := self._paths[number]).open("rb") as file:
            if os.fstat(file.fileno()).st_size < self._read[path][1]:
                raise BadInput(f"{os.path.relpath(path)} was cut or pruned while this command ran. Run it again.")
            file.seek(offset)
            record = self._decode(file.readline(), path, offset)
        return record if isinstance(record, Trial) else None

    def _read_rest(self, path: Path, put_off: Callable[[bytes, int], bool]) -> Iterator[Record]:
        if path not in self._read:
            self._read[path] = len(self._paths), 0
            self._paths.append(path)
        number, offset = self._read[path]
        start = number * _LARGEST
        with path.open("rb", buffering=1 << 20) as file:
            file.seek(offset)
            for line in file:
                if not put_off(line, start + offset):
                    if record := self._decode(line, path, offset):
                        yield record
                    elif not line.endswith(b"\n"):
                        break  # A crash tore this last line, or another process is writing it right now.
                offset += len(line)
        self._read[path] = number, offset

    def _decode(self, line: bytes, path: Path, offset: int) -> Record | None:
        """Warns of the first damaged line that is met in each journal."""
        try:
            return decode(line)
        except BadInput as error:
            raise BadInput(error.message, _place(path, offset)) from None
        except (ValueError, RecursionError):
            if line.endswith(b"\n") and path not in self._warned:
                self._warned.add(path)
                self._warn(f"{_place(path, offset)}: skipped this damaged line. A sweep measures what was lost.")
            return None

    def append(self, record: Record, date: str) -> None:
        """Hands the line to the system before returning, so that it survives `kill -9`."""
        if self._folder is None:
            return
        try:
            if self._file is None:
                self._own = new_journal(self._folder / date)
                self._own.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._own.open("xb", buffering=0)
            line = encode(record)
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._file = None  # The last line may be torn, so the next record has to start a new file.
            raise OSError(error.errno, error.strerror, str(self._own)) from None

    def close(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())
            self._file.close()
            self._file = None


def _place(path: Path, offset: int) -> Place:
    with path.open("rb") as file:
        return Place(os.path.relpath(path), 1 + file.read(offset).count(b"\n"))
