"""Passes messages between a client and its servers. It changes tool lists and calls, and leaves the rest as it is."""

import asyncio
from collections.abc import AsyncIterator, Collection, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, Protocol

from scorecard.adapter.session import Session
from scorecard.commands.serve import joining
from scorecard.commands.serve.calls import Calls, particulars
from scorecard.commands.serve.gathering import Gathering, from_every, renewing
from scorecard.commands.serve.link import CANCELLED, DISCOVER, INITIALIZE, TOOLS_CHANGED, Link
from scorecard.commands.serve.subscriptions import LISTEN, SUBSCRIPTION_ID, Subscriptions
from scorecard.commands.serve.toolset import Toolset
from scorecard.errors import FaultError
from scorecard.jsontext import dig, mapping_at
from scorecard.records import Tool
from scorecard.servers.wire import Json, RpcError, Wire, stateless_version
from scorecard.text import shorten

INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32600, -32601, -32602, -32603
LAST_SECONDS = 2  # for the requests that are still open when the client's input ends


class Client(Protocol):
    def messages(self) -> AsyncIterator[Any]:
        """Ends when the client has left."""

    def send(self, message: Json) -> None: ...


class Relay:
    def __init__(self, client: Client, links: Mapping[str, Link], toolset: Toolset, session: Session) -> None:
        self._client = client
        self._links = links
        self._toolset = toolset
        self._session = session
        self._joined = toolset.is_joined  # `all` and a combination have tools, but no resources or prompts.
        self._tasks: dict[asyncio.Task[None], Any] = {}  # each with the id of the request that it answers
        self._asked: dict[int, tuple[Wire, Any]] = {}  # by the id that the client sees: a server's request and own id
        self._ids = count(1)
        self._handshake = asyncio.Lock()  # What a hasty client sends during its handshake waits here, in order.
        self._offered: list[Json] | None = None  # the tools as the client knows them
        self._gathering = Gathering()
        self._subscriptions = Subscriptions(client.send, links.values(), joined=self._joined)
        for link in links.values():
            link.listener = self._from_server

    async def run(self) -> None:
        """Returns when the client has left and the servers have ended."""
        try:
            async for message in self._client.messages():
                with suppress(ValueError):  # A reply or a cancellation that is not JSON-RPC gets no answer.
                    self._from_client(message)
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=LAST_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()
            self._gathering.stop()
            self._subscriptions.stop()
            await asyncio.gather(*(link.close() for link in self._links.values()))

    def _from_client(self, message: Any) -> None:
        id, method = dig(message, "id"), dig(message, "method")
        has_id = type(id) in (str, int)
        if has_id and method is None and message.keys() & {"result", "error"}:
            if asked := self._asked.pop(id, None):
                asked[0].send(message | {"id": asked[1]})
        elif not isinstance(method, str) or not isinstance(message.get("params"), dict | None) or (id and not has_id):
            error = {"code": INVALID_REQUEST, "message": "Send one JSON-RPC message on each line."}
            self._client.send({"id": id if has_id else None, "error": error})
        elif has_id:
            self._start(self._respond(message), id)
        elif method == CANCELLED:
            self._cancel(message)
        elif method.startswith("notifications/"):  # A call without an id must not slip past the overrides.
            self._start(self._tell(message), None)

    def _from_server(self, wire: Wire, message: Json) -> None:
        """A server's requests get new ids, because two servers, or two starts of one, would use the same ones."""
        if "id" in message:
            self._asked[id := next(self._ids)] = wire, message["id"]
            message = message | {"id": id}
        elif message["method"] == CANCELLED:
            withdrawn = wire, dig(message, "params", "requestId")
            for id in [id for id, asked in self._asked.items() if asked == withdrawn]:
                del self._asked[id]
                message = message | {"params": message["params"] | {"requestId": id}}
        elif self._joined and dig(message, "params", "_meta", SUBSCRIPTION_ID) is not None:
            if message["method"] == TOOLS_CHANGED:  # The subscription is ours, and the client knows only its own.
                self._offered = None
                self._subscriptions.announce()
            return
        elif message["method"] == TOOLS_CHANGED:
            self._offered = None
        elif self._joined and message["method"].startswith(("notifications/resources/", "notifications/prompts/")):
            return
        self._client.send(message)

    def _start(self, work: Coroutine[Any, Any, None], id: Any) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = id
        task.add_done_callback(self._tasks.pop)

    def _cancel(self, notification: Json) -> None:
        if type(id := dig(notification, "params", "requestId")) not in (str, int):
            return
        for link in self._links.values():
            if link.wire and id in link.wire.waiting:
                link.wire.send(notification)
        for task in (task for task, answered in self._tasks.items() if answered == id):
            task.cancel()

    async def _tell(self, notification: Json) -> None:
        async with self._handshake:
            for link in self._links.values():
                with suppress(ValueError):
                    link.tell(notification)

    async def _respond(self, request: Json) -> None:
        try:
            outcome = {"result": await renewing(self._answer, request)}
        except RpcError as refusal:
            outcome = {"error": refusal.error}
        except FaultError as failure:
            outcome = {"error": {"code": INTERNAL_ERROR, "message": str(failure)}}
        except (ValueError, RecursionError):
            outcome = {"error": {"code": INVALID_REQUEST, "message": "The request cannot be passed on as JSON-RPC."}}
        self._client.send({"id": request["id"]} | outcome)

    async def _answer(self, request: Json) -> Json:
        method, links = request["method"], self._links.values()
        async with self._handshake:
            if method == INITIALIZE:
                return await self._initialize(request)
        if method == "tools/call":
            return await self._call(request)
        if method == "tools/list":
            await self._list_each(links, request)
            self._offered = self._toolset.entries(self._session.offered)
            return {"tools": self._offered} | (joining.UNCACHED if stateless_version(request) else {})
        if method == DISCOVER:
            return await self._discover(request)
        if method == LISTEN:
            return await self._subscriptions.listen(request)
        if not self._joined:
            return await next(iter(links)).ask(request)
        if method == "logging/setLevel":
            await self._gathering.ask(links, method, lambda link: _if_able(link, request))
        elif method != "ping":
            raise RpcError({"code": METHOD_NOT_FOUND, "message": "Joined servers have only tools. Serve one alone."})
        return {}

    async def _initialize(self, request: Json) -> Json:
        links = self._links.values()
        results = await self._gathering.ask(links, INITIALIZE, lambda link: self._greet(link, request))
        if not self._joined:
            alone: Json = results.popitem()[1]
            return alone
        stand_ins = {link: self._toolset.last_greeting(link.name) for link in self._gathering.late}
        return joining.initialized([(stand_ins | results).get(link, {}) for link in links])

    async def _discover(self, request: Json) -> Json:
        """One server's error or silence is enough to make the client use a handshake instead."""
        try:
            results = await from_every(self._links.values(), lambda link: self._greet(link, request))
        except TimeoutError:
            raise RpcError({"code": METHOD_NOT_FOUND, "message": "A server is slow. Use `initialize`."}) from None
        discovered: Json = joining.discovered(results) if self._joined else results[0]
        return discovered

    async def _greet(self, link: Link, request: Json) -> Json:
        return self._toolset.introduce(link.name, await link.ask(request))

    async def _call(self, request: Json) -> Json:
        params = mapping_at(request, "params")
        name, given = params.get("name"), params.get("arguments")
        if not isinstance(name, str) or not isinstance(given, dict | None):
            raise RpcError({"code": INVALID_PARAMS, "message": "A call has a name, and an object as its arguments."})
        tool = await self._find(name, request)
        if tool is None:
            self._session.forget_call()
            places = ", ".join(str(misfit.place) for misfit in self._toolset.misfits)
            why = f" The server has changed, and the override at {places} no longer fits." if places else ""
            raise RpcError({"code": INVALID_PARAMS, "message": f"There is no tool '{shorten(name, 128)}'.{why}"})
        shown = self._session.offered
        answer = await Calls(request, self._links).answer(self._session, tool, given or {})
        if self._session.offered is not shown:
            self._announce_changes(request)
        return answer

    async def _find(self, name: str, cause: Json) -> Tool | None:
        """The tool of that name, by what its server lists now."""
        stale = [link for link in self._links.values() if not link.is_listed]
        if len(stale) < len(self._links):
            stale = [link for link in stale if link not in self._gathering.late]
        if stale and self._toolset.find(name) is None:
            try:
                await self._list_each(stale, cause)
            except FaultError:
                if len(stale) == len(self._links):
                    raise
            self._announce_changes(cause)
        listed = set()  # A new listing may give the name to another server's tool.
        while (tool := self._toolset.find(name)) and tool.server not in listed:
            listed.add(tool.server)
            if not (link := self._links[tool.server]).is_listed:
                await self._list(link, cause)
                self._announce_changes(cause)
        return tool

    async def _list_each(self, links: Collection[Link], cause: Json) -> None:
        """The last known tools of a late server stand in, and the client is told if its real ones differ."""
        announce = partial(self._announce_changes, cause)
        await self._gathering.ask(links, "tools/list", lambda link: self._list(link, cause), announce)

    async def _list(self, link: Link, cause: Json) -> None:
        self._toolset.update(link.name, await link.list_tools(particulars(cause)))
        self._session.registry = self._toolset.registry
        self._subscriptions.renew(link)
        await self._session.look_up(Calls(cause, self._links).send_further, [link.name])

    def _announce_changes(self, cause: Json) -> None:
        """A server does not know that the client should be told of new values, or of other tools after a restart."""
        if self._offered not in (None, self._toolset.entries(self._session.offered)):
            self._offered = None
            if stateless_version(cause):
                self._subscriptions.announce()
            else:
                self._client.send({"method": TOOLS_CHANGED})


async def _if_able(link: Link, request: Json) -> None:
    with suppress(FaultError):
        await link.ask(request)
