"""Reading a user's file within the size limit, with a message where it cannot be read."""

import io
import json
import os
from pathlib import Path
from typing import Any

from scorecard import jsontext, limits
from scorecard.errors import BadInput, Place


def shown_path(path: Path) -> str:
    """A path as the user can open it from where they stand."""
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)


def read_bytes(path: Path, named_at: Place | None = None, limit: int = limits.FILE_BYTES) -> bytes:
    """`named_at` is the line that pointed to the file, which gets the blame if it is not there."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read {shown_path(path)}: {error.strerror}. Check the path.", named_at) from None
    if len(data) > limit:
        size = f"{limit / limits.MB:g} MB"
        raise BadInput(f"the file is larger than the limit of {size}. Split it.", Place(shown_path(path)))
    return data


def read_text(path: Path, named_at: Place | None = None, limit: int = limits.FILE_BYTES) -> str:
    """UTF-8 text, with or without a BOM, and with any line ends."""
    data = read_bytes(path, named_at, limit)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        place = Place(shown_path(path), data.count(b"\n", 0, error.start) + 1)
        raise BadInput("this is not UTF-8 text. Save the file as UTF-8.", place) from None


def read_json(path: Path, named_at: Place | None = None) -> Any:
    try:
        return jsontext.parse(read_bytes(path, named_at))
    except ValueError as error:
        problem, line = (error.msg, error.lineno) if isinstance(error, json.JSONDecodeError) else (error, 1)
        raise BadInput(f"this is not usable JSON: {problem}. Correct it.", Place(shown_path(path), line)) from None


def read_dotenv(path: Path, named_at: Place | None = None) -> dict[str, str]:
    from dotenv import dotenv_values

    return {key: value or "" for key, value in dotenv_values(stream=io.StringIO(read_text(path, named_at))).items()}
