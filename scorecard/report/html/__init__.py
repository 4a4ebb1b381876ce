"""The report as one HTML file. Links and `:target` do the navigating, so it works without its script too."""

from base64 import b64encode
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorecard.compare.timeline import timeline
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.grade.answer import Rubric
from scorecard.jsontext import dump, hash_of
from scorecard.plan.request import cap_of
from scorecard.report.agentic import skill_effect
from scorecard.report.curves import CURVES_LEAD, CURVES_TITLE, point_figure
from scorecard.report.escape import printable
from scorecard.report.expected import expected_of
from scorecard.report.figures import cell_figure, group_figure, percent, points, with_interval
from scorecard.report.glossary import CODES, TERMS
from scorecard.report.html import chart
from scorecard.report.html.lists import Lists
from scorecard.report.html.sentences import Sentences, spans
from scorecard.report.html.tools import ToolPages, argument, looked_up
from scorecard.report.judge import judge_table
from scorecard.report.notes import cautions, problems, served_by
from scorecard.report.pass_k import PASS_K_LEAD, pass_k_columns, pass_k_rows
from scorecard.report.room import room_left, tools_shown
from scorecard.report.trials import describe_override_call
from scorecard.report.triggers import TRIGGER_HEADER, TRIGGER_LEAD
from scorecard.score.card import Cell, breakdown, rows_of
from scorecard.score.curves import curves
from scorecard.score.jobs_done import job_rows, job_totals
from scorecard.score.mistakes.crowding import crowding
from scorecard.score.mistakes.findings import MOST_FINDINGS
from scorecard.score.row import Row
from scorecard.score.sample import interval_of
from scorecard.score.statistics import mean
from scorecard.score.tally import Tally
from scorecard.score.triggers import triggers
from scorecard.text import count, listed, shorten

LONGEST_TEXT = 4000  # characters of one prompt, reply or result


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
    filters = (address, anchor, argument, cell_figure, clip, count, listed, percent, points, shorten, spans)
    functions = (breakdown, cap_of, cautions, expected_of, group_figure, interval_of, looked_up, mean, problems)
    more = (point_figure, room_left, served_by, skill_effect, tools_shown, with_interval)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters |= {"dump": dump, "override_call": describe_override_call}
    environment.globals |= {function.__name__: function for function in (*functions, *more)}
    lists = Lists(card)
    environment.globals |= {
        "card": card,
        "lists": lists,
        "sentences": Sentences(card, lists),
        "tool_pages": ToolPages(),
        "codes": CODES,
        "most_findings": MOST_FINDINGS,
        "plot": chart,
        "setup_faults": SETUP_FAULTS,
        "rubrics": lambda step: step.checks_of(Rubric),
        "timeline": lambda rows: timeline(rows, tally),
    }
    style, script = (environment.get_template(name).render() for name in ("style.css", "navigation.js"))
    rows = card.rows
    page = environment.get_template("page.html").render(
        date=tally.index.date,
        rows_of={model.tag: [row for row in rows if row.case.model is model] for model in card.models},
        trials=sum(len(row.graded) for row in rows),
        totals=job_totals(card),
        pass_k={"lead": PASS_K_LEAD, "rows": pass_k_rows(card), "columns": pass_k_columns(card)},
        triggers={"header": TRIGGER_HEADER, "lead": TRIGGER_LEAD, "found": triggers(card)},
        judged={"jobs": judge_table(card, job_rows(card)), "tasks": judge_table(card, rows_of(card.matrix))},
        losses=crowding(card),
        curves={"title": CURVES_TITLE, "lead": CURVES_LEAD, "charts": chart.charts(curves(card))},
        terms=TERMS,
        style=Markup(style),
        script=Markup(script),
        hashes=[Markup(b64encode(sha256(text.encode()).digest()).decode()) for text in (style, script)],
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
    if case.cell.kind == "tasks":
        return f"task-{hash_of([str(case.cell), case.id])}"
    return f"{'control' if case.control else 'scenario'}-{hash_of(str(case.cell))}"
