"""Adds cuts to a project's overrides, in as few lines as will do."""

from collections.abc import Sequence
from typing import Any

from more_itertools import map_reduce

from scorecard.records import Registry, Tool
from scorecard.records.overrides import EVERY_TOOL, INSTRUCTIONS, Overrides
from scorecard.trim.cuts import Cut, entry_with


def with_cuts(today: Overrides, registry: Registry, cuts: Sequence[Cut]) -> dict[str, Any]:
    """By server, as a user would write them."""
    written = {server: entries.written for server, entries in today.items()}
    for server, own in map_reduce(cuts, lambda cut: cut.tool.server).items():
        shown = [tool for tool in registry.by_shown_name.values() if tool.server == server]
        written[server] = _of_server(written.get(server, {}), shown, own)
    return {server: entries for server, entries in written.items() if entries}


def _of_server(today: dict[str, Any], shown: Sequence[Tool], cuts: Sequence[Cut]) -> dict[str, Any]:
    by_tool = map_reduce(cuts, lambda cut: cut.tool.listed_name)
    hidden = {cut.tool.listed_name for cut in cuts if cut.kind == "hidden_tool"}
    kept = [tool.listed_name for tool in shown if tool.listed_name not in hidden]
    defaults, hides_most = dict(today.get(EVERY_TOOL, {})), len(hidden) > len(kept)
    if hides_most:
        defaults["hide"] = True
    if len(kept) > 1 and sum(cut.kind == "simple_schema" for cut in cuts) == len(kept):
        defaults["schema"] = "simple"
        by_tool = {name: [cut for cut in own if cut.kind != "simple_schema"] for name, own in by_tool.items()}

    entries = dict(today)
    for name in (tool.listed_name for tool in shown):
        entry = entry_with(today.get(name, {}), by_tool.get(name, ()))
        # Where "*" hides, a tool is spared just by having an entry.
        if name in today or (name not in hidden if hides_most else entry):
            entries[name] = entry
    first = {INSTRUCTIONS: today[INSTRUCTIONS]} if INSTRUCTIONS in today else {}
    first |= {EVERY_TOOL: defaults} if defaults else {}
    return first | {name: entry for name, entry in entries.items() if name not in first}
