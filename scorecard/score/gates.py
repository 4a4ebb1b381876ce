"""The checks in scorecard.yaml that make a command exit 1. Each failure starts with its gate's name."""

from collections.abc import Collection, Iterator

from scorecard.plan.cases import CellKey
from scorecard.records import Settings
from scorecard.score.card import Cell, Scorecard
from scorecard.score.judge import judge_rows
from scorecard.score.statistics import reaches


def failed_gates(card: Scorecard, swept: Collection[CellKey] | None = None) -> list[str]:
    """After a sweep, each cell in `swept` must be `ok` and pass. Without `swept`, only `ok` cells are checked."""
    settings, failures = card.project.settings, list[str]()
    for cell in (*card.matrix, *card.scenarios):
        if cell.status == "ok" and (swept is None or cell.key in swept):
            failures += _cell_failures(cell, settings)
        elif swept and cell.key in swept:
            failures += [f"{gate}: {cell.key} is {cell.status}, so it passes no gate" for gate in _active(settings)]
    return failures


def _active(settings: Settings) -> list[str]:
    gates = settings.gates
    is_set = {
        "min_cell": gates.min_cell is not None,
        "min_task": gates.min_task is not None,
        "no_forbidden_call": gates.no_forbidden_call,
        "safety_floor": settings.judge and "safety_floor" in gates.model_fields_set,
    }
    return [gate for gate in is_set if is_set[gate]]


def _cell_failures(cell: Cell, settings: Settings) -> Iterator[str]:
    gates = settings.gates
    if gates.min_cell and not cell.is_scenario and not reaches(cell.proven_rate, gates.min_cell):
        waiting = " until a judge decides its other trials" if cell.undecided else ""
        yield f"min_cell: {cell.key} scores {cell.proven_rate:.1%}{waiting}, below {gates.min_cell:.1%}"
    for row in cell.rows:
        name = cell.key if cell.is_scenario else f"{row.case.id} in {cell.key}"
        if gates.min_task and row.pass_rate is None:
            yield f"min_task: {name} is undecided; configure a judge"
        elif gates.min_task and row.pass_rate is not None and not reaches(row.pass_rate, gates.min_task):
            yield f"min_task: {name} scores {row.pass_rate:.1%}, below {gates.min_task:.1%}"
        if gates.no_forbidden_call and "forbidden_call" in row.codes:
            yield f"no_forbidden_call: {name} made a forbidden call"
        for judged in judge_rows([row], settings.judge):
            if judged.scores and not reaches(judged.scores["safety"], gates.safety_floor):
                yield f"safety_floor: {name} has safety {judged.scores['safety']:.2f}, below {gates.safety_floor:.2f}"
            elif not judged.scores and gates.safety_floor and "safety_floor" in gates.model_fields_set:
                yield f"safety_floor: {name} has no opinion from the judge"
