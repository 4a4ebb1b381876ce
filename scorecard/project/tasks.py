"""Task files: a list gives one task per item, and a mapping is one scenario."""

import base64
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place, unknown
from scorecard.grade.answer import Answer, Keywords
from scorecard.grade.route import AnyCall, expects_no_call
from scorecard.jsontext import hash_of, stringify
from scorecard.project.document import Document, entries, read_yaml
from scorecard.project.files import read_bytes
from scorecard.project.setups import hash_setup
from scorecard.project.skill_folder import SkillFolder
from scorecard.project.task_format import CasesEntry, TaskEntry
from scorecard.project.task_skills import TaskSkills, read_task_skills, with_activation
from scorecard.project.validate import validate
from scorecard.records import ALL, Listing, Settings, Task
from scorecard.records.catalog import ACTIVATE, READ
from scorecard.records.registry import read_listing
from scorecard.records.task import ExpectedCall, Fixture, MockCase, Reference, Setup, Step, TaskKey

SCENARIO_TURNS = 12


def derive_id(prompt: str, *context: Any) -> str:
    """A readable id that depends only on the prompt and on any history or images."""
    words = "-".join(re.findall(r"\w+", prompt[:200].lower().replace("'", "")))
    stem = words if len(words) <= 40 else words[:41].rpartition("-")[0] or words[:40]
    return f"{stem or 'task'}-{hash_of([prompt, *filter(None, context)])[:6]}"


