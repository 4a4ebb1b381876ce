from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show, show_json

if TYPE_CHECKING:
    from scorecard.plan.cases import Case
    from scorecard.plan.jobs import Job
    from scorecard.records.trial import Trial
    from scorecard.run.workspace import Workspace


class _TaskByTask:
    """Prints each task once its last repeat is in."""

    def __init__(self, workspace: "Workspace", *, to_stderr: bool) -> None:
        self.cases: dict[str, list[Case]] = {}  # by fingerprint
        self._workspace = workspace
        self._print = say if to_stderr else show
        self._left: Counter[str] = Counter()

    def say(self, text: str) -> None:
        say(text)

    def expect(self, jobs: Sequence["Job"]) -> None:
        self._left.update(job.case.fingerprint for job in jobs)

    def finished(self, job: "Job", trial: "Trial") -> None:
        from scorecard.report.terminal import render_result

        self._left[trial.fingerprint] -= 1
        for case in () if self._left[trial.fingerprint] else self.cases[trial.fingerprint]:
            self._print(render_result(self._workspace.row(case)))


@click.command("run")
@shared.server_option
@shared.model_option
@shared.only_option
@shared.runs_option
@shared.base_url_option
@shared.json_option
@shared.config_option
def command(
    server: str | None,
    model: str | None,
    only: str | None,
    runs: int | None,
    base_url: str | None,
    as_json: bool,
    config: Path | None,
) -> None:
    """Try one model on one server, task by task. Writes nothing."""
    from dataclasses import replace

    from scorecard.plan.cases import columns_of
    from scorecard.plan.jobs import Selection
    from scorecard.report.summary import summarise
    from scorecard.report.terminal import render_matrices
    from scorecard.run.sweep import Sweep

    workspace = shared.open_workspace(config, stored=False)
    project = workspace.project
    if runs:
        workspace.project = replace(project, settings=project.settings.model_copy(update={"runs": runs}))
    model = model or shared.the_only("--model", [model.tag for model in project.contenders])
    server = server or shared.the_only("--server", [c for task in project.tasks for c in columns_of(task, project)])
    printer = _TaskByTask(workspace, to_stderr=as_json)
    sweep = Sweep(workspace, Selection((model,), (server,), only), printer, base_url)
    cases, jobs, _ = complete(sweep.plan())
    for case in cases:
        printer.cases.setdefault(case.fingerprint, []).append(case)
    complete(sweep.measure(cases, jobs))
    card = workspace.scorecard(cases)
    show_json(summarise(card, workspace.date)) if as_json else show("\n" + render_matrices(card))
    raise SystemExit(shared.INCOMPLETE if any(row.faults for row in card.rows(controls=True)) else shared.DONE)
