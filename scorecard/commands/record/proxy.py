"""Passes each request on to the engine and each reply back, as the bytes arrive, and keeps a copy of both."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import httpx
import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from scorecard import limits
from scorecard.backends.machines import Address
from scorecard.errors import explain
from scorecard.servers.listening import LOCAL_NAMES, plain_http

# These headers concern one connection, and not the message that it carries.
_NOT_PASSED = (b"host", b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade", b"expect")
GRACE = 2  # the seconds for which Ctrl-C waits for requests in progress


@dataclass
class Traffic:
    """A request and what came back. The copy of a body stops growing once it is past the limit on replies."""

    method: str
    url: httpx.URL  # at the engine
    headers: httpx.Headers
    body: bytearray = field(default_factory=bytearray)
    status: int = 0  # It stays 0 if no answer began.
    reply_headers: httpx.Headers = field(default_factory=httpx.Headers)
    reply: bytearray = field(default_factory=bytearray)
    broken_by: str = ""  # why the reply was not passed on to its end
    seconds: float = 0.0


Observer = Callable[[Traffic, httpx.AsyncClient], Awaitable[None]]


def serve(listener: socket.socket, engine: httpx.URL, observe: Observer) -> None:
    """Runs until a signal. `observe` is called once the client has its reply, with a client that reaches the engine."""
    logging.getLogger("uvicorn.error").addFilter(_is_our_bug)
    # The engine is sent its own name as `Host`, so it cannot refuse a page that has pointed a domain at this machine.
    guarded = TrustedHostMiddleware(partial(_handle, engine, observe), LOCAL_NAMES, www_redirect=False)
    config = plain_http(guarded, server_header=False, date_header=False, timeout_graceful_shutdown=GRACE)
    uvicorn.Server(config).run([listener])


def _is_our_bug(record: logging.LogRecord) -> bool:
    """uvicorn also logs a reply that broke off, which has a line of ours, and each request that Ctrl-C ends."""
    return isinstance(record.exc_info and record.exc_info[1], Exception)


async def _handle(engine: httpx.URL, observe: Observer, scope: Scope, receive: Receive, send: Send) -> None:
    target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
    try:
        traffic = Traffic(scope["method"], engine.copy_with(raw_path=target), httpx.Headers(_passed(scope["headers"])))
    except httpx.InvalidURL:
        await _error(400, "this is no path on the engine")(scope, receive, send)
        return
    started = time.perf_counter()
    # No connection is used twice, because llama.cpp hangs up after a stream unannounced.
    async with Address(str(engine)).client() as http:
        try:
            await _pass_on(traffic, http, Request(scope, receive), send)
        except* ClientDisconnect:
            traffic.broken_by = "the client left, so the engine's request was cancelled"
        except* httpx.HTTPError as errors:
            what = "the engine's connection broke" if traffic.status else "the engine did not answer; is it running?"
            traffic.broken_by = f"{what} ({explain(errors)})"
            if not traffic.status:
                await _error(502, traffic.broken_by)(scope, receive, send)
        traffic.seconds = time.perf_counter() - started
        await observe(traffic, http)


async def _pass_on(traffic: Traffic, http: httpx.AsyncClient, client: Request, send: Send) -> None:
    """Raises ClientDisconnect in a group as soon as the client leaves, even while the engine is silent."""
    uploaded, chunks = asyncio.Event(), client.stream()
    async for chunk in chunks:  # A chat is read first, so that it can be examined even if no engine answers.
        traffic.body += chunk
        if len(traffic.body) > limits.REPLY_BYTES:
            break

    async def upload() -> AsyncIterator[bytes]:
        yield bytes(traffic.body)
        async for chunk in chunks:
            yield chunk
        uploaded.set()

    async def watch_client() -> None:
        await uploaded.wait()
        while (await client.receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnect

    if (content := upload() if traffic.body else None) is None:
        uploaded.set()
    request = httpx.Request(traffic.method, traffic.url, headers=traffic.headers, content=content)
    async with asyncio.TaskGroup() as tasks:
        watcher = tasks.create_task(watch_client())
        response = await http.send(request, stream=True)
        try:
            traffic.status, traffic.reply_headers = response.status_code, response.headers
            await send(
                {"type": "http.response.start", "status": traffic.status, "headers": _passed(response.headers.raw)}
            )
            async for chunk in response.aiter_raw():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
                traffic.reply += chunk if len(traffic.reply) <= limits.REPLY_BYTES else b""
        finally:
            await response.aclose()
        watcher.cancel()
    await send({"type": "http.response.body"})


def _passed(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED]


def _error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": {"message": f"scorecard record: {message}"}}, status)
