"""How many whole jobs each model has done."""

from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.records import Model
from scorecard.score.card import Scorecard
from scorecard.score.row import Row
from scorecard.score.sample import chosen_by_outcome


@dataclass(frozen=True, slots=True)
class JobTotal:
    """One model's jobs. Each is in exactly one of the lists."""

    model: Model
    done: list[Row]  # in every repeat
    sometimes: list[Row]  # done in some repeats, and failed in others
    failed: list[Row]
    undecided: list[Row]  # No repeat failed, but one awaits a judge.
    unscored: list[Row]  # stale, not measured, or stopped by the set-up

    @property
    def scored(self) -> list[Row]:
        return [*self.done, *self.sometimes, *self.failed, *self.undecided]


def job_rows(card: Scorecard) -> list[Row]:
    return [row for row in card.suite_rows if row.case.counts_as_job]


def task_rows(card: Scorecard) -> list[Row]:
    return [row for row in card.suite_rows if not row.case.counts_as_job]


def job_totals(card: Scorecard) -> list[JobTotal]:
    by_tag = map_reduce(job_rows(card), lambda row: row.case.model.tag)
    biased = chosen_by_outcome(cell.rows for cell in card.matrix) if by_tag else set()

    def outcome(row: Row) -> str:
        if row.status != "ok" or not row.graded or row.case in biased:
            return "unscored"
        if row.misses:
            return "sometimes" if row.passes else "failed"
        return "undecided" if row.undecided else "done"

    totals = []
    for rows in by_tag.values():
        groups = map_reduce(rows, outcome)
        lists = (groups.get(name, []) for name in ("done", "sometimes", "failed", "undecided", "unscored"))
        totals.append(JobTotal(rows[0].case.model, *lists))
    return sorted(totals, key=lambda total: card.models.index(total.model))
