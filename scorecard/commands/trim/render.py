"""What `trim` gave up, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from more_itertools import map_reduce

from scorecard.records import Registry, Tool
from scorecard.report.escape import line
from scorecard.report.room import tools_shown
from scorecard.text import count, listed
from scorecard.trim import Trimmed
from scorecard.trim.cuts import Cut, Kind

MOST_NAMED = 12
# Each kind of cut with the noun that it counts, and its sentence.
_LOSSES: dict[Kind, tuple[str, str]] = {
    "simple_schema": ("tool", "Simplified the schemas of {}"),
    "short_texts": ("tool", "Cut the descriptions of {} to their first sentences"),
    "hidden_tool": ("tool", "Hid {} that no task uses"),
    "hidden_argument": ("optional argument", "Hid {} that no task uses"),
    "bare_arguments": ("tool", "Took the descriptions off the arguments of {}"),
}


def trim_text(trimmed: Trimmed) -> str:
    before, after = trimmed.before, trimmed.after
    lines = [f"{before.name}: {tools_shown(before)}, against a limit of {trimmed.budget:,}."]
    if not trimmed.fits:
        costliest = sorted(after.shown.tools, key=lambda tool: -tool.tokens)
        lines += [
            f"It cannot fit. The least is {tools_shown(after)}.",
            f"The costliest are {listed([f'{tool.name} ({tool.tokens:,})' for tool in costliest], 5)}.",
            "Raise --tokens, or remove the tasks of the tools that you can do without.",
        ]
    elif trimmed.cuts:
        lines += [f"Trimmed: {tools_shown(after)}.", *_losses(trimmed)]
    else:
        lines.append("It fits as it is.")
    return "\n".join(map(line, (*lines, *_cautions(trimmed))))


def trim_json(trimmed: Trimmed) -> dict[str, Any]:
    return {
        "server": trimmed.before.name,
        "fits": trimmed.fits,
        "limit": trimmed.budget,
        "before": _size(trimmed.before),
        "after": _size(trimmed.after),
        "given_up": list(map(_cut_json, trimmed.cuts)),
        "notes": list(_cautions(trimmed)),
        "overrides": trimmed.overrides,
    }


def _losses(trimmed: Trimmed) -> Iterator[str]:
    by_kind = map_reduce(trimmed.cuts, lambda cut: cut.kind)
    for kind, (noun, sentence) in _LOSSES.items():
        if names := [_label(cut.tool, trimmed, cut.argument) for cut in by_kind.get(kind, ())]:
            yield f"- {sentence.format(count(len(names), noun))}: {listed(names, MOST_NAMED)}."
    if any(len(cuts) > MOST_NAMED for cuts in by_kind.values()):
        yield "--json names them all."


def _cautions(trimmed: Trimmed) -> Iterator[str]:
    if not trimmed.used and any(cut.kind == "hidden_tool" for cut in trimmed.cuts):
        yield "No task uses any of these tools, so size alone decided which stay. Write tasks for those that you need."
    if hidden := [_label(tool, trimmed) for tool in trimmed.out_of_reach]:
        yield f"Your own overrides hide {listed(hidden)}, which tasks use. To show one again, give it `hide: false`."
    if looked_up := [_label(tool, trimmed) for tool in trimmed.after.by_shown_name.values() if tool.override.lookups]:
        yield f"The values that a call gives to an `enum` of {listed(looked_up)} are not counted. Leave room for them."


def _label(tool: Tool, trimmed: Trimmed, argument: str | None = None) -> str:
    name = "__".join(tool.key) if trimmed.before.is_joined else tool.listed_name
    return f"{name}.{argument}" if argument else name


def _size(registry: Registry) -> dict[str, int]:
    return {"tools": len(registry.offered), "tokens": registry.tokens}


def _cut_json(cut: Cut) -> dict[str, str]:
    argument = {"argument": cut.argument} if cut.argument else {}
    return {"kind": cut.kind, "server": cut.tool.server, "tool": cut.tool.listed_name, **argument}
