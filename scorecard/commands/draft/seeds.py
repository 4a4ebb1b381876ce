"""Which tasks a server lacks, and the call that each new task starts from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scorecard.commands.draft.actions import action_of, twins_of
from scorecard.commands.draft.arguments import arguments_of, choices_in, type_of
from scorecard.commands.draft.values import Value, as_expectation
from scorecard.commands.draft.vocabulary import DATE, PERSON, QUERY, kind_of, noun_of
from scorecard.errors import unknown
from scorecard.grade.route import Calls, expects_no_call
from scorecard.plan import Plan
from scorecard.records import Registry, Task, Tool
from scorecard.score.sample import Sample, task_ties
from scorecard.text import fold, mentions, spoken

NO_CALL_TASKS = 2
_FILTERS = re.compile(r"\b(filter\w*|only|contains?)\b")
_PERIOD = re.compile(r"\b(today|yesterday|recent\w*|late(ly|st)|last|week|month|year|morning|since|ago)\b")


@dataclass(frozen=True, slots=True)
class Gap:
    """Tasks that a server lacks for one tool or, if `tool` is None, for requests that need no call."""

    server: str
    tool: Tool | None
    wanted: int

    @property
    def label(self) -> str:
        return f"{self.server}/{self.tool.listed_name if self.tool else '(no tool)'}"


@dataclass(frozen=True, slots=True)
class Seed:
    """A call, and the request for that call once a writer has worded one."""

    tool: Tool
    values: tuple[Value, ...]
    neighbours: Sequence[Tool]  # the tools of its server
    prompt: str = ""

    @property
    def said(self) -> list[Value]:
        return [value for value in self.values if value.kind.style != "unsaid"]

    @property
    def arguments(self) -> set[str]:
        return {str(value.address[0]) for value in self.values}

    @property
    def unasked_filters(self) -> list[str]:
        """The optional arguments that would narrow the result, although nothing in the request hints at them."""
        optional = {name: schema for name, schema in arguments_of(self.tool).items() if name not in self.arguments}
        reads = action_of(self.tool) == "read"
        return [name for name, schema in optional.items() if reads and _is_unasked_filter(name, schema, self.prompt)]

    @property
    def calls(self) -> list[dict[str, Any]]:
        """Every call that answers the request, as items of `expect_one_of`."""
        args = as_expectation(self.values) | {name: {"$absent": True} for name in self.unasked_filters}
        alike = (self.tool, *twins_of(self.tool, self.neighbours))
        return [*({"tool": tool.listed_name} | ({"args": args} if args else {}) for tool in alike), *self._searches()]

    @property
    def expectation(self) -> dict[str, Any]:
        call, *others = self.calls
        return {"expect_one_of": [call, *others]} if others else {f"expect_{key}": part for key, part in call.items()}

    def _searches(self) -> Iterator[dict[str, Any]]:
        """Whoever asks about a person is served as well by a search for the name as by a look-up."""
        if action_of(self.tool) == "read" and self.said and all(value.kind == PERSON for value in self.said):
            for other in self.neighbours:
                if action_of(other) == "read" and [kind_of(noun_of(name)) for name in other.required] == [QUERY]:
                    names = [value.said for value in self.said]
                    yield {"tool": other.listed_name, "args": {other.required[0]: {"$contains": names}}}


def find_gaps(plan: Plan, servers: Sequence[str], tools: Sequence[str], each: int) -> list[Gap]:
    """The gaps of the named servers and tools. Where none are named, all are meant."""
    known = list(plan.project.settings.servers)
    for name in set(servers) - set(known):
        raise unknown("server", name, known)
    registries = [plan.registries[name] for name in servers or known]
    only = []
    for name in tools:
        if not (found := [tool for registry in registries for tool in registry.find(name, None)]):
            raise unknown("tool", name, (tool.listed_name for registry in registries for tool in registry.tools))
        only += found
    return [gap for registry in registries for gap in _gaps(registry, plan.project.tasks, each, only)]


def _gaps(registry: Registry, tasks: Sequence[Task], each: int, only: Sequence[Tool]) -> Iterator[Gap]:
    """A family counts once. Starter tasks echo the descriptions, so they do not count as covering a tool."""
    written = (task for task in tasks if task.home in (registry.name, None) and task.category != "starter")
    own = [unit[0] for unit in Sample.of(written, task_ties).units]
    for tool in (tool for tool in registry.tools if not only or tool in only):
        covered = sum(any(tool in registry.find(name, task.home) for name in _first_choices(task)) for task in own)
        if covered < each:
            yield Gap(registry.name, tool, each - covered)
    if registry.tools and not only and (wanted := min(each, NO_CALL_TASKS) - sum(map(expects_no_call, own))) > 0:
        yield Gap(registry.name, None, wanted)


def _first_choices(task: Task) -> list[str]:
    """A tool that would merely do in place of the expected tool is not tested by the task."""
    calls = [call for check in task.checks_of(Calls) for call in check.calls]
    spare = {other.tool for call in calls for other in call.others} - {call.tool for call in calls}
    return [name for name in task.needed_tools if name not in spare]


def _is_unasked_filter(name: str, schema: dict[str, Any], prompt: str) -> bool:
    description = str(schema.get("description") or "")
    if kind_of(noun_of(name)) == DATE and type_of(schema) == "string":
        return not _PERIOD.search(fold(prompt))
    narrows = schema.get("default") == "all" or _FILTERS.search(fold(f"{spoken(name)} {description}"))
    hints = [spoken(name), *(spoken(str(choice)) for choice in choices_in(schema) if choice != schema.get("default"))]
    return bool(narrows) and type_of(schema) != "boolean" and not any(mentions(prompt, hint) for hint in hints)
