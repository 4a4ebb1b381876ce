"""The gates that a change is the first to fail."""

from collections.abc import Mapping, Sequence

from more_itertools import map_reduce

from scorecard.compare.verdicts import CellChange
from scorecard.score.card import Scorecard
from scorecard.score.gates import active_gates, cell_failures, servers_down
from scorecard.score.row import Row


def newly_failed_gates(
    base: Scorecard, head: Scorecard, former: Mapping[str, str], changes: Mapping[str, CellChange]
) -> list[str]:
    """The gates that a change fails. A gate that the base already failed as often in that cell is not its fault."""
    settings, failures = head.project.settings, list[str]()
    old, new, cap = base.suites, head.suites, settings.gates.max_newly_failing
    for key, change in changes.items():
        if cap is not None and (number := sum(pair.before >= 0.5 > pair.after for pair in change.pairs)) > cap:
            failures.append(f"max_newly_failing: {key} has {number} newly failing, more than {cap}")
        before = _by_gate(base, old[former[key]] if key in former else [])
        for gate, reasons in _by_gate(head, new[key]).items():
            failures += [f"{gate}: {why}" for why in reasons] if len(reasons) > len(before.get(gate, ())) else []
    return failures + servers_down(head, [*active_gates(settings), *([] if cap is None else ["max_newly_failing"])])


def _by_gate(card: Scorecard, rows: Sequence[Row]) -> dict[str, list[str]]:
    cells = (card.cells[key] for key in dict.fromkeys(row.case.cell for row in rows))
    failures = (failure for cell in cells for failure in cell_failures(cell, card.project.settings))
    return map_reduce(failures, lambda failure: failure[0], lambda failure: failure[1])
