"""The ways to reach a server, in the order in which to try them."""

import logging
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, TextIO

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import jsonrpc_message_adapter

from scorecard import limits
from scorecard.errors import FaultError
from scorecard.jsontext import dump, whole_characters
from scorecard.records import Server
from scorecard.servers.broken_replies import readings
from scorecard.servers.http_errors import HttpErrorWatch
from scorecard.servers.logins import has_own_credentials
from scorecard.servers.oauth import StoredLogin

Way = tuple[Callable[[], Any], Literal["auto", "legacy"]]

# A server may hold a stream open for long, so reading gets more time than connecting.
_HTTP_TIMEOUT = httpx2.Timeout(30, read=300)
ALWAYS_PASSED = frozenset(DEFAULT_INHERITED_ENV_VARS)  # the few variables that the SDKs give to every server
# Launchers such as uvx and npx also need these, above all behind a proxy.
_INHERITED = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("LANG", "TMPDIR", "XDG_CACHE_HOME", "UV_CACHE_DIR"),
)

# The SDK logs tracebacks for faults that we report anyway. They hold server output and URLs, which may hold secrets.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


def ways(server: Server, root: Path, log: TextIO, watch: HttpErrorWatch) -> list[Way]:
    """Each way is a transport and a handshake. Some older servers exit when they meet the newer handshake."""
    if server.url is None:
        parameters = _stdio(server, root)
        return [(lambda: stdio_client(parameters, log), "auto"), (lambda: stdio_client(parameters, log), "legacy")]
    url, headers = server.url, {name: value.strip() for name, value in server.headers.items() if value.strip()}
    auth = None if has_own_credentials(server) else StoredLogin(url, watch)
    streamable = partial(_http, url, headers, auth, watch)
    http: list[Way] = [(streamable, "auto"), (streamable, "legacy")]
    sse: list[Way] = [(partial(_sse, url, headers, auth, watch), "legacy")]
    return {"http": http, "sse": sse}.get(server.type or "", http + sse)


def _stdio(server: Server, root: Path) -> StdioServerParameters:
    folder = root / Path(server.cwd or "").expanduser()
    command = [*_words(server.command or "", folder, server.env.get("PATH")), *server.args]
    if os.name == "posix":
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")), str(os.getpid()), *command]
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return StdioServerParameters(command=command[0], args=command[1:], env=inherited | server.env, cwd=folder)


def _words(command: str, folder: Path, path: str | None) -> list[str]:
    """A program, whose path may hold spaces, or else a whole command line, which some clients allow."""
    if not folder.is_dir():
        raise FaultError("its 'cwd' is not a folder. Correct it")
    readings = [[command]]
    with suppress(ValueError):
        readings.append(shlex.split(command.replace("\\", "/") if os.name == "nt" else command) or [command])
    for first, *rest in readings:
        program = os.path.expanduser(first)  # noqa: PTH111  (Path would drop "./")
        if shutil.which(folder / program if os.path.split(program)[0] else program, path=path):
            return [program, *rest]
    raise FaultError(f"cannot run {readings[-1][0]}: no such executable. Install it, or correct 'command'")


def _sse(url: str, headers: dict[str, str], auth: StoredLogin | None, watch: HttpErrorWatch) -> Any:
    def client(headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=headers, timeout=timeout, auth=auth, event_hooks={"response": [watch.see_sse]}
        )

    return sse_client(url, headers, auth=auth, httpx_client_factory=client, max_sse_event_size=limits.FILE_BYTES)


@asynccontextmanager
async def _http(
    url: str, headers: dict[str, str], auth: StoredLogin | None, watch: HttpErrorWatch
) -> AsyncIterator[Any]:
    hooks = {"response": [watch.see_http]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=_HTTP_TIMEOUT, auth=auth, event_hooks=hooks) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=limits.FILE_BYTES) as streams,
    ):
        yield streams


def _read_message(data: str | bytes, **options: Any) -> Any:
    """Also reads a broken reply, and half a character, which a server sends when it cuts text inside an emoji."""
    try:
        return _read_strictly(data, **options)
    except ValueError:
        for reading in readings(data if isinstance(data, str) else data.decode(errors="replace")):
            with suppress(ValueError, RecursionError):
                return _read_strictly(whole_characters(dump(reading)), **options)
        raise


# Every transport of the SDK reads with this one adapter, and none has an option for it.
_read_strictly = jsonrpc_message_adapter.validate_json
jsonrpc_message_adapter.validate_json = _read_message  # type: ignore[method-assign, assignment]
