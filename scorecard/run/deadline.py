"""The time by which a trial has to end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scorecard.errors import FaultError


class OutOfTime(FaultError):
    """It is always an outage: on a faster machine, the same replies might have passed."""


class Deadline:
    """It bounds each wait of a trial, so that the transcript keeps all that came before the last one."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = seconds
        self._when = None if seconds is None else asyncio.get_running_loop().time() + seconds

    @asynccontextmanager
    async def waiting_for(self, what: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(self._when) as timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise OutOfTime(
                f"the trial reached its limit of {self._seconds:g} s while it waited for {what}; raise 'trial_timeout'"
            ) from None


NO_DEADLINE = Deadline()
