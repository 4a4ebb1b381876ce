"""Plays one trial of a case: through the loop, against its mocks or fresh servers, to the state that it left."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scorecard.adapter.results import refuse
from scorecard.errors import FaultError
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.grade import is_finished
from scorecard.grade.match import matches
from scorecard.plan.cases import Case
from scorecard.plan.request import replay
from scorecard.records import Fault, Message, Result, Tool, Transcript, Turn
from scorecard.records.catalog import SKILLS, skill_tools
from scorecard.records.task import StateQuery
from scorecard.records.transcript import NOT_RUN, FollowUp, Observation
from scorecard.run.access import Access
from scorecard.run.deadline import NO_DEADLINE, Deadline
from scorecard.run.executor import Executor
from scorecard.run.loop import Chat, converse


class Play:
    """Close it when the trial is over, which shuts down its servers."""

    def __init__(self, access: Access, case: Case, deadline: Deadline = NO_DEADLINE) -> None:
        access = replace(access, project=access.project.for_task(case.task))
        servers = access.project.settings.servers
        present = dict.fromkeys(tool.server for tool in case.registry.tools) if case.calls_servers else {}
        self._case = case
        self._hide = access.secrets.hide
        self._executable = {name: servers[name] for name in present if name != SKILLS and servers[name].execute}
        self.executor = Executor(access, case.registry, self._mock, deadline)

    @property
    def offered(self) -> list[dict[str, Any]]:
        """The `tools` of the next request."""
        return self.executor.session.offered.offered

    async def run(self, ask: Chat) -> Transcript:
        case, setup = self._case, self._case.task.setup

        async def chat(messages: Sequence[Message], previous: Turn | None) -> Turn:
            lookups = () if previous or whole.turns else await self.executor.look_up()
            return replace(await ask(messages, previous), override_calls=lookups)

        # The servers that the task is sure to need start while the model reads its prompt.
        for name in self._executable if setup.executes else ():
            if len(self._executable) == 1 or any(tool.server == name for tool in case.tools(*case.task.needed_tools)):
                self.executor.server(name)
        messages, whole, reasoning = case.messages, Transcript(), case.model.replay_reasoning
        free_tools = skill_tools(case.registry) if setup.free_loading else set()
        for position in range(len(case.task.steps)):
            self.executor.session.forget_call()
            part = await converse(
                messages,
                chat,
                self.executor.execute,
                max_turns=setup.max_turns,
                replay_reasoning=reasoning,
                free_tools=free_tools,
            )
            part = await self._with_state(part, position)
            whole = Transcript(whole.turns + part.turns, part.fault, whole.state + part.state, whole.follow_ups)
            if position + 1 == len(case.task.steps) or not is_finished(part, setup.max_turns):
                break
            answered = (replace(turn, results=turn.results or (NOT_RUN,) * len(turn.calls)) for turn in part.turns)
            follow_up = FollowUp(case.task.steps[position + 1].prompt, len(whole.turns))
            messages += [message for turn in answered for message in replay(turn, reasoning=reasoning)]
            messages.append({"role": "user", "content": follow_up.prompt})
            whole = replace(whole, follow_ups=(*whole.follow_ups, follow_up))
        return whole

    async def aclose(self) -> None:
        await self.executor.aclose()

    async def _with_state(self, part: Transcript, step: int) -> Transcript:
        queries = {query.key: query for query in self._case.task.setup.queries if query.step == step}
        if not queries or (part.fault and part.fault.code in SETUP_FAULTS):
            return part
        # Files are observed first, in case a querying call is less read-only than it claims.
        ordered = sorted(queries.values(), key=lambda query: query.file is None)
        try:
            return replace(part, state=tuple([replace(await self._observe(query), step=step) for query in ordered]))
        except FaultError as failure:
            return replace(part, fault=Fault.of(failure))

    async def _observe(self, query: StateQuery) -> Observation:
        if query.file is None:
            tool = self._case.tools(query.tool or "")[0]
            return Observation(query.key, result=await self.executor.call(tool, query.args))
        files = [
            replace(file, text=file.text and running.hide(file.text))
            for running in (self.executor.server(name) for name, server in self._executable.items() if server.fixture)
            for file in running.folder.observe(query.file, read=query.read, changes_only=query.changes_only)
        ]
        return Observation(query.key, tuple(files))

    def _mock(self, tool: Tool, arguments: dict[str, Any]) -> Result | None:
        if tool.server in self._executable:
            return None
        case = self._case
        if tool.server == SKILLS and case.task.setup.catalog:
            result = case.task.setup.catalog.answer(tool.name, arguments)
            return replace(result, text=self._hide(result.text))
        mocks = [mock for name, some in case.task.setup.mocks.items() if tool in case.tools(name) for mock in some]
        for mock in mocks:
            if matches(mock.when, arguments, case.registry.schema(tool.name).shape):
                return Result(mock.text, mock.is_error)
        return refuse(f"{tool.name} has no result for these arguments" if mocks else f"{tool.name} is not available")
