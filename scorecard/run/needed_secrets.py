"""Refuses a task that needs a value which is hidden from the model, because no model could pass it."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any

from scorecard.errors import BadInput
from scorecard.jsontext import dump, map_strings, strings
from scorecard.plan.cases import Case
from scorecard.records import Project, Task
from scorecard.run.launch import resolve
from scorecard.secrets import Secrets


def refuse_needed_secrets(project: Project, cases: Iterable[Case]) -> None:
    posed = {(case.task.key, case.registry.name): case for case in cases if not case.task.setup.tools}.values()
    for server in {tool.server for registry in {case.registry for case in posed} for tool in registry.tools}:
        if server not in project.live_servers or not (secrets := resolve(project, server)[1]).values:
            continue
        for case in (case for case in posed if case.task.home in (server, None)):
            executed = case.task.setup.executes and project.settings.servers[server].execute
            if names := _needed(case, secrets, executed=executed):
                raise BadInput(
                    f"'{case.task.id}' needs {names[0]}, which is hidden from the model as a secret of '{server}'. "
                    "If it is no secret, name it in that server's 'not_secrets'; if it is, take it out of the task.",
                    case.task.place,
                )


def _needed(case: Case, secrets: Secrets, *, executed: bool) -> list[str]:
    expected = list(_expected_texts(case.task))
    # A keyword may be one word of a hidden name.
    expected += [value for value in secrets.values if {*value.lower().split()} & {*map(str.lower, expected)}]
    names = secrets.names_in("\n".join(expected))
    if not (names or executed):
        return []
    told = secrets.names_in(dump([case.messages, [step.prompt for step in case.task.steps]]))
    if executed:  # What the prompt names has to be found in the results.
        return [*names, *told]
    # Without a real result, only a tool's description could have given the model the value.
    offered, known = dump(case.registry.offered), [*told, *secrets.names_in(repr(case.task.setup.mocks))]
    return [name for name in names if name not in known] if any(label in offered for label in secrets.labels) else []


def _expected_texts(task: Task) -> Iterator[str]:
    tools = {name for check in task.checks for name, _ in check.named_tools()}
    values: list[Any] = [*(check for check in task.checks if check.meaning), *filter(None, [task.reference])]
    return (text for text in strings(map_strings(list(map(astuple, values)), str)) if text not in tools)
