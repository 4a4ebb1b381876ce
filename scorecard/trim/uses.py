"""The tools and arguments that the project's tasks use, and which therefore have to stay."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from scorecard.jsontext import dig, list_at
from scorecard.plan import Plan
from scorecard.records import Call, Task, Tool


class Uses:
    """Whatever a task names counts, also to forbid it: hiding that would pass the task for the model."""

    def __init__(self, plan: Plan, column: str) -> None:
        project = plan.project
        self.arguments: dict[tuple[str, str], set[str]] = {}  # by the key of each tool that is used
        everything, tools = plan.registries[project.server_columns[-1]], plan.registries[column].tools
        for task in (task for task in project.tasks if task.setup.tools is None):
            for name, arguments in _calls_in(task):
                for tool in (everything if everything.listed else plan.registries[column]).find(name, task.home):
                    self.arguments.setdefault(tool.key, set()).update(_keys_in(arguments))
            told = _words_in(_instructions(task))
            for tool in tools if told else ():
                if task.home in (tool.server, None) and _is_named(tool, told):
                    self.arguments.setdefault(tool.key, set()).update(told.intersection(tool.arguments))
        # A task may need a hidden tool, which the model then reaches only through one that it follows.
        self.followed: set[tuple[str, str]] = set()
        for tool in (tool for tool in tools if not tool.is_hidden):
            if (follow := tool.override.follow) and (tool.server, follow.tool) in self.arguments:
                self.followed.add((tool.server, follow.tool))
                self.arguments.setdefault(tool.key, set())
        self._referred = _words_in(tool.shown.description or "" for tool in tools if tool.key in self.arguments)

    def is_referred_to(self, tool: Tool) -> bool:
        """Whether no task uses the tool, but the description of a used one names it."""
        return tool.key not in self.arguments and _is_named(tool, self._referred)


def _calls_in(task: Task) -> Iterator[tuple[str, Any]]:
    """Each tool that the task names, with the arguments or matchers that it gives."""
    for check in task.checks:
        yield from check.named_tools()
    yield from ((name, [case.when for case in cases]) for name, cases in task.setup.mocks.items())
    yield from ((call.tool, call.args) for call in (task.reference.calls if task.reference else ()))
    for call in (call for message in task.setup.history for call in list_at(message, "tool_calls")):
        name, arguments = dig(call, "function", "name"), dig(call, "function", "arguments")
        with suppress(ValueError):  # A history may hold a broken call.
            arguments = Call("", name, arguments).parsed() if isinstance(arguments, str) else arguments
        yield name, arguments


def _instructions(task: Task) -> list[str]:
    """The texts that may tell the model to call a tool: the task's system prompt and its skills."""
    setup = task.setup
    skills = setup.catalog.skills.values() if setup.catalog else ()
    return [setup.system or "", setup.procedure or "", *(skill.body for skill in skills)]


def _keys_in(value: Any) -> Iterator[str]:
    """A matcher such as `$one_of` may stand above the arguments."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _keys_in(inner) if key.startswith("$") else [key]
    elif isinstance(value, list):
        for item in value:
            yield from _keys_in(item)


def _words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+(?:[.-]\w+)*", text)}


def _is_named(tool: Tool, words: set[str]) -> bool:
    return not words.isdisjoint((tool.listed_name, tool.shown.name))
