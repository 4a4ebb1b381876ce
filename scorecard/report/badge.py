"""A server's badge: its best current figure and the model that reached it, as SVG."""

import re
from html import escape

from rich.cells import cell_len

from scorecard.jsontext import hash_of
from scorecard.plan.counting import worst
from scorecard.report.escape import line
from scorecard.report.figures import percent
from scorecard.score.card import Scorecard
from scorecard.score.statistics import reaches
from scorecard.text import shorten

GREEN, AMBER, RED, GREY = "#1a7f37", "#9a6700", "#cf222e", "#6e7781"


def badge_name(server: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", server)[:80]
    return f"{plain}.svg" if plain == server else f"{plain}-{hash_of(server)[:8]}.svg"


def render_badge(card: Scorecard, server: str) -> str:
    message, colour = _message_and_colour(card, server)
    label = _short_name(server)
    left, right = _width(label), _width(message)
    title = escape(f"{label}: {message}")
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" aria-label="{title}">
<title>{title}</title>
<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>
<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#424a53"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="6" y="14" textLength="{left - 12}" lengthAdjust="spacingAndGlyphs">{escape(label)}</text>
<text x="{left + 6}" y="14" textLength="{right - 12}" lengthAdjust="spacingAndGlyphs">{escape(message)}</text>
</g>
</svg>
"""


def _message_and_colour(card: Scorecard, server: str) -> tuple[str, str]:
    """Only an `ok` cell gives a figure. Where models tie, the first in models.yaml is named."""
    cells = [cell for cell in card.matrix if cell.name == server]
    # A badge has no room to say that tasks are left out, so there they count as failed.
    rates = ((cell, cell.proven_rate if cell.left_out else cell.pass_rate) for cell in cells if cell.status == "ok")
    rated = [(rate, cell.model) for cell, rate in rates if rate is not None]
    if not rated:
        status = worst(cell.status for cell in cells if cell.status != "missing")
        return {"missing": "not measured", "ok": "undecided"}.get(status, status), GREY
    rate, model = max(rated, key=lambda entry: entry[0])
    colour = GREEN if reaches(rate, card.project.settings.target) else AMBER if rate >= 0.5 else RED
    return f"{percent(rate)} with {_short_name(model.label)}", colour


def _short_name(name: str) -> str:
    return line(shorten(name, 40))


def _width(text: str) -> int:
    """An estimate of the width in Verdana. The text is stretched to this width, so it fits in any font."""
    return 12 + sum(4 if c in "fijlrtI .,:-" else 11 if c in "mwMW%" else 7 * cell_len(c) for c in text)
