"""The two functions that programs may call, and the values that they return."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import MappingProxyType

from scorecard.api.measuring import measure
from scorecard.commands.console import say
from scorecard.plan import Plan
from scorecard.plan.counting import Status
from scorecard.plan.jobs import Selection
from scorecard.project.load import find_config
from scorecard.report.trials import TrialResult, trial_results
from scorecard.run.open_project import open_plan, open_tally
from scorecard.score.card import Scorecard


@dataclass(frozen=True, slots=True)
class CellResult:
    """One model's result for the tasks of a column. A figure is None where nothing is scored."""

    status: Status
    tool_rate: float | None
    args_rate: float | None
    interval: tuple[float, float] | None  # 95%, for args_rate


@dataclass(frozen=True, slots=True)
class Card:
    cells: Mapping[str, CellResult]  # by "model::column"
    trials: tuple[TrialResult, ...] = field(repr=False)


def load(config: str | PathLike[str] | None = None) -> Card:
    """The stored results, graded by today's task files. It calls no model, starts no server and writes nothing.

    `config` is a scorecard.yaml or its folder, and by default the nearest one upward. Raises BadInput.
    """
    return _card(open_tally(_plan(config), say).scorecard())


def sweep(
    config: str | PathLike[str] | None = None,
    *,
    models: Iterable[str] = (),
    servers: Iterable[str] = (),
    tasks: Iterable[str] = (),
) -> Card:
    """Measures what is selected and not yet stored, as `scorecard sweep` does, and returns all stored results.

    `tasks` holds ids or globs. Raises BadInput. An outage raises nothing, and shows in its cell's `status`.
    """
    selection = Selection(_names(models), _names(servers), tasks=_names(tasks), pass_k=True)
    return _card(measure(_plan(config), selection))


def _plan(config: str | PathLike[str] | None) -> Plan:
    return open_plan(find_config(None if config is None else Path(config)), say)


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _card(card: Scorecard) -> Card:
    """A trial has no status, so a stale trial or a control would pass for a result of today's task. Both stay out."""
    cells = {
        str(cell.key): CellResult(cell.status, cell.tool_rate, cell.pass_rate, cell.interval) for cell in card.matrix
    }
    rows = (row for row in card.suite_rows if row.status != "stale")
    return Card(MappingProxyType(cells), tuple(trial for row in rows for trial in trial_results(row)))
