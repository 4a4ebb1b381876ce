"""Where a trial's calls get their results: from mocks, or from fresh processes of the real servers."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scorecard.errors import Failure
from scorecard.grade.calls import read_call
from scorecard.grade.match import matches
from scorecard.plan.cases import Case
from scorecard.records.project import Project
from scorecard.records.registry import Registry, Tool
from scorecard.records.task import StateQuery, Task, query_key
from scorecard.records.trial import UNSCORED, Call, Fault, Observation, Result, Transcript
from scorecard.run.launch import Running
from scorecard.run.loop import Chat, converse
from scorecard.secrets import Secrets


class Executor:
    """The tools of one trial. Close it when the trial is over."""

    def __init__(self, project: Project, registry: Registry, task: Task, secrets: Secrets) -> None:
        self._project = project
        self._registry = registry
        self._task = task
        self._secrets = secrets
        self._running: dict[str, Running] = {}
        present = dict.fromkeys(tool.server for tool in registry.tools) if task.executes else {}
        self._executable = [name for name in present if project.settings.servers[name].execute]

    def warm_up(self) -> None:
        """Starts the servers that the task is sure to need, while the model reads its prompt."""
        needed = {tool.server for name in self._task.needed_tools for tool in self._find(name)}
        for name in self._executable:
            if name in needed or len(self._executable) == 1:
                self._server(name)

    async def execute(self, call: Call) -> Result:
        """Every call gets a result, and one that went nowhere gets an error. A server's outage raises Failure."""
        attempt = read_call(call, self._registry)
        if attempt.arguments is None or attempt.flaws:
            return refuse(*(flaw.detail for flaw in attempt.flaws))
        tool = self._registry.by_name[call.name]
        if tool.server in self._executable:
            return flag_error(await self._call(tool, attempt.arguments))
        return flag_error(self._mock(tool, attempt.arguments))

    async def observe(self) -> tuple[Observation, ...]:
        """Files first, in case a probing call is less read-only than it claims."""
        probes = {query_key(check.probe): check.probe for check in self._task.state}
        ordered = sorted(probes.items(), key=lambda item: item[1].file is None)
        return tuple([await self._observe(key, probe) for key, probe in ordered])

    async def close(self) -> None:
        if self._running:
            await asyncio.gather(*(running.close() for running in self._running.values()))

    async def _observe(self, key: str, probe: StateQuery) -> Observation:
        if probe.file is None:
            return Observation(key, result=await self._call(self._find(probe.tool or "")[0], probe.args))
        servers = [self._server(name) for name in self._executable if self._project.settings.servers[name].fixture]
        files = [
            replace(file, text=file.text and running.hide(file.text))
            for running in servers
            for file in running.folder.observe(probe.file, read=probe.read)
        ]
        return Observation(key, tuple(files))

    async def _call(self, tool: Tool, arguments: Mapping[str, Any]) -> Result:
        try:
            return await self._server(tool.server).call(tool.listed_name, arguments)
        except Failure as failure:
            raise Failure(f"server '{tool.server}': {failure}") from None

    def _mock(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        cases = [case for name, some in self._task.mocks.items() if tool in self._find(name) for case in some]
        for case in cases:
            if matches(case.when, arguments, self._registry.schema(tool.name).shape):
                return Result(case.text, case.is_error)
        return refuse(f"{tool.name} has no result for these arguments" if cases else f"{tool.name} is not available")

    def _find(self, name: str) -> list[Tool]:
        return self._registry.find(name, self._task.home)

    def _server(self, name: str) -> Running:
        if name not in self._running:
            self._running[name] = Running(self._project, name, self._secrets)
        return self._running[name]


def refuse(*reasons: str) -> Result:
    """The result of a call that reached no server."""
    return Result(f"Error: {'; '.join(dict.fromkeys(reasons))}", is_error=True, refused=True)


def flag_error(result: Result) -> Result:
    """A chat message has no error flag, so the text has to say it."""
    if result.is_error and not result.text.lower().startswith("error"):
        return replace(result, text=f"Error: {result.text or 'the tool failed and gave no reason'}")
    return result


async def play(case: Case, chat: Chat, executor: Executor) -> Transcript:
    """One trial through the loop, with the state that it left."""
    task = case.task
    executor.warm_up()
    transcript = await converse(
        case.messages,
        chat,
        executor.execute,
        max_turns=task.max_turns,
        replay_reasoning=case.model.replay_reasoning,
    )
    if not task.state or (transcript.fault and transcript.fault.code in UNSCORED):
        return transcript
    try:
        return replace(transcript, state=await executor.observe())
    except Failure as failure:
        return replace(transcript, fault=Fault("outage", str(failure)))
