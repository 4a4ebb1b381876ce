"""Checks a set-up with a few short requests, before a sweep spends hours on it. It records nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.parameters import RefusedParameters
from scorecard.commands.doctor.asking import Health, Reading, count_tokens, remedy_for
from scorecard.commands.doctor.calls import CallCheck, check_calls
from scorecard.commands.doctor.template import check_schemas, check_template
from scorecard.commands.doctor.window import check_window, largest_result, longest_request
from scorecard.errors import BadInput, FaultError, unknown
from scorecard.plan import Plan
from scorecard.plan.request import GREETING, first_messages
from scorecard.records import Listing, Model, Project, Question, Registry
from scorecard.run.access import Access
from scorecard.run.asker import Asker
from scorecard.run.template import TemplateReader
from scorecard.text import count

_EASY_QUESTION = Question.of("Reply in JSON.", "What is the capital of France?", capital={"type": "string"})
_START_ENGINE = "Check that the engine runs and serves this model, and its 'base_url' or --base-url."


@dataclass(frozen=True, slots=True)
class Diagnosis:
    check: Literal["list", "tasks", "answer", "json", "template", "window", "keywords"] | CallCheck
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
        listings = await self.access.list_servers(project.servers_in(*columns))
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
                await count_tokens(endpoint, GREETING, Registry(""))
                engine = endpoint.engine
                window = f", with a window of {engine.window:,} tokens" if engine.window else ""
                self.found(Diagnosis("answer", "ok", f"answers through {engine.label}{window}", model=model.tag))
                judge = plan.project.settings.judge
                if model.judge_only or (judge and judge.model == model.tag):
                    self.found(Diagnosis("json", *await _answers_in_json(endpoint), model.tag))
                if not model.judge_only:
                    await self._examine_tool_use(endpoint, plan, columns)
        except FaultError as failure:
            reach = "Check its 'local' key." if model.local else _START_ENGINE
            remedy = failure.remedy if isinstance(failure, RefusedParameters) else reach
            self.found(Diagnosis("answer", "failed", self.access.secrets.scrub(str(failure)), remedy, model.tag))
        except BadInput as error:
            self.found(Diagnosis("answer", "failed", "it cannot be loaded", str(error), model.tag))

    async def _examine_tool_use(self, endpoint: Endpoint, plan: Plan, columns: Sequence[str]) -> None:
        model = endpoint.model
        own = (case for case in plan.cases if case.model is model and case.registry.name in columns)
        # A template may treat requests with a system message otherwise, so the check follows the first task.
        template = TemplateReader(endpoint, with_system=next((case.inputs.has_system_message for case in own), False))
        view = await template.view(Registry(""))
        for reading in check_template(view, endpoint.engine):
            self.found(Diagnosis("template", *reading, model.tag))
        if view is None or view.shows_tools:
            async for check, reading in check_calls(endpoint, view):
                self.found(Diagnosis(check, *reading, model.tag))
            await self._examine_columns(endpoint, template, plan, columns)

    async def _examine_columns(
        self, endpoint: Endpoint, template: TemplateReader, plan: Plan, columns: Sequence[str]
    ) -> None:
        model = endpoint.model
        for column in columns:
            cases = [case for case in plan.cases if case.model is model and case.registry.name == column]
            longest = longest_request(cases)
            if longest is None and (registry := plan.registries.get(column)):
                longest = registry, first_messages([registry.instructions], (), "Hello.")
            if longest:
                reading = await check_window(
                    endpoint, *longest, largest_result(cases), can_trim=column in plan.registries
                )
                self.found(Diagnosis("window", *reading, model.tag, column))
            if longest and (len(columns) == 1 or not longest[0].is_joined):
                for reading in check_schemas(await template.view(longest[0]), longest[0], endpoint.engine):
                    self.found(Diagnosis("keywords", *reading, model.tag, column))


async def _answers_in_json(endpoint: Endpoint) -> Reading:
    try:
        await Asker(endpoint).ask(_EASY_QUESTION)
    except FaultError as failure:
        return "failed", str(failure), remedy_for(failure, endpoint)
    except ValueError as error:
        return "warning", f"asked for JSON, {error}", "Choose a stronger model to judge and to write."
    return "ok", "answers in JSON, as a judge or a writer must", None


def _listing(project: Project, name: str, listing: Listing) -> Iterator[Reading]:
    place = project.server_places[name]
    if listing.mistake:
        yield "failed", "it cannot be started", str(listing.mistake)
    elif error := listing.error_to_show:
        way = "its 'url' and 'headers'" if project.settings.servers[name].url else "that its command runs"
        yield "failed", error, f"Check {way} ({place})."
    elif listing.tools:
        yield "ok", f"lists {count(len(listing.tools), 'tool')}", None
    else:
        yield "failed", "lists no usable tool", f"Check its set-up ({place})."
    yield from (("warning", f"{problem}, so it is left out", "Correct it.") for problem in listing.skipped)
