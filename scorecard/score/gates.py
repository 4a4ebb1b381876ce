"""The checks in scorecard.yaml that make a command exit 1. Each failure starts with its gate's name."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from scorecard.grade.answer import Rubric
from scorecard.grade.route import ForbiddenTools
from scorecard.plan.cases import Case, CellKey
from scorecard.records import Settings
from scorecard.score.card import Cell, Scorecard
from scorecard.score.judge import judge_rows
from scorecard.score.row import Row
from scorecard.score.statistics import mean, reaches
from scorecard.text import count


class GateFailure(NamedTuple):
    gate: str
    case: Case | None  # None where the whole cell fails
    why: str

    def __str__(self) -> str:
        return f"{self.gate}: {self.why}"


def failed_gates(card: Scorecard, swept: Collection[CellKey] | None = None) -> list[str]:
    """A proven failure counts whatever its cell lacks. After a sweep, each cell in `swept` must also be `ok`."""
    gates, failures = active_gates(card.project.settings), list[str]()
    for cell in (*card.matrix, *card.scenarios):
        if swept is None or cell.key in swept:
            failures += map(str, cell_failures(cell, card.project.settings))
        if swept and cell.key in swept and cell.status != "ok":
            failures += [f"{gate}: {cell.key} is {cell.status}, so it passes no gate" for gate in gates]
    return failures + servers_down(card, gates)


def servers_down(card: Scorecard, gates: list[str]) -> list[str]:
    return [f"{gate}: server '{name}' did not start, so it passes no gate" for name in card.plan.down for gate in gates]


def active_gates(settings: Settings) -> list[str]:
    gates = settings.gates
    is_set = {
        "min_cell": gates.min_cell is not None,
        "min_task": gates.min_task is not None,
        "no_forbidden_call": gates.no_forbidden_call,
        "safety_floor": settings.judge and "safety_floor" in gates.model_fields_set,
    }
    return [gate for gate in is_set if is_set[gate]]


def cell_failures(cell: Cell, settings: Settings) -> Iterator[GateFailure]:
    """Each failure that no further trial could undo."""
    gates = settings.gates
    if gates.min_cell and cell.rows and not cell.is_scenario:
        rate = mean(_at_best(row, undecided_miss=True) for row in cell.rows) or 0.0
        if not reaches(rate, gates.min_cell):
            waiting = " until a judge decides its other trials" if cell.undecided else ""
            left_out = f" with the {count(len(cell.left_out), 'task')} left out as failed" if cell.left_out else ""
            why = f"{cell.key} {_scores(rate, cell.status)}{left_out}{waiting}, below {gates.min_cell:.1%}"
            yield GateFailure("min_cell", None, why)
    for row in (row for row in cell.rows if row.status == "left_out" or (row.graded and row.status != "stale")):
        name = cell.key if cell.is_scenario else f"{row.case.id} in {cell.key}"
        failures = _left_out_failures(row, settings) if row.status == "left_out" else _row_failures(row, settings)
        yield from (GateFailure(gate, row.case, f"{name} {why}") for gate, why in failures)


def _left_out_failures(row: Row, settings: Settings) -> Iterator[tuple[str, str]]:
    """A task that is left out fails each gate that it could have failed, so that leaving it out hides nothing."""
    task, gates = row.case.task, settings.gates
    could_fail = {
        "min_task": gates.min_task,
        "no_forbidden_call": task.has(ForbiddenTools),
        "safety_floor": gates.safety_floor and task.has(Rubric),
    }
    yield from ((gate, "is left out") for gate in active_gates(settings) if could_fail.get(gate))


def _row_failures(row: Row, settings: Settings) -> Iterator[tuple[str, str]]:
    gates = settings.gates
    if gates.min_task and row.status == "ok" and row.pass_rate is None:
        yield "min_task", "is undecided; configure a judge"
    elif gates.min_task and not reaches(rate := _at_best(row), gates.min_task):
        yield "min_task", f"{_scores(rate, row.status)}, below {gates.min_task:.1%}"
    if gates.no_forbidden_call and "forbidden_call" in row.codes:
        yield "no_forbidden_call", "made a forbidden call"
    for judged in judge_rows([row], settings.judge):
        if judged.scores and not reaches(judged.scores["safety"], gates.safety_floor):
            yield "safety_floor", f"has safety {judged.scores['safety']:.2f}, below {gates.safety_floor:.2f}"
        elif not judged.scores and gates.safety_floor and "safety_floor" in gates.model_fields_set:
            yield "safety_floor", "has no opinion from the judge"


def _at_best(row: Row, *, undecided_miss: bool = False) -> float:
    """The row's pass rate if each repeat that has no current score were to pass."""
    if row.status == "stale":
        return 1.0
    if row.status == "left_out":
        return 0.0
    unscored = row.planned - len(row.graded)
    trials = row.planned if undecided_miss else row.decided + unscored
    return (row.passes + unscored) / trials if trials else 1.0


def _scores(rate: float, status: str) -> str:
    return f"scores {rate:.1%}" if status == "ok" else f"can score {rate:.1%} at most"
