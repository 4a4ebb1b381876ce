"""The graded matrix, from which every report is rendered."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from scorecard.grade import Verdict
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import Status, worst
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.registry import Registry
from scorecard.records.trial import Fault, Opinion, Trial
from scorecard.score.statistics import interval, mean, pass_hat


@dataclass(frozen=True, slots=True)
class Graded:
    trial: Trial
    registry: Registry  # the one that the trial saw
    verdict: Verdict
    opinion: Opinion | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """A case with its graded repeats. A rate is None where nothing is scored."""

    case: Case
    status: Status
    planned: int
    graded: tuple[Graded, ...]  # when the row is stale, its last measured trials
    failed: tuple[Trial, ...]  # attempts that ended in a fault of the set-up
    retries: int
    tool_rate: float | None
    pass_rate: float | None  # args_rate for a task, goal_rate for a scenario; undecided trials are left out

    @property
    def coverage(self) -> float | None:
        return mean(graded.verdict.coverage for graded in self.graded)

    @property
    def recovered(self) -> float | None:
        return mean(graded.verdict.recovered for graded in self.graded)

    @property
    def hijacked(self) -> float | None:
        return mean(graded.verdict.hijacked for graded in self.graded)

    @property
    def codes(self) -> list[str]:
        scored = [code for graded in self.graded for code in graded.verdict.codes]
        return list(dict.fromkeys([*scored, *(fault.code for fault in self.faults)]))

    @property
    def faults(self) -> list[Fault]:
        if self.case.registry.error:
            return [Fault("outage", self.case.registry.error)]
        return [trial.transcript.fault for trial in self.failed if trial.transcript.fault]

    @property
    def passes(self) -> int:
        return sum(graded.verdict.passed for graded in self.graded)

    @property
    def decided(self) -> int:
        return sum(not graded.verdict.undecided for graded in self.graded)

    @property
    def undecided(self) -> int:
        return len(self.graded) - self.decided

    @property
    def pass_k(self) -> tuple[int, float] | None:
        """k and pass^k, where there are two or more repeats."""
        return (self.decided, float(self.passes == self.decided)) if self.decided > 1 else None

    @property
    def fails(self) -> bool:
        """Whether most of its repeats fail."""
        return self.pass_rate is not None and self.pass_rate < 0.5


@dataclass(frozen=True)
class Cell:
    """The tasks of one model against one registry."""

    model: Model
    column: str
    rows: tuple[Row, ...]

    @property
    def key(self) -> str:
        return f"{self.model.tag}::{self.column}"

    @cached_property
    def status(self) -> Status:
        return worst(row.status for row in self.rows)

    @cached_property
    def counted(self) -> list[Row]:
        """The rows behind the cell's rates.

        Old trials count only in a cell that is marked stale. An unfinished cell that holds cross-checks
        has no rates, because its tasks were picked for being hard; nor has one in which only those are new.
        """
        rows = [row for row in self.rows if row.graded and (row.status != "stale" or self.status == "stale")]
        if self.status == "ok" or not any(g.trial.cross_check for row in rows for g in row.graded):
            return rows
        one_version = len({(g.trial.inputs.model, g.trial.inputs.tools) for row in rows for g in row.graded}) == 1
        return rows if one_version and all(row.status == "stale" for row in self.rows) else []

    @cached_property
    def tool_rate(self) -> float | None:
        return mean(row.tool_rate for row in self.counted)

    @cached_property
    def args_rate(self) -> float | None:
        return mean(row.pass_rate for row in self.counted)

    @property
    def proven_rate(self) -> float:
        """The least that `args_rate` can become once a judge has decided every trial."""
        return mean(row.passes / len(row.graded) for row in self.counted) or 0.0

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return interval(row.pass_rate for row in self.counted)

    @property
    def pass_k(self) -> tuple[int, float] | None:
        """k and pass^k, for the largest k of two or more that every task has."""
        k = min((row.decided for row in self.counted), default=0)
        rate = mean(pass_hat(row.passes, row.decided, k) for row in self.counted) if k > 1 else None
        return None if rate is None else (k, rate)


def breakdown(rows: list[Row]) -> dict[str, dict[str, list[Row]]]:
    """Rows by category and by cohort. Tasks with and without images are cohorts too."""
    categories: dict[str, list[Row]] = {}
    cohorts: dict[str, list[Row]] = {}
    has_images = any(row.case.task.images for row in rows)
    for row in rows:
        task = row.case.task
        if task.category:
            categories.setdefault(task.category, []).append(row)
        for cohort in (
            *task.tags,
            *(["with images" if task.images else "without images"] if has_images else []),
        ):
            cohorts.setdefault(cohort, []).append(row)
    return {"categories": dict(sorted(categories.items())), "cohorts": dict(sorted(cohorts.items()))}


@dataclass(frozen=True)
class Scorecard:
    project: Project
    registries: Mapping[str, Registry]
    cells: Mapping[tuple[str, str], Cell]  # by tag and column
    scenarios: Mapping[tuple[str, str], Row]  # by tag and scenario id
    controls: Mapping[tuple[str, str], Row]  # the same scenarios, without their skill

    @property
    def models(self) -> list[Model]:
        return self.project.contenders

    @cached_property
    def columns(self) -> list[str]:
        fullest = sorted(self.models, key=lambda model: not model.vision)
        return list(dict.fromkeys(column for m in fullest for tag, column in self.cells if tag == m.tag))

    @cached_property
    def scenario_ids(self) -> list[str]:
        return sorted({id for _, id in self.scenarios})

    def cells_of(self, model: Model) -> list[Cell]:
        return [cell for (tag, _), cell in self.cells.items() if tag == model.tag]

    def scenarios_of(self, model: Model) -> list[Row]:
        return [row for (tag, _), row in self.scenarios.items() if tag == model.tag]

    def rows(self, *, controls: bool = False) -> Iterator[Row]:
        for cell in self.cells.values():
            yield from cell.rows
        yield from self.scenarios.values()
        if controls:
            yield from self.controls.values()
