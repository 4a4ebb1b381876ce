"""What calls that arrived as text would have scored, had the engine parsed them."""

from dataclasses import replace

from scorecard.grade import grade
from scorecard.grade.calls import calls_in_text
from scorecard.grade.grades import Grade
from scorecard.plan.cases import Case
from scorecard.records import Transcript, Trial
from scorecard.score.card import Cell
from scorecard.score.statistics import mean


def rate_if_parsed(cell: Cell) -> tuple[float | None, int]:
    """The pass rate and the number of tasks behind it. Tasks of several turns are left out, as no call ran."""
    rates = [
        mean(_grade_as_parsed(trial, row.case).passed for trial in unparsed)
        for row in cell.rows
        if row.case.task.setup.max_turns == len(row.case.task.steps) == 1
        and (unparsed := [t for t in row.failed if t.transcript.fault and t.transcript.fault.code == "no_parser"])
    ]
    return mean(rates), len(rates)


def _grade_as_parsed(trial: Trial, case: Case) -> Grade:
    turn = trial.transcript.turns[0]
    if calls := calls_in_text(turn, case.registry):
        turn = replace(turn, content="", calls=tuple(calls))
    return grade(case.task, case.registry, Transcript((turn,)))
