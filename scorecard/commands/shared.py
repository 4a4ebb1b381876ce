"""What the commands have in common: options, output, exit codes and interruption."""

import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from scorecard.errors import BadInput, suggest
from scorecard.report.escape import log_safe

if TYPE_CHECKING:
    from scorecard.run.workspace import Workspace

Outcome = TypeVar("Outcome")

DONE, CHECK_FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    help="The scorecard.yaml to use. Default: the nearest one upward.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
base_url_option = click.option("--base-url", metavar="URL", help="The endpoint of models that name none.")
model_option = click.option("--model", metavar="TAG", help="The model. Needed when there are several.")
server_option = click.option("--server", metavar="NAME", help="The server, or `all`. Needed when there are several.")
runs_option = click.option("--runs", type=click.IntRange(1, 1000), metavar="N", help="Repeats of each task.")
only_option = click.option(
    "--only", type=click.Choice(["tasks", "scenarios"], case_sensitive=False), help="One kind of work."
)


def names(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """The callback of an option that takes `a,b` and may be repeated."""
    return tuple(dict.fromkeys(name.strip() for text in given for name in text.split(",") if name.strip()))


def the_only(option: str, choices: list[str]) -> str:
    """What an option that was left out must mean."""
    if len(distinct := list(dict.fromkeys(choices))) != 1:
        raise BadInput(f"give {option}. {suggest('', distinct)}")
    return distinct[0]


def say(text: str) -> None:
    """Progress, warnings and errors, on stderr."""
    click.echo(log_safe(text), file=sys.stderr)


def show(text: str) -> None:
    """A command's result, on stdout."""
    click.echo(log_safe(text))


def show_json(document: dict[str, Any]) -> None:
    from scorecard.report.summary import render_json

    click.echo(render_json(document), nl=False)


def locate(config: Path | None) -> Path:
    """--config may stand before or after the command's name."""
    from scorecard.project.load import find_config

    return find_config(config or click.get_current_context().obj)


def open_workspace(config: Path | None, *, writes: bool = False, stored: bool = True) -> "Workspace":
    from scorecard.run.workspace import Workspace

    workspace = Workspace(locate(config), say, writes=writes, stored=stored)
    click.get_current_context().call_on_close(workspace.close)
    return workspace


class Interrupted(click.exceptions.Exit):
    """A signal stopped the work, which has cleaned up after itself."""


def complete(work: Coroutine[Any, Any, Outcome]) -> Outcome:
    """Runs `work`. Ctrl-C, SIGTERM and a hang-up cancel it, so that servers and engines are shut down."""
    import asyncio
    import signal

    caught: list[int] = []

    async def supervised() -> Outcome:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def stop(number: int) -> None:
            caught.append(number)
            task.cancel()

        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    loop.add_signal_handler(number, stop, number)
        return await task

    try:
        return asyncio.run(supervised())
    except asyncio.CancelledError:
        raise Interrupted(128 + caught[0]) from None
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None
