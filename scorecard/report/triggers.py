"""How often each skill triggers: as a table for Markdown, a terminal and HTML, and as JSON."""

from collections.abc import Sequence
from typing import Any

from scorecard.report.escape import md, section, table
from scorecard.report.figures import NOTHING, tally, with_interval
from scorecard.score.card import Scorecard
from scorecard.score.statistics import interval, mean
from scorecard.score.triggers import Triggers, triggers
from scorecard.text import listed

TRIGGER_HEADER = ("Skill", "Model", "When it should", "When it should not", "For other skills", "Its requests went to")
TRIGGER_LEAD = (
    "How often each skill is activated: by its own requests, by requests that should not activate it, and by the "
    "requests of other skills. Only the first rate should be high."
)
_MARKS = {"stale": " (stale)", "error": " (err)", "unusable": " (unusable)"}


def trigger_rows(card: Scorecard) -> list[list[str]]:
    return [trigger_row(found) for found in triggers(card)]


def trigger_row(found: Triggers) -> list[str]:
    """A row under TRIGGER_HEADER, as plain text."""
    figures = map(_figure, (found.should, found.should_not, found.elsewhere))
    return [found.skill, found.model.label + _MARKS.get(found.status, ""), *figures, _takers(found)]


def triggers_section(card: Scorecard) -> str:
    rows = [list(map(md, row)) for row in trigger_rows(card)]
    return section("## Skill triggers", TRIGGER_LEAD, table(list(TRIGGER_HEADER), rows)) if rows else ""


def triggers_json(card: Scorecard) -> dict[str, Any]:
    return {
        f"{found.model.tag}::{found.skill}": {
            "status": found.status,
            "should_trigger": _rate(found.should),
            "should_not_trigger": _rate(found.should_not),
            "for_other_skills": _rate(found.elsewhere),
            "taken_by": found.taken_by,
            "ignored": found.ignored,
        }
        for found in triggers(card)
    }


def _figure(rates: Sequence[float]) -> str:
    if not rates:
        return NOTHING
    return tally(rates) or f"{with_interval(mean(rates), interval(rates))} of {len(rates):,}"


def _rate(rates: Sequence[float]) -> dict[str, Any]:
    return {"rate": mean(rates), "interval": interval(rates), "requests": len(rates)}


def _takers(found: Triggers) -> str:
    return listed([f"{name or 'no skill'} ×{len(rows)}" for name, rows in found.missed.items()], 4) or NOTHING
