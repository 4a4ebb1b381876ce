from pathlib import Path

import click

from scorecard.commands.shared import say

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("import")
def command() -> None:
    """Turn another benchmark's cases into a task file."""


@command.command("bfcl")
@click.argument("questions", type=_FILE)
@click.argument("answers", type=_FILE, required=False)
@click.option("--out", type=_FILE, required=True, help="The task file to write. Its name becomes the column's.")
def bfcl_command(questions: Path, answers: Path | None, out: Path) -> None:
    """Import single-turn Python cases of the Berkeley Function Calling Leaderboard.

    ANSWERS is the file of the same name in possible_answer. The relevance and irrelevance files have none.
    """
    from scorecard.commands.importers.importing import import_bfcl
    from scorecard.text import count

    say(f"Wrote {count(import_bfcl(questions, answers, out, say), 'task')} to {out}.")
