"""Hashes the overrides that change a trial without changing its listed tools. Each has a name, for reports."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from more_itertools import map_reduce

from scorecard.adapter.calls import with_variables
from scorecard.adapter.further_calls import fixed_arguments, followed_tools, lookups_in, target_of
from scorecard.adapter.history import shown_history
from scorecard.jsontext import dump, hash_of
from scorecard.records import Project, Registry, Task, Tool
from scorecard.records.overrides import ACTIONS
from scorecard.text import listed

NamedHash = tuple[str, str]


def hash_overrides(task: Task, registry: Registry, project: Project) -> tuple[NamedHash, ...]:
    """Empty unless such an override can reach the model in this task."""
    hashes = list(_lookups(task, registry, project))
    if task.setup.max_turns > 1:
        hashes += [*_actions(registry), *_variables(task, registry, project)]
    if (history := shown_history(task.setup.history, registry, task.home)) != task.setup.history:
        hashes.append(("overrides in the history", hash_of(history)))
    return tuple(hashes)


@lru_cache(maxsize=64)
def _actions(registry: Registry) -> list[NamedHash]:
    """Tools that share a value share one hash, because "*" may give it to hundreds."""
    written = [(key, tool) for tool in registry.acting for key in ACTIONS]
    written += [("result", tool) for tool in followed_tools(registry) if tool.is_hidden]
    values = (((key, dump(tool.override.action(key))), tool) for key, tool in written if tool.override.action(key))
    return [
        (f"{key} of {listed([tool.listed_name for tool in tools], 3)}", hash_of([value, [tool.key for tool in tools]]))
        for (key, value), tools in map_reduce(values, lambda pair: pair[0], lambda pair: pair[1]).items()
    ]


def _variables(task: Task, registry: Registry, project: Project) -> Iterator[NamedHash]:
    """An earlier release sent a hidden `${VAR}` as it stood, so trials whose results could depend on it are stale."""
    tools = (tool for tool in registry.tools if with_variables(tool) and not tool.is_hidden)
    if reached := [tool for tool in tools if _heeds_variables(tool, task, registry, project)]:
        names = listed([tool.listed_name for tool in reached], 3)
        yield f"variables of {names}", hash_of([tool.key for tool in reached])


def _heeds_variables(tool: Tool, task: Task, registry: Registry, project: Project) -> bool:
    if task.setup.executes and tool.server in project.setups:
        return True
    mocks = (mock for name, some in task.setup.mocks.items() if tool in registry.find(name, task.home) for mock in some)
    return any(dump(argument) in dump(mock.when) for mock in mocks for argument in with_variables(tool))


def _lookups(task: Task, registry: Registry, project: Project) -> Iterator[NamedHash]:
    for lookup, fed in lookups_in(registry):
        target, names = target_of(lookup, fed[0][0], registry), list(dict.fromkeys(tool.listed_name for tool, _ in fed))
        call = [target.key, fixed_arguments(lookup, target), lookup.pick, [name for _, name in fed]]
        yield f"enum of {listed(names, 3)}", hash_of([call, names, _source(task, target.key, registry, project)])


def _source(task: Task, tool: tuple[str, str], registry: Registry, project: Project) -> Any:
    """What decides the result of a call for values. For a task of one turn, no other part has it."""
    if mocks := task.setup.mocks:
        own = (name for name in sorted(mocks) if tool in [found.key for found in registry.find(name, task.home)])
        return [asdict(case) for name in own for case in mocks[name]]
    fixture = task.setup.fixtures.get(tool[0])
    return [project.setups.get(tool[0]), fixture and fixture.hash]
