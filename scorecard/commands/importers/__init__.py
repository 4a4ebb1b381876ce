"""`scorecard import`. Each format has a module that converts it into the items of a task file."""

from pathlib import Path

import click

from scorecard import limits
from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import say
from scorecard.commands.importers import bfcl
from scorecard.errors import BadInput
from scorecard.project.files import read_bytes
from scorecard.project.write import render_tasks
from scorecard.text import count


@click.group("import")
def command() -> None:
    """Turn another benchmark's cases into a task file."""


@command.command("bfcl")
@click.argument("questions", type=options.FILE)
@click.argument("answers", type=options.FILE, required=False)
@click.option("--out", type=options.FILE, required=True, help="The task file to write. Its name becomes the column's.")
def import_bfcl(questions: Path, answers: Path | None, out: Path) -> None:
    """Import single-turn Python cases of the Berkeley Function Calling Leaderboard.

    ANSWERS is the file of the same name in possible_answer. The relevance and irrelevance files have none.
    """
    tasks = bfcl.convert(questions, answers, say)
    content = f"{bfcl.HEADER}\n{render_tasks(tasks)}".encode()
    if len(content) > limits.FILE_BYTES:
        raise BadInput(f"the tasks would pass the limit of {limits.FILE_BYTES // limits.MB} MB. Split {questions}.")
    if out.is_file() and (old := read_bytes(out)).strip() and bfcl.HEADER.encode() not in old:
        raise BadInput(f"{out} exists, and is not an earlier import. Choose another --out, or delete it.")
    replace_file(out, content)
    say(f"Wrote {count(len(tasks), 'task')} to {out}.")
