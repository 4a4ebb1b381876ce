"""Finds and reads the user's files, within the size limit and with a clear message where one cannot be read."""

import glob
import io
import json
import os
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from scorecard import jsontext, limits
from scorecard.errors import BadInput, Place


def shown_path(path: Path) -> str:
    """A path as the user can open it from where they stand."""
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)


def read_bytes(path: Path, named_at: Place | None = None, limit: int = limits.FILE_BYTES) -> bytes:
    """`named_at` is the line that points to the file. The error names that line if the file cannot be read."""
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
    return {key: value or "" for key, value in dotenv_values(stream=io.StringIO(read_text(path, named_at))).items()}


def find_files(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    """The files that match, in the order of the patterns and then by name."""
    caseless = (p.replace(".yaml", ".[yY][aA][mM][lL]").replace(".yml", ".[yY][mM][lL]") for p in patterns)
    found = (root / name for p in caseless for name in sorted(glob.glob(p, root_dir=root, recursive=True)))  # noqa: PTH207
    return [path for path in dict.fromkeys(found) if path.is_file()]
