"""The server's side of streamable HTTP: a session for each client, on the SDK's transport."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

from anyio import BrokenResourceError, ClosedResourceError
from mcp import types
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, REQUEST_CANCELLED, StreamableHTTPServerTransport
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from scorecard import limits
from scorecard.errors import BadInput
from scorecard.jsontext import dig
from scorecard.servers.wire import Json

# It gets a new client with the headers of its first request, and returns when it is done with that client.
Attend = Callable[["HttpClient", Mapping[str, str]], Awaitable[None]]


def refusal(status: int, message: str, id: Any = None, **error: Any) -> JSONResponse:
    body = {"jsonrpc": "2.0", "id": id, "error": {"code": types.INVALID_REQUEST, "message": message} | error}
    return JSONResponse(body, status)


class Sessions:
    """An ASGI application. When it is full, the session that has been idle longest makes room for a new one."""

    def __init__(self, attend: Attend, most: int, idle_seconds: float) -> None:
        """`attend` raises BadInput, before it is awaited, to turn a client away."""
        self._attend = attend
        self._most = most
        self._idle_seconds = idle_seconds
        self._clients: dict[str, HttpClient] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # also of the sessions that are ending
        self._admitting = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if (id := request.headers.get(MCP_SESSION_ID_HEADER)) is None:
            with suppress(ClientDisconnect):
                await self._open(request, send)
        elif (client := self._clients.get(id)) and not client.has_left:
            await client.handle(scope, receive, send)
        else:
            await refusal(404, "The session has ended. Begin another with `initialize`.")(scope, receive, send)

    async def close(self) -> None:
        for client in list(self._clients.values()):
            client.leave()
        await asyncio.gather(*self._tasks)

    async def _open(self, request: Request, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": (body := await request.body())}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await request.receive()

        outcome = _refusal_to_open(request, body) or await self._admit(request)
        respond = outcome.handle if isinstance(outcome, HttpClient) else outcome
        await respond(request.scope, receive_again, send)

    async def _admit(self, request: Request) -> "HttpClient | JSONResponse":
        client = HttpClient(self._idle_seconds)
        async with self._admitting:
            # A session counts until its servers have ended, so the limit also bounds their processes.
            while len(self._tasks) >= self._most:
                if not any(other.has_left for other in self._clients.values()):
                    if not (idle := [other for other in self._clients.values() if other.idle_since is not None]):
                        return refusal(503, f"All {self._most} sessions are in use. Raise --max-sessions.")
                    min(idle, key=lambda other: other.idle_since or 0).leave()
                await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            try:
                work = self._attend(client, request.headers)
            except BadInput as problem:
                return refusal(400, str(problem))
            self._clients[client.id] = client
            self._tasks.add(task := asyncio.create_task(client.hold(work)))
            task.add_done_callback(self._tasks.remove)
            task.add_done_callback(lambda _: self._clients.pop(client.id))
        await client.connected.wait()
        return client


def _refusal_to_open(request: Request, body: bytes) -> JSONResponse | None:
    """Nothing is started for a request that is no `initialize`."""
    if request.method != "POST":
        response = refusal(405, "This is an MCP server on streamable HTTP. A session begins with a POST.")
        response.headers["Allow"] = "POST"
        return response
    try:
        message = types.JSONRPCRequest.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        return refusal(400, "A session begins with one `initialize` request, as JSON.")
    if message.method == "initialize":
        return None
    version = request.headers.get(MCP_PROTOCOL_VERSION_HEADER)
    if version in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
        return refusal(400, "The request names no session. Begin one with `initialize`.", message.id)
    # Clients that have no sessions could not be kept apart. On this error, they fall back to a handshake.
    data = {"supported": list(HANDSHAKE_PROTOCOL_VERSIONS), "requested": version}
    why = "Each client gets servers of its own, which takes a revision with sessions."
    return refusal(400, why, message.id, code=types.UNSUPPORTED_PROTOCOL_VERSION, data=data)


class HttpClient:
    """One client's end. It chooses the stream on which each message travels."""

    def __init__(self, idle_seconds: float) -> None:
        self.id = uuid4().hex
        self.connected = asyncio.Event()
        self.has_left = False
        self.idle_since: float | None = None  # It is unset while a request or a stream is open.
        self._idle_seconds = idle_seconds
        self._expiry: asyncio.TimerHandle | None = None
        self._transport = StreamableHTTPServerTransport(self.id)
        self._exchanges = 0  # the HTTP requests that are open
        self._is_greeted = False
        self._is_listening = False  # whether the client holds its GET stream open
        self._unanswered: dict[Any, tuple[Scope, Any]] = {}  # by a request's id: its exchange and progress token
        self._held: deque[Json] = deque(maxlen=limits.UNSENT_MESSAGES)  # while no stream is open
        self._inbox: asyncio.Queue[Json | None] = asyncio.Queue()  # None ends it.
        self._outbox: asyncio.Queue[SessionMessage] = asyncio.Queue()

    async def messages(self) -> AsyncIterator[Json]:
        """Ends when the client has closed its session, or has lost it."""
        while message := await self._inbox.get():
            yield message

    def send(self, message: Json) -> None:
        if "method" not in message:
            self._unanswered.pop(message["id"], None)
            self._is_greeted |= "result" in message
            self._write(message)
        elif "id" not in message and self._outbox.qsize() >= limits.UNSENT_MESSAGES:
            return  # The client has stopped reading, and a notification may be lost.
        elif self._unanswered:
            # A server on stdio says which request a message belongs to only for progress, so the latest stands in.
            token = dig(message, "params", "progressToken")
            owners = [id for id, (_, own) in self._unanswered.items() if token is not None and own == token]
            self._write(message, (owners or list(self._unanswered))[-1])
        elif self._is_listening:
            self._write(message)
        else:
            self._held.append(message)

    def leave(self) -> None:
        self.has_left = True
        self._inbox.put_nowait(None)
        if self._expiry:
            self._expiry.cancel()

    async def hold(self, work: Awaitable[None]) -> None:
        """Keeps the transport connected while `work` lasts."""
        async with self._transport.connect() as (reader, writer):
            pumps = [asyncio.create_task(self._read(reader)), asyncio.create_task(self._drain(writer))]
            self.connected.set()
            try:
                await work
            finally:
                self.leave()
                for pump in pumps:
                    pump.cancel()
                await self._transport.terminate()

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_stream = False

        async def noticing_the_stream(event: Message) -> None:
            nonlocal is_stream
            await send(event)
            if scope["method"] == "GET" and event.get("status") == 200:
                is_stream = self._is_listening = True
                self._release()

        self._exchanges, self.idle_since = self._exchanges + 1, None
        if self._expiry:
            self._expiry.cancel()
        try:
            await self._transport.handle_request(scope, receive, noticing_the_stream)
        finally:
            self._exchanges -= 1
            self._is_listening &= not is_stream
            self._unanswered = {id: entry for id, entry in self._unanswered.items() if entry[0] is not scope}
            if self._transport.is_terminated or not self._is_greeted:
                self.leave()
            elif not (self._exchanges or self.has_left):
                loop = asyncio.get_running_loop()
                self.idle_since, self._expiry = loop.time(), loop.call_later(self._idle_seconds, self.leave)

    async def _read(self, reader: Any) -> None:
        with suppress(ClosedResourceError):
            async for received in reader:
                if isinstance(received, SessionMessage):
                    self._take(received.message.model_dump(exclude_unset=True), received.metadata)

    def _take(self, message: Json, metadata: Any) -> None:
        self._inbox.put_nowait(message)
        if "method" in message and "id" in message:
            token = dig(message, "params", "_meta", "progressToken")
            self._unanswered[message["id"]] = metadata.request_context.scope, token
            self._release()
        elif message.get("method") == "notifications/cancelled":
            # Only an answer ends the stream of a request, and a cancelled request gets none from the server.
            for id in [id for id in self._unanswered if id == dig(message, "params", "requestId")]:
                self.send({"id": id, "error": {"code": REQUEST_CANCELLED, "message": "The request was cancelled."}})

    def _release(self) -> None:
        while self._held:
            self.send(self._held.popleft())

    def _write(self, message: Json, request_id: Any = None) -> None:
        parsed = types.jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0"} | message)
        self._outbox.put_nowait(SessionMessage(parsed, ServerMessageMetadata(related_request_id=request_id)))

    async def _drain(self, writer: Any) -> None:
        with suppress(BrokenResourceError, ClosedResourceError):
            while True:
                await writer.send(await self._outbox.get())
