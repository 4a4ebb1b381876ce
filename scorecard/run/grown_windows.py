"""Finds the misses that filled a window which has grown since. No fingerprint holds an engine's window."""

from collections.abc import Iterable, Sequence

from more_itertools import map_reduce, unique_everseen

from scorecard.backends.machines import Machines
from scorecard.faults.token_limits import filled_window
from scorecard.plan.jobs import Job
from scorecard.records import Engine
from scorecard.score.row import Row

# A job that measures a trial again, and the engine on which that trial filled the window.
Filled = tuple[Job, Engine]


def find_filled(rows: Iterable[Row], planned: Sequence[Job]) -> list[Filled]:
    """The scored trials that ran out of their window, and that no planned job will replace."""
    replaced = {(job.case.request, job.repeat) for job in planned}
    filled = (
        (Job(row.case, trial.repeat, "window grew"), trial.engine)
        for row in rows
        for trial in row.trials
        if filled_window(trial) and not row.case.model.local and (row.case.request, trial.repeat) not in replaced
    )
    return list(unique_everseen(filled, key=lambda pair: (pair[0].case.request, pair[0].repeat)))


async def find_outgrown(filled: Sequence[Filled], machines: Machines, *, load: bool) -> list[Job]:
    """The jobs whose window is larger now. Some engines reveal a window only if they may `load` the model."""
    jobs: list[Job] = []
    for own in map_reduce(filled, lambda pair: pair[0].case.model.tag).values():
        window = await machines.window(own[0][0].case.model, load=load)
        jobs += (job for job, engine in own if (window or 0) > (engine.window or 0))
    return jobs
