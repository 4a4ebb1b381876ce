"""Finds the calls that overrides would make, and that do not fit the tools of their server."""

from collections.abc import Iterator, Mapping

from scorecard.adapter.further_calls import fixed_arguments, refusals
from scorecard.adapter.picking import PickError, compile_pick
from scorecard.errors import suggest
from scorecard.records import Registry, Tool
from scorecard.records.overrides import Follow, FurtherCall, Lookup

_Problem = tuple[tuple[str, ...], str]  # the keys that lead to it from the call, and a sentence with the remedy


def misfits_of_calls(registry: Registry) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """For one server's registry with its overrides: each tool, the keys that lead from its entry, and what is wrong."""
    tools = {tool.listed_name: tool for tool in registry.tools}
    for name, tool in tools.items():
        for keys, call in tool.override.further_calls.items():
            yield from ((name, (*keys, *more), problem) for more, problem in _problems(call, tools))
        if loop := _loop_from(name, tools):
            yield name, ("follow", "tool"), f"this chain loops: {' -> '.join(loop)}. Remove one 'follow'."


def _problems(call: FurtherCall, tools: Mapping[str, Tool]) -> Iterator[_Problem]:
    picks = call.pick if isinstance(call, Follow) else {}
    patterns = {("pick",): call.pick} if isinstance(call, Lookup) else {("pick", k): v for k, v in picks.items()}
    for keys, pattern in patterns.items():
        try:
            compile_pick(pattern)
        except PickError as error:
            yield keys, f"{error}. Correct it."
    if (target := tools.get(call.tool)) is None:
        yield ("tool",), f"this server has no tool '{call.tool}'. {suggest(call.tool, tools)}"
        return
    given = [*(("args", name) for name in call.args), *(("pick", name) for name in picks)]
    if unknown := [keys for keys in given if keys[1] not in target.arguments]:
        name = unknown[0][1]
        yield unknown[0], f"{call.tool} has no argument '{name}'. {suggest(name, target.arguments)}"
        return
    for name in picks.keys() & call.args.keys():
        yield ("pick", name), f"'{name}' is in 'args' too. Keep one of them."
    for found in refusals(target, fixed_arguments(call, target), {}):
        if found.missing and found.argument not in picks:
            yield ("tool",), f"{call.tool} requires '{found.argument}'. Give it in 'args'."
        elif found.argument in call.args or not (found.argument or picks):
            yield ("args",), f"the server would refuse this call ({found.message}). Correct it."


def _loop_from(start: str, tools: Mapping[str, Tool]) -> list[str]:
    """The chain of follows that leads from a tool back to it, if there is one."""
    chain = [start]
    while (tool := tools.get(chain[-1])) and (follow := tool.override.follow):
        if follow.tool in chain:
            return [*chain, start] if follow.tool == start else []
        chain.append(follow.tool)
    return []
