"""Pairs the calls that a model made with the calls that a task expects, and names each difference."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from scorecard.adapter.calls import with_variables
from scorecard.grade.match import mismatches
from scorecard.grade.pairing import pair
from scorecard.jsontext import dump, map_strings
from scorecard.records import Attempt, Evidence, Miss, Registry
from scorecard.records.fields import VARIABLE
from scorecard.records.schema import Shape, as_sent
from scorecard.records.task import ExpectedCall
from scorecard.text import shorten


def compare_calls(
    expected: Sequence[Sequence[ExpectedCall]],
    evidence: Evidence,
    forbidden: set[str],
    harmless: set[str],
    *,
    ordered: bool,
) -> list[Miss]:
    """Every way in which the calls fall short. Each item of `expected` holds the options for one call.

    Calls of `forbidden` tools are left for their own check to report. A `follow` may make an expected call on the
    model's behalf, and is never held against it.
    """
    attempts = [attempt for attempt in evidence.route if attempt.made_by != "enum"]
    faults = [[_fewest_faults(options, attempt, evidence.registry) for attempt in attempts] for options in expected]
    is_harmless = [attempt.name in harmless or attempt.made_by == "follow" for attempt in attempts]
    pairs = _in_order(faults, is_harmless) if ordered else _in_any_order(faults, is_harmless)
    unmet = [list(dict.fromkeys(one.tool for one in options)) for i, options in enumerate(expected) if i not in pairs]
    own = [j for j, attempt in enumerate(attempts) if attempt.made_by == "model"]
    # The call that led to an expected one was needed too, but that is no excuse for a call that may write.
    leaders = {max(leader for leader in own if leader <= j) for j in pairs.values()}
    needed = {*pairs.values(), *(j for j in leaders if _is_read_only(attempts[j], evidence.registry))}
    surplus = [attempts[j] for j in own if j not in needed and attempts[j].name not in forbidden]
    strays = [a for a in surplus if a.name not in harmless or a.arguments is None]
    # An expected call that a wrong call has replaced is one mistake, so it is not also reported as missing.
    replaced = sum(attempt.name in forbidden for attempt in attempts) + len(strays)
    return [
        *_stray_misses(strays, unmet, expects_calls=bool(expected)),
        *(Miss("no_call", f"{' or '.join(tools)} was not called", tools[0]) for tools in unmet[replaced:]),
        *(miss for i, j in sorted(pairs.items()) for miss in faults[i][j] or ()),
        *(flaw for a in surplus if a.name in harmless and a.arguments is not None for flaw in a.flaws),
    ]


def _is_read_only(attempt: Attempt, registry: Registry) -> bool:
    return attempt.name in registry.by_name and registry.by_name[attempt.name].read_only


def _fewest_faults(options: Sequence[ExpectedCall], attempt: Attempt, registry: Registry) -> list[Miss] | None:
    found = (_faults(option, attempt, registry) for option in options)
    fewest = min((misses for misses in found if misses is not None), key=len, default=None)
    return None if fewest and attempt.made_by == "follow" else fewest


def _faults(expected: ExpectedCall, attempt: Attempt, registry: Registry) -> list[Miss] | None:
    """How an attempt falls short of an expected call; None when it is not a call of that tool at all."""
    name, arguments = attempt.name, attempt.arguments
    if name != expected.tool or arguments is None or name not in registry.by_name:
        return None
    shape = registry.schema(name).shape
    unknown = {key: arguments[key] for key in with_variables(registry.by_name[name]) if key in arguments}
    readings = [arguments | spelling for spelling in _other_spellings(unknown, shape)] if unknown else []
    misses = [Miss("no_call", f"{name} was not run again, as it refuses repeats", name)] if attempt.is_void else []
    for key in mismatches(expected.args, arguments, shape):
        if any(key not in mismatches(expected.args, reading, shape) for reading in readings):
            continue
        if key is None:
            misses.append(Miss("wrong_argument", f"{name}: got {_brief(arguments)}", name))
            continue
        wanted = f"expected {_brief(expected.args[key])}" if key in expected.args else "not expected"
        if key in arguments:
            remedy = "; an override sends that, so expect the same variable or its default" if key in unknown else ""
            misses.append(Miss("wrong_argument", f"{key}: {wanted}, got {_brief(arguments[key])}{remedy}", name, key))
        else:
            misses.append(Miss("missing_argument", f"{key}: {wanted}, got nothing", name, key))
    absent = {miss.argument for miss in misses if miss.code == "missing_argument"}
    return misses + [flaw for flaw in attempt.flaws if flaw.argument not in absent]


def _other_spellings(values: dict[str, Any], shape: Shape) -> list[Any]:
    """How else a task may write `${X:-default}`: as `${X}`, or as the default. Grading reads no variable."""

    def default_of(variable: re.Match[str]) -> str:
        return variable[0] if variable[2] is None else variable[2]

    bare = map_strings(values, lambda text: VARIABLE.sub(r"${\1}", text))
    defaults = map_strings(values, lambda text: VARIABLE.sub(default_of, text))
    return [bare, as_sent(defaults, shape)]


def _in_any_order(faults: list[list[list[Miss] | None]], is_harmless: list[bool]) -> dict[int, int]:
    """Pairs expected calls with attempts at the same tool, so that as many pairs as possible are faultless.

    Harmless attempts come last, because they may be left over.
    """
    order = sorted(range(len(is_harmless)), key=is_harmless.__getitem__)
    pairs = {i: order[n] for n, i in pair(len(order), len(faults), lambda n, i: faults[i][order[n]] == []).items()}
    for i, row in enumerate(faults):
        if i not in pairs:
            taken = set(pairs.values())
            if near := [(len(misses), j) for j, misses in enumerate(row) if misses is not None and j not in taken]:
                pairs[i] = min(near)[1]
    return pairs


def _in_order(faults: list[list[list[Miss] | None]], is_harmless: list[bool]) -> dict[int, int]:
    """Likewise, but no two pairs cross."""

    def worth(pairs: dict[int, int]) -> tuple[int, int, int]:
        return (
            sum(faults[i][j] == [] for i, j in pairs.items()),
            len(pairs),
            -sum(is_harmless[j] for j in pairs.values()),
        )

    best: list[dict[int, int]] = [{}] * (len(is_harmless) + 1)  # the best pairs among the first so many attempts
    for i, row in enumerate(faults):
        before, best = best, [{}]
        for j, misses in enumerate(row):
            best.append(max(before[j + 1], best[j], {} if misses is None else before[j] | {i: j}, key=worth))
    return best[-1]


def _stray_misses(strays: Sequence[Attempt], unmet: Sequence[list[str]], *, expects_calls: bool) -> Iterator[Miss]:
    """Reports the calls that nothing asked for. Each is taken to stand in for an unmet call, as long as any is left."""
    for position, stray in enumerate(strays):
        instead_of = unmet[position][0] if position < len(unmet) else None
        name = shorten(stray.name, 64)
        if not expects_calls:
            yield Miss("unexpected_call", f"expected no call, got {name}", called=stray.name)
        if stray.flaws and stray.flaws[0].code in ("malformed_call", "unknown_tool"):
            flaw = stray.flaws[0]
            yield Miss(flaw.code, flaw.detail, instead_of, called=flaw.called)
        elif any(stray.name in tools for tools in unmet):
            yield Miss("wrong_tool", f"{name} was called out of order", stray.name)
        elif instead_of:
            wanted = " or ".join(unmet[position])
            yield Miss("wrong_tool", f"expected {wanted}, got {name}", instead_of, called=stray.name)
        elif expects_calls:
            yield Miss("extra_call", f"also called {name}", called=stray.name)


def _brief(value: Any) -> str:
    return shorten(dump(value), 80)
