"""One session with a server, as plain JSON-RPC messages that nothing here interprets or converts."""

import asyncio
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp import types
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage

from scorecard.errors import FaultError, explain
from scorecard.jsontext import dig, mapping_at
from scorecard.records import Server
from scorecard.servers.http_errors import HttpErrorWatch
from scorecard.servers.transports import ways

Json = dict[str, Any]
Listener = Callable[["Wire", Json], None]  # It gets the server's own requests and notifications.


class RpcError(FaultError):
    """The error with which a request is answered."""

    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.error = error

    @property
    def is_for_the_client(self) -> bool:
        """Whether the server asks the client for something, which is nothing that a model could act on."""
        return self.error.get("code") in (types.URL_ELICITATION_REQUIRED, types.MISSING_REQUIRED_CLIENT_CAPABILITY)


class Expired(FaultError):
    """A remote server has forgotten the session, so it has not run the request."""


def stateless_version(message: Json) -> Any:
    """The revision of the protocol, for those that have no handshake and name it in each request."""
    return dig(message, "params", "_meta", types.PROTOCOL_VERSION_META_KEY)


def open_wires(name: str, server: Server, root: Path, listener: Listener, *, handshake: bool) -> Iterator["Wire"]:
    """Opens the next transport each time that it is asked. A server's stderr is ours."""
    watch = HttpErrorWatch(name)
    for transport, mode in ways(server, root, sys.stderr, watch):
        if (mode == "legacy") == handshake:
            yield Wire(transport, watch, listener)


class Wire:
    """Connects at once. Messages leave in the order in which they are sent."""

    def __init__(self, transport: Callable[[], Any], watch: HttpErrorWatch, listener: Listener) -> None:
        self.is_open = True
        self.waiting: dict[str | int, asyncio.Future[Json]] = {}  # by the id of a request
        self._watch = watch
        self._listener = listener
        self._version: Any = None  # as agreed in the handshake
        self._outbox: asyncio.Queue[SessionMessage] = asyncio.Queue()
        self._cause = FaultError("it closed the connection")
        self._task = asyncio.create_task(self._hold(transport))
        self._task.add_done_callback(self._fail_waiting)

    def send(self, message: Json, schema: Json | None = None) -> None:
        """`schema` is that of a called tool. Raises ValueError for a message that is not JSON-RPC."""
        parsed = types.jsonrpc_message_adapter.validate_json(json.dumps(message | {"jsonrpc": "2.0"}))
        self._outbox.put_nowait(SessionMessage(parsed, ClientMessageMetadata(headers=self._headers(message, schema))))

    async def ask(self, request: Json, schema: Json | None = None) -> Json:
        """The result of a request. Raises RpcError for the server's error, and FaultError if no answer can come."""
        if not self.is_open:
            raise self._cause
        self.send(request, schema)
        answer = self.waiting[request["id"]] = asyncio.get_running_loop().create_future()
        try:
            result: Json = await answer
        finally:
            self.waiting.pop(request["id"], None)
        if request["method"] == "initialize":
            self._version = result.get("protocolVersion")
        return result

    def stop(self) -> None:
        if self.is_open:  # A second cancellation would cut short the shutdown of the server.
            self.is_open = False
            self._task.cancel()

    async def close(self) -> None:
        self.stop()
        await asyncio.wait([self._task])

    async def _hold(self, transport: Callable[[], Any]) -> None:
        try:
            async with asyncio.timeout(None) as self._watch.deadline, transport() as (reader, writer):
                writing = asyncio.create_task(self._write(writer))
                try:
                    async for received in reader:
                        if isinstance(received, SessionMessage):  # Anything else is noise on the server's stdout.
                            self._receive(received)
                finally:
                    self.is_open = False
                    writing.cancel()
        except Exception as error:
            self._cause = self._watch.refusal_behind(error) or FaultError(f"the connection failed: {explain(error)}")
        self.is_open = False

    async def _write(self, writer: Any) -> None:
        with suppress(Exception):  # The transport has broken, and `_hold` learns why.
            while True:
                await writer.send(await self._outbox.get())
        self.stop()

    def _receive(self, received: SessionMessage) -> None:
        if isinstance(message := received.message, types.JSONRPCRequest | types.JSONRPCNotification):
            self._listener(self, message.model_dump(exclude_unset=True))
            return
        refusal = self._watch.refused.pop(message.id, None)
        if message.id is None or (answer := self.waiting.get(message.id)) is None or answer.done():
            return
        if isinstance(message, types.JSONRPCResponse):
            answer.set_result(message.result)
        elif getattr(received.metadata, "error_type", None) is SessionNotFoundError or (
            # The protocol asks for 404, but many servers answer an unknown session with 400.
            refusal and refusal.in_session and refusal.status == 400 and message.error.code != types.INVALID_PARAMS
        ):
            answer.set_exception(Expired(f"the server has forgotten its session: {message.error.message}"))
            self.stop()
        elif isinstance(cause := getattr(received.metadata, "cause", None), FaultError):
            answer.set_exception(cause)
        elif refusal and refusal.status in (401, 403):
            answer.set_exception(refusal)
        else:
            answer.set_exception(RpcError(message.error.model_dump(exclude_unset=True)))

    def _fail_waiting(self, _task: object) -> None:
        for answer in self.waiting.values():
            if not answer.done():
                answer.set_exception(self._cause)

    def _headers(self, message: Json, schema: Json | None) -> dict[str, str]:
        """What HTTP repeats of a message. The other transports ignore it."""
        if not (version := stateless_version(message)):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: str(self._version)} if self._version else {}
        method, params = message["method"], message["params"]
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: str(version), inbound.MCP_METHOD_HEADER: method}
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method)), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        return headers | inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), mapping_at(params, "arguments"))
