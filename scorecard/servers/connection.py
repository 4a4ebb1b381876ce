"""A live MCP server. Whatever goes wrong with it is a Failure."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError

from scorecard import jsontext, limits
from scorecard.errors import Failure, first_cause
from scorecard.jsontext import mapping_at
from scorecard.records import Listing, Result, Server
from scorecard.records.registry import read_listing
from scorecard.servers.stderr import Stderr
from scorecard.servers.transports import ways

Answer = TypeVar("Answer")

# The SDK logs tracebacks, with URLs and server output in them, for faults that are reported here anyway.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Connection:
    """Starts connecting at once, in a task of its own, because the SDK's client must open and close in one task."""

    def __init__(self, server: Server, root: Path) -> None:
        self._server = server
        self._root = root
        self._stderr = Stderr()
        self._client: Client | None = None
        self._error = "it closed the connection"
        self._entries: list[Any] = []
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._hold())

    async def list_tools(self) -> Listing:
        async def every_page(client: Client) -> Listing:
            cursors: list[str | None] = [None]
            while (cursor := (await client.list_tools(cursor=cursors[-1])).next_cursor) is not None:
                if cursor in cursors or max(len(cursors), len(self._entries)) > limits.TOOLS:
                    read_listing(self._entries)
                    raise ValueError("its tool list never ends: the pages repeat")
                cursors.append(cursor)
            jsontext.check(self._entries)
            return read_listing(self._entries, client.instructions)

        self._entries.clear()
        return await self._ask("list its tools", every_page)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        async def once(client: Client) -> Result:
            try:
                answer = await client.call_tool(tool, arguments)
            except (ConnectionClosedError, RequestTimeoutError):
                raise
            except MCPError as error:
                return Result(error.message, is_error=True)
            text = "\n".join(map(_as_text, answer.content))
            if not text and answer.structured_content is not None:
                text = jsontext.dump(answer.structured_content)
            if len(text.encode(errors="replace")) > limits.RESULT_BYTES:
                raise ValueError(f"the result is larger than the limit of {limits.RESULT_BYTES // limits.MB} MB")
            return Result(jsontext.whole_characters(text), bool(answer.is_error))

        return await self._ask(f"answer {tool}", once)

    async def close(self) -> None:
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._stderr.file.close()

    async def _ask(self, what: str, question: Callable[[Client], Awaitable[Answer]]) -> Answer:
        await self._settled.wait()
        if self._client is None:
            raise Failure(self._error + await self._last_words())
        try:
            async with asyncio.timeout(self._server.timeout):
                return await question(self._client)
        except TimeoutError:
            raise Failure(f"it did not {what} within {self._server.timeout:g} s; raise its 'timeout'") from None
        except Exception as error:
            raise Failure(f"it did not {what}: {_cause(error)}{await self._last_words()}") from None

    async def _hold(self) -> None:
        errors = []
        try:
            async with asyncio.timeout(self._server.timeout) as deadline:
                for transport, mode in ways(self._server, self._root, self._stderr.file):
                    try:
                        client = Client(transport(), mode=mode, middleware=[self._tap], validate_tool_results=False)
                        async with client as self._client:
                            deadline.reschedule(None)
                            self._settled.set()
                            await self._closing.wait()
                    except Exception as error:
                        errors.append(_cause(error))
                        self._error = f"{'it failed' if self._settled.is_set() else 'it did not start'}: {errors[0]}"
                    if self._settled.is_set() or self._closing.is_set():
                        return
        except TimeoutError:
            self._error = f"it did not start within {self._server.timeout:g} s; raise its 'timeout' if it is just slow"
        finally:
            self._client = None
            self._settled.set()

    async def _tap(self, message: Any, call_next: Any) -> Any:
        """Keeps the tools as they were sent, because the SDK reorders their keys and fails a list for one bad entry."""
        answer = await call_next(message)
        if message.method != "tools/list" or not isinstance(answer.get("tools"), list):
            return answer
        self._entries += answer["tools"]
        usable = read_listing(answer["tools"]).tools
        return answer | {"tools": [{"name": t["name"], "inputSchema": _routing(t["inputSchema"])} for t in usable]}

    async def _last_words(self) -> str:
        line = await self._stderr.last_line()
        return f" (stderr: {line})" if line else ""


def _routing(schema: dict[str, Any]) -> dict[str, Any]:
    """All that the SDK needs of a schema: the properties, some of which it mirrors into HTTP headers."""
    found = mapping_at(schema, "properties").items()
    return {"type": "object", "properties": {name: value for name, value in found if isinstance(value, dict)}}


def _as_text(block: Any) -> str:
    """A tool message carries only text, so other content is replaced by a label that says what came."""
    text = getattr(block, "text", None) or getattr(getattr(block, "resource", None), "text", None)
    label = getattr(block, "uri", None) or getattr(block, "mime_type", None) or ""
    return str(text or "") if text or block.type == "text" else f"[{block.type} {label}".strip() + "]"


def _cause(error: BaseException) -> str:
    error = first_cause(error)
    return str(error) or type(error).__name__
