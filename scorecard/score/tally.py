"""Grades the stored trials of a plan by today's checks."""

from collections.abc import Iterable

from more_itertools import map_reduce

from scorecard.faults import Faults
from scorecard.grade import grade
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.counting import CaseStatus, Counting
from scorecard.plan.trial_index import TrialIndex
from scorecard.records import Trial
from scorecard.score.card import Cell, Scorecard
from scorecard.score.judge import opinion_key
from scorecard.score.row import Graded, Row
from scorecard.score.statistics import mean


class Tally:
    """It keeps each row until a new record affects that row, so a sweep can ask for the scorecard often."""

    def __init__(self, plan: Plan, index: TrialIndex) -> None:
        self.plan = plan
        self.index = index
        self.counting = Counting(plan, index, Faults(plan, index))
        self._rows: dict[Case, tuple[object, Row]] = {}

    def scorecard(self, cases: Iterable[Case] | None = None) -> Scorecard:
        """The whole matrix, or just these cases."""
        return self._scorecard(map(self.row, self.plan.cases if cases is None else cases))

    def as_base(self) -> Scorecard:
        """The matrix for a comparison. A case that has met only outages counts by its last version."""

        def row(case: Case) -> Row:
            now = self.row(case)
            last = self.counting.versions.last(case) if now.status == "error" and not now.graded else None
            return self._make_row(case, CaseStatus("stale", now.planned, last, {})) if last else now

        return self._scorecard(map(row, self.plan.cases))

    def row(self, case: Case) -> Row:
        revision = self.counting.revision(case)
        if case not in self._rows or self._rows[case][0] != revision:
            self._rows[case] = revision, self._make_row(case, self.counting.status_of(case))
        return self._rows[case][1]

    def row_of(self, case: Case, trials: Iterable[Trial]) -> Row:
        """The row that the case would have with these trials, each of another repeat, in place of the stored ones."""
        by_repeat, planned = {trial.repeat: trial for trial in trials}, self.row(case).planned
        return self._make_row(
            case, CaseStatus("ok" if len(by_repeat) >= planned else "missing", planned, by_repeat, {})
        )

    def grade(self, trial: Trial, case: Case) -> Graded:
        registry, key = self.counting.versions.shown(trial, case), opinion_key(case, trial, self.plan.project)
        opinion = self.index.opinions.get(key) if key else None
        marks = grade(case.task, registry, trial.transcript, opinion.dismissed if opinion else None)
        return Graded(trial, registry, marks, opinion, self.index.view_of(trial))

    def _scorecard(self, rows: Iterable[Row]) -> Scorecard:
        cells = map_reduce(rows, lambda row: row.case.cell)
        return Scorecard(self.plan, {key: Cell(key, tuple(members)) for key, members in cells.items()})

    def _make_row(self, case: Case, state: CaseStatus) -> Row:
        graded = [self.grade(t, case) for t in state.scored.values() if self.counting.versions.is_fair(t, case)]
        rated = [] if state.status == "left_out" else graded
        return Row(
            case,
            state.status,
            state.planned,
            tuple(graded),
            tuple(state.failed.values()),
            state.retries,
            tool_rate=mean(g.grade.right_tools for g in rated),
            pass_rate=pass_rate(rated),
        )


def pass_rate(graded: Iterable[Graded]) -> float | None:
    return mean(g.grade.passed for g in graded if not g.grade.undecided)
