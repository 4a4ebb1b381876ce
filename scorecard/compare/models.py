"""Two models of one scorecard, on the tasks that both have."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from scorecard.compare.pairs import Change, change_of
from scorecard.compare.verdicts import Comparison, decide
from scorecard.plan.cases import Case
from scorecard.plan.counting import worst
from scorecard.records import Model
from scorecard.score.card import Scorecard
from scorecard.score.row import Row
from scorecard.score.sample import chosen_by_outcome
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Cost:
    """What one trial takes on average. A figure is None where the engine did not give it for every trial."""

    seconds: float | None
    prompt_tokens: float | None
    completion_tokens: float | None
    memory: int | None  # the most that the engine reported, in bytes


@dataclass(frozen=True)
class Contest:
    a: Model
    b: Model
    comparison: Comparison  # B's cells against A's
    total: Change  # the paired tasks of all cells
    costs: dict[str, tuple[Cost, Cost]]  # by cell
    total_costs: tuple[Cost, Cost]


def contest(card: Scorecard, a: Model, b: Model) -> Contest:
    """Neither model is the base, so the tests are two-sided."""
    own = {(row.case.registry.name, row.case.task.key): row for row in card.suite_rows if row.case.model is a}
    cells, costs, everything = {}, {}, list[tuple[Row, Row]]()
    biased = chosen_by_outcome(card.suites.values())
    for key, rows in card.suites.items():
        theirs = (row for row in rows if row.case.model is b)
        if both := [(old, row) for row in theirs if (old := own.get((row.case.registry.name, row.case.task.key)))]:
            cells[key] = cell = _cell(both, biased)
            paired = {pair.task for pair in cell.pairs}
            everything += (measured := [(old, new) for old, new in both if new.case.id in paired])
            costs[key] = _costs(measured)
    total = Change([pair for cell in cells.values() for pair in cell.pairs], worst(c.status for c in cells.values()))
    found = decide(cells | {"": total}, sides=2)
    comparison = replace(found, cells={key: found.cells[key] for key in cells})
    return Contest(a, b, comparison, found.cells[""], costs, _costs(everything))


def _cell(both: Sequence[tuple[Row, Row]], biased: Collection[Case]) -> Change:
    """A stale row counts on neither side, because the two models would not have met the same tools."""
    partners = {new.case: old for old, new in both if old.status != "stale" and new.status != "left_out"}
    cell = change_of(list(partners.values()), [new for _, new in both if new.case in partners], partners, biased)
    status = worst(row.status for rows in both for row in rows)
    gaps = {r.case.id: f"{r.status} for {r.case.model.tag}" for rows in both for r in rows if r.status != "ok"}
    # Rates over different tasks would be no comparison.
    whole = cell.whole if status == "unusable" else None
    return replace(cell, status=status, not_comparable={**cell.not_comparable, **gaps}, pending=(), whole=whole)


def _costs(both: Collection[tuple[Row, Row]]) -> tuple[Cost, Cost]:
    return _cost([old for old, _ in both]), _cost([new for _, new in both])


def _cost(rows: Sequence[Row]) -> Cost:
    trials = [trial for row in rows for trial in row.trials]
    read, written = ([t.transcript.tokens(kind) for t in trials] for kind in ("prompt", "completion"))
    return Cost(
        mean(trial.transcript.seconds for trial in trials),
        None if None in read else mean(read),
        None if None in written else mean(written),
        max((trial.engine.memory or 0 for trial in trials), default=0) or None,
    )
