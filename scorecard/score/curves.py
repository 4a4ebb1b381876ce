"""Accuracy against the number of tools shown: one server's tasks, alone and in each column that joins it to others."""

from dataclasses import dataclass

from scorecard.records import Model
from scorecard.score.card import Cell, Scorecard
from scorecard.score.row import Row
from scorecard.score.sample import interval_of
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Point:
    """One model in one column. Only a cell that is current and complete has rows."""

    column: str
    tools: int  # those shown
    cell: Cell | None
    rows: tuple[Row, ...]

    @property
    def rate(self) -> float | None:
        return mean(row.pass_rate for row in self.rows)

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval_of(self.rows)


@dataclass(frozen=True, slots=True)
class Curves:
    """Every rate is over the same tasks of one server."""

    server: str
    tasks: int
    tools: dict[str, int]  # by column, fewest first: the tools shown
    lines: list[tuple[Model, list[Point]]]  # a point for each column


def curves(card: Scorecard) -> list[Curves]:
    """A server is left out until some model has a rate in two of its columns."""
    found = (_curves_of(server, card) for server in card.project.settings.servers)
    return [one for one in found if any(sum(bool(p.rows) for p in points) > 1 for _, points in one.lines)]


def _curves_of(server: str, card: Scorecard) -> Curves:
    registries = (r for r in card.plan.registries.values() if server in r.servers and r.listed)
    tools = {r.name: len(r.offered) for r in sorted(registries, key=lambda r: (len(r.offered), len(r.servers)))}
    cells = {(model.tag, column): card.cell(model, column) for model in card.models for column in tools}
    rated = {
        key: {row.case.task.key: row for row in cell.counted if row.pass_rate is not None}
        for key, cell in cells.items()
        if cell and cell.status == "ok"
    }
    own = (task.key for task in card.project.tasks if task.server == server)
    common = [task for task in own if all(task in rows for rows in rated.values())]

    def point(tag: str, column: str) -> Point:
        rows = tuple(rated[tag, column][task] for task in common) if (tag, column) in rated else ()
        return Point(column, tools[column], cells[tag, column], rows)

    lines = [(model, [point(model.tag, column) for column in tools]) for model in card.models]
    return Curves(server, len(common), tools, lines)
