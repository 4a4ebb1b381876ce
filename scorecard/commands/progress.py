"""The progress of a model's work: a bar with the time left on a terminal, plain lines anywhere else."""

import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from rich import console, progress

from scorecard.commands.console import Silence, say
from scorecard.plan.cases import Case
from scorecard.plan.jobs import Job
from scorecard.records import Trial
from scorecard.report.escape import line
from scorecard.text import count

QUIET_SECONDS = 20


class Progress(AbstractContextManager["Progress"]):
    def __init__(self, cell_finished: Callable[[], None] = lambda: None, *, in_batches: bool = False) -> None:
        """Work that comes `in_batches` has no known end, so no line says that a cell is done."""
        self._in_batches = in_batches
        self.by_case: list[tuple[Case, Trial]] = []
        self._cell_finished = cell_finished
        self._left: Counter[str] = Counter()
        self._done = self._total = 0
        self._first = self._spoke = time.monotonic()
        self._bar: progress.Progress | None = None
        self._began, self._end = self._first, 0.0

    def expect_end_in(self, seconds: float) -> None:
        """Work that comes in batches is shown against this time, and not against its number of trials."""
        self._end = time.monotonic() + seconds

    @property
    def trials(self) -> list[Trial]:
        return [trial for _, trial in self.by_case]

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def expect(self, jobs: Sequence[Job]) -> None:
        self.add([str(job.case.cell) for job in jobs])

    def finished(self, job: Job, trial: Trial) -> None:
        self.by_case.append((job.case, trial))
        self.advance(str(job.case.cell))

    def add(self, cells: Sequence[str]) -> None:
        """Takes the cell of each piece of work that is to come."""
        self._left.update(cells)
        self._total += len(cells)
        if cells and self._bar is None and sys.stderr.isatty() and not os.environ.get("CI"):
            self._bar = _start_bar(line(cells[0]))
        if self._bar and not self._end:
            self._bar.update(self._bar.task_ids[0], total=self._total)

    def advance(self, cell: str) -> None:
        self._left[cell] -= 1
        self._done += 1
        done, now = self._done, time.monotonic()
        if done == 1:  # The first trial waited for the model to load, so its time would skew the estimate.
            self._first = now
        taken, planned = (now - self._began) / 60, math.ceil((max(self._end, now) - self._began) / 60)
        if self._bar:
            shown = (taken, planned, f"{cell}, minutes") if self._end else (done, self._total, cell)
            self._bar.update(self._bar.task_ids[0], completed=shown[0], total=shown[1], description=line(shown[2]))
            Silence.end()
        elif self._in_batches:
            if now - self._spoke > QUIET_SECONDS:
                against = f"{taken:.0f} of about {planned} min, " if self._end else ""
                say(f"[{against}{count(done, 'trial')} so far] {line(cell)}")
                self._spoke = now
        elif not self._left[cell] or now - self._spoke > QUIET_SECONDS:
            minutes = (now - self._first) / max(done - 1, 1) * (self._total - done) / 60
            left = f", about {minutes:.0f} min left" if minutes >= 1 else ""
            say(f"[{done}/{self._total}] {line(cell)}{'' if self._left[cell] else ' done'}{left}")
            self._spoke = now
        if not self._left[cell]:
            self._cell_finished()


def _start_bar(description: str) -> progress.Progress:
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
        speed_estimate_period=3600,  # A trial on a CPU can outlast the default period.
    )
    bar.add_task(description)
    bar.start()
    return bar
