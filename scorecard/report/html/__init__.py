"""The report as one HTML file. It holds no script: links, `:target` and `<details>` do the navigating."""

from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorecard.jsontext import hash_of
from scorecard.plan.trial_index import Status, TrialIndex
from scorecard.records.model import Model
from scorecard.report.escape import printable
from scorecard.report.figures import cell_figure, percent, scenario_figure, with_interval
from scorecard.report.notes import cautions, listed, problems, served_by
from scorecard.report.terminal import expectations
from scorecard.score.blame import bracket, suspects
from scorecard.score.card import Cell, Row, Scorecard, breakdown
from scorecard.score.confusion import confusion
from scorecard.score.statistics import interval, mean
from scorecard.score.timeline import timeline
from scorecard.text import count, shorten

LONGEST_TEXT = 4000  # characters of one prompt, reply or result
MOST_CONFUSED = 16


@dataclass(frozen=True, slots=True)
class Tile:
    """A cell, or one model's run of a scenario: a square of the heat map and the page behind it."""

    anchor: str
    model: Model
    name: str
    status: Status
    figure: str  # as in Markdown
    rows: tuple[Row, ...]
    first: float | None  # tool_rate, or coverage
    rate: float | None  # args_rate, or goal_rate
    interval: tuple[float, float] | None = None
    cell: Cell | None = None
    control: Row | None = None


def render_html(card: Scorecard, archive: TrialIndex) -> bytes:
    """The same bytes for the same trials and tasks."""
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.filters |= {"percent": percent, "count": count, "shorten": shorten, "clip": _clip, "listed": listed}
    environment.globals |= {
        "expectations": expectations,
        "problems": problems,
        "cautions": cautions,
        "served_by": served_by,
        "breakdown": breakdown,
        "mean": mean,
        "interval": interval,
        "with_interval": with_interval,
        "scenario_figure": scenario_figure,
        "confusion": lambda rows: confusion(rows, MOST_CONFUSED),
        "timeline": lambda rows: timeline(rows, archive, card.project),
    }
    style = environment.get_template("style.css").render()
    rows, found = list(card.rows(controls=True)), bracket(card)
    page = environment.get_template("page.html").render(
        card=card,
        date=archive.date,
        cells={key: _cell_tile(cell) for key, cell in card.cells.items()},
        scenarios={key: _scenario_tile(row, card.controls.get(key)) for key, row in card.scenarios.items()},
        rows=rows,
        rows_of={model.tag: [row for row in rows if row.case.model is model] for model in card.models},
        trials=sum(len(row.graded) for row in rows),
        bracket=found,
        suspects=suspects(card, found),
        style=Markup(style),
        style_hash=Markup(b64encode(sha256(style.encode()).digest()).decode()),
    )
    return page.encode()


def _cell_tile(cell: Cell) -> Tile:
    anchor, rates = f"cell-{hash_of(cell.key)}", (cell.tool_rate, cell.args_rate)
    return Tile(anchor, cell.model, cell.column, cell.status, cell_figure(cell), cell.rows, *rates, cell.interval, cell)


def _scenario_tile(row: Row, control: Row | None) -> Tile:
    case, rates = row.case, (row.coverage, row.pass_rate)
    anchor = f"scenario-{hash_of(case.cell)}"
    return Tile(anchor, case.model, case.id, row.status, scenario_figure(row), (row,), *rates, control=control)


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters and direction overrides in place, so they are spelt out first."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _clip(text: str) -> str:
    text, more = text[:LONGEST_TEXT].replace("\r\n", "\n"), len(text) - LONGEST_TEXT
    return f"{text}\n… and {count(more, 'more character')} in the journal" if more > 0 else text
