"""Grades the route: which tools were called, and with what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scorecard.grade.match import mismatches
from scorecard.grade.pairing import pair
from scorecard.grade.verdict import Miss
from scorecard.jsontext import dump
from scorecard.records.registry import Registry
from scorecard.records.task import ExpectedCall, Task
from scorecard.records.trial import Call, Turn
from scorecard.text import shorten

# The openings of a call in the chat formats of Hermes and Qwen, Mistral, Llama, Gemma, DeepSeek and GPT-OSS.
_MARKUP = re.compile(
    r"</?tool_call|\[TOOL_(?:CALLS|REQUEST)\]|<\|python_tag\|>|<function[=_]|<\|tool_call|<start_function_call>"
    r"|```tool_code|tool▁call|\bto=functions\."
)


@dataclass(frozen=True, slots=True)
class Attempt:
    """A call, read against the registry that the model saw."""

    name: str
    arguments: dict[str, Any] | None  # None when they cannot be parsed
    flaws: tuple[Miss, ...]  # what is wrong with it, whatever the task expects


def read_call(call: Call, registry: Registry) -> Attempt:
    name = call.name
    try:
        arguments = call.parsed()
    except ValueError as error:
        detail = f"the arguments of {shorten(name, 64)} cannot be read ({error}): {shorten(call.arguments, 80)}"
        return Attempt(name, None, (Miss("malformed_call", detail, name),))
    if not name:
        return Attempt(name, None, (Miss("malformed_call", "a call names no tool"),))
    if name not in registry.by_name:
        return Attempt(name, arguments, (Miss("unknown_tool", f"there is no tool {shorten(name, 64)}", called=name),))
    flaws = []
    for violation in registry.schema(name).violations(arguments):
        codes = ["missing_argument", "invalid_arguments"] if violation.missing else ["invalid_arguments"]
        flaws += [Miss(code, f"{name}: {violation.message}", name, violation.argument) for code in codes]
    return Attempt(name, arguments, tuple(flaws))


def wrote_call_as_text(turn: Turn, registry: Registry) -> bool:
    """Whether a reply without calls holds one that the engine did not parse."""
    answer = turn.answer
    if _MARKUP.search(answer or turn.content + turn.reasoning):
        return True
    as_json = re.findall(r'"(?:name|tool|function)"\s*:\s*"([^"]{1,128})"', answer)
    if as_json and re.search(r'"(?:arguments|parameters|args)"\s*:', answer):
        return answer.lstrip("`json\n ").startswith(("{", "[")) or any(n in registry.by_name for n in as_json)
    as_python = re.match(r"(?:```\w*\s*)?\[?(\w+)\(", answer)
    return as_python is not None and as_python[1] in registry.by_name


def names(listed: Sequence[str], task: Task, registry: Registry) -> set[str]:
    """The author's names for tools, as the model saw them."""
    return {tool.name for name in listed for tool in registry.find(name, task.home)}


def grade_route(task: Task, registry: Registry, attempts: Sequence[Attempt]) -> tuple[bool, list[Miss]]:
    """Whether exactly the expected tools were called, and every way in which the calls fall short."""
    forbidden = names(task.forbid_tools, task, registry)
    misses = [Miss("forbidden_call", f"called {a.name}", called=a.name) for a in attempts if a.name in forbidden]
    if task.calls is None:
        if task.any_call and not attempts:
            misses.append(Miss("no_call", "expected a call, and none was made"))
        elif task.any_call and all(a.arguments is None for a in attempts):
            misses += attempts[0].flaws
        return not misses, misses

    expected = [ExpectedCall(min(names([c.tool], task, registry), default=c.tool), c.args) for c in task.calls]
    faults = [[_faults(call, attempt, registry) for attempt in attempts] for call in expected]
    pairs = _pair_calls(faults, len(attempts), ordered=task.ordered)
    unmet = [call.tool for i, call in enumerate(expected) if i not in pairs]
    harmless = names((*task.allow_tools, *task.required_tools), task, registry)
    paired = set(pairs.values())
    surplus = [a for j, a in enumerate(attempts) if j not in paired and a.name not in forbidden]
    strays = [a for a in surplus if a.name not in harmless or a.arguments is None]
    displaced = len(misses) + len(strays)
    misses += _stray_misses(strays, unmet, expects_calls=bool(expected))
    misses += [Miss("no_call", f"{tool} was not called", tool) for tool in unmet[displaced:]]
    right_tools = not misses
    misses += [miss for i, j in sorted(pairs.items()) for miss in faults[i][j] or ()]
    misses += [flaw for a in surplus if a.name in harmless and a.arguments is not None for flaw in a.flaws]
    return right_tools, misses


