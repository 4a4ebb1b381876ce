"""Values that are known to be real: those in the user's tasks, and those that read-only calls find in a fixture."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import aclosing
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce

from scorecard.commands.draft.arguments import key_of
from scorecard.commands.draft.choosing import Pools
from scorecard.grade.route import expected_calls
from scorecard.jsontext import decoded
from scorecard.records import Registry, Task, Tool
from scorecard.run.access import Access

MOST_CALLS = 10
MOST_VALUES = 50  # for each key
_TYPABLE = re.compile(r'(?!.*(\$\{|\[hidden\]))[\w/]([^\n"]{0,58}[\w/])?')
_LEADING_ID = re.compile(r"(?m)^(?:[-*] )?(\w+[\d_-][\w-]*)(?: \||:|\t| - )")


def in_tasks(registry: Registry, tasks: Sequence[Task], writer: str) -> Pools:
    """The values of starter tasks and of the writer's earlier drafts were made up, so those tasks are left out."""
    own = [t for t in tasks if t.home == registry.name and t.category != "starter" and t.drafted_by != writer]
    calls = [call for task in own for call in expected_calls(task)]
    calls += [call for task in own if task.reference for call in task.reference.calls]
    return _pooled(
        found for call in calls for tool in registry.find(call.tool, None) for found in _leaves(call.args, tool)
    )


async def in_fixture(registry: Registry, access: Access) -> Pools:
    """Drafts are checked in, so a server is read only if its results may be. Raises FaultError."""
    server = access.project.settings.servers[registry.name]
    readers = [tool for tool in registry.tools if tool.read_only and not tool.required][:MOST_CALLS]
    if not (readers and server.execute and (server.fixture or server.publish)):
        return {}
    async with aclosing(access.start(registry.name)) as running:
        results = [(tool, await running.call(tool.listed_name, {})) for tool in readers]
    return _pooled(found for tool, result in results if not result.is_error for found in _read(result.text, tool))


def is_usable(value: Any) -> bool:
    """Whether a person could type the value into a request. What stands in for a secret or a path is no value."""
    return type(value) in (int, float) or (isinstance(value, str) and _TYPABLE.fullmatch(value) is not None)


def _read(text: str, tool: Tool) -> Iterator[tuple[str, Any]]:
    """A result that is no JSON is taken for a listing, in which a line may start with an id."""
    value = decoded(text)
    return _leaves({"id": _LEADING_ID.findall(text)} if value is text else value, tool)


def _leaves(value: Any, tool: Tool, *names: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        yield from (found for item in value for found in _leaves(item, tool, *names))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("$loose", "$unordered", "$any"):
                yield from _leaves(item, tool, *names)
            elif not key.startswith("$"):
                yield from _leaves(item, tool, *names, key)
    elif names and is_usable(value):
        yield key_of(names, tool), value


def _pooled(found: Iterable[tuple[str, Any]]) -> Pools:
    by_key = map_reduce(found, itemgetter(0), itemgetter(1))
    return {key: list(dict.fromkeys(values))[:MOST_VALUES] for key, values in by_key.items()}
