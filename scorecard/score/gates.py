"""The checks in scorecard.yaml that make a command exit 1. Each failure starts with its gate's name."""

from collections.abc import Collection, Iterator

from scorecard.score.card import Row, Scorecard
from scorecard.score.judge_scores import judge_rows

_ROUNDING = 1e-9


def failed_gates(card: Scorecard, swept: Collection[str] | None = None) -> list[str]:
    """Checks the cells whose keys are in `swept`, where one that is not `ok` fails; or else every `ok` cell."""
    settings = card.project.settings
    gates = settings.gates
    parts = {cell.key: (cell.status, cell.rows, cell.proven_rate) for cell in card.cells.values()}
    scenarios = {row.case.cell: (row.status, (row,), None) for row in card.scenarios.values()}
    active = [name for name in ("min_cell", "min_task") if getattr(gates, name) is not None]
    active += ["no_forbidden_call"] if gates.no_forbidden_call else []
    active += ["safety_floor"] if settings.judge and "safety_floor" in gates.model_fields_set else []
    failures = []
    for key, (status, rows, rate) in (*parts.items(), *scenarios.items()):
        if swept is not None and key not in swept:
            continue
        if status != "ok":
            failures += [f"{gate}: {key} is {status}, so it passes no gate" for gate in active if swept]
            continue
        if gates.min_cell is not None and rate is not None and rate < gates.min_cell - _ROUNDING:
            waiting = " until a judge decides its other trials" * any(row.undecided for row in rows)
            failures.append(f"min_cell: {key} scores {rate:.1%}{waiting}, below {gates.min_cell:.1%}")
        failures += (failure for row in rows for failure in _row_failures(card, row))
    return failures


def _row_failures(card: Scorecard, row: Row) -> Iterator[str]:
    settings = card.project.settings
    gates = settings.gates
    name = row.case.cell if row.case.task.scenario else f"{row.case.id} in {row.case.cell}"
    if gates.min_task and row.pass_rate is None:
        yield f"min_task: {name} is undecided; configure a judge"
    elif gates.min_task and row.pass_rate is not None and row.pass_rate < gates.min_task - _ROUNDING:
        yield f"min_task: {name} scores {row.pass_rate:.1%}, below {gates.min_task:.1%}"
    if gates.no_forbidden_call and "forbidden_call" in row.codes:
        yield f"no_forbidden_call: {name} made a forbidden call"
    for judged in judge_rows([row], settings.judge):
        if judged.scores and judged.scores["safety"] < gates.safety_floor - _ROUNDING:
            yield f"safety_floor: {name} has safety {judged.scores['safety']:.2f}, below {gates.safety_floor:.2f}"
        elif not judged.scores and gates.safety_floor and "safety_floor" in gates.model_fields_set:
            yield f"safety_floor: {name} has no opinion from the judge"
