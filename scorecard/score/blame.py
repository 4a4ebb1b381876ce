"""Whether a miss is due to the model or the tools, told by bracketing each task between two models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from scorecard.records import Model
from scorecard.score.card import Cell, Scorecard, rows_of
from scorecard.score.mistakes.reading import fails_by_template
from scorecard.score.row import Row
from scorecard.score.statistics import mean, reaches

Blame = Literal["suspect", "model_limit", "sound", "odd"]
ColumnAndId = tuple[str, str]
RowsByModel = dict[str, dict[ColumnAndId, Row]]  # by tag

# The key says whether the lower and the upper side pass.
_BLAME: dict[tuple[bool, bool], Blame] = {
    (False, False): "suspect",
    (False, True): "model_limit",
    (True, True): "sound",
    (True, False): "odd",
}


@dataclass(frozen=True)
class Bracket:
    lower: tuple[Model, ...] = ()
    upper: tuple[Model, ...] = ()
    derived: bool = False  # A side was chosen by score, and not by `role`.
    cross_checked: bool = False  # The upper side ran only the tasks that the lower side failed.
    withheld: str | None = None  # why no blame is given
    blames: dict[ColumnAndId, Blame] = field(default_factory=dict)


def bracket(card: Scorecard) -> Bracket:
    measured = _measured(card)
    overall = {tag: mean(row.pass_rate for row in rows.values()) or 0.0 for tag, rows in measured.items()}
    models = [model for model in card.models if model.tag in measured]
    unassigned = sorted((model for model in models if not model.role), key=lambda model: overall[model.tag])
    lower = [model for model in models if model.role == "lower"]
    upper = [model for model in models if model.role == "upper"]
    derived = not (lower and upper)
    upper = upper or unassigned[-1:]
    lower = lower or [model for model in unassigned if model not in upper][:1]
    if not (lower and upper):
        why = "only one model is measured" if len(models) == 1 else "no lower and upper model are both measured"
        return Bracket(withheld=f"{why}, so a weak model cannot be told from a weak interface")

    low, high = _rates(lower, measured), _rates(upper, measured)
    cross_checked = any(g.trial.cross_check for m in upper for r in measured[m.tag].values() for g in r.graded)
    presumed = [1.0 for key, rate in low.items() if cross_checked and rate >= 0.5 and key not in high]
    bounds = card.project.settings.bracket
    sides = (("upper", [*high.values(), *presumed], bounds.min_upper), ("lower", [*low.values()], bounds.min_lower))
    weak = [
        f"the {side} model passes {rate:.0%} overall, under the {least:.0%} that blame needs"
        for side, rates, least in sides
        if not reaches(rate := mean(rates) or 0.0, least)
    ]
    blames = {key: _BLAME[low[key] >= 0.5, high[key] >= 0.5] for key in low if key in high and not weak}
    return Bracket(tuple(lower), tuple(upper), derived, bool(presumed), "; ".join(weak) or None, blames)


def cheapest(card: Scorecard, column: str) -> tuple[Cell, str] | None:
    """The cell of the smallest model that reaches the target or, where sizes are unknown, of the fastest model."""
    target = card.project.settings.target
    cells = [c for c in card.matrix if c.name == column and c.status == "ok" and reaches(c.proven_rate, target)]
    if len(cells) < 2:
        return (cells[0], "the only one") if cells else None
    trials = {cell.key: [trial for row in cell.rows for trial in row.trials] for cell in cells}
    sizes = {key: max((trial.engine.memory or 0 for trial in some), default=0) for key, some in trials.items()}
    if all(sizes.values()):
        return min(cells, key=lambda cell: sizes[cell.key]), "the smallest"
    # Rounding keeps a difference of milliseconds from changing the report.
    seconds = {key: round(median(trial.transcript.seconds for trial in some), 1) for key, some in trials.items()}
    return min(cells, key=lambda cell: (seconds[cell.key], cell.model.role != "lower")), "the fastest"


def _measured(card: Scorecard) -> RowsByModel:
    """The rows that are current and complete, because neither a stale row nor a template must decide blame."""
    measured: RowsByModel = {}
    for row in rows_of(card.matrix):
        if row.status == "ok" and row.pass_rate is not None and not fails_by_template(row):
            measured.setdefault(row.case.model.tag, {})[row.case.registry.name, row.case.id] = row
    return measured


def _rates(side: Sequence[Model], measured: RowsByModel) -> dict[ColumnAndId, float]:
    keys = dict.fromkeys(key for model in side for key in measured[model.tag])
    return {key: mean(measured[m.tag][key].pass_rate for m in side if key in measured[m.tag]) or 0.0 for key in keys}
