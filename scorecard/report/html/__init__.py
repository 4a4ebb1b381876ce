"""The report as one HTML file. It holds no script: links, `:target` and `<details>` do the navigating."""

from base64 import b64encode
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorecard.grade.answer import Rubric
from scorecard.jsontext import hash_of
from scorecard.records.faults import SETUP_FAULTS
from scorecard.report.escape import printable
from scorecard.report.figures import cell_figure, percent, with_interval
from scorecard.report.notes import cautions, problems, served_by
from scorecard.report.triggers import TRIGGER_HEADER, TRIGGER_LEAD, trigger_rows
from scorecard.score.blame import bracket, suspects
from scorecard.score.card import Cell, breakdown, rates_of
from scorecard.score.confusion import confusion
from scorecard.score.evidence import interval_of
from scorecard.score.statistics import mean
from scorecard.score.tally import Tally
from scorecard.score.timeline import timeline
from scorecard.text import count, listed, shorten

LONGEST_TEXT = 4000  # characters of one prompt, reply or result
MOST_CONFUSED = 16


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
    environment.filters |= {"percent": percent, "count": count, "shorten": shorten, "clip": _clip, "listed": listed}
    environment.filters |= {"anchor": _anchor, "figure": cell_figure}
    environment.globals |= {
        "card": card,
        "rubrics": lambda task: task.checks_of(Rubric),
        "problems": problems,
        "cautions": cautions,
        "setup_faults": SETUP_FAULTS,
        "served_by": served_by,
        "breakdown": breakdown,
        "mean": mean,
        "interval_of": interval_of,
        "rates_of": rates_of,
        "with_interval": with_interval,
        "confusion": lambda rows: confusion(rows, MOST_CONFUSED),
        "timeline": lambda rows: timeline(rows, tally),
    }
    style = environment.get_template("style.css").render()
    rows, found = card.rows, bracket(card)
    page = environment.get_template("page.html").render(
        date=tally.index.date,
        rows_of={model.tag: [row for row in rows if row.case.model is model] for model in card.models},
        trials=sum(len(row.graded) for row in rows),
        triggers={"header": TRIGGER_HEADER, "lead": TRIGGER_LEAD, "rows": trigger_rows(card)},
        bracket=found,
        suspects=suspects(card, found),
        style=Markup(style),
        style_hash=Markup(b64encode(sha256(style.encode()).digest()).decode()),
    )
    return page.encode()


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters and direction overrides in place, so they are spelt out first."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _clip(text: str) -> str:
    text, more = text[:LONGEST_TEXT].replace("\r\n", "\n"), len(text) - LONGEST_TEXT
    return f"{text}\n… and {count(more, 'more character')} in the journal" if more > 0 else text


def _anchor(cell: Cell) -> str:
    return f"{'scenario' if cell.is_scenario else 'cell'}-{hash_of(str(cell.key))}"
