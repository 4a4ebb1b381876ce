"""The gates that a change is the first to fail."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from scorecard.compare.pairs import Change
from scorecard.compare.partners import Partners
from scorecard.score.card import Cell, Scorecard
from scorecard.score.gates import active_gates, cell_failures, servers_down
from scorecard.score.row import Row


def newly_failed_gates(base: Scorecard, head: Scorecard, partners: Partners, cells: Mapping[str, Change]) -> list[str]:
    """A gate that the same task or cell failed in the base is not the change's fault."""
    settings, failures = head.project.settings, list[str]()
    cap = settings.gates.max_newly_failing
    for key, change in cells.items():
        if cap is not None and (number := sum(pair.before >= 0.5 > pair.after for pair in change.pairs)) > cap:
            failures.append(f"max_newly_failing: {key} has {number} newly failing, more than {cap}")
    for cell in (*head.matrix, *head.scenarios):
        before = Cell(cell.key, tuple(_as_in_base(cell, partners)))
        known = {(failure.gate, failure.case) for failure in cell_failures(before, base.project.settings)}
        # A task that the base could not run did no harm there, so it excuses none now that it runs.
        runs_now = {row.case for row in before.left_out} - {row.case for row in cell.left_out}
        known -= set(product(("no_forbidden_call", "safety_floor"), runs_now))
        failures += [str(f) for f in cell_failures(cell, settings) if (f.gate, f.case) not in known]
    return failures + servers_down(head, [*active_gates(settings), *([] if cap is None else ["max_newly_failing"])])


def _as_in_base(cell: Cell, partners: Partners) -> Iterator[Row]:
    """The cell's tasks with the base's results, and the tasks that it has lost."""
    for row in cell.rows:
        if (old := partners.rows.get(row.case)) is None:
            continue
        if not old.graded and old.case.fingerprint == row.case.fingerprint:
            yield row  # The base would have sent the very same request, so this is its result too.
        else:
            yield replace(_as_current(old), case=row.case)
    yield from () if cell.is_scenario else map(_as_current, partners.lost[str(cell.key)])


def _as_current(row: Row) -> Row:
    return replace(row, status="ok", planned=len(row.graded)) if row.status == "stale" and row.graded else row
