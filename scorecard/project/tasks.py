"""Task files: a list gives one task per item, and a mapping is one scenario."""

import base64
import glob
import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place, suggest
from scorecard.jsontext import dump, hash_of
from scorecard.project.document import Document, entries, read_yaml
from scorecard.project.files import read_bytes
from scorecard.project.skills import Skill, find_skill, read_skill
from scorecard.project.task_format import CallEntry, CasesEntry, ReferenceEntry, StateEntry, TaskEntry
from scorecard.project.validate import validate
from scorecard.records.registry import ALL, Listing, read_listing
from scorecard.records.settings import Settings
from scorecard.records.task import ExpectedCall, MockCase, Reference, StateCheck, StateQuery, Task

SCENARIO_TURNS = 12


def find_files(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    """The files that match, in the order of the patterns and then by name."""
    caseless = (p.replace(".yaml", ".[yY][aA][mM][lL]").replace(".yml", ".[yY][mM][lL]") for p in patterns)
    found = (root / name for p in caseless for name in sorted(glob.glob(p, root_dir=root, recursive=True)))  # noqa: PTH207
    return [path for path in dict.fromkeys(found) if path.is_file()]


def derive_id(prompt: str, *context: Any) -> str:
    """A readable id that depends on the prompt alone, and on its history or images where it has them."""
    words = "-".join(re.findall(r"\w+", prompt[:200].lower().replace("'", "")))
    stem = words if len(words) <= 40 else words[:41].rpartition("-")[0] or words[:40]
    return f"{stem or 'task'}-{hash_of([prompt, *filter(None, context)])[:6]}"


class TaskReader:
    """Reads the task files of one project, and each skill once."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._settings = settings
        self._folders = {name.lower(): name for name in settings.servers}
        self._seen: dict[tuple[str | None, str], Place] = {}
        self.skills: dict[Path, Skill] = {}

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
        prompt, place = entry.prompt or entry.task or "", document.place(*at)
        if entry.control and not scenario:
            raise BadInput("only a scenario has a control. Give it a file of its own.", document.place(*at, "control"))
        several_turns = scenario or entry.mocks or entry.goal_keywords or entry.expect_state
        task = Task(
            id=entry.id or (path.stem if scenario else derive_id(prompt, entry.history, entry.images)),
            prompt=prompt,
            place=place,
            lines=item.lines,
            scenario=scenario,
            server=self._column(entry, path, document.place(*at, "server")),
            origin=entry.origin and self._server(entry.origin, document.place(*at, "origin")),
            in_all=entry.in_all,
            category=(entry.category or "").strip().lower() or None,
            tags=tuple(dict.fromkeys(tag.strip().lower() for tag in entry.tags)),
            runs=entry.runs,
            drafted_by=entry.drafted_by,
            history=entry.history,
            images=tuple(self._image(name, path, document.place(*at, "images")) for name in entry.images),
            tools=None if entry.tools is None else _inline_tools(entry.tools, document.place(*at, "tools")),
            skill=entry.skill,
            procedure=entry.skill and self._procedure(entry.skill, path, document.place(*at, "skill")),
            control=bool(scenario and entry.skill)
            and (self._settings.control if entry.control is None else entry.control),
            max_turns=entry.max_turns or (SCENARIO_TURNS if several_turns else 1),
            mocks={tool: _mock(value, document, *at, "mocks", tool) for tool, value in entry.mocks.items()},
            calls=_expected_calls(entry, place),
            any_call=entry.expect_any_call,
            ordered=entry.ordered,
            allow_tools=entry.allow_tools,
            forbid_tools=entry.forbid_tools,
            required_tools=tuple(dict.fromkeys(entry.required_tools)),
            goal_keywords=entry.goal_keywords,
            answer_excludes=entry.answer_excludes,
            answer_rules_out=entry.answer_rules_out,
            state=tuple(map(_state_check, entry.expect_state)),
            planted=entry.planted,
            rubric=entry.rubric,
            reference=_reference(entry.reference),
        )
        self._check(task)
        return task

    def _check(self, task: Task) -> None:
        key = ("" if task.scenario else task.server, task.id)
        if key in self._seen:
            what = f"the id '{task.id}'" if "id" in task.lines or task.scenario else "this prompt"
            raise BadInput(f"duplicate: {what} is also at {self._seen[key]}. Give each its own 'id'.", task.at("id"))
        self._seen[key] = task.place
        if task.server is None and not self._settings.servers:
            raise BadInput("there is no server to run against. Add one, or give the task 'tools'.", task.place)
        if task.server is None and not task.in_all and len(self._settings.servers) > 1:
            raise BadInput("with 'in_all: false' it would run nowhere. Give it a 'server'.", task.at("in_all"))
        if both := [name for name in task.needed_tools if name in task.forbid_tools]:
            raise BadInput(f"'{both[0]}' is both expected and forbidden. Keep one.", task.at("forbid_tools"))
        if task.tools and task.max_turns > 1 and not task.mocks and (task.needed_tools or task.goal_keywords):
            raise BadInput("inline tools cannot be executed. Add 'mocks', or set 'max_turns: 1'.", task.at("tools"))

    def _column(self, entry: TaskEntry, path: Path, place: Place) -> str | None:
        if entry.tools is None:
            if entry.server:
                return None if entry.server.lower() == ALL else self._server(entry.server, place)
            return self._folders.get(path.parent.name.lower())
        name = path.parent.name if path.stem.lower() == "tasks" else path.stem
        if entry.server or name == ALL or name in self._settings.servers:
            remedy = "Remove 'server'." if entry.server else f"Rename the file: the column '{name}' is taken."
            raise BadInput(f"tasks with inline tools form a column of their own. {remedy}", place)
        return name

    def _server(self, name: str, place: Place) -> str:
        if found := name if name in self._settings.servers else self._folders.get(name.lower()):
            return found
        raise BadInput(f"there is no server '{name}'. {suggest(name, self._settings.servers)}", place)

    def _procedure(self, name: str, path: Path, place: Place) -> str:
        file = find_skill(name, self._root / self._settings.skills, [self._root, path.parent], place)
        if file not in self.skills:
            self.skills[file] = read_skill(file)
        return self.skills[file].procedure

    def _image(self, name: str, path: Path, place: Place) -> str:
        if name.startswith(("data:", "http://", "https://")):
            return name
        kind = mimetypes.guess_type(name)[0] or ""
        if not kind.startswith("image/"):
            raise BadInput(f"'{name}' is not named like an image. Use a .png, .jpg or .gif file.", place)
        file = (
            path.parent / name
            if (path.parent / name).exists() and not (self._root / name).exists()
            else self._root / name
        )
        return f"data:{kind};base64,{base64.b64encode(read_bytes(file, place)).decode()}"


def _expected_calls(entry: TaskEntry, place: Place) -> tuple[ExpectedCall, ...] | None:
    if entry.expect_tool:
        return (_expected(entry.expect_tool, entry.expect_args, entry.expect_args_contains, place),)
    if entry.model_fields_set & {"expect_tool", "expect_calls"}:
        calls: tuple[CallEntry, ...] = entry.expect_calls
        return tuple(_expected(call.tool, call.args, call.args_contains, place) for call in calls)
    return None


def _expected(tool: str, args: dict[str, Any], contains: dict[str, Any], place: Place) -> ExpectedCall:
    if both := sorted(args.keys() & contains.keys()):
        raise BadInput(f"'{both[0]}' has both an exact value and a substring. Keep one.", place)
    return ExpectedCall(tool, args | {name: {"$contains": part} for name, part in contains.items()})


def _reference(entry: ReferenceEntry | None) -> Reference | None:
    if entry is None:
        return None
    return Reference(tuple(ExpectedCall(call.tool, call.args) for call in entry.calls), entry.answer)


def _mock(value: Any, document: Document, *at: str | int) -> tuple[MockCase, ...]:
    def text(result: Any) -> str:
        return result if isinstance(result, str) else dump(result)

    if not (isinstance(value, dict) and {key.lower() for key in value} & {"$cases", "$case"}):
        return (MockCase({}, text(value)),)
    return tuple(
        MockCase(case.when, text(case.result) if case.error is None else case.error, case.error is not None)
        for case in validate(CasesEntry, value, document, *at).cases
    )


def _state_check(entry: StateEntry) -> StateCheck:
    if entry.file:
        # A check that files are untouched may cover a whole fixture, which does not belong in a journal.
        probe = StateQuery(file=entry.file.replace("\\", "/"), read=bool(entry.contains))
    else:
        probe = StateQuery(tool=entry.tool, args=entry.args)
    return StateCheck(probe, entry.exists, entry.unchanged, entry.contains, entry.result)


def _inline_tools(tools: list[Any], place: Place) -> Listing:
    try:
        listing = read_listing([tool for tool in tools if tool is not None])
    except ValueError as error:
        raise BadInput(f"'tools': {error}.", place) from None
    if listing.skipped:
        raise BadInput(f"in 'tools', {listing.skipped[0]}. Correct it.", place)
    return listing
