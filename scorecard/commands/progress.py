"""A sweep's progress: a bar with the time left on a terminal, plain lines anywhere else."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from scorecard.commands.shared import say
from scorecard.plan.jobs import Job
from scorecard.records.trial import Trial
from scorecard.report.escape import line

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 30


class Progress:
    def __init__(self, cell_finished: Callable[[], None] = lambda: None) -> None:
        self.trials: list[Trial] = []
        self._cell_finished = cell_finished
        self._left: Counter[str] = Counter()
        self._total = 0
        self._first = self._spoke = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def say(self, text: str) -> None:
        say(text)

    def expect(self, jobs: Sequence[Job]) -> None:
        self._left.update(job.case.cell for job in jobs)
        self._total += len(jobs)
        if jobs and self._bar is None and sys.stderr.isatty() and not os.environ.get("CI"):
            self._bar = _start_bar(line(jobs[0].case.cell))
        if self._bar:
            self._bar.update(self._bar.task_ids[0], total=self._total)

    def finished(self, job: Job, trial: Trial) -> None:
        cell, now = job.case.cell, time.monotonic()
        self.trials.append(trial)
        self._left[cell] -= 1
        done = len(self.trials)
        if done == 1:  # it waited for a download, the model's loading and a cold cache, which would skew the pace
            self._first = now
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, description=line(cell))
        elif not self._left[cell] or now - self._spoke > QUIET_SECONDS:
            minutes = (now - self._first) / max(done - 1, 1) * (self._total - done) / 60
            left = f", about {minutes:.0f} min left" if minutes >= 1 else ""
            say(f"[{done}/{self._total}] {line(cell)}{'' if self._left[cell] else ' done'}{left}")
            self._spoke = now
        if not self._left[cell]:
            self._cell_finished()


def _start_bar(description: str) -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=3600,  # a trial on a CPU can outlast the default window
    )
    bar.add_task(description)
    bar.start()
    return bar
