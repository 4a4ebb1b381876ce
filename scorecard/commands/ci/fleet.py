"""Plans a sweep on a runner, whose checkout may be wiped at any moment."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scorecard.atomic import replace_file
from scorecard.commands.ci.context import Context
from scorecard.commands.ci.hosted import hosted_labels, without_self_hosted
from scorecard.commands.console import say
from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.plan.jobs import Selection
from scorecard.report.summary import job_for
from scorecard.run.access import Access
from scorecard.run.judge import unjudged
from scorecard.run.sweep import Sweep
from scorecard.store import TrialStore
from scorecard.store.lock import LOCK, render_lock

MOST_JOBS = 256  # GitHub's limit for a matrix


async def prepare_on_runner(
    context: Context, plan: Plan, store: TrialStore, selection: Selection, *, self_hosted: bool
) -> Sweep:
    """The tool lists go into the parcel, because the lock is put together only when the results are published."""
    sweep = await Sweep.prepare(plan, store, Access(plan.project, say), selection)
    replace_file(context.parcel / LOCK, render_lock(sweep.listed))
    return sweep if self_hosted else without_self_hosted(sweep, context)


def job_matrix(
    sweep: Sweep, shards: int, stored_digests: Mapping[str, str | None], *, self_hosted: bool
) -> list[dict[str, Any]]:
    """An entry for each part of a model that has work."""
    waiting, matrix = {job.case for job in sweep.jobs}, []
    for model in sweep.access.project.swept_models:
        runner = job_for(model)["runner"] if self_hosted else hosted_labels(model, sweep.access.project)
        if not runner:
            continue
        # A return to earlier weights costs no trial, but the model's own runner has to record it.
        returned = sweep.store.index.digest(model.tag) != stored_digests[model.tag]
        for index in range(1, shards + 1):
            part = replace(sweep.selection, models=(model.tag,), shard=(index, shards)).pick(sweep.cases)
            judging = unjudged(sweep.tally, part, force=sweep.selection.force)
            if waiting.intersection(part) or judging or (returned and index == 1):
                matrix.append(job_for(model) | {"runner": runner, "shard": f"{index}/{shards}"})
    if len(matrix) > MOST_JOBS:
        raise BadInput(f"that makes {len(matrix):,} jobs, and GitHub allows {MOST_JOBS}. Use fewer shards or models.")
    return matrix
