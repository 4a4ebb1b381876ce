"""The plan minus the stored trials: what a sweep has to measure, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scorecard.plan.cases import Case
from scorecard.plan.trial_index import Standing, TrialIndex, changed_inputs


@dataclass(frozen=True, slots=True)
class Selection:
    """The part of the matrix that a command works on. An empty tuple selects everything."""

    models: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    only: str | None = None  # "tasks" or "scenarios"
    runs: int | None = None
    force: bool = False
    shard: tuple[int, int] = (1, 1)

    def covers(self, tag: str, column: str, *, scenario: bool) -> bool:
        return (
            (not self.models or tag in self.models)
            and (not self.servers or column in self.servers)
            and self.only in (None, "scenarios" if scenario else "tasks")
        )

    def pick(self, cases: Iterable[Case]) -> list[Case]:
        """Shards deal out the whole selection, not what is pending, so machines agree whatever each has stored."""
        index, total = self.shard
        ranks: dict[tuple[str, str], int] = {}
        return [
            case
            for case in cases
            if self.covers(case.model.tag, case.registry.name, scenario=case.task.scenario)
            and ranks.setdefault((case.model.tag, case.fingerprint), len(ranks)) % total == index - 1
        ]


@dataclass(frozen=True, slots=True)
class Job:
    """A trial that is still to be run."""

    case: Case
    repeat: int
    reason: str
    failed_before: bool = False  # the case was really tried, and drew an outage or a refusal


def find_jobs(cases: Sequence[Case], archive: TrialIndex, runs: int, *, force: bool = False) -> tuple[list[Job], int]:
    """The jobs, and the number of stored trials that are reused. Cases that send the same request share a job."""
    jobs: dict[tuple[str, str, int], Job] = {}
    reused = 0
    for case in cases:
        if not case.registry.listed:
            continue
        standing = archive.standing(case, runs)
        done = {} if force or standing.status == "stale" else standing.scored
        reused += len(done)
        failed_before = any(not trial.skipped for trial in standing.failed.values())
        for repeat in range(standing.planned):
            if repeat not in done:
                reason = "forced" if force else _reason(case, standing, repeat, archive)
                job = Job(case, repeat, reason, failed_before)
                jobs.setdefault((case.model.tag, case.fingerprint, repeat), job)
    return list(jobs.values()), reused


def _reason(case: Case, standing: Standing, repeat: int, archive: TrialIndex) -> str:
    if (failure := standing.failed.get(repeat)) and failure.transcript.fault:
        return f"retry after {failure.transcript.fault.code}"
    if standing.status == "stale":
        parts = changed_inputs(next(iter(standing.scored.values())).inputs, case.inputs)
        return f"{' and '.join(parts or ['model digest'])} changed"
    if standing.scored or standing.failed:
        return "more repeats"
    return "new model" if archive.tags_measured and case.model.tag not in archive.tags_measured else "new task"
