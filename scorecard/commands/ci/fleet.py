"""Planning and measuring on a runner, whose checkout may be wiped at any moment."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from scorecard.atomic import replace_file
from scorecard.commands.ci.context import Context
from scorecard.errors import BadInput
from scorecard.plan.jobs import Job
from scorecard.records.trial import Record
from scorecard.report.summary import job_for
from scorecard.run.judge import unjudged
from scorecard.run.sweep import Sweep
from scorecard.run.workspace import Workspace
from scorecard.store.journal import Journals
from scorecard.store.lock import LOCK, render_lock

MOST_JOBS = 256  # GitHub's limit for a matrix


class RunnerWorkspace(Workspace):
    """Reads the checkout, but sends records straight to the spool and tool lists to the parcel."""

    def __init__(self, context: Context, warn: Callable[[str], None], *, writes: bool) -> None:
        super().__init__(context.config, warn, writes=writes)
        self._spool = Journals(context.spool, warn)
        self._parcel = context.parcel

    async def relist(self, names: Collection[str]) -> dict[str, str]:
        """A locked list that stands in for a server is no news, and may be older than the published one."""
        errors = await super().relist(names)
        news = {n: x for n, x in self.listings.items() if n in names and (n not in errors or x.error)}
        replace_file(self._parcel / LOCK, render_lock(news))
        return errors

    def save_lock(self) -> None:
        """The lock is put together when the results are published."""

    def record(self, record: Record) -> None:
        if self.writes:
            self._spool.append(record, self.date)
        self._take(record)

    def close(self) -> None:
        self._spool.close()


async def plan_fleet(sweep: Sweep, shards: int) -> tuple[list[dict[str, Any]], list[Job], int]:
    """An entry of the job matrix for each part of a model that has work; then the trials to run, and those reused."""
    workspace = sweep.workspace
    digests = {model.tag: workspace.archive.digest(model.tag) for model in workspace.project.contenders}
    cases, jobs, reused = await sweep.plan()
    waiting = {job.case for job in jobs}
    matrix = []
    for model in workspace.project.contenders:
        # A return to earlier weights costs no trial, but the model's own runner has to record it.
        returned = workspace.archive.digest(model.tag) != digests[model.tag]
        for index in range(1, shards + 1):
            part = replace(sweep.selection, models=(model.tag,), shard=(index, shards)).pick(cases)
            judging = unjudged(workspace, part, force=sweep.selection.force)
            if waiting.intersection(part) or judging or (returned and index == 1):
                matrix.append(job_for(model) | {"shard": f"{index}/{shards}"})
    if len(matrix) > MOST_JOBS:
        raise BadInput(f"that makes {len(matrix):,} jobs, and GitHub allows {MOST_JOBS}. Use fewer shards or models.")
    return matrix, jobs, reused
