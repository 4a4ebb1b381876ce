"""A comparison of two scorecards: for a terminal, as JSON, and as a pull request comment."""

from collections.abc import Callable, Iterator
from typing import Any

from scorecard.records.trial import FORMAT
from scorecard.report.escape import bullets, line, md, page, section, table
from scorecard.report.figures import percent
from scorecard.report.terminal import columns
from scorecard.score.compare import CellChange, Comparison, Pair
from scorecard.text import count, listed

_HEADER = ["Cell", "Before", "After", "Worse", "Better", "Verdict"]
MOST_FLIPS_IN_A_COMMENT = 40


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
        }
        for key, cell in comparison.cells.items()
    }
    head = {"format": FORMAT, "verdict": comparison.verdict, "detectable_flips": comparison.detectable}
    return head | {"failed_gates": comparison.failed_gates, "cells": cells}


def change_json(cell: CellChange) -> dict[str, Any]:
    rates = {"before": cell.before, "after": cell.after, "compared": len(cell.pairs)}
    return {"verdict": cell.verdict, "status": cell.status, **rates, "p_value": cell.p_value}


def comparison_text(comparison: Comparison, ref: str) -> str:
    cells = _worth_showing(comparison)
    details = ["\n  ".join([line(key), *_details(cell, comparison, line, None)]) for key, cell in cells.items()]
    overview = [columns([_HEADER, *_overview(cells, line)])] if cells else []
    return "\n\n".join([*overview, *details, line(f"Against {ref}: {comparison.verdict}. {_meaning(comparison)}")])


def comparison_markdown(comparison: Comparison, ref: str) -> str:
    cells = _worth_showing(comparison)
    return page(
        f"## Scorecard: {comparison.verdict}",
        f"Against {md(ref)}. {_meaning(comparison)}",
        bullets([f"**Gate failed:** {md(gate)}" for gate in comparison.failed_gates]),
        table(_HEADER, _overview(cells, md)) if cells else "",
        *(
            section(f"### {md(key)}", bullets(list(_details(cell, comparison, md, MOST_FLIPS_IN_A_COMMENT))))
            for key, cell in cells.items()
        ),
    )


def _worth_showing(comparison: Comparison) -> dict[str, CellChange]:
    return {key: cell for key, cell in comparison.cells.items() if cell.verdict != "unchanged" or cell.not_comparable}


def _meaning(comparison: Comparison) -> str:
    cells = comparison.cells.values()
    if comparison.verdict in ("regressed", "improved"):
        return "More tasks flipped that way than noise explains."
    if unmeasured := sum(cell.status != "ok" for cell in cells):
        return f"A sweep has yet to measure {count(unmeasured, 'cell')}."
    if not any(cell.pairs for cell in cells):
        return "There is nothing to compare."
    return "The flips could be noise." if comparison.verdict == "inconclusive" else "No comparable task flipped."


def _details(cell: CellChange, comparison: Comparison, escape: Callable[[str], str], most: int | None) -> Iterator[str]:
    flips = [*cell.worse, *cell.better]
    yield from (escape(_flip(pair)) for pair in flips[:most])
    if most and len(flips) > most:
        yield f"{count(len(flips) - most, 'more flip')}."
    if cell.status != "ok":
        yield escape(f"This cell is {cell.status}{f': {listed(cell.pending)}' if cell.pending else ''}.")
    elif cell.verdict == "inconclusive":
        least, tasks = comparison.detectable, len(cell.pairs)
        reach = (
            f"{least} of its {tasks} tasks ({least / tasks:.0%})"
            if least <= tasks
            else f"{least} tasks, more than it has"
        )
        yield f"The smallest change that this cell could have detected is {reach}, all flipping one way."
    if cell.not_comparable:
        yield escape(f"Not comparable: {listed([f'{id} ({why})' for id, why in cell.not_comparable.items()], 10)}.")


def _flip(pair: Pair) -> str:
    codes = f" ({', '.join(pair.codes)})" if pair.after < pair.before else ""
    changed = listed(pair.changed) or "nothing; it was measured again"
    return f"{pair.task}: {percent(pair.before)} → {percent(pair.after)}{codes}. Changed: {changed}."


def _overview(cells: dict[str, CellChange], escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(key), *change_figures(cell)] for key, cell in cells.items()]


def change_figures(cell: CellChange) -> list[str]:
    """The rates before and after, the numbers of tasks that got worse and better, and the verdict."""
    verdict = f"{cell.verdict} (p = {cell.p_value:.2g})" if cell.worse or cell.better else cell.verdict
    flips = str(len(cell.worse)), str(len(cell.better))
    return [percent(cell.before), percent(cell.after), *flips, verdict if cell.status == "ok" else cell.status]
