"""Two models of one scorecard, on the tasks that both have."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scorecard.compare.commits import Comparison, compare_cell
from scorecard.compare.verdicts import CellChange, decide, overall
from scorecard.plan.counting import worst
from scorecard.records import Model
from scorecard.score.card import Scorecard
from scorecard.score.row import Row
from scorecard.score.statistics import fewest_flips, mean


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
    comparison: Comparison  # B's cells, with A as the base
    total: CellChange  # the paired tasks of all cells
    costs: dict[str, tuple[Cost, Cost]]  # by cell
    total_costs: tuple[Cost, Cost]


def contest(card: Scorecard, a: Model, b: Model) -> Contest:
    """A stale row counts on neither side, because the two models would not have met the same tools."""
    own = {(row.case.registry.name, row.case.task.key): row for row in card.rows if _is_contender(row, a)}
    cells, costs, everything = {}, {}, list[tuple[Row, Row]]()
    for key, rows in card.suites.items():
        theirs = (row for row in rows if _is_contender(row, b))
        both = [(old, row) for row in theirs if (old := own.get((row.case.registry.name, row.case.task.key)))]
        if both:
            cells[key] = cell = _cell(both)
            paired = {pair.task for pair in cell.pairs}
            everything += (measured := [(old, new) for old, new in both if new.case.id in paired])
            costs[key] = _costs(measured)
    total = CellChange(worst(c.status for c in cells.values()), [pair for c in cells.values() for pair in c.pairs])
    level = decide(tested := [*cells.values(), total])
    return Contest(a, b, Comparison(overall(tested), cells, fewest_flips(level)), total, costs, _costs(everything))


def _is_contender(row: Row, model: Model) -> bool:
    return row.case.model.tag == model.tag and not row.case.control


def _cell(both: Sequence[tuple[Row, Row]]) -> CellChange:
    partners = {new.case: old for old, new in both if old.status != "stale"}
    cell = compare_cell(list(partners.values()), [new for _, new in both if new.case in partners], partners)
    cell.status = worst(row.status for rows in both for row in rows)
    cell.not_comparable = {
        new.case.id: f"{row.status} for {row.case.model.tag}"
        for old, new in both
        for row in (old, new)
        if row.status != "ok"
    }
    # Rates over different tasks would be no comparison.
    cell.whole, cell.pending = cell.whole if cell.status == "unusable" else None, []
    return cell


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
