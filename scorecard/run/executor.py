"""Gives each of a model's calls a result: from a mock, from a real server, or a refusal."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from scorecard.adapter.calls import read_call
from scorecard.adapter.results import flag_error, refuse
from scorecard.errors import FaultError
from scorecard.records import Call, Registry, Result, Tool
from scorecard.records.transcript import OverrideCall
from scorecard.records.trial import ServerEvent
from scorecard.run.access import Access
from scorecard.run.deadline import NO_DEADLINE, Deadline
from scorecard.run.launch import Running, open_session

# Answers a valid call in place of its server, or returns None to let the call through.
StandIn = Callable[[Tool, dict[str, Any]], Result | None]


class Executor:
    """Each server is started at its first call, and keeps its state until it fails or the executor is closed."""

    def __init__(self, access: Access, registry: Registry, stand_in: StandIn, deadline: Deadline = NO_DEADLINE) -> None:
        self._access = access
        self._registry = registry
        self._stand_in = stand_in
        self._deadline = deadline
        self._running: dict[str, Running] = {}
        self.session = open_session(access.project, registry, access.say_once)

    async def execute(self, call: Call) -> Result:
        """A flawed call reaches no server, and gets an error as its result. A server's outage raises FaultError."""
        attempt, tool = read_call(call, self._registry), self._registry.by_shown_name.get(call.name)
        if tool is None or attempt.arguments is None:
            self.session.forget_call()
            return refuse(*(flaw.detail for flaw in attempt.flaws))
        return flag_error(await self.session.call(tool, call.parsed(), self._send))

    async def look_up(self) -> tuple[OverrideCall, ...]:
        """Makes the calls that give the tools their `enum` values."""
        return await self.session.look_up(self._send)

    async def _send(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        return self._stand_in(tool, arguments) or await self.call(tool, arguments)

    async def call(self, tool: Tool, arguments: Mapping[str, Any]) -> Result:
        async with self._deadline.waiting_for(f"server '{tool.server}'"):
            try:
                return await self.server(tool.server).call(tool.listed_name, arguments)
            except FaultError as failure:
                await self._running.pop(tool.server).aclose()
                raise FaultError(f"server '{tool.server}': {failure}") from None

    def server(self, name: str) -> Running:
        if name not in self._running:
            self._running[name] = self._access.start(name)
        return self._running[name]

    @property
    def events(self) -> tuple[ServerEvent, ...]:
        return tuple(dict.fromkeys(event for running in self._running.values() for event in running.events))

    async def aclose(self) -> None:
        await asyncio.gather(*(running.aclose() for running in self._running.values()))
