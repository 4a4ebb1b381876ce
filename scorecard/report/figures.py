"""How rates and cells are written, the same in every report."""

from collections.abc import Sequence

from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.records import Model
from scorecard.score.card import Cell, Scorecard
from scorecard.score.jobs_done import JobTotal
from scorecard.score.row import Row
from scorecard.score.sample import interval_of
from scorecard.score.statistics import mean
from scorecard.text import count

NOTHING = "–"
FEWEST_FOR_A_RATE = 5


def percent(rate: float | None) -> str:
    """Rounding never turns a rate into 100% or 0%."""
    if rate is None:
        return NOTHING
    return f"{round(rate * 100) if rate in (0, 1) else min(99, max(1, round(rate * 100)))}%"


def with_interval(rate: float | None, bounds: tuple[float, float] | None) -> str:
    """A rate and its 95% interval, as `46% (23–71%)`."""
    return f"{percent(rate)} ({bounds[0] * 100:.0f}–{bounds[1]:.0%})" if bounds else NOTHING


def mean_figure(rows: Sequence[Row], name: str = "pass_rate") -> str:
    """The mean of one of the rows' rates, with its interval."""
    return with_interval(mean(getattr(row, name) for row in rows), interval_of(rows, name))


def tally(rates: Sequence[float]) -> str | None:
    """A rate with its interval says nothing about a few tasks, so those are counted, as `1 of 3`."""
    return f"{sum(rates):.2g} of {len(rates)}" if 0 < len(rates) < FEWEST_FOR_A_RATE else None


def group_figure(rows: Sequence[Row]) -> str:
    return tally([row.pass_rate for row in rows if row.pass_rate is not None]) or mean_figure(rows)


def jobs_done(total: JobTotal) -> str:
    """As `1 of 14 jobs done`. Jobs without a current result are named apart, and are in neither number."""
    scored, unscored = len(total.scored), len(total.unscored)
    if not scored:
        return f"no current result for {count(unscored, 'job')}"
    asides = {"more only in some repeats": len(total.sometimes), "undecided": len(total.undecided)}
    asides["more without a current result"] = unscored
    aside = ", ".join(f"{number:,} {words}" for words, number in asides.items() if number)
    return f"{len(total.done):,} of {count(scored, 'job')} done" + (f" ({aside})" if aside else "")


def points(change: float) -> str:
    return f"{round(change * 100):+d} points".replace("+0 ", "0 ")


def size(memory: int | None) -> str:
    return f"{memory / 1e9:.1f} GB" if memory else NOTHING


def cell_figure(cell: Cell | None) -> str:
    if cell is None:
        return "n/a"
    if cell.fault:
        return SETUP_FAULTS[cell.fault.code].mark
    if cell.status == "missing":
        return NOTHING
    if cell.tool_rate is None:
        return "stale"
    figure = f"{percent(cell.tool_rate)} / {'undecided' if cell.pass_rate is None else percent(cell.pass_rate)}"
    # An undecided trial has failed no check, so a rate without those trials may be too low.
    if cell.pass_rate is not None and cell.undecided:
        figure += f" ({cell.undecided} undecided)"
    if cell.left_out:
        figure += f" ({len(cell.left_out)} left out)"
    return f"{figure} (stale)" if cell.status == "stale" else figure


def matrix_rows(card: Scorecard, models: Sequence[Model]) -> list[list[str]]:
    """A line of figures for each model, after its label."""
    return [[model.label, *(cell_figure(card.cell(model, name)) for name in card.columns)] for model in models]


def scenario_rows(card: Scorecard, models: Sequence[Model]) -> list[list[str]]:
    """A line of figures for each scenario, after its id."""
    return [[id, *(cell_figure(card.cell(model, id, "scenario")) for model in models)] for id in card.scenario_ids]
