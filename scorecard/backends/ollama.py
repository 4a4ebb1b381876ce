"""Sends requests to Ollama, finds out why one failed, and keeps the model answering.

When a parser fails while the model is still writing, Ollama may never free the request's slot. Every later request
then waits for that slot, until the model is unloaded.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx

from scorecard.backends.engines import unload
from scorecard.backends.engines.native import ask, native_request
from scorecard.errors import FaultError
from scorecard.faults.endpoint_errors import BrokenOff
from scorecard.faults.ollama_errors import read_ollama_error
from scorecard.records import Engine, Model, Turn

GRACE = 5.0  # the seconds that one token may take beyond the time of the whole request that failed

Body = dict[str, Any]


class Ollama:
    def __init__(self, model: Model, http: httpx.AsyncClient, base_url: str) -> None:
        self.hangs = 0  # how often the model had to be unloaded
        self._timeout = model.timeout
        self._chat = partial(ask, http, base_url, "/api/chat")
        self._unload = partial(unload, http, base_url, model.id, Engine("ollama"))
        self._gate = _Gate()
        # A request that may have left a hang, with its seconds. It stays here if its own trial runs out of time.
        self._suspect: tuple[Body, float] | None = None

    async def reply(self, body: Body, send: Callable[[Body], Awaitable[Turn]]) -> Turn:
        """A stream that broke off costs a second request, because only /api/chat says why."""
        await self._recover()
        started = time.monotonic()
        try:
            async with self._gate.beside_others():
                return await send(body)
        except FaultError as error:
            failure, suspect = read_ollama_error(error), (body, time.monotonic() - started)
        if isinstance(failure, BrokenOff):
            self._suspect = suspect
            await self._recover()
            async with self._gate.beside_others():
                failure = read_ollama_error(failure, *await self._chat(native_request(body), timeout=self._timeout))
        if failure.code == "malformed_call" or failure.retry == "once":
            self._suspect = suspect
            await self._recover()
        raise failure

    async def _recover(self) -> None:
        """Waits for the other requests first. A busy model looks like one that hangs, and Ollama will not unload it."""
        if self._suspect:
            async with self._gate.alone():
                if self._suspect:  # Another trial may have seen to it meanwhile.
                    await self._unload_if_hung(*self._suspect)
                    self._suspect = None

    async def _unload_if_hung(self, body: Body, seconds: float) -> None:
        """Asks for one token. It uses the failed request's prompt, so that the cache stays warm."""
        patience = min(seconds + GRACE, self._timeout)
        status, _ = await self._chat(native_request(body | {"max_tokens": 1}), timeout=patience)
        if not status and await self._unload():
            self.hangs += 1


class _Gate:
    """Lets any number of requests run together, or one alone."""

    def __init__(self) -> None:
        self._entrance = asyncio.Lock()
        self._inside = 0
        self._left = asyncio.Event()

    @asynccontextmanager
    async def beside_others(self) -> AsyncIterator[None]:
        async with self._entrance:
            self._inside += 1
        try:
            yield
        finally:
            self._inside -= 1
            self._left.set()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        async with self._entrance:
            while self._inside:
                self._left.clear()
                await self._left.wait()
            yield
