"""A conversation between a person, one model and live tools, through the one loop. It records nothing."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

from scorecard.adapter.results import flag_error, refuse
from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import FaultError, unknown
from scorecard.grade.calls import wrote_call_as_text
from scorecard.plan import Plan
from scorecard.plan.request import first_messages, request
from scorecard.project.recorded import Exchange
from scorecard.project.skill_folder import SkillFolder, procedure_of
from scorecard.project.tasks import SCENARIO_TURNS
from scorecard.records import Call, Message, Model, Project, Registry, Result, Tool, Transcript, Turn
from scorecard.records.catalog import SKILLS, Catalog, join
from scorecard.run.access import Access
from scorecard.run.executor import Executor
from scorecard.run.loop import converse


class Person(Protocol):
    """Whoever watches the conversation, and decides on its risky calls."""

    def replied(self, turn: Turn) -> None: ...
    def called(self, call: Call) -> None: ...
    def returned(self, result: Result) -> None: ...
    def allows(self, tool: Tool, doubt: str) -> bool: ...


class Conversation:
    def __init__(
        self, access: Access, endpoint: Endpoint, registry: Registry, skills: Catalog | str | None, person: Person
    ) -> None:
        """`skills` is a catalogue, or the text of one skill."""
        self._catalog = skills if isinstance(skills, Catalog) else None
        told = skills.message if isinstance(skills, Catalog) else skills
        self.registry = registry = join(registry, self._catalog) if self._catalog else registry
        self.exchanges: list[Exchange] = []
        self._servers = access.project.settings.servers
        self._endpoint = endpoint
        self._person = person
        self._system = access.project.system_prompt(endpoint.model), registry.instructions, told
        self._executor = Executor(access, registry, self._stand_in)

    async def ask(self, prompt: str) -> str | None:
        """Returns what went wrong, if anything. Only a prompt that ends in an answer joins the history."""
        reasoning = self._endpoint.model.replay_reasoning
        history = (message for exchange in self.exchanges for message in exchange.messages(reasoning=reasoning))
        messages = first_messages(self._system, history, prompt)
        self._executor.session.forget_call()
        transcript = await converse(
            messages, self._chat, self._execute, max_turns=SCENARIO_TURNS, replay_reasoning=reasoning
        )
        if problem := self._problem(transcript):
            return problem
        self.exchanges.append(Exchange(prompt, transcript.turns))
        return None

    async def aclose(self) -> None:
        await self._executor.aclose()

    async def _chat(self, messages: Sequence[Message], previous: Turn | None) -> Turn:
        model = self._endpoint.model
        if previous is None:
            await self._executor.look_up()
        body = request(model, messages, self._executor.session.offered.offered)
        turn = await self._endpoint.reply(body, Retries(model), previous)
        self._person.replied(turn)
        return turn

    async def _execute(self, call: Call) -> Result:
        self._person.called(call)
        try:
            result = await self._executor.execute(call)
        except FaultError as failure:  # The call may have had its effect, so it is not repeated.
            result = flag_error(Result(str(failure), is_error=True))
        self._person.returned(result)
        return result

    def _stand_in(self, tool: Tool, arguments: dict[str, Any]) -> Result | None:
        if tool.server == SKILLS and self._catalog:
            return self._catalog.answer(tool.name, arguments)
        server = self._servers[tool.server]
        if server.tools:
            return refuse(f"{tool.name} is not available: its server is a saved list")
        doubts = [] if tool.read_only else ["it is not marked read-only"]
        if not server.execute:
            doubts.append(f"'{tool.server}' does not say 'execute: true'")
        if doubts and not self._person.allows(tool, ", and ".join(doubts)):
            return refuse("the user declined this call")
        return None

    def _problem(self, transcript: Transcript) -> str | None:
        engine = self._endpoint.engine
        if fault := transcript.fault:
            if fault.code == "context_overflow":
                return f"the window is full ({fault.message}). Type /new to start afresh. {engine.window_remedy()}"
            return f"{fault.message.rstrip('.')}."
        last = transcript.turns[-1]
        if last.finish == "length":
            return "the reply was cut off at the token limit."
        if last.calls:
            return f"the model was still calling tools after {len(transcript.turns)} turns."
        if wrote_call_as_text(last, self.registry):
            return f"a call came as text, so nothing ran. {engine.parser_hint}"
        return None


@asynccontextmanager
async def open_conversation(
    plan: Plan, access: Access, model: Model, server: str, skill: str | None, person: Person
) -> AsyncIterator[Conversation]:
    """Raises BadInput for an unknown name, and FaultError if the tools cannot be listed or the engine cannot start."""
    project = plan.project
    if server not in project.server_columns:
        raise unknown("server", server, project.server_columns)
    skills = _skills(project, skill)
    machines = access.machines(model)
    plan, _ = await access.relist(plan, project.servers_in(server))
    registry = plan.registries[server]
    if not registry.listed:
        raise FaultError("there are no tools to offer. Run `scorecard doctor`")
    async with (
        machines.open(model) as endpoint,
        aclosing(Conversation(access, endpoint, registry, skills, person)) as conversation,
    ):
        yield conversation


def _skills(project: Project, name: str | None) -> Catalog | str | None:
    """What a task with this `skill` would meet."""
    folder, mode = SkillFolder(project.skills_folder), project.settings.skill_mode
    skill = folder.find(name, [project.root, Path()], None) if name else None
    if mode == "catalog":
        return folder.catalog.with_skill(skill) if skill else folder.catalog
    return procedure_of(skill, whole=mode == "body") if skill else None