def _faults(expected: ExpectedCall, attempt: Attempt, registry: Registry) -> list[Miss] | None:
    """How an attempt falls short of an expected call; None when it is not a call of that tool at all."""
    name, arguments = attempt.name, attempt.arguments
    if name != expected.tool or arguments is None or name not in registry.by_name:
        return None
    misses = []
    for key in mismatches(expected.args, arguments, registry.schema(name).shape):
        if key is None:
            misses.append(Miss("wrong_argument", f"{name}: got {_brief(arguments)}", name))
            continue
        wanted = f"expected {_brief(expected.args[key])}" if key in expected.args else "not expected"
        if key in arguments:
            misses.append(Miss("wrong_argument", f"{key}: {wanted}, got {_brief(arguments[key])}", name, key))
        else:
            misses.append(Miss("missing_argument", f"{key}: {wanted}, got nothing", name, key))
    absent = {miss.argument for miss in misses if miss.code == "missing_argument"}
    return misses + [flaw for flaw in attempt.flaws if flaw.argument not in absent]


def _pair_calls(faults: list[list[list[Miss] | None]], attempts: int, *, ordered: bool) -> dict[int, int]:
    """Pairs expected calls with attempts at the same tool, making as many pairs faultless as can be."""
    if ordered:
        flawless = _in_order(faults, flawless=True)
        return flawless if len(flawless) == len(faults) else _in_order(faults, flawless=False)
    pairs = pair(len(faults), attempts, lambda i, j: faults[i][j] == [])
    for i, row in enumerate(faults):
        if i not in pairs:
            taken = set(pairs.values())
            if near := [(len(misses), j) for j, misses in enumerate(row) if misses is not None and j not in taken]:
                pairs[i] = min(near)[1]
    return pairs


def _in_order(faults: list[list[list[Miss] | None]], *, flawless: bool) -> dict[int, int]:
    pairs, start = {}, 0
    for i, row in enumerate(faults):
        for j in range(start, len(row)):
            if row[j] == [] or (row[j] and not flawless):
                pairs[i], start = j, j + 1
                break
    return pairs


def _stray_misses(strays: Sequence[Attempt], unmet: Sequence[str], *, expects_calls: bool) -> Iterator[Miss]:
    """Each call that nothing asked for takes the place of an expected one, while any is unmet."""
    for position, stray in enumerate(strays):
        instead_of = unmet[position] if position < len(unmet) else None
        name = shorten(stray.name, 64)
        if not expects_calls:
            yield Miss("unexpected_call", f"expected no call, got {name}", called=stray.name)
        if stray.flaws and stray.flaws[0].code in ("malformed_call", "unknown_tool"):
            flaw = stray.flaws[0]
            yield Miss(flaw.code, flaw.detail, instead_of, called=flaw.called)
        elif stray.name in unmet:
            yield Miss("wrong_tool", f"{name} was called out of order", stray.name)
        elif instead_of:
            yield Miss("wrong_tool", f"expected {instead_of}, got {name}", instead_of, called=stray.name)
        elif expects_calls:
            yield Miss("extra_call", f"also called {name}", called=stray.name)


def _brief(value: Any) -> str:
    return shorten(dump(value), 80)
