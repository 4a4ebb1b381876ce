"""The table of the models that have `pass_k`: how often each does a job every time that it tries."""

from collections.abc import Iterable

from more_itertools import first, map_reduce

from scorecard.plan.request import sampling
from scorecard.records import Model
from scorecard.report.escape import bullets, md, prose, section, table
from scorecard.report.figures import NOTHING, cell_figure
from scorecard.report.notes import problems
from scorecard.score.card import Cell, Scorecard

PASS_K_LEAD = (
    "Each cell counts the runs that reached the goal. pass^k counts the jobs that were done in every one of k runs. "
    "These runs enter no other figure."
)


def pass_k_columns(card: Scorecard) -> list[dict[str, Cell]]:
    """For each model, its cells by job."""
    by_tag = map_reduce(card.sampled, lambda cell: cell.model.tag)
    return [{cell.name: cell for cell in cells} for cells in by_tag.values()]


def pass_k_rows(card: Scorecard) -> list[list[str]]:
    """A header, a line for each job, and the totals; or nothing, if no model has `pass_k`."""
    if not (columns := pass_k_columns(card)):
        return []
    ids = sorted({cell.name for cell in card.sampled})
    return [
        ["Job", *(_title(first(cells.values()).model) for cells in columns)],
        *([id, *(_runs_done(cells.get(id)) for cells in columns)] for id in ids),
        ["Done every time", *(_done_every_time(cells.values()) for cells in columns)],
    ]


def pass_k_section(card: Scorecard) -> str:
    if not (rows := pass_k_rows(card)):
        return ""
    header, *lines = ([md(text) for text in row] for row in rows)
    notes = bullets(map(prose, problems(card.sampled)))
    return section("## Repeated runs", table(header, lines), PASS_K_LEAD, notes)


def _title(model: Model) -> str:
    temperature = sampling(model).get("temperature")
    return f"{model.label} at {'its default temperature' if temperature is None else f'temperature {temperature}'}"


def _runs_done(cell: Cell | None) -> str:
    if cell is None or cell.fault or not cell.counted:
        return cell_figure(cell)
    (row,) = cell.rows
    if row.status == "missing":
        return NOTHING
    notes = [*([f"{row.undecided} undecided"] if row.undecided else []), *(["stale"] if row.status == "stale" else [])]
    return f"{row.passes} of {len(row.graded)}" + (f" ({', '.join(notes)})" if notes else "")


def _done_every_time(cells: Iterable[Cell]) -> str:
    """It is given only once every job has all its runs. A run that awaits a judge counts as not done."""
    rows = [row for cell in cells for row in cell.rows]
    if any(row.status != "ok" for row in rows):
        return NOTHING
    k = min(len(row.graded) for row in rows)
    return f"pass^{k}: {sum(all(one.grade.passed for one in row.graded[:k]) for row in rows)} of {len(rows)}"
