"""The ways to reach a server, in the order in which to try them."""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from scorecard import limits
from scorecard.records import Server

Way = tuple[Callable[[], Any], Literal["auto", "legacy"]]

# A server may hold a stream open for long, so reading gets more time than connecting.
_HTTP_TIMEOUT = httpx2.Timeout(30, read=300)
# The SDK passes on only a few variables. Launchers such as uvx and npx also need these, above all behind a proxy.
_INHERITED = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("LANG", "TMPDIR", "XDG_CACHE_HOME", "UV_CACHE_DIR"),
)


def ways(server: Server, root: Path, log: TextIO) -> list[Way]:
    """Each way is a transport and a handshake. Some older servers exit when they meet the newer handshake."""
    if server.url is None:
        parameters = _stdio(server, root)
        return [(lambda: stdio_client(parameters, log), "auto"), (lambda: stdio_client(parameters, log), "legacy")]
    url, headers = server.url, {name: value.strip() for name, value in server.headers.items() if value.strip()}
    http: list[Way] = [(lambda: _http(url, headers), "auto"), (lambda: _http(url, headers), "legacy")]
    sse: list[Way] = [(lambda: sse_client(url, headers, max_sse_event_size=limits.FILE_BYTES), "legacy")]
    return {"http": http, "sse": sse}.get(server.type or "", http + sse)


def _stdio(server: Server, root: Path) -> StdioServerParameters:
    command = [os.path.expanduser(server.command or ""), *server.args]  # noqa: PTH111  (Path would drop "./")
    if os.name == "posix":
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")), str(os.getpid()), *command]
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folder = root / Path(server.cwd or "").expanduser()
    return StdioServerParameters(command=command[0], args=command[1:], env=inherited | server.env, cwd=folder)


@asynccontextmanager
async def _http(url: str, headers: dict[str, str]) -> AsyncIterator[Any]:
    async with (
        httpx2.AsyncClient(headers=headers, timeout=_HTTP_TIMEOUT) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=limits.FILE_BYTES) as streams,
    ):
        yield streams
