"""The graded matrix, from which every report is rendered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from more_itertools import map_reduce, unique_everseen

from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.plan import Plan
from scorecard.plan.cases import Case, CellKey, CellKind
from scorecard.plan.counting import Status, worst
from scorecard.records import Engine, Fault, Model, Project
from scorecard.records.prompt_view import ConversationPart, Hidden
from scorecard.score.row import Graded, Row
from scorecard.score.sample import behind_rates, interval_of
from scorecard.score.statistics import mean, pass_hat


@dataclass(frozen=True)
class Cell:
    """One model's result for the tasks of a column, or for one scenario."""

    key: CellKey
    rows: tuple[Row, ...]

    @property
    def model(self) -> Model:
        return self.rows[0].case.model

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def is_scenario(self) -> bool:
        return self.key.kind != "tasks"

    @cached_property
    def status(self) -> Status:
        return worst(row.status for row in self.rows)

    @cached_property
    def fault(self) -> Fault | None:
        """The fault of the set-up that the cell shows in place of a rate."""
        if len(self.left_out) == len(self.rows):
            return self.rows[0].left_out_by
        faults = (fault for row in self.rows if row.status != "left_out" for fault in row.faults)
        return min(faults, key=lambda fault: list(SETUP_FAULTS).index(fault.code), default=None)

    @cached_property
    def left_out(self) -> list[Row]:
        return [row for row in self.rows if row.status == "left_out"]

    @cached_property
    def hidden(self) -> list[Hidden]:
        """The parts of schemas that the chat template hid in the trials behind the figure."""
        views = unique_everseen((graded.view for row in self.counted for graded in row.graded), key=id)
        return list(dict.fromkeys(part for view in views if view for part in view.hidden))

    @cached_property
    def dropped(self) -> list[ConversationPart]:
        """What the template drops from later turns, if a trial behind the figure had any."""
        later = (g for row in self.counted for g in row.graded if row.case.task.setup.history or _went_on(g))
        return list(dict.fromkeys(part for graded in later if graded.view for part in graded.view.dropped))

    @cached_property
    def counted(self) -> list[Row]:
        return behind_rates(self.rows)

    @property
    def has_overrides(self) -> bool:
        """Whether the figure or the fault that the cell shows was measured with overrides."""
        if self.has_override_instructions:
            return True
        if self.status == "stale":
            return any(graded.registry.has_overrides for row in self.counted for graded in row.graded)
        return self.status != "missing" and self.rows[0].case.registry.has_overrides

    @property
    def has_override_instructions(self) -> bool:
        """Whether the figure that the cell shows was measured with an override's `$instructions`."""
        return any(
            graded.trial.inputs.instructions == row.case.inputs.instructions
            for row in self.counted
            if row.case.registry.instructed_by_override
            for graded in row.graded
        )

    @property
    def undecided(self) -> int:
        return sum(row.undecided for row in self.rows)

    @cached_property
    def tool_rate(self) -> float | None:
        """The share of tasks with the right tools or, for a scenario, its coverage."""
        return mean(row.coverage if self.is_scenario else row.tool_rate for row in self.counted)

    @cached_property
    def pass_rate(self) -> float | None:
        return mean(row.pass_rate for row in self.counted)

    @property
    def proven_rate(self) -> float:
        """The least that `pass_rate` can become once a judge has decided every trial, and no task is left out."""
        return mean(row.proven_rate for row in (*self.counted, *self.left_out)) or 0.0

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return None if self.is_scenario else interval_of(self.counted)

    @property
    def pass_k(self) -> tuple[int, float] | None:
        """The number of repeats k that every task has, and pass^k. It is None if a task has a single repeat."""
        k = min((row.decided for row in self.counted), default=0)
        rate = mean(pass_hat(row.passes, row.decided, k) for row in self.counted) if k > 1 else None
        return None if rate is None else (k, rate)


def _went_on(graded: Graded) -> bool:
    return any(turn.calls for turn in graded.trial.transcript.turns[:-1])


def breakdown(rows: list[Row]) -> dict[str, dict[str, list[Row]]]:
    """Rows by category and by cohort. Tasks with and without images are cohorts too."""
    categories = map_reduce((row for row in rows if row.case.task.category), lambda row: row.case.task.category or "")
    cohorts: dict[str, list[Row]] = {}
    has_images = any(row.case.task.setup.images for row in rows)
    for row in rows:
        task = row.case.task
        by_images = ["with images" if task.setup.images else "without images"] if has_images else []
        for cohort in (*task.tags, *by_images):
            cohorts.setdefault(cohort, []).append(row)
    return {"categories": dict(sorted(categories.items())), "cohorts": dict(sorted(cohorts.items()))}


def newest_engine(rows: Iterable[Row]) -> Engine | None:
    trials = [trial for row in rows for trial in row.trials]
    return max(trials, key=lambda trial: trial.at).engine if trials else None


@dataclass(frozen=True)
class Scorecard:
    plan: Plan
    cells: Mapping[CellKey, Cell]

    @property
    def project(self) -> Project:
        return self.plan.project

    @property
    def models(self) -> list[Model]:
        return self.project.contenders

    @cached_property
    def matrix(self) -> list[Cell]:
        return [cell for key, cell in self.cells.items() if key.kind == "tasks"]

    @cached_property
    def scenarios(self) -> list[Cell]:
        return [cell for key, cell in self.cells.items() if key.kind == "scenario"]

    @cached_property
    def controls(self) -> list[Cell]:
        return [cell for key, cell in self.cells.items() if key.kind == "control"]

    @cached_property
    def sampled(self) -> list[Cell]:
        """The jobs of the models that have `pass_k`. They are not among `rows`, and enter no other figure."""
        return [cell for key, cell in self.cells.items() if key.kind == "sampled"]

    @cached_property
    def columns(self) -> list[str]:
        # A model with vision runs every task, so its cells give the order of all columns.
        return list(dict.fromkeys(cell.name for cell in sorted(self.matrix, key=lambda cell: not cell.model.vision)))

    @cached_property
    def scenario_ids(self) -> list[str]:
        return sorted({cell.name for cell in self.scenarios})

    @property
    def suite_rows(self) -> list[Row]:
        """Every row but those of controls, which are meant to fail."""
        return rows_of([*self.matrix, *self.scenarios])

    @cached_property
    def suites(self) -> Mapping[str, list[Row]]:
        return map_reduce(self.suite_rows, lambda row: suite_of(row.case))

    @property
    def rows(self) -> list[Row]:
        return rows_of([*self.matrix, *self.scenarios, *self.controls])

    def cell(self, model: Model, name: str, kind: CellKind = "tasks") -> Cell | None:
        return self.cells.get(CellKey(model.tag, name, kind))


def suite_of(case: Case) -> str:
    """Names the rows that are tested together: a cell of the matrix, or all of a model's scenarios."""
    return f"{case.model.tag}::(scenarios)" if case.task.scenario else str(case.cell)


def rows_of(cells: Iterable[Cell]) -> list[Row]:
    return [row for cell in cells for row in cell.rows]
