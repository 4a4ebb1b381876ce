"""The plan minus the stored trials: what a sweep has to measure, and why."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from scorecard.errors import BadInput, unknown
from scorecard.plan.cases import Case
from scorecard.plan.counting import CaseStatus, Counting, skill_edits
from scorecard.records import Project, Task, Turn


@dataclass(frozen=True, slots=True)
class Selection:
    """The part of the matrix that a command works on. An empty tuple selects everything."""

    models: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    only: str | None = None  # "tasks" or "scenarios"
    runs: int | None = None
    force: bool = False
    shard: tuple[int, int] = (1, 1)
    tasks: tuple[str, ...] = ()  # ids or globs
    pass_k: bool = False  # It takes in the models that have `pass_k`. Only a sweep has a use for them.

    def covers(self, column: str, task: Task) -> bool:
        return (
            (not self.servers or column in self.servers)
            and self.only in (None, "scenarios" if task.scenario else "tasks")
            and (not self.tasks or any(_names(pattern, task) for pattern in self.tasks))
        )

    def pick(self, cases: Iterable[Case]) -> list[Case]:
        """Shards divide the selected cases and not the jobs, so machines agree whatever trials each has stored."""
        index, total = self.shard
        ranks: dict[tuple[str, str], int] = {}
        return [
            case
            for case in cases
            if (not self.models or case.model.tag in self.models)
            and (self.pass_k or not case.model.pass_k)
            and self.covers(case.registry.name, case.task)
            and ranks.setdefault(case.request, len(ranks)) % total == index - 1
        ]

    def servers_needed(self, project: Project) -> list[str]:
        """Raises BadInput for a selection that names something unknown, or holds nothing."""
        if not (project.swept_models if self.pass_k else project.contenders):
            raise BadInput(f"there is no model to measure. Name one in {project.settings.models}.")
        for tag in self.models:
            if project.model(tag).judge_only:
                raise BadInput(f"'{tag}' is marked 'judge_only'. Choose another model.")
            if project.model(tag).pass_k and not self.pass_k:
                raise BadInput(f"'{tag}' has 'pass_k', so only a sweep measures it. Choose another model.")
        for name in self.servers:
            if name not in project.columns:
                raise unknown("server or column", name, sorted(project.columns))
        for pattern in self.tasks:
            if not any(_names(pattern, task) for task in project.tasks):
                raise unknown("task", pattern, (task.id for task in project.tasks))
        posed = [(column, task) for task in project.tasks for column in project.columns_of(task)]
        columns = {column for column, task in posed if self.covers(column, task)}
        if not columns:
            remedy = "Widen it." if posed else f"Write some in files that match {', '.join(project.settings.tasks)}."
            raise BadInput(f"the selection holds no {self.only or 'tasks'}. {remedy}")
        return project.servers_in(*columns)


@dataclass(frozen=True, slots=True)
class Job:
    """A trial that is still to be run."""

    case: Case
    repeat: int
    reason: str
    failed_before: bool = False  # An earlier sweep sent this case, and met an outage or a refusal.
    cross_check: bool = False  # The case was picked because the lower model failed it.
    experiment: bool = False  # The case holds a candidate of `improve` or `fit`.
    is_lost: Callable[[Sequence[Turn]], bool] | None = None  # If given, the trial ends as soon as this holds.


def find_jobs(
    cases: Sequence[Case], counting: Counting, runs: int | None = None, *, force: bool = False
) -> tuple[list[Job], int]:
    """The jobs, and the number of stored trials that are reused. Cases that send the same request share a job."""
    jobs: dict[tuple[str, str, int], Job] = {}
    reused = 0
    for case in cases:
        if not case.registry.listed:
            continue
        state = counting.status_of(case, runs)
        if state.status == "left_out" and not force:
            continue
        done = () if force else state.kept if state.status == "stale" else state.scored
        reused += len(done)
        failed_before = any(not trial.skipped for trial in state.failed.values())
        for repeat in range(state.planned):
            if repeat not in done:
                reason = "forced" if force else _reason(case, state, repeat, counting.index.tags_measured)
                job = Job(case, repeat, reason, failed_before)
                jobs.setdefault((*case.request, repeat), job)
    return list(jobs.values()), reused


def _reason(case: Case, state: CaseStatus, repeat: int, tags_measured: set[str]) -> str:
    if (failure := state.failed.get(repeat)) and failure.transcript.fault:
        return f"retry after {failure.transcript.fault.code}"
    if state.status == "stale":
        old = state.scored.get(repeat) or next(iter(state.scored.values()))
        parts = old.inputs.changed_in(case.inputs) or (["skill"] if skill_edits(old, case) else [])
        if old.inputs.lacks_launch_of(case.inputs):
            return "stored without its server's launch settings"
        parts = ["server's launch settings" if part == "launch" else part for part in parts]
        return f"{' and '.join(parts or ['model digest'])} changed"
    if state.scored or state.failed:
        return "more repeats"
    return "new model" if tags_measured and case.model.tag not in tags_measured else "new task"


def _names(pattern: str, task: Task) -> bool:
    """Reports prefix an id with its server where two servers share the id, so that spelling selects the task too."""
    return any(id == pattern or fnmatchcase(id, pattern) for id in (task.id, f"{task.home}/{task.id}"))
