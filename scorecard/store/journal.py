"""Append-only files with a line per record. Each process writes its own file, so merging is copying."""

import json
import os
import secrets
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import TypeAdapter

from scorecard.errors import BadInput, Place
from scorecard.records import Opinion, Trial
from scorecard.records.trial import FORMAT, DigestChange, Record, ToolList

_KINDS: dict[str, type] = {"trial": Trial, "tools": ToolList, "digest": DigestChange, "opinion": Opinion}
_HEADS = {kind: f'{{"format":{FORMAT},"kind":"{name}",'.encode() for name, kind in _KINDS.items()}


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(record: Record) -> bytes:
    kind: type = type(record)
    return _HEADS[kind] + _adapter(kind).dump_json(record, exclude_defaults=True)[1:] + b"\n"


def decode(line: bytes, place: Place) -> Record:
    """Raises ValueError for a damaged line, and BadInput for a line that a newer release wrote."""
    kind = next((kind for kind, head in _HEADS.items() if line.startswith(head)), None)
    if kind is None:  # The line has another format, or some other tool has respaced it.
        fields = json.loads(line)
        if not isinstance(fields, dict):
            raise ValueError("not a record")
        refuse_newer(fields.get("format"), place)
        if (kind := _KINDS.get(str(fields.get("kind")))) is None or fields.get("format") != FORMAT:
            raise ValueError("not a record")
    record: Record = _adapter(kind).validate_json(line)
    return record


def refuse_newer(format: Any, place: Place) -> None:
    if isinstance(format, int) and format > FORMAT:
        message = f"this has format {format}, which is newer than this release reads ({FORMAT}). Upgrade scorecard."
        raise BadInput(message, place)


class Journals:
    """Reads the journals in `source`, and appends to a journal of its own in `folder`. Either may be absent."""

    def __init__(self, source: Path | None, folder: Path | None, warn: Callable[[str], None]) -> None:
        self._source = source
        self._folder = folder
        self._warn = warn
        self._read: dict[Path, tuple[int, int]] = {}  # bytes and lines taken from each journal so far
        self._own: Path | None = None
        self._file: BinaryIO | None = None

    def read_new(self) -> Iterator[Record]:
        """The records that no earlier call gave, and that this process did not write."""
        for path in sorted(self._source.glob("**/*.jsonl")) if self._source else ():
            if path != self._own and path.is_file():
                yield from self._read_rest(path)

    def _read_rest(self, path: Path) -> Iterator[Record]:
        offset, number = self._read.get(path, (0, 0))
        name, damaged = os.path.relpath(path), []
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    if text := line.removeprefix(b"\xef\xbb\xbf").strip(b"\0 \t\r\n"):
                        yield decode(text, Place(name, number + 1))
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):
                        break  # A crash tore this last line, or another process is writing it right now.
                    damaged.append(number + 1)
                offset, number = offset + len(line), number + 1
        self._read[path] = offset, number
        if damaged:
            more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
            self._warn(f"{name}:{damaged[0]}: skipped this damaged line{more}. A sweep measures what was lost.")

    def append(self, record: Record, date: str) -> None:
        """Hands the line to the system before returning, so that it survives `kill -9`."""
        if self._folder is None:
            return
        try:
            if self._file is None:
                # The name says nothing of the machine, as journals are checked in.
                self._own = self._folder / date / f"{datetime.now(UTC):%H%M%S}-{secrets.token_hex(4)}.jsonl"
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