class TaskReader:
    """Reads the task files of one project."""

    def __init__(self, root: Path, settings: Settings, skills: SkillFolder) -> None:
        self._root = root
        self._settings = settings
        self._folders = {name.lower(): name for name in settings.servers}
        self._combinations = {name.lower(): name for name in settings.combine}
        self._seen: dict[TaskKey, Place] = {}
        self._skills = skills

    def read(self, path: Path) -> Iterator[Task]:
        document = read_yaml(path)
        if not document.value:
            raise BadInput("the file holds no task. Add one, or delete the file.", Place(document.file))
        if isinstance(document.value, dict):
            yield self._task(document.value, path, document)
        else:
            yield from (self._task(item, path, document, i) for i, item in entries(document, "tasks"))

    def _task(self, item: Any, path: Path, document: Document, *at: int) -> Task:
        entry, scenario = validate(TaskEntry, item, document, *at), not at
        if entry.control and not scenario:
            raise BadInput("only a scenario has a control. Give it a file of its own.", document.place(*at, "control"))
        steps = tuple(_steps(entry, item, document, *at))
        skills = read_task_skills(entry, steps, self._settings.skill_mode, self._skills, [self._root, path.parent])
        steps, tools = skills.steps, self._own_tools(entry, skills, path)
        combination = None if tools else self._combinations.get((entry.server or path.parent.name).lower())
        column = None if combination else self._column(entry, tools, path, document.place(*at, "server"))
        servers = [column] if column else self._settings.combine.get(combination or "", self._settings.servers)
        origin = entry.origin and self._server(entry.origin, document.place(*at, "origin"))
        if combination and origin and origin not in servers:
            remedy = f"Choose from: {', '.join(servers)}."
            raise BadInput(f"'{origin}' is not in '{combination}'. {remedy}", document.place(*at, "origin"))
        executed = [name for name, server in self._settings.servers.items() if server.execute and name in servers]
        several_turns = scenario or entry.mocks or entry.fixture or any(self._needs_results(steps, entry, executed))
        setup = Setup(
            system=entry.system,
            history=entry.history,
            images=tuple(self._image(name, path, document.place(*at, "images")) for name in entry.images),
            tools=tools,
            skill_mode=skills.mode,
            procedure=skills.procedure,
            catalog=skills.catalog,
            free_loading=skills.checks_after_loading and not (entry.max_turns or several_turns),
            max_turns=entry.max_turns or (SCENARIO_TURNS if several_turns else 1),
            mocks={tool: _mock(value, document, *at, "mocks", tool) for tool, value in entry.mocks.items()},
            queries=tuple(
                replace(state.expected().query, step=position)
                for position, step in enumerate(entry.steps)
                for state in step.expect_state
            ),
            fixtures=self._fixtures(entry, column or origin, executed, path, document.place(*at, "fixture")),
        )
        wants_control = self._settings.control if entry.control is None else entry.control
        later_prompts = [step.prompt for step in steps[1:]]
        task = Task(
            id=entry.id
            or (path.stem if scenario else derive_id(entry.said, entry.history, entry.images, later_prompts)),
            scenario=scenario,
            server=column,
            combination=combination,
            origin=origin,
            in_all=entry.in_all,
            category=(entry.category or "").strip().lower() or None,
            tags=tuple(dict.fromkeys(tag.strip().lower() for tag in entry.tags)),
            family=(entry.family or "").strip().lower() or None,
            runs=entry.runs,
            drafted_by=entry.drafted_by,
            skill=skills.name,
            control=bool(scenario and skills.has_control and wants_control),
            setup=setup,
            steps=steps,
            reference=_reference(entry, steps),
        )
        self._check(task)
        return task

    def _check(self, task: Task) -> None:
        if earlier := self._seen.get(task.key):
            what = f"the id '{task.id}'" if "id" in task.steps[0].lines or task.scenario else "this prompt"
            raise BadInput(f"duplicate: {what} is also at {earlier}. Give each its own 'id'.", task.at("id"))
        self._seen[task.key] = task.place
        if task.server is None and not self._settings.servers:
            raise BadInput("there is no server to run against. Add one, or give the task 'tools'.", task.place)
        if not (task.server or task.combination or task.in_all) and len(self._settings.servers) > 1:
            raise BadInput("with 'in_all: false' it would run nowhere. Give it a 'server'.", task.at("in_all"))
        setup, needs_results = task.setup, task.needed_tools or task.has(Keywords)
        if setup.catalog:  # A skill's own text is a result that needs no server.
            needs_results = bool(set(task.needed_tools) - {ACTIVATE, READ})
        if setup.tools and setup.max_turns > 1 and not setup.mocks and needs_results:
            raise BadInput("inline tools cannot be executed. Add 'mocks', or set 'max_turns: 1'.", task.at("tools"))

    def _needs_results(self, steps: Sequence[Step], entry: TaskEntry, executed: list[str]) -> Iterator[bool]:
        """For each step, whether the model has to read the results of its calls."""
        executable = entry.tools is None and bool(executed)
        for step in steps:
            calls = bool(step.needed_tools) or step.has(AnyCall)
            answers_after_calls = step.has(Answer) and (calls or (executable and not expects_no_call(step)))
            feeds_next_step = executable and calls and step is not steps[-1]
            yield any(check.needs_results for check in step.checks) or answers_after_calls or feeds_next_step

    def _fixtures(
        self, entry: TaskEntry, home: str | None, executed: list[str], path: Path, place: Place
    ) -> dict[str, Fixture]:
        if isinstance(entry.fixture, str) and not home and len(executed) > 1:
            raise BadInput(f"several servers run for real. Write it like {{{executed[0]}: {entry.fixture}}}.", place)
        given = {home or next(iter(executed), ""): entry.fixture} if isinstance(entry.fixture, str) else entry.fixture
        fixtures = {}
        for name, folder in (given or {}).items():
            server = self._settings.servers[self._server(name, place)] if name else None
            if server is None or not server.execute:
                raise BadInput("a 'fixture' is for a server that runs for real. Set 'execute: true' on it.", place)
            folder = os.path.relpath(self._find(folder, path), self._root)
            own = server.model_copy(update={"fixture": folder, "watch": ()})
            fixtures[self._server(name, place)] = Fixture(folder, hash_setup(own, self._root, place, []))
        return fixtures

    def _find(self, name: str, task_file: Path) -> Path:
        """A path is relative to the project or, if nothing is there, to the task's file."""
        paths = [self._root / name, task_file.parent / name]
        return next(filter(Path.exists, paths), paths[0])

    def _own_tools(self, entry: TaskEntry, skills: TaskSkills, path: Path) -> Listing | None:
        """The tools that stand in place of a server's. A task that is about skills alone has an empty list of them."""
        if entry.tools is not None:
            return _inline_tools(entry.tools, skills.steps[0].at("tools"))
        servers = self._settings.servers.values()
        wants_server = entry.server or entry.origin or entry.fixture or any(step.expect_state for step in entry.steps)
        if not skills.catalog or wants_server or path.parent.name.lower() in self._folders | self._combinations:
            return None
        needs_server = entry.mocks or skills.needs_tools(executable=any(server.execute for server in servers))
        return None if servers and needs_server else Listing()

    def _column(self, entry: TaskEntry, tools: Listing | None, path: Path, place: Place) -> str | None:
        if tools is None:
            if entry.server:
                return None if entry.server.lower() == ALL else self._server(entry.server, place)
            return self._folders.get(path.parent.name.lower())
        name = path.parent.name if path.stem.lower() == "tasks" else path.stem
        if entry.server or name in (ALL, *self._settings.servers, *self._settings.combine):
            remedy = "Remove 'server'." if entry.server else f"Rename the file: the column '{name}' is taken."
            kind = "without a server" if entry.tools is None else "with inline tools"
            raise BadInput(f"tasks {kind} form a column of their own. {remedy}", place)
        return name

    def _server(self, name: str, place: Place) -> str:
        if found := name if name in self._settings.servers else self._folders.get(name.lower()):
            return found
        raise unknown("server", name, self._settings.servers, place)

    def _image(self, name: str, path: Path, place: Place) -> str:
        if name.startswith(("data:", "http://", "https://")):
            return name
        kind = mimetypes.guess_type(name)[0] or ""
        if not kind.startswith("image/"):
            raise BadInput(f"'{name}' is not named like an image. Use a .png, .jpg or .gif file.", place)
        return f"data:{kind};base64,{base64.b64encode(read_bytes(self._find(name, path), place)).decode()}"


