"""Writes a task file from another benchmark's cases."""

from collections.abc import Callable
from pathlib import Path

from scorecard import limits
from scorecard.atomic import replace_file
from scorecard.commands.importers import bfcl
from scorecard.errors import BadInput
from scorecard.project.files import read_bytes


def import_bfcl(questions: Path, answers: Path | None, out: Path, warn: Callable[[str], None]) -> int:
    """Returns the number of tasks. It replaces an earlier import, and no other file."""
    tasks = bfcl.convert(questions, answers, warn)
    content = bfcl.render_tasks(tasks).encode()
    if len(content) > limits.FILE_BYTES:
        raise BadInput(f"the tasks would pass the limit of {limits.FILE_BYTES // limits.MB} MB. Split {questions}.")
    if out.is_file() and (old := read_bytes(out)).strip() and bfcl.HEADER.encode() not in old:
        raise BadInput(f"{out} exists, and is not an earlier import. Choose another --out, or delete it.")
    replace_file(out, content)
    return len(tasks)
