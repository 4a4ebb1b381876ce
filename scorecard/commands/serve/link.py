"""The relay's link to one server. It outlives the server, which is started again at the next request."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

from scorecard import limits
from scorecard.commands.console import say
from scorecard.errors import FaultError
from scorecard.jsontext import list_at, map_strings
from scorecard.project.variables import TRIAL_DIR
from scorecard.records import Server
from scorecard.secrets import Secrets
from scorecard.servers.http_errors import most_telling
from scorecard.servers.wire import Expired, Json, Listener, RpcError, Wire, open_wires

INITIALIZE, DISCOVER, TOOLS_CHANGED = "initialize", "server/discover", "notifications/tools/list_changed"
CANCELLED, INITIALIZED = "notifications/cancelled", "notifications/initialized"


class Link:
    listener: Listener

    def __init__(self, name: str, server: Server, root: Path, trial_dir: Path | None, secrets: Secrets) -> None:
        self.name = name
        self.wire: Wire | None = None
        self._root = root
        self._trial_dir = trial_dir
        self._secrets = secrets
        self._server = server.model_copy(update=self._place(server.reach))
        self._starting = asyncio.Lock()
        self._greeting: Json | None = None  # the client's `initialize`, which each new session gets
        self._is_confirmed = False  # whether the client has finished its handshake
        self._declined: Wire | None = None  # a process that answered a probe with an error, and awaits a handshake
        self._changes = 0  # how often the server has said that its tools changed
        self._listed: tuple[Wire, int] | None = None  # the session and that count, at the latest listing

    @property
    def is_listed(self) -> bool:
        """Whether the latest listing still holds, as far as the server has told."""
        return self.wire is not None and self.wire.is_open and self._listed == (self.wire, self._changes)

    async def ask(self, request: Json) -> Json:
        """Passes on a request of the client's, under the client's own id."""
        if request["method"] == INITIALIZE:
            async with self._naming_failures(), self._starting:
                self._greeting, self._is_confirmed = request, False
                wire, answer = await self._greet(request)
                if self._is_confirmed:  # The server was late, and the client has gone on with the others.
                    wire.send({"method": INITIALIZED})
                return answer
        if request["method"] == DISCOVER and not (self.wire and self.wire.is_open):
            self._greeting = None
        async with self._naming_failures():
            wire = await self._started()
            try:
                return await wire.ask(request)
            except RpcError:
                if request["method"] == DISCOVER and self._server.command:
                    self._declined = wire
                raise

    async def call(self, request: Json, schema: Json) -> Json:
        """Never starts the server, because a new process may have other tools than the call was checked against."""
        assert self.wire
        async with self._naming_failures():
            return await self.wire.ask(request | {"params": self._place(request["params"])}, schema)

    def tell(self, notification: Json) -> None:
        """A server that is down or starting needs no news, because its new session begins afresh."""
        self._is_confirmed |= notification["method"] == INITIALIZED
        if self.wire and self.wire.is_open and not self._starting.locked():
            self.wire.send(notification)

    async def list_tools(self, params: Json) -> list[Any]:
        """Every page. `params` carry what the protocol wants in each request."""
        async with self._naming_failures():
            wire = await self._started()
            changes, entries = self._changes, []
            async with self.in_time("list its tools"):
                for _ in range(limits.TOOLS + 1):
                    page = await wire.ask({"id": uuid4().hex, "method": "tools/list", "params": params})
                    entries += list_at(page, "tools")
                    if len(entries) > limits.TOOLS:
                        break
                    if page.get("nextCursor") is None:
                        self._listed = wire, changes
                        return entries
                    params = params | {"cursor": page["nextCursor"]}
            raise FaultError(f"its tool list does not end within the limit of {limits.TOOLS:,} tools")

    def describe(self, failure: FaultError) -> str:
        """A failure of this server for our own log, which must hold no secret."""
        return f"Server '{self.name}': {self._secrets.scrub(str(failure)).rstrip('.')}."

    async def close(self) -> None:
        if self.wire:
            await self.wire.close()

    async def _started(self) -> Wire:
        async with self._starting:
            if self.wire and self.wire.is_open:
                return self.wire
            if self._greeting:
                wire, _ = await self._greet(self._greeting | {"id": uuid4().hex})
                wire.send({"method": INITIALIZED})
                return wire
            await self.close()
            self.wire = next(self._wires(handshake=False), None)
            if self.wire is None:
                raise FaultError("over SSE, a session begins with `initialize`")
            return self.wire

    async def _greet(self, greeting: Json) -> tuple[Wire, Json]:
        """Begins a session on the first transport that will have one."""
        spare = [self._declined] if self._declined and self._declined.is_open else []
        self._declined, failures = None, []
        if not spare:
            await self.close()
        for wire in chain(spare, self._wires(handshake=True)):
            self.wire = wire
            try:
                async with self.in_time("start"):
                    return wire, await wire.ask(greeting)
            except FaultError as failure:
                failures.append(failure)
                await wire.close()
            except asyncio.CancelledError:
                wire.stop()
                raise
        raise most_telling(failures)

    def _wires(self, *, handshake: bool) -> Iterator[Wire]:
        def listen(wire: Wire, message: Json) -> None:
            if message["method"] == TOOLS_CHANGED:
                self._changes += 1
            self.listener(wire, message)

        return open_wires(self.name, self._server, self._root, listen, handshake=handshake)

    def _place(self, value: Any) -> Any:
        folder = self._trial_dir
        return map_strings(value, lambda text: text.replace(TRIAL_DIR, str(folder))) if folder else value

    @asynccontextmanager
    async def in_time(self, what: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._server.timeout):
                yield
        except TimeoutError:
            raise FaultError(f"it did not {what} within {self._server.timeout:g} s; raise its 'timeout'") from None

    @asynccontextmanager
    async def _naming_failures(self) -> AsyncIterator[None]:
        """The server's own errors pass untouched. Any other failure is logged, and says which server it is about."""
        try:
            yield
        except (RpcError, Expired):
            raise
        except FaultError as failure:
            say(message := f"{self.describe(failure)} The next request tries it again.")
            raise FaultError(message) from None
