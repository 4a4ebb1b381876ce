"""Checks a set-up with a few short requests, before a sweep spends hours on it. It records nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput, Failure, unknown
from scorecard.grade.calls import wrote_call_as_text
from scorecard.jsontext import estimate_tokens
from scorecard.plan import Plan
from scorecard.plan.request import cap_key, opening, request, sampling
from scorecard.records import ALL, Listing, Message, Model, Project, Registry, Tool, Turn
from scorecard.records.engine_schemas import tally_hidden_keywords
from scorecard.run.access import Access
from scorecard.text import count, shorten

Health = Literal["ok", "warning", "failed", "skipped"]
Reading = tuple[Health, str, str | None]  # with the message and the remedy

TIGHT = 512  # tokens; with fewer to spare, a short reply or one tool result fills the window

_GREETING: list[Message] = [{"role": "user", "content": "Hello."}]
# This call is as easy as a call can be, so that a failure points at the template or the parser rather than the model.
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
    """Hands each check to `found` as soon as it is known. A failure stops only the checks that depend on it."""

    access: Access
    found: Callable[[Diagnosis], None]

    async def examine(self, plan: Plan, tags: Sequence[str], columns: Sequence[str]) -> None:
        """No tags means every model, and no columns means every column. Raises BadInput for an unknown name."""
        project = plan.project
        models = [project.model(tag) for tag in tags] or list(project.models)
        for name in columns:
            if name not in project.columns:
                raise unknown("server or column", name, project.columns)
        columns = columns or project.columns
        listings = await self.access.list_servers([n for n in project.settings.servers if {n, ALL} & {*columns}])
        for name, listing in listings.items():
            for reading in _listing(project, name, listing):
                self.found(Diagnosis("list", *reading, server=name))
        plan = plan.with_listings(listings)
        if plan.misfits:
            self.found(Diagnosis("tasks", "failed", "a task does not fit its tools", str(plan.misfits[0][1])))
            plan = plan.with_tasks(())
        if not models:
            self.found(Diagnosis("answer", "failed", "there is no model", f"Name one in {project.settings.models}."))
        models = [model for model in models if self._has_address(model)]
        machines = self.access.machines(*models)
        for model in models:
            await self._examine_model(machines, model, plan, columns)

    def _has_address(self, model: Model) -> bool:
        try:
            self.access.machines(model)
        except BadInput as error:
            self.found(Diagnosis("answer", "failed", "it cannot be reached", str(error), model.tag))
            return False
        return True

    async def _examine_model(self, machines: Machines, model: Model, plan: Plan, columns: Sequence[str]) -> None:
        try:
            async with machines.open(model) as endpoint:
                await _ask(endpoint, _GREETING, Registry(""), one_token=True)
                engine = endpoint.engine
                window = f", with a window of {engine.window:,} tokens" if engine.window else ""
                self.found(Diagnosis("answer", "ok", f"answers through {engine.label}{window}", model=model.tag))
                if model.judge_only:  # A judge is never offered a tool.
                    return
                self.found(Diagnosis("call", *await _calls(endpoint), model.tag))
                for column in columns:
                    if longest := _longest_request(plan, model, column):
                        self.found(Diagnosis("window", *await _fits(endpoint, *longest), model.tag, column))
                        for outcome in _hidden(endpoint, longest[0]) if column != ALL or len(columns) == 1 else ():
                            self.found(Diagnosis("keywords", *outcome, model.tag, column))
        except Failure as failure:
            remedy = "Check its 'local' key." if model.local else _START_ENGINE
            self.found(Diagnosis("answer", "failed", self.access.secrets.scrub(str(failure)), remedy, model.tag))
        except BadInput as error:
            self.found(Diagnosis("answer", "failed", "it cannot be loaded", str(error), model.tag))


async def _ask(endpoint: Endpoint, messages: list[Message], registry: Registry, *, one_token: bool = False) -> Turn:
    """The request that a sweep would send, with at most one retry, because a person is waiting."""
    model = endpoint.model
    body = request(model, messages, registry.offered)
    if one_token:
        body[cap_key(body)] = 1
    return await endpoint.reply(body, Retries(model.model_copy(update={"retries": min(model.retries, 1)})))


async def _calls(endpoint: Endpoint) -> Reading:
    try:
        turn = await _ask(endpoint, _EASY_PROMPT, _EASY_TOOLS)
    except Failure as failure:
        # The easy tool's schema is sound, so an engine that refuses it takes no tools at all.
        remedy = _remedy(endpoint, failure) if failure.code != "schema_rejected" else endpoint.engine.parser_hint
        return "failed", str(failure), remedy
    if turn.calls:
        return "ok", "emits a native call", None
    if turn.finish == "length":
        remedy = "Raise 'max_tokens' in its 'params', or turn its reasoning down."
        return "failed", "it reached the token limit before it made a call", remedy
    what = "wrote its call as text" if wrote_call_as_text(turn, _EASY_TOOLS) else "made no call when told to"
    return "failed", f"it {what}: {shorten(turn.answer) or '(nothing)'}", endpoint.engine.parser_hint


async def _fits(endpoint: Endpoint, registry: Registry, messages: list[Message]) -> Reading:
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
        return "failed", f"{size}, and vLLM reserves {cap:,} more for the reply", engine.window_remedy
    if spare < TIGHT:
        return "warning", f"{size}, which leaves little for replies and results", engine.window_remedy
    return "ok", f"fits: its longest first request {size}", None


def _listing(project: Project, name: str, listing: Listing) -> Iterator[Reading]:
    place = project.server_places[name]
    if listing.mistake:
        yield "failed", "it cannot be started", str(listing.mistake)
    elif listing.error:
        way = "its 'url' and 'headers'" if project.settings.servers[name].url else "that its command runs"
        yield "failed", listing.error, f"Check {way} ({place})."
    elif listing.tools:
        yield "ok", f"lists {count(len(listing.tools), 'tool')}", None
    else:
        yield "failed", "lists no usable tool", f"Check its set-up ({place})."
    yield from (("warning", f"{problem}, so it is left out", "Correct it.") for problem in listing.skipped)


def _longest_request(plan: Plan, model: Model, column: str) -> tuple[Registry, list[Message]] | None:
    """The column's longest first request. Images are left out, because their size says nothing of their tokens."""
    cases = (case for case in plan.cases if case.model is model and case.registry.name == column)
    requests = [(case.registry, case.messages) for case in cases if not case.task.setup.images]
    if not requests and (registry := plan.registries.get(column)):
        return registry, opening([registry.instructions], (), "Hello.")
    return max(requests, key=lambda pair: estimate_tokens([pair[0].offered, pair[1]]), default=None)


def _hidden(endpoint: Endpoint, registry: Registry) -> Iterator[Reading]:
    if words := tally_hidden_keywords(endpoint.engine.name, registry.tools):
        yield "warning", f"the engine hides these keywords: {words}", "Repeat what matters in the descriptions."


def _remedy(endpoint: Endpoint, failure: Failure) -> str:
    if failure.code == "outage":
        return "Look in the engine's log, and try again."
    return endpoint.engine.remedy(failure.code, tools_unsupported=failure.tools_unsupported)
