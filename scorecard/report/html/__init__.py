"""The report as one HTML file. Links and `:target` do the navigating, and its one script only sets the title."""

from base64 import b64encode
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from scorecard.compare.timeline import timeline
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.grade.answer import Rubric
from scorecard.jsontext import hash_of
from scorecard.plan.request import cap_of
from scorecard.report.curves import CURVES_LEAD, CURVES_TITLE, point_figure
from scorecard.report.escape import printable
from scorecard.report.figures import cell_figure, group_figure, percent, points, with_interval
from scorecard.report.glossary import CODES, TERMS
from scorecard.report.html import chart
from scorecard.report.html.lists import Lists
from scorecard.report.notes import cautions, problems, served_by
from scorecard.report.room import room_left, tools_shown
from scorecard.report.trials import describe_override_call
from scorecard.report.triggers import TRIGGER_HEADER, TRIGGER_LEAD, trigger_rows
from scorecard.score.blame import bracket
from scorecard.score.card import Cell, breakdown
from scorecard.score.curves import curves
from scorecard.score.mistakes.crowding import crowding
from scorecard.score.row import Row
from scorecard.score.sample import interval_of
from scorecard.score.statistics import mean
from scorecard.score.tally import Tally
from scorecard.text import count, listed, shorten

LONGEST_TEXT = 4000  # characters of one prompt, reply or result
TITLES = """const retitle = () => {
  document.title = [document.querySelector(":target")?.dataset.title, "Scorecard"].filter(Boolean).join(" · ");
};
addEventListener("hashchange", retitle);
addEventListener("load", retitle);"""


def render_html(tally: Tally) -> bytes:
    """The same trials and tasks always give the same bytes."""
    card = tally.scorecard()
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    filters = (address, anchor, cell_figure, clip, count, listed, percent, points, shorten, spans)
    functions = (breakdown, cap_of, cautions, group_figure, interval_of, mean, problems, served_by, with_interval)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters["override_call"] = describe_override_call
    environment.globals |= {function.__name__: function for function in functions}
    rows, found = card.rows, bracket(card)
    environment.globals |= {
        "card": card,
        "lists": Lists(card, found),
        "codes": CODES,
        "plot": chart,
        "point_figure": point_figure,
        "room_left": room_left,
        "tools_shown": tools_shown,
        "setup_faults": SETUP_FAULTS,
        "rubrics": lambda task: task.checks_of(Rubric),
        "timeline": lambda rows: timeline(rows, tally),
    }
    style = environment.get_template("style.css").render()
    page = environment.get_template("page.html").render(
        date=tally.index.date,
        rows_of={model.tag: [row for row in rows if row.case.model is model] for model in card.models},
        trials=sum(len(row.graded) for row in rows),
        triggers={"header": TRIGGER_HEADER, "lead": TRIGGER_LEAD, "rows": trigger_rows(card)},
        bracket=found,
        losses=crowding(card),
        curves={"title": CURVES_TITLE, "lead": CURVES_LEAD, "charts": chart.charts(curves(card))},
        terms=TERMS,
        style=Markup(style),
        script=Markup(TITLES),
        hashes=[Markup(b64encode(sha256(text.encode()).digest()).decode()) for text in (style, TITLES)],
    )
    return page.encode()


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters and direction overrides in place, so they are spelt out first."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def clip(text: str) -> str:
    text, more = text[:LONGEST_TEXT].replace("\r\n", "\n"), len(text) - LONGEST_TEXT
    return f"{text}\n… and {count(more, 'more character')} in the journal" if more > 0 else text


def anchor(cell: Cell) -> str:
    return f"{'scenario' if cell.is_scenario else 'cell'}-{hash_of(str(cell.key))}"


def address(row: Row) -> str:
    """A scenario's page is that of its cell, and its control is a part of that page."""
    case = row.case
    kind = "control" if case.control else "scenario" if case.task.scenario else "task"
    return f"{kind}-{hash_of(str(case.cell) if case.task.scenario else [str(case.cell), case.id])}"


def spans(sentence: str) -> Markup:
    """Names in backticks become code."""
    pieces = map(escape, printable(sentence).split("`"))
    return Markup().join(Markup("<code>{}</code>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces))
