"""A command's output and exit codes. It imports little, because --help loads it too."""

import sys
import time
from typing import Any

import click

from scorecard.report.escape import log_safe, render_json

DONE, CHECK_FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130


class Silence:
    """How long the user has seen nothing happen."""

    since = time.monotonic()

    @classmethod
    def end(cls) -> None:
        cls.since = time.monotonic()


def say(text: str) -> None:
    """Progress, warnings and errors, on stderr."""
    Silence.end()
    click.echo(log_safe(text), file=sys.stderr)


def show(text: str) -> None:
    """A command's result, on stdout."""
    Silence.end()
    click.echo(log_safe(text))


def show_json(document: dict[str, Any]) -> None:
    click.echo(render_json(document), nl=False)
