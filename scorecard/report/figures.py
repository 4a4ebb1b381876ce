"""How rates and cells are written, the same in every report."""

from collections.abc import Iterable, Sequence

from scorecard.plan.trial_index import Status
from scorecard.score.card import Cell, Row
from scorecard.score.statistics import interval, mean

NOTHING = "–"


def percent(rate: float | None) -> str:
    """Only a perfect score shows as 100%, and only none at all as 0%."""
    if rate is None:
        return NOTHING
    return f"{round(rate * 100) if rate in (0, 1) else min(99, max(1, round(rate * 100)))}%"


def with_interval(rates: Iterable[float | None]) -> str:
    """The mean of per-task rates and its 95% interval, as `46% (23–71%)`."""
    known = list(rates)
    bounds = interval(known)
    return f"{percent(mean(known))} ({bounds[0] * 100:.0f}–{bounds[1]:.0%})" if bounds else NOTHING


def points(change: float) -> str:
    return f"{round(change * 100):+d} points".replace("+0 ", "0 ")


def cell_figure(cell: Cell | None) -> str:
    if cell is None:
        return "n/a"
    return _figure(cell.status, cell.rows, cell.tool_rate, cell.args_rate)


def scenario_figure(row: Row | None) -> str:
    if row is None:
        return "n/a"
    return _figure(row.status, [row], row.coverage, row.pass_rate)


def _figure(status: Status, rows: Sequence[Row], first: float | None, second: float | None) -> str:
    if status == "unusable":
        overflows = any(fault.code == "context_overflow" for row in rows for fault in row.faults)
        return "ctx!" if overflows else "schema!"
    if status in ("error", "missing"):
        return "err" if status == "error" else NOTHING
    if first is None:
        return "stale"
    figure = f"{percent(first)} / {'undecided' if second is None else percent(second)}"
    # Only a trial that would otherwise pass is undecided, so leaving them out lowers the rate.
    if second is not None and (undecided := sum(row.undecided for row in rows)):
        figure += f" ({undecided} undecided)"
    return f"{figure} (stale)" if status == "stale" else figure


def size(memory: int | None) -> str:
    return f"{memory / 1e9:.1f} GB" if memory else NOTHING
