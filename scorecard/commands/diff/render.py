"""The test by probabilities, as JSON and for a terminal."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from scorecard.commands.diff.falls import LEAST_FALL, CellShift, any_regressed
from scorecard.report.escape import line
from scorecard.report.figures import percent
from scorecard.report.terminal import columns

HEADER = ["Chance of the right tool", "Tasks", "Before", "After", "Verdict"]
WORST_TASKS = 5


def shifts_json(cells: Mapping[str, CellShift]) -> dict[str, Any]:
    return {
        key: {
            "verdict": cell.verdict,
            "p_value": cell.p_value,
            "problem": cell.problem,
            "left_out": cell.left_out,
            "tasks": [{"id": shift.case.id, "before": shift.before, "after": shift.after} for shift in cell.shifts],
        }
        for key, cell in cells.items()
    }


def shifts_text(cells: Mapping[str, CellShift]) -> str:
    rows = [_row(key, cell) for key, cell in cells.items() if cell.shifts]
    blocks = [
        columns([HEADER, *rows]) if rows else "",
        *("\n".join(_details(key, cell)) for key, cell in cells.items()),
        f"By probabilities: {_meaning(cells)}",
    ]
    return "\n\n".join(filter(None, blocks))


def _row(key: str, cell: CellShift) -> list[str]:
    evidence = cell.evidence
    chances = fmean(shift.before for shift in evidence), fmean(shift.after for shift in evidence)
    return [key, str(len(cell.shifts)), *map(percent, chances), f"{cell.verdict} (p = {cell.p_value:.2g})"]


def _details(key: str, cell: CellShift) -> Iterator[str]:
    if cell.problem:
        yield line(f"{key} gave no probabilities: {cell.problem.rstrip('.')}.")
    elif fallen := sorted((s for s in cell.shifts if s.fall >= LEAST_FALL), key=lambda shift: -shift.fall):
        yield line(f"The largest falls in {key}")
        for case, before, after in fallen[:WORST_TASKS]:
            yield "  " + line(f"{case.id}: {percent(before)} → {percent(after)}")
    yield from (line(f"{id} is left out of {key}: {why.rstrip('.')}.") for id, why in cell.left_out.items())


def _meaning(cells: Mapping[str, CellShift]) -> str:
    if any_regressed(cells):
        return "regressed. The chance of the right tool fell by more than noise explains."
    if any(cell.shifts for cell in cells.values()):
        return "inconclusive. No fall is proven, and arguments were not tested."
    if cells:
        return "not tested."
    return "not tested. No task that turns on the choice of a tool is known to send another request."
