"""A comparison of two scorecards as JSON and for a terminal, and the sentences that the comment shares."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from textwrap import indent
from typing import Any

from more_itertools import map_reduce

from scorecard.compare.pairs import Change, Pair, Whole
from scorecard.compare.verdicts import Comparison, count_flips
from scorecard.records.trial import FORMAT
from scorecard.report.edits import diff_lines
from scorecard.report.escape import line
from scorecard.report.figures import percent
from scorecard.report.terminal import columns
from scorecard.text import count, listed

HEADER = ["Cell", "Before", "After", "Worse", "Better", "Verdict"]


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    cells = {
        key: {
            **change_json(cell),
            "flips": [
                {"id": p.task, "before": p.before, "after": p.after, "changed": p.changed, "codes": p.codes}
                for p in (*cell.worse, *cell.better)
            ],
            "not_comparable": cell.not_comparable,
            "unmeasured": cell.pending,
            "test": cell.test,
            **({"not_shipped": True} if cell.is_unshipped_gain else {}),
            **({"cause": cell.broken} if cell.broken else {}),
        }
        for key, cell in comparison.cells.items()
    }
    return {
        "format": FORMAT,
        "verdict": comparison.verdict,
        "detectable_flips": comparison.detectable,
        "failed_gates": comparison.failed_gates,
        "servers_down": list(comparison.servers_down),
        "added_cells": comparison.added,
        "removed_cells": comparison.removed,
        "renamed_cells": comparison.renamed,
        "edits": list(map(asdict, comparison.edits)),
        "tools": {name: change_json(tool) for name, tool in comparison.tools.items()},
        "losing_tools": {tag: change_json(tools) for tag, tools in comparison.losing_tools.items()},
        "cells": cells,
    }


def change_json(cell: Change) -> dict[str, Any]:
    rates = {"before": cell.before, "after": cell.after, "compared": len(cell.pairs), "paired": len(cell.pairs)}
    return {"verdict": cell.verdict, "status": cell.status, **rates, "p_value": cell.p_value}


def comparison_text(comparison: Comparison, ref: str) -> str:
    rows = overview(comparison)
    edits = [_block(f"Changed: {edit.title}", *diff_lines(edit)) for edit in comparison.edits]
    blocks = [
        columns([HEADER, *rows]) if rows else "",
        *edits,
        *details_text(comparison),
        "\n".join(map(line, notices(comparison))),
        line(f"Against {ref}: {headline(comparison)}. {meaning(comparison)}"),
    ]
    return "\n\n".join(filter(None, blocks))


def details_text(comparison: Comparison) -> list[str]:
    return [_block(line(title), *map(line, sentences)) for title, sentences in details(comparison)]


def _block(title: str, *lines: str) -> str:
    return "\n".join([line(title), *(indent(text, "  ") for text in lines)])


def headline(comparison: Comparison) -> str:
    down = list(comparison.servers_down)
    return f"{comparison.verdict}, and {listed(down)} did not start" if down else comparison.verdict


def meaning(comparison: Comparison) -> str:
    cells = comparison.cells.values()
    if broken := sum(bool(cell.broken) for cell in cells):
        return f"The set-up can no longer run {count(broken, 'cell')}."
    if comparison.verdict in ("regressed", "improved"):
        return f"More tasks got {'better' if comparison.verdict == 'improved' else 'worse'} than noise explains."
    if comparison.servers_down:
        return "The figures of a server that does not start are those of its locked tools."
    if unmeasured := sum(cell.status != "ok" for cell in cells):
        return f"A sweep has yet to measure {count(unmeasured, 'cell')}."
    if not any(cell.pairs for cell in cells):
        return "No task could be paired."
    if any(cell.verdict == "improved" for cell in cells):
        return "A gain is proven in part of the scorecard only."
    if any(cell.worse or cell.better for cell in cells):
        return "The flips could be noise."
    return "No task flipped." if comparison.verdict == "unchanged" else "No task flipped, but some have no pair."


def notices(comparison: Comparison) -> Iterator[str]:
    """What the table cannot show."""
    yield from (f"Server '{name}' did not start: {why.rstrip('.')}." for name, why in comparison.servers_down.items())
    renamed = [f"{was} is now {key}" for key, was in comparison.renamed.items()]
    for title, keys in (("Cells that are gone", comparison.removed), ("New cells", comparison.added)):
        yield from [f"{title}: {listed(keys, 40)}."] if keys else []
    if unshipped := [key for key, cell in comparison.cells.items() if cell.is_unshipped_gain]:
        yield f"The gain in {listed(unshipped)} came with a system prompt, which the server does not ship."
    yield from [f"Renamed: {listed(renamed, 10)}."] if renamed else []


def overview(comparison: Comparison) -> list[list[str]]:
    """A line for each cell that is not unchanged, and for the tools that prove more than the cells, gravest first."""
    groups = {f"Tools that only lost, on {tag}": tools for tag, tools in comparison.losing_tools.items()}
    shown = dict(comparison.cells)
    for name, group in {**comparison.tools, **groups}.items():
        told = {pair for change in shown.values() if change.verdict == group.verdict for pair in change.pairs}
        if group.verdict != "inconclusive" and told.isdisjoint(group.pairs):
            shown[name] = group
    return [[key, *change_figures(cell)] for key, cell in _gravest_first(shown)]


def _gravest_first(cells: Mapping[str, Change]) -> list[tuple[str, Change]]:
    changed = (item for item in cells.items() if item[1].verdict != "unchanged")
    return sorted(changed, key=lambda item: (item[1].verdict != "regressed", item[1].p_value))


def change_figures(cell: Change) -> list[str]:
    """The rates before and after, the numbers of tasks that got worse and better, and the verdict."""
    verdict: str = cell.verdict
    if (cell.worse or cell.better or cell.test == "unpaired") and not cell.broken:
        verdict += f" (p = {cell.p_value:.2g}{', unpaired' if cell.test == 'unpaired' else ''})"
    if cell.status != "ok":
        verdict = f"{verdict}, {cell.status}" if cell.verdict == "regressed" else cell.status
    rates = map(_whole_figure, cell.whole) if cell.whole else map(percent, (cell.before, cell.after))
    return [*rates, str(len(cell.worse)), str(len(cell.better)), verdict]


def _whole_figure(side: Whole) -> str:
    partial = side.rate is not None and side.measured < side.tasks
    return f"{percent(side.rate)} ({side.measured} of {side.tasks} tasks)" if partial else percent(side.rate)


def details(comparison: Comparison, most: int | None = None) -> Iterator[tuple[str, list[str]]]:
    """Sentences on each cell, with at most `most` flips. Cells of which the same is said share a title."""
    cells = _gravest_first(comparison.cells)
    said = map_reduce(cells, lambda item: tuple(_sentences(item[1], comparison, most)), lambda item: item[0])
    return ((", ".join(keys), list(sentences)) for sentences, keys in said.items() if sentences)


def _sentences(cell: Change, comparison: Comparison, most: int | None) -> Iterator[str]:
    flips = [*cell.worse, *cell.better]
    yield from map(_flip, flips[:most])
    if most and len(flips) > most:
        yield f"{count(len(flips) - most, 'more flip')}."
    if flips and (evidence := sum(count_flips(cell.pairs))) < len(flips):
        yield f"Tasks that share a request or a family count once, which leaves {count(evidence, 'flip')}."
    if cell.status != "ok":
        why = cell.broken or listed(cell.pending)
        state = "not fully measured" if cell.status in ("missing", "error") else cell.status
        yield f"This cell is {state}{': ' if why else ''}{why.rstrip('.')}."
    elif cell.verdict == "inconclusive" and cell.p_value <= comparison.level:
        yield "More tasks got better than noise explains, but the rate did not rise."
    elif cell.verdict == "inconclusive" and flips:
        least, tasks = comparison.detectable, len(cell.pairs)
        share = f"{least} of its {tasks} tasks ({least / tasks:.0%})"
        reach = share if least <= tasks else f"{least} tasks, more than it has"
        yield f"The smallest change that this cell could have detected is {reach}, all flipping one way."
    if cell.not_comparable:
        yield f"Not paired: {listed([f'{id} ({why})' for id, why in cell.not_comparable.items()], 10)}."


def _flip(pair: Pair) -> str:
    codes = f" ({', '.join(pair.codes)})" if pair.after < pair.before else ""
    return f"{pair.task}: {percent(pair.before)} → {percent(pair.after)}{codes}"
