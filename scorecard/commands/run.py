from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import click
from more_itertools import map_reduce

from scorecard.commands import options
from scorecard.commands.console import DONE, INCOMPLETE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.plan import Plan
from scorecard.plan.jobs import Job, Selection
from scorecard.records import Trial
from scorecard.report.summary import summarise
from scorecard.report.terminal import render_matrices, render_result
from scorecard.run.access import Access
from scorecard.run.sweep import Sweep
from scorecard.store import TrialStore


class _TaskByTask:
    """Prints each task once its last repeat is in."""

    def __init__(self, sweep: Sweep, print_line: Callable[[str], None]) -> None:
        self._tally = sweep.tally
        self._cases = map_reduce(sweep.cases, lambda case: case.fingerprint)
        self._print = print_line
        self._left: Counter[str] = Counter()

    def expect(self, jobs: Sequence[Job]) -> None:
        self._left.update(job.case.fingerprint for job in jobs)

    def finished(self, job: Job, trial: Trial) -> None:
        self._left[trial.fingerprint] -= 1
        if not self._left[trial.fingerprint]:
            for case in self._cases[trial.fingerprint]:
                self._print(render_result(self._tally.row(case)))


@click.command("run")
@options.server
@options.model
@options.tasks
@options.only
@options.runs
@options.base_url
@options.as_json
@options.config
def command(
    server: str | None,
    model: str | None,
    tasks: tuple[str, ...],
    only: str | None,
    runs: int | None,
    base_url: str | None,
    as_json: bool,
) -> None:
    """Try one model on one server, task by task. Writes nothing."""
    plan, store = options.given_plan_with(model, base_url), TrialStore(None, None, say)
    project = plan.project
    if runs:
        plan = Plan(replace(project, settings=project.settings.model_copy(update={"runs": runs})), plan.listings)
    model = model or options.the_only("--model", (model.tag for model in project.contenders))
    server = server or options.the_only("--server", (c for task in project.tasks for c in project.columns_of(task)))
    selection = Selection((model,), (server,), only, tasks=tasks)
    sweep = complete(Sweep.prepare(plan, store, Access(project, say, base_url), selection))
    complete(sweep.measure(_TaskByTask(sweep, say if as_json else show)), "the model")
    card = sweep.tally.scorecard(sweep.cases)
    show_json(summarise(card, store.date)) if as_json else show("\n" + render_matrices(card))
    raise SystemExit(INCOMPLETE if sweep.has_faults else DONE)
