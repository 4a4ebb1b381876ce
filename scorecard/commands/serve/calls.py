"""Carries the calls of one request to the servers, and turns the adapter's result back into an answer."""

import asyncio
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from scorecard.adapter.session import Session
from scorecard.commands.serve.link import CANCELLED, Link
from scorecard.errors import FaultError
from scorecard.jsontext import dig, list_at, mapping_at
from scorecard.records import Result, Tool
from scorecard.servers.results import result_text
from scorecard.servers.wire import Json, RpcError, stateless_version


class _Unfinished(Exception):
    """The server has answered with a question or a task, so there is no result yet."""


def particulars(cause: Json) -> Json:
    """The `params` that the stateless revisions want in each request. They are taken from a request of the client's."""
    meta = mapping_at(cause.get("params"), "_meta")
    kept = {key: value for key, value in meta.items() if key.startswith("io.modelcontextprotocol/")}
    return {"_meta": kept} if stateless_version(cause) else {}


class Calls:
    def __init__(self, request: Json, links: Mapping[str, Link]) -> None:
        self._request = request
        self._links = links
        self._answer: Json = {}  # the server's own, to the client's call
        self._error: RpcError | None = None
        self._media: list[Any] = []  # from the results that follow it

    async def answer(self, session: Session, tool: Tool, given: Json) -> Json:
        """An answer that no override changes passes as it is."""
        try:
            result = await session.call(tool, given, self._pass_on, self.send_further)
        except _Unfinished:
            return self._answer
        if result.own_text is None and not result.refused:
            if self._error:
                raise self._error
            return self._answer
        # Some clients give a model the structured content in place of the text, so that has to go.
        kept = {key: value for key, value in self._answer.items() if key not in ("structuredContent", "toolResult")}
        content = [{"type": "text", "text": result.text}, *_media_in(self._answer), *self._media]
        finished = {"resultType": "complete"} if stateless_version(self._request) else {}
        return kept | {"content": content, "isError": result.is_error} | finished

    async def send_further(self, tool: Tool, arguments: Json) -> Result:
        """Makes a call for an override. The client did not ask for it, so its failure is no failure of the request."""
        link, id = self._links[tool.server], uuid4().hex
        params = {"name": tool.listed_name, "arguments": arguments} | particulars(self._request)
        try:
            async with link.in_time(f"answer {tool.listed_name}"):
                try:
                    answer = await link.call({"id": id, "method": "tools/call", "params": params}, tool.parameters)
                except asyncio.CancelledError:
                    link.tell({"method": CANCELLED, "params": {"requestId": id}})
                    raise
        except FaultError as failure:
            return Result(str(failure), is_error=True)
        if not _is_finished(answer):
            return Result("the server asked for further input", is_error=True)
        result = Result(result_text(answer), _is_error(answer))
        self._media += [] if result.is_error else _media_in(answer)
        return result

    async def _pass_on(self, tool: Tool, arguments: Json) -> Result:
        ours = {"name": tool.listed_name, "arguments": arguments}
        rest = {key: value for key, value in self._request["params"].items() if key.casefold() not in ours}
        try:
            self._answer = await self._links[tool.server].call(self._request | {"params": ours | rest}, tool.parameters)
        except RpcError as error:
            if error.is_for_the_client:
                raise
            self._error = error
            return Result(str(error), is_error=True)
        if not _is_finished(self._answer):
            raise _Unfinished
        # Reading a long result takes time, which is spent only where an override needs the text.
        return Result(result_text(self._answer) if tool.override.acts else "", _is_error(self._answer))


def _is_finished(answer: Json) -> bool:
    return answer.get("resultType", "complete") == "complete" and ("content" in answer or "task" not in answer)


def _is_error(answer: Json) -> bool:
    return answer.get("isError") in (True, "true")


def _media_in(answer: Json) -> list[Any]:
    """The blocks for which the text has only a label."""
    return [block for block in list_at(answer, "content") if dig(block, "data") or dig(block, "resource", "blob")]
