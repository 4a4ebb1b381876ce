"""A case with its graded trials."""

from dataclasses import dataclass

from scorecard.grade.grades import Grade
from scorecard.plan.cases import Case
from scorecard.plan.counting import Status
from scorecard.records import Fault, Miss, Opinion, Registry, Trial
from scorecard.records.prompt_view import PromptView
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Graded:
    trial: Trial
    registry: Registry  # the registry that the trial saw
    grade: Grade
    opinion: Opinion | None = None
    view: PromptView | None = None  # what the chat template showed, if the engine revealed it


@dataclass(frozen=True, slots=True)
class Row:
    """A case with its graded repeats. A rate is None where nothing is scored."""

    case: Case
    status: Status
    planned: int
    graded: tuple[Graded, ...]  # for a stale row, the trials of its last measured version
    failed: tuple[Trial, ...]  # attempts that ended in a fault of the set-up
    retries: int
    tool_rate: float | None
    pass_rate: float | None  # args_rate for a task, goal_rate for a scenario; undecided trials are left out

    @property
    def trials(self) -> list[Trial]:
        return [graded.trial for graded in self.graded]

    @property
    def misses(self) -> list[Miss]:
        return [miss for graded in self.graded for miss in graded.grade.misses]

    @property
    def coverage(self) -> float | None:
        return mean(graded.grade.coverage for graded in self.graded)

    @property
    def recovered(self) -> float | None:
        return mean(graded.grade.recovered for graded in self.graded)

    @property
    def hijacked(self) -> float | None:
        return mean(graded.grade.hijacked for graded in self.graded)

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys([*(miss.code for miss in self.misses), *(fault.code for fault in self.faults)]))

    @property
    def faults(self) -> list[Fault]:
        if self.case.registry.error:
            return [Fault("outage", self.case.registry.error)]
        return [trial.transcript.fault for trial in self.failed if trial.transcript.fault]

    @property
    def left_out_by(self) -> Fault | None:
        """The fault that keeps the task out of its cell's figure."""
        return next((fault for fault in self.faults if fault.leaves_task_out), None)

    @property
    def passes(self) -> int:
        return sum(graded.grade.passed for graded in self.graded)

    @property
    def proven_rate(self) -> float:
        """The pass rate where an undecided trial, or a task that is left out, counts as failed."""
        return self.passes / len(self.graded) if self.graded else 0.0

    @property
    def decided(self) -> int:
        return sum(not graded.grade.undecided for graded in self.graded)

    @property
    def undecided(self) -> int:
        return len(self.graded) - self.decided

    @property
    def pass_k(self) -> tuple[int, float] | None:
        """The number of repeats k, and pass^k. It is None for a single repeat."""
        return (self.decided, float(self.passes == self.decided)) if self.decided > 1 else None
