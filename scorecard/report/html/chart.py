"""Lays out the charts of accuracy against the number of tools shown. All of them share both scales."""

from collections.abc import Sequence
from dataclasses import dataclass

from scorecard.report.curves import point_figure
from scorecard.score.curves import Curves, Point
from scorecard.text import count

WIDTH, HEIGHT = 280, 196
LEFT, RIGHT, TOP, BOTTOM = 38, 274, 10, 160  # the edges of the plot
_MARGIN = 14  # between the edges and the outermost points
_LABEL_WIDTH = 16
_SPREAD = 5  # Models stand this far apart at one number of tools, so that their intervals do not hide each other.


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    low: float
    high: float
    title: str


@dataclass(frozen=True, slots=True)
class Chart:
    curves: Curves
    ticks: dict[int, float]  # by the number of tools
    lines: list[list[Dot]]  # for each model


def height_of(rate: float) -> float:
    return round(BOTTOM - rate * (BOTTOM - TOP), 1)


def charts(found: Sequence[Curves]) -> list[Chart]:
    most = max((tools for curves in found for tools in curves.tools.values()), default=0)
    return [_chart(curves, (RIGHT - LEFT - 2 * _MARGIN) / max(most, 1)) for curves in found]


def _chart(curves: Curves, per_tool: float) -> Chart:
    places = {tools: round(LEFT + _MARGIN + tools * per_tool, 1) for tools in curves.tools.values()}
    ticks: dict[int, float] = {}
    for tools, x in places.items():
        if all(x - other >= _LABEL_WIDTH for other in ticks.values()):
            ticks[tools] = x
    spread, middle = min(_SPREAD, _MARGIN / len(curves.lines)), (len(curves.lines) - 1) / 2
    lines = [
        [_dot(point, places[point.tools] + (position - middle) * spread, model.label) for point in points if point.rows]
        for position, (model, points) in enumerate(curves.lines)
    ]
    return Chart(curves, ticks, lines)


def _dot(point: Point, x: float, label: str) -> Dot:
    low, high = point.interval or (0, 1)
    title = f"{label} in {point.column}, {count(point.tools, 'tool')}: {point_figure(point)}"
    return Dot(round(x, 1), height_of(point.rate or 0), height_of(low), height_of(high), title)
