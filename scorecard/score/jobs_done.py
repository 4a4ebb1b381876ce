"""Which tasks are whole jobs, and how many of them each model has done."""

from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.grade.answer import Answer, Keywords
from scorecard.grade.route import RequiredTools
from scorecard.grade.state import State
from scorecard.plan.cases import Case
from scorecard.records import Model, Task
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


def is_job(task: Task) -> bool:
    """A scenario, or a task in which the model gets its results, goes on, and is judged by how it ends."""
    return task.scenario or (task.setup.max_turns > 1 and task.has(Keywords, Answer, State, RequiredTools))


def counts_as_job(case: Case) -> bool:
    """A job that is posed again among other servers' tools is one more task of that column."""
    return is_job(case.task) and case.in_own_column


def job_rows(card: Scorecard) -> list[Row]:
    return [row for row in card.suite_rows if counts_as_job(row.case)]


def task_rows(card: Scorecard) -> list[Row]:
    return [row for row in card.suite_rows if not counts_as_job(row.case)]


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
