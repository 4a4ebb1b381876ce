"""Accuracy against the number of tools shown, as a table."""

from scorecard.report.escape import md, section, table
from scorecard.report.figures import NOTHING, cell_figure, group_figure
from scorecard.score.card import Scorecard
from scorecard.score.curves import Point, curves

CURVES_TITLE = "Accuracy by the number of tools"
CURVES_LEAD = (
    "Right tools and arguments on the same tasks of each server, with its own tools and then among those of others."
)


def curves_section(card: Scorecard) -> str:
    """Without a combination there is no table, because the details of `all` already give both of its figures."""
    rows = [
        [
            f"{md(one.server)} ({one.tasks})",
            "alone" if column == one.server else md(column),
            f"{tools:,}",
            *(point_figure(points[position]) for _, points in one.lines),
        ]
        for one in (curves(card) if card.project.settings.combine else ())
        for position, (column, tools) in enumerate(one.tools.items())
    ]
    if not rows:
        return ""
    header = ["Server (tasks)", "Column", "Tools shown", *(md(model.label) for model in card.models)]
    return section(f"## {CURVES_TITLE}", f"{CURVES_LEAD} Ranges in brackets are 95% intervals.", table(header, rows))


def point_figure(point: Point) -> str:
    if point.rows:
        return group_figure(point.rows)
    if point.cell is None or point.cell.fault:
        return cell_figure(point.cell)
    return "stale" if point.cell.status == "stale" else NOTHING