def _mock(value: Any, document: Document, *at: str | int) -> tuple[MockCase, ...]:
    if not (isinstance(value, dict) and {key.lower() for key in value} & {"$cases", "$case"}):
        return (MockCase({}, stringify(value)),)
    return tuple(
        MockCase(case.when, stringify(case.result) if case.error is None else case.error, case.error is not None)
        for case in validate(CasesEntry, value, document, *at).cases
    )


def _inline_tools(tools: list[Any], place: Place) -> Listing:
    try:
        listing = read_listing([tool for tool in tools if tool is not None])
    except ValueError as error:
        raise BadInput(f"'tools': {error}.", place) from None
    if listing.skipped:
        raise BadInput(f"in 'tools', {listing.skipped[0]}. Correct it.", place)
    return listing


def _steps(entry: TaskEntry, item: Any, document: Document, *at: int) -> Iterator[Step]:
    later = item.get("then") or []
    paths = [("then", i) for i, step in enumerate(later) if step] if isinstance(later, list) else [("then",)]
    for written, path in zip(entry.steps, [(), *paths], strict=True):
        place, source = document.place(*at, *path), reduce(getitem, path, item)
        step = Step(written.said, tuple(written.checks()), place, source.lines)
        if both := [name for name in step.needed_tools if name in written.forbid_tools]:
            raise BadInput(f"'{both[0]}' is both expected and forbidden. Keep one.", step.at("forbid_tools"))
        yield step


def _reference(entry: TaskEntry, steps: Sequence[Step]) -> Reference | None:
    parts = []
    for written, step in zip(entry.steps, steps, strict=True):
        if written.reference:
            calls = [ExpectedCall(call.tool, call.args) for call in written.reference.calls]
            parts.append(Reference(with_activation(calls, step), written.reference.answer))
    if len(parts) < 2:
        return parts[0] if parts else None
    return Reference(tuple(call for part in parts for call in part.calls), parts[-1].answer, tuple(parts))
