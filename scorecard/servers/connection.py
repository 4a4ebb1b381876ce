"""A live MCP server. Whatever goes wrong with it is a FaultError."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError

from scorecard import jsontext, limits
from scorecard.errors import FaultError, explain
from scorecard.records import Listing, Result, Server
from scorecard.records.registry import read_listing
from scorecard.servers.http_errors import HttpErrorWatch, most_telling
from scorecard.servers.needs import Unmet, need_in
from scorecard.servers.results import result_text
from scorecard.servers.stderr import Stderr
from scorecard.servers.transports import ways

Answer = TypeVar("Answer")


class Connection:
    """Starts connecting at once, in a task of its own, because the SDK's client must open and close in one task."""

    def __init__(self, name: str, server: Server, root: Path, folder: Path | None = None) -> None:
        """The server starts in the project's `root`. It is offered `folder` as its one MCP root."""
        self._server = server
        self._root = root
        self._folder = folder
        self.stderr = Stderr()
        self._watch = HttpErrorWatch(name)
        self._asked_for: str | None = None
        self._client: Client | None = None
        self._error = "it closed the connection"
        self._entries: list[Any] = []
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._keep_open())

    async def list_tools(self) -> Listing:
        async def every_page(client: Client) -> Listing:
            cursors: list[str | None] = [None]
            while (cursor := (await client.list_tools(cursor=cursors[-1])).next_cursor) is not None:
                if cursor in cursors or max(len(cursors), len(self._entries)) > limits.TOOLS:
                    read_listing(self._entries)
                    raise ValueError("its tool list never ends: the pages repeat")
                cursors.append(cursor)
            jsontext.check(self._entries)
            version = f"{info.name} {info.version}" if (info := client.server_info) and info.version else ""
            return replace(read_listing(self._entries, client.instructions), version=version)

        self._entries.clear()
        return await self._ask("list its tools", every_page)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        async def once(client: Client) -> Result:
            self._asked_for = None
            try:
                answer = await client.call_tool(tool, arguments)
                result = Result("".join(getattr(block, "text", "") for block in answer.content), answer.is_error)
            except MCPError as error:
                result = self._tool_error(error)
            need = self._asked_for or (need_in(result.text) if result.is_error else None)
            if need and not (need == "roots" and self._folder):
                raise Unmet(need)
            if len(result.text.encode()) > limits.RESULT_BYTES:
                raise ValueError(f"the result is larger than the limit of {limits.RESULT_BYTES // limits.MB} MB")
            return result

        return await self._ask(f"answer {tool}", once)

    @property
    def lost_session(self) -> bool:
        """The protocol asks for 404, but many servers answer an unknown session with 400."""
        return self._watch.latest is not None and self._watch.latest.status in (400, 404)

    async def close(self) -> None:
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self.stderr.file.close()

    def _tool_error(self, error: MCPError) -> Result:
        """An error that the model's call may have caused is a result. Any other is raised again."""
        http_error = self._watch.latest
        if error.code == types.URL_ELICITATION_REQUIRED:
            self._asked_for = "elicitation"
        elif error.code == types.MISSING_REQUIRED_CLIENT_CAPABILITY:
            self._asked_for = next(iter(jsontext.mapping_at(error.data, "requiredCapabilities")), "a capability")
        elif (
            isinstance(error, ConnectionClosedError | RequestTimeoutError)
            or error.code == types.PARSE_ERROR
            or (http_error and (http_error.status not in (400, 422) or error.code != types.INVALID_PARAMS))
        ):
            raise error
        return Result(error.message, is_error=True)

    async def _ask(self, what: str, question: Callable[[Client], Awaitable[Answer]]) -> Answer:
        await self._settled.wait()
        if self._client is None:
            raise FaultError(self._error)
        self._watch.latest = None
        try:
            async with asyncio.timeout(self._server.timeout) as self._watch.deadline:
                return await question(self._client)
        except FaultError:
            raise
        except Exception as error:
            if self._watch.latest:
                raise self._watch.latest from None
            if isinstance(error, TimeoutError):
                raise FaultError(f"it did not {what} within {self._server.timeout:g} s; raise its 'timeout'") from None
            raise FaultError(f"it did not {what}: {explain(error)}") from None

    async def _keep_open(self) -> None:
        causes: list[BaseException] = []
        try:
            async with asyncio.timeout(self._server.timeout) as deadline:
                self._watch.deadline = deadline
                for transport, mode in ways(self._server, self._root, self.stderr.file, self._watch):
                    try:
                        async with self._new_client(transport(), mode) as self._client:
                            self._notice_requests(self._client.session)
                            deadline.reschedule(None)
                            self._settled.set()
                            await self._closing.wait()
                    except Exception as error:
                        causes.append(self._watch.refusal_behind(error) or error)
                    if self._settled.is_set() or self._closing.is_set():
                        return
        except TimeoutError:
            self._error = f"it did not start within {self._server.timeout:g} s; raise its 'timeout' if it is just slow"
            causes = [self._watch.latest] if self._watch.latest else []
        except FaultError as failure:
            causes.append(failure)
        finally:
            if causes:
                cause = most_telling(causes)
                self._error = f"{'it failed' if self._settled.is_set() else 'it did not start'}: {explain(cause)}"
            self._client = None
            self._settled.set()

    def _new_client(self, transport: Any, mode: str) -> Client:
        async def roots(context: Any) -> types.ListRootsResult:
            return types.ListRootsResult.model_validate({"roots": [{"uri": self._folder and self._folder.as_uri()}]})

        return Client(
            transport,
            mode=mode,
            middleware=[self._read_as_sent],
            validate_tool_results=False,
            list_roots_callback=roots if self._folder else None,
        )

    def _notice_requests(self, session: Any) -> None:
        """A callback would notice them too, but it would also announce a capability, and so invite the requests."""
        answer = session.dispatch_input_request

        async def noticing(context: Any, request: Any) -> Any:
            if isinstance(response := await answer(context, request), types.ErrorData):
                self._asked_for = request.method.partition("/")[0]
            return response

        session.dispatch_input_request = noticing

    async def _read_as_sent(self, message: Any, call_next: Any) -> Any:
        """Reads tools and results as they were sent, because the SDK reorders keys and fails all for one bad entry."""
        answer = await call_next(message)
        if message.method == "tools/call" and answer.get("resultType", "complete") == "complete":
            text = [{"type": "text", "text": result_text(answer)}]
            return {"resultType": "complete", "content": text, "isError": answer.get("isError") in (True, "true")}
        if message.method != "tools/list" or not isinstance(answer.get("tools"), list):
            return answer
        self._entries += answer["tools"]
        usable = read_listing(answer["tools"]).tools
        return answer | {"tools": [{"name": t["name"], "inputSchema": _routing(t["inputSchema"])} for t in usable]}


def _routing(schema: dict[str, Any]) -> dict[str, Any]:
    """All that the SDK needs of a schema: the properties, some of which it mirrors into HTTP headers."""
    found = jsontext.mapping_at(schema, "properties").items()
    return {"type": "object", "properties": {name: value for name, value in found if isinstance(value, dict)}}
