"""Listens on HTTP, and lets a request through to the sessions only if its Host, Origin and token are right."""

import asyncio
import hmac
import logging
import socket
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from urllib.parse import urlsplit

import uvicorn
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from scorecard import limits
from scorecard.servers.http_sessions import Sessions, refusal
from scorecard.servers.listening import LOCAL_NAMES, plain_http

# Its complaints are about requests, and may quote their headers.
logging.getLogger("uvicorn").addHandler(logging.NullHandler())


async def listen(on: socket.socket, sessions: Sessions, hosts: Collection[str], token: str | None) -> None:
    """Serves until it is cancelled, and then ends every session. `hosts` are further names that clients may use."""
    limited = RequestBodyLimitMiddleware(sessions, limits.REQUEST_BYTES)
    known = {host.lower() for host in (*LOCAL_NAMES, *hosts)}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        await (_refusal_of(scope, known, token) or limited)(scope, receive, send)

    server = _Server(plain_http(guarded, timeout_graceful_shutdown=1))
    serving = asyncio.create_task(server.serve([on]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await asyncio.gather(sessions.close(), serving)


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The command handles signals, so that it ends the servers that it has started."""
        return nullcontext()


def _refusal_of(scope: Scope, known: set[str], token: str | None) -> JSONResponse | None:
    """The checks of Host and Origin keep out a web page that is open in a browser on the same network."""
    headers, known = Headers(scope=scope), known | {scope["server"][0]}
    if _host_in(f"//{headers.get('host', '')}") not in known:
        return refusal(421, "The Host header names an unknown host. If it is yours, give it with --allow-host.")
    if any(_host_in(origin) not in known for origin in headers.getlist("origin")):
        return refusal(403, "The Origin header names an unknown host. If it is yours, give it with --allow-host.")
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())):
        response = refusal(401, "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    return None if scope["path"].rstrip("/") == "/mcp" else refusal(404, "The server is at /mcp.")


def _host_in(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
