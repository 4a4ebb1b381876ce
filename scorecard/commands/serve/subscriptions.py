"""Under the stateless revisions, a client is told that the tools have changed only if it has subscribed."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any
from uuid import uuid4

from scorecard.commands.serve.calls import particulars
from scorecard.commands.serve.link import TOOLS_CHANGED, Link
from scorecard.errors import FaultError
from scorecard.jsontext import dig
from scorecard.servers.wire import Json

LISTEN, ACKNOWLEDGED = "subscriptions/listen", "notifications/subscriptions/acknowledged"
SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId"
_TOOLS = {"toolsListChanged": True}


class Subscriptions:
    def __init__(self, send: Callable[[Json], None], links: Collection[Link], *, joined: bool) -> None:
        """A single server answers the client's subscriptions itself. Joined servers each get one of ours."""
        self._send = send
        self._links = links
        self._joined = joined
        self._wanting: dict[Any, Json] = {}  # the client's requests for changes of tools, by their ids
        self._ours: dict[Link, asyncio.Task[None]] = {}

    async def listen(self, request: Json) -> Json:
        """Lasts until the client cancels the request, or a single server ends it."""
        id = request["id"]
        if dig(request, "params", "notifications", "toolsListChanged") is True:
            self._wanting[id] = request
        try:
            if not self._joined:
                return await next(iter(self._links)).ask(request)
            self._notify(id, ACKNOWLEDGED, notifications=_TOOLS if id in self._wanting else {})
            for link in self._links:
                self.renew(link)
            return await asyncio.Future()
        finally:
            self._wanting.pop(id, None)

    def renew(self, link: Link) -> None:
        """A server that was started again has lost our subscription."""
        if self._joined and self._wanting and (link not in self._ours or self._ours[link].done()):
            self._ours[link] = asyncio.create_task(_subscribe(link, next(iter(self._wanting.values()))))

    def announce(self) -> None:
        for id in self._wanting:
            self._notify(id, TOOLS_CHANGED)

    def stop(self) -> None:
        for task in self._ours.values():
            task.cancel()

    def _notify(self, id: Any, method: str, **params: Any) -> None:
        self._send({"method": method, "params": params | {"_meta": {SUBSCRIPTION_ID: id}}})


async def _subscribe(link: Link, cause: Json) -> None:
    with suppress(FaultError):  # A server whose tools never change need not offer subscriptions.
        await link.ask({"id": uuid4().hex, "method": LISTEN, "params": {"notifications": _TOOLS} | particulars(cause)})
