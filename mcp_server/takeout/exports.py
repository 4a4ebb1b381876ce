"""Finds chats in a folder of exports, zipped or not. It opens files only to read, and extracts nothing."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from mcp_server.takeout import chatgpt, claude, gemini
from mcp_server.takeout.session import Session

T = TypeVar("T")
Report = Callable[[str], None]

MAX_BYTES = 2**30
MAX_ZIP_DEPTH = 2  # Some downloads wrap the export's zip in another.
# RuntimeError is zipfile's word for an encrypted member or an unknown compression.
UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, OSError)


def read_exports(folder: Path, report: Report) -> Iterator[Session]:
    """Every chat under `folder`. A damaged file or entry is reported, and the rest are still read."""
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            name = path.relative_to(folder).as_posix()
            yield from _read_file(name, path.stat().st_size, partial(io.FileIO, path), report)


def _read_file(
    name: str, size: int, open_file: Callable[[], IO[bytes]], report: Report, depth: int = 0
) -> Iterator[Session]:
    path = PurePosixPath(name.lower())
    if path.name.endswith((".tgz", ".tar.gz")):
        report(f"{name}: unpack it first; only zip archives are read")
    if path.suffix not in (".zip", ".json", ".html") or path.name.startswith("._"):  # macOS metadata
        return
    if path.suffix != ".zip" and size > MAX_BYTES:
        report(f"{name}: larger than the limit of 1 GiB")
        return
    try:
        with open_file() as file:
            if path.suffix == ".zip":
                yield from _read_zip(name, file, report, depth)
            elif path.suffix == ".json":
                yield from _read_json(name, json.load(file), report)
            else:
                cards = gemini.find_cards(file.read().decode(errors="replace"))
                yield from gemini.group_sessions(_read_each(name, cards, gemini.read_card, report))
    except UNREADABLE as error:
        report(f"{name}: cannot be read ({error}); download the export again")


def _read_zip(name: str, file: IO[bytes], report: Report, depth: int) -> Iterator[Session]:
    if depth == MAX_ZIP_DEPTH:
        report(f"{name}: zipped too deeply; unpack it first")
        return
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            opener = partial(archive.open, member)
            yield from _read_file(f"{name}/{member.filename}", member.file_size, opener, report, depth + 1)


def _read_json(name: str, document: Any, report: Report) -> Iterator[Session]:
    # Shape tells the vendors apart: two of them use the same file name, and Google translates its names.
    records = [r for r in (document if isinstance(document, list) else [document]) if isinstance(r, dict)]
    yield from _read_each(name, [r for r in records if "mapping" in r], chatgpt.read_conversation, report)
    yield from _read_each(name, [r for r in records if "chat_messages" in r], claude.read_conversation, report)
    activities = filter(gemini.is_activity, records)
    yield from gemini.group_sessions(_read_each(name, activities, gemini.read_activity, report))


def _read_each(name: str, entries: Iterable[Any], read: Callable[[Any], T | None], report: Report) -> list[T]:
    items, faults = [], []
    for number, entry in enumerate(entries, 1):
        try:
            if item := read(entry):
                items.append(item)
        except MISSHAPEN as error:
            faults.append(f"entry {number}: {f'no {error}' if isinstance(error, KeyError) else error}")
    if faults:
        report(f"{name}: {len(faults)} of its entries skipped, first {faults[0]}")
    return items
