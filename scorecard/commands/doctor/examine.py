"""Checks a set-up with a few short requests, before a sweep spends hours on it. It records nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput, Failure, suggest
from scorecard.grade.calls import wrote_call_as_text
from scorecard.plan.cases import Case, columns_of
from scorecard.plan.request import cap_key, request, sampling
from scorecard.records.engine_schemas import estimate_tokens, hidden_keywords, parser_hint, window_remedy
from scorecard.records.model import Model
from scorecard.records.registry import ALL, Registry, Tool
from scorecard.records.task import Message
from scorecard.records.trial import Turn
from scorecard.report.notes import engine_name
from scorecard.run.launch import list_servers, resolve
from scorecard.run.measure import Watcher
from scorecard.run.sweep import open_machines
from scorecard.run.workspace import Workspace
from scorecard.text import count, shorten

Health = Literal["ok", "warning", "failed", "skipped"]
Outcome = tuple[Health, str, str | None]  # with the message and the remedy

TIGHT = 512  # tokens; with fewer to spare, a short reply or one tool result fills the window

_GREETING: list[Message] = [{"role": "user", "content": "Hello."}]
# As easy as a call can be, so that a failure points at the template or the parser rather than the model.
_EASY_PROMPT: list[Message] = [{"role": "user", "content": "What is the weather in Paris? Use the get_weather tool."}]
_CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_EASY_TOOLS = Registry("", (Tool("get_weather", "", "get_weather", "Get the weather in a city.", _CITY),))
_START_ENGINE = "Check that the engine runs and serves this model, and its 'base_url' or --base-url."


@dataclass(frozen=True, slots=True)
class Diagnosis:
    check: Literal["list", "tasks", "answer", "call", "window", "keywords"]
    status: Health
    message: str
    remedy: str | None = None
    model: str | None = None
    server: str | None = None


@dataclass
class Doctor:
    """Hands each check to `found` as soon as it is known. A failed one stops only those that depend on it."""

    workspace: Workspace
    watcher: Watcher
    found: Callable[[Diagnosis], None]
    base_url: str | None = None

    async def examine(self, tags: Sequence[str], columns: Sequence[str]) -> None:
        """No tags or no columns means all of them. Raises BadInput for an unknown one."""
        project = self.workspace.project
        models = [project.model(tag) for tag in tags] or list(project.models)
        posed = [column for task in project.tasks for column in columns_of(task, project)]
        servers = list(project.settings.servers)
        known = list(dict.fromkeys([*servers, *posed, *[ALL] * (len(servers) > 1)]))
        for name in columns:
            if name not in known:
                raise BadInput(f"there is no server or column '{name}'. {suggest(name, known)}")
        columns = columns or sorted(known, key=lambda name: name == ALL)

        await self._list([name for name in servers if name in columns or ALL in columns])
        cases = self._plan(columns)
        if not models:
            self.found(Diagnosis("answer", "failed", "there is no model", f"Name one in {project.settings.models}."))
        models = [model for model in models if self._has_address(model)]
        machines = open_machines(self.workspace, models, self.base_url, self.watcher)
        for model in models:
            await self._examine_model(machines, model, columns, [case for case in cases if case.model is model])

    async def _list(self, names: list[str]) -> None:
        workspace, project = self.workspace, self.workspace.project
        live = []
        for name in (name for name in names if name not in project.saved):
            try:
                resolve(project, name, workspace.secrets)
                live.append(name)
            except BadInput as error:
                self.found(Diagnosis("list", "failed", "it cannot be started", str(error), server=name))
        listings = {**project.saved, **await list_servers(project, live, workspace.secrets)}
        for name in (name for name in names if name in listings):
            listing, place = listings[name], project.server_places[name]
            if listing.error:
                way = "its 'url' and 'headers'" if project.settings.servers[name].url else "that its command runs"
                self.found(Diagnosis("list", "failed", listing.error, f"Check {way} ({place}).", server=name))
                continue
            workspace.listings[name] = listing
            if listing.tools:
                self.found(Diagnosis("list", "ok", f"lists {count(len(listing.tools), 'tool')}", server=name))
            else:
                self.found(
                    Diagnosis("list", "failed", "lists no usable tool", f"Check its set-up ({place}).", server=name)
                )
            for problem in listing.skipped:
                self.found(Diagnosis("list", "warning", f"{problem}, so it is left out", "Correct it.", server=name))

    def _plan(self, columns: Sequence[str]) -> list[Case]:
        try:
            return [case for case in self.workspace.cases if case.registry.name in columns]
        except BadInput as error:
            self.found(Diagnosis("tasks", "failed", "a task does not fit its tools", str(error)))
            return []

    def _has_address(self, model: Model) -> bool:
        try:
            open_machines(self.workspace, [model], self.base_url, self.watcher)
        except BadInput as error:
            self.found(Diagnosis("answer", "failed", "it cannot be reached", str(error), model.tag))
            return False
        return True

    async def _examine_model(self, machines: Machines, model: Model, columns: Sequence[str], cases: list[Case]) -> None:
        try:
            async with machines.open(model) as endpoint:
                await _ask(endpoint, _GREETING, Registry(""), one_token=True)
                engine = endpoint.engine
                window = f", with a window of {engine.window:,} tokens" if engine.window else ""
                self.found(Diagnosis("answer", "ok", f"answers through {engine_name(engine)}{window}", model=model.tag))
                if model.judge_only:  # it is never offered a tool
                    return
                self.found(Diagnosis("call", *await _calls(endpoint), model.tag))
                for column in columns:
                    if longest := self._longest_request(column, cases):
                        self.found(Diagnosis("window", *await _fits(endpoint, *longest), model.tag, column))
                        for outcome in _hidden(endpoint, longest[0]) if column != ALL or len(columns) == 1 else ():
                            self.found(Diagnosis("keywords", *outcome, model.tag, column))
        except Failure as failure:
            remedy = "Check its 'local' key." if model.local else _START_ENGINE
            self.found(Diagnosis("answer", "failed", self.workspace.secrets.scrub(str(failure)), remedy, model.tag))
        except BadInput as error:
            self.found(Diagnosis("answer", "failed", "it cannot be loaded", str(error), model.tag))

    def _longest_request(self, column: str, cases: list[Case]) -> tuple[Registry, list[Message]] | None:
        """The column's longest first request. The length of an image's data says nothing of its tokens."""
        requests = [(c.registry, c.messages) for c in cases if c.registry.name == column and not c.task.images]
        if not requests and (registry := self.workspace.registries.get(column)):
            system = [{"role": "system", "content": registry.instructions}] if registry.instructions else []
            return registry, [*system, *_GREETING]
        return max(requests, key=lambda pair: estimate_tokens([pair[0].offered, pair[1]]), default=None)


async def _ask(endpoint: Endpoint, messages: list[Message], registry: Registry, *, one_token: bool = False) -> Turn:
    """The request that a sweep would send, with one retry at most: someone is waiting for this answer."""
    model = endpoint.model
    body = request(model, messages, registry.offered)
    if one_token:
        body[cap_key(body)] = 1
    return await endpoint.reply(body, Retries(model.model_copy(update={"retries": min(model.retries, 1)})))


async def _calls(endpoint: Endpoint) -> Outcome:
    try:
        turn = await _ask(endpoint, _EASY_PROMPT, _EASY_TOOLS)
    except Failure as failure:
        remedy = _remedy(endpoint, failure) if failure.code != "schema_rejected" else parser_hint(endpoint.engine)
        return "failed", str(failure), remedy
    if turn.calls:
        return "ok", "emits a native call", None
    if turn.finish == "length":
        remedy = "Raise 'max_tokens' in its 'params', or turn its reasoning down."
        return "failed", "it reached the token limit before it made a call", remedy
    what = "wrote its call as text" if wrote_call_as_text(turn, _EASY_TOOLS) else "made no call when told to"
    return "failed", f"it {what}: {shorten(turn.answer) or '(nothing)'}", parser_hint(endpoint.engine)


async def _fits(endpoint: Endpoint, registry: Registry, messages: list[Message]) -> Outcome:
    if not registry.listed:
        return "skipped", "its tools are not known", None
    used = None
    try:
        used = (await _ask(endpoint, messages, registry, one_token=True)).usage.prompt
    except Failure as failure:
        # A call cut off after one token may not parse, but then the prompt was read.
        if failure.code != "malformed_call":
            lead = "does not fit the window: " if failure.code == "context_overflow" else ""
            return "failed", f"{lead}{failure}", _remedy(endpoint, failure)
    engine = endpoint.engine
    if not (used and engine.window):
        size = f" ({used:,} tokens)" if used else ""
        return "ok", f"is accepted{size}; the engine does not say how much room is left", None
    spare, size = engine.window - used, f"takes {used:,} of {engine.window:,} tokens"
    params = sampling(endpoint.model)
    cap = params.get(cap_key(params))
    if engine.name == "vllm" and isinstance(cap, int) and cap > spare:
        return "failed", f"{size}, and vLLM reserves {cap:,} more for the reply", window_remedy(engine)
    if spare < TIGHT:
        return "warning", f"{size}, which leaves little for replies and results", window_remedy(engine)
    return "ok", f"fits: its longest first request {size}", None


def _hidden(endpoint: Endpoint, registry: Registry) -> Iterator[Outcome]:
    hidden = Counter(word for tool in registry.tools for word in hidden_keywords(endpoint.engine.name, tool.parameters))
    if hidden:
        words = ", ".join(f"{word} ({count(number, 'tool')})" for word, number in sorted(hidden.items()))
        yield "warning", f"the engine hides these keywords: {words}", "Repeat what matters in the descriptions."


def _remedy(endpoint: Endpoint, failure: Failure) -> str:
    if failure.code == "context_overflow":
        return window_remedy(endpoint.engine)
    if failure.code == "schema_rejected" and str(failure).startswith("the engine rejects"):
        return "Simplify that schema; `scorecard lint` may show how."
    return "Look in the engine's log, and try again." if failure.code == "outage" else parser_hint(endpoint.engine)
