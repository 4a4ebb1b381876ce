"""A conversation between a person, one model and live tools, through the one loop. It records nothing."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput, Failure, Place, suggest
from scorecard.grade.calls import read_call, wrote_call_as_text
from scorecard.plan.request import replay, request
from scorecard.project.skills import find_skill, read_skill
from scorecard.project.tasks import SCENARIO_TURNS
from scorecard.records.engine_schemas import parser_hint, window_remedy
from scorecard.records.registry import ALL, Registry, Tool
from scorecard.records.task import Message
from scorecard.records.trial import Call, Result, Transcript, Turn
from scorecard.run.executor import flag_error, refuse
from scorecard.run.launch import Running
from scorecard.run.loop import converse
from scorecard.run.measure import Watcher
from scorecard.run.sweep import open_machines
from scorecard.run.workspace import Workspace


class Person(Protocol):
    """Whoever watches the conversation, and decides on its risky calls."""

    def replied(self, turn: Turn) -> None: ...
    def called(self, call: Call) -> None: ...
    def returned(self, result: Result) -> None: ...
    def allows(self, tool: Tool, doubt: str) -> bool: ...


class Conversation:
    """Each server is started at its first call, and keeps its state until it fails or the conversation closes."""

    def __init__(
        self, workspace: Workspace, endpoint: Endpoint, registry: Registry, procedure: str | None, person: Person
    ) -> None:
        self.registry = registry
        self._workspace = workspace
        self._endpoint = endpoint
        self._person = person
        system = "\n\n".join(text for text in (registry.instructions, procedure) if text)
        self._opening: list[Message] = [{"role": "system", "content": system}] if system else []
        self._history: list[Message] = []
        self._running: dict[str, Running] = {}

    async def ask(self, prompt: str) -> str | None:
        """Returns what went wrong, if anything. Only a prompt that ends in an answer joins the history."""
        asked: Message = {"role": "user", "content": prompt}
        reasoning = self._endpoint.model.replay_reasoning
        messages = [*self._opening, *self._history, asked]
        transcript = await converse(
            messages, self._chat, self._execute, max_turns=SCENARIO_TURNS, replay_reasoning=reasoning
        )
        if problem := self._problem(transcript):
            return problem
        self._history += [
            asked,
            *(message for turn in transcript.turns for message in replay(turn, reasoning=reasoning)),
        ]
        return None

    def forget(self) -> None:
        self._history.clear()

    async def close(self) -> None:
        await asyncio.gather(*(running.close() for running in self._running.values()))

    async def _chat(self, messages: Sequence[Message], previous: Turn | None) -> Turn:
        model = self._endpoint.model
        turn = await self._endpoint.reply(request(model, messages, self.registry.offered), Retries(model), previous)
        self._person.replied(turn)
        return turn

    async def _execute(self, call: Call) -> Result:
        self._person.called(call)
        result = flag_error(await self._result(call))
        self._person.returned(result)
        return result

    async def _result(self, call: Call) -> Result:
        attempt = read_call(call, self.registry)
        if attempt.arguments is None or attempt.flaws:
            return refuse(*(flaw.detail for flaw in attempt.flaws))
        tool = self.registry.by_name[call.name]
        server = self._workspace.project.settings.servers[tool.server]
        if server.tools:
            return refuse(f"{tool.name} is not available: its server is a saved list")
        doubts = ["it is not marked read-only"] * (not tool.read_only)
        doubts += [f"'{tool.server}' does not say 'execute: true'"] * (not server.execute)
        if doubts and not self._person.allows(tool, ", and ".join(doubts)):
            return refuse("the user declined this call")
        return await self._call(tool, attempt.arguments)

    async def _call(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        if tool.server not in self._running:
            self._running[tool.server] = Running(self._workspace.project, tool.server, self._workspace.secrets)
        try:
            return await self._running[tool.server].call(tool.listed_name, arguments)
        except Failure as failure:  # the call may have had its effect, so it is not repeated
            await self._running.pop(tool.server).close()
            return Result(f"server '{tool.server}': {failure}", is_error=True)

    def _problem(self, transcript: Transcript) -> str | None:
        engine = self._endpoint.engine
        if fault := transcript.fault:
            if fault.code in ("context_overflow", "token_limit"):
                return f"the window is full ({fault.message}). Type /new to start afresh. {window_remedy(engine)}"
            return f"{fault.message.rstrip('.')}."
        last = transcript.turns[-1]
        if last.finish == "length":
            return "the reply was cut off at the token limit."
        if last.calls:
            return f"the model was still calling tools after {len(transcript.turns)} turns."
        if wrote_call_as_text(last, self.registry):
            return f"a call came as text, so nothing ran. {parser_hint(engine)}"
        return None


@asynccontextmanager
async def open_conversation(
    workspace: Workspace,
    *,
    tag: str,
    server: str,
    skill: str | None,
    base_url: str | None,
    person: Person,
    watcher: Watcher,
) -> AsyncIterator[Conversation]:
    """Raises BadInput for an unknown name, and Failure if the tools cannot be listed or the engine cannot start."""
    project = workspace.project
    model, servers = project.model(tag), list(project.settings.servers)
    known = servers + [ALL] * (len(servers) > 1)
    if server not in known:
        raise BadInput(f"there is no server '{server}'. {suggest(server, known)}")
    procedure = _procedure(workspace, skill) if skill else None
    machines = open_machines(workspace, [model], base_url, watcher)
    await workspace.relist(servers if server == ALL else [server])
    registry = workspace.registries[server]
    if not registry.listed:
        raise Failure("there are no tools to offer. Run `scorecard doctor`")
    async with machines.open(model) as endpoint:
        conversation = Conversation(workspace, endpoint, registry, procedure, person)
        try:
            yield conversation
        finally:
            await conversation.close()


def _procedure(workspace: Workspace, skill: str) -> str:
    root, place = workspace.project.root, Place("--skill")
    try:
        path = find_skill(skill, root / workspace.project.settings.skills, [root, Path()], place)
    except BadInput as error:  # an option has no line
        raise BadInput(str(error).removeprefix(f"{place}: ")) from None
    return read_skill(path).procedure
