"""Runs a command's work so that a signal stops it cleanly."""

import asyncio
import signal
import sys
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

import click

from scorecard.commands.console import Silence, say
from scorecard.errors import first_cause

Returned = TypeVar("Returned")
LONGEST_SILENCE = 30  # seconds


class Interrupted(click.exceptions.Exit):
    """A signal stopped the work, and the work has cleaned up after itself."""


async def _remind_while_waiting(waiting_for: str) -> None:
    started = time.monotonic()
    while True:
        await asyncio.sleep(LONGEST_SILENCE / 10)
        if time.monotonic() - max(started, Silence.since) > LONGEST_SILENCE:
            say(f"Still waiting for {waiting_for}, {time.monotonic() - started:.0f} s into the run.")


def complete(work: Coroutine[Any, Any, Returned], waiting_for: str | None = None) -> Returned:
    """Runs `work`. Ctrl-C, SIGTERM and a hang-up cancel it, so that servers and engines are shut down.

    With `waiting_for`, a line says what is awaited whenever nothing has been printed for a while.
    """
    caught: list[int] = []

    async def supervised() -> Returned:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def stop(number: int) -> None:
            caught.append(number)
            task.cancel()

        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                # Under nohup a hang-up is ignored, and has to stay ignored.
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    loop.add_signal_handler(number, stop, number)
        if waiting_for:
            reminder = asyncio.ensure_future(_remind_while_waiting(waiting_for))
            task.add_done_callback(lambda _: reminder.cancel())
        return await task

    try:
        return asyncio.run(supervised())
    except asyncio.CancelledError:
        raise Interrupted(128 + caught[0]) from None
    except BaseExceptionGroup as group:
        raise first_cause(group) from None
