"""Model against model: as JSON, for a terminal, and as Markdown."""

from dataclasses import asdict
from typing import Any

from scorecard.compare.models import Contest, Cost
from scorecard.compare.pairs import Change
from scorecard.report.comment import by_cell, examples
from scorecard.report.comparison import change_figures, change_json, comparison_json, details_text
from scorecard.report.escape import folded, line, md, page, section, table
from scorecard.report.figures import NOTHING, size
from scorecard.report.terminal import columns


def contest_json(contest: Contest) -> dict[str, Any]:
    document = comparison_json(contest.comparison)
    cells = {key: cell | _costs_json(contest.costs[key]) for key, cell in document.pop("cells").items()}
    total = change_json(contest.total) | _costs_json(contest.total_costs)
    return document | {"a": contest.a.tag, "b": contest.b.tag, "total": total, "cells": cells}


def _costs_json(costs: tuple[Cost, Cost]) -> dict[str, Any]:
    before, after = map(asdict, costs)
    return {name: {"before": before[name], "after": after[name]} for name in before}


def contest_text(contest: Contest) -> str:
    ending = line(f"{_headline(contest)}. {_meaning(contest)}")
    return "\n\n".join([columns(_rows(contest)), *details_text(contest.comparison), ending])


def contest_markdown(contest: Contest) -> str:
    a, b, cells = contest.a.label, contest.b.label, contest.comparison.cells.items()
    header, *rows = ([*map(md, row)] for row in _rows(contest))
    return page(
        f"## {md(_headline(contest))}",
        md(_meaning(contest)),
        table(header, rows),
        section(f"### {md(b)} does worse", examples(((key, p) for key, cell in cells for p in cell.worse), (a, b))),
        section(f"### {md(b)} does better", examples(((key, p) for key, cell in cells for p in cell.better), (a, b))),
        folded("The rest", *by_cell(contest.comparison)),
    )


def _headline(contest: Contest) -> str:
    return f"{contest.b.label} against {contest.a.label}: {contest.comparison.verdict}"


def _meaning(contest: Contest) -> str:
    if any(cell.broken for cell in contest.comparison.cells.values()):
        return f"Its set-up cannot run tasks that {contest.a.label} ran."
    if (verdict := contest.comparison.verdict) in ("regressed", "improved"):
        return f"It does {'better' if verdict == 'improved' else 'worse'} on more tasks than noise explains."
    if contest.total.status != "ok":
        return f"Run `scorecard sweep --models {contest.a.tag},{contest.b.tag}` to measure the tasks that have no pair."
    return "Both pass the same tasks." if verdict == "unchanged" else "The differences could be noise."


def _rows(contest: Contest) -> list[list[str]]:
    costs = ["Seconds", "Tokens read", "Tokens written", "Memory"]
    rows = [
        _row(key.removeprefix(f"{contest.b.tag}::"), cell, contest.costs[key])
        for key, cell in contest.comparison.cells.items()
    ]
    total = [_row("(total)", contest.total, contest.total_costs)] if len(rows) > 1 else []
    return [["Column", contest.a.label, contest.b.label, "Worse", "Better", "Verdict", *costs], *rows, *total]


def _row(name: str, cell: Change, costs: tuple[Cost, Cost]) -> list[str]:
    return [name, *change_figures(cell), *(f"{a} → {b}" for a, b in zip(*map(_cost_figures, costs), strict=True))]


def _cost_figures(cost: Cost) -> list[str]:
    numbers = ((cost.seconds, 2), (cost.prompt_tokens, 0), (cost.completion_tokens, 0))
    return [*(NOTHING if number is None else f"{number:,.{places}f}" for number, places in numbers), size(cost.memory)]
