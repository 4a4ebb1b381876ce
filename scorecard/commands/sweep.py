import re
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show, show_json

if TYPE_CHECKING:
    from scorecard.plan.cases import Case
    from scorecard.run.workspace import Workspace
    from scorecard.score.card import Scorecard


def parse_shard(_ctx: click.Context, _param: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write it as i/n, counting from 1, such as 2/3")
    return int(found[1]), int(found[2])


@click.command("sweep")
@click.option("--models", multiple=True, callback=shared.names, metavar="A,B", help="Only these model tags.")
@click.option("--servers", multiple=True, callback=shared.names, metavar="X,ALL", help="Only these columns.")
@shared.only_option
@shared.runs_option
@shared.base_url_option
@click.option("--concurrency", type=click.IntRange(1, 256), metavar="N", help="Requests at once for each model.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="File results under this day.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the summary to this file.")
@click.option("--force", is_flag=True, help="Measure the whole selection again. Deletes nothing.")
@click.option("--no-write", is_flag=True, help="Store nothing, and leave the lock and the reports alone.")
@click.option("--dry-run", is_flag=True, help="Say what would be measured, and why.")
@click.option(
    "--shard", default="1/1", callback=parse_shard, metavar="I/N", help="Take one of N parts of the selection."
)
@click.option("--cross-check", is_flag=True, help="Run the upper model only where the lower one fails.")
@shared.json_option
@shared.config_option
def command(
    models: tuple[str, ...],
    servers: tuple[str, ...],
    only: str | None,
    runs: int | None,
    base_url: str | None,
    concurrency: int | None,
    date: datetime | None,
    out: Path | None,
    force: bool,
    no_write: bool,
    dry_run: bool,
    shard: tuple[int, int],
    cross_check: bool,
    as_json: bool,
    config: Path | None,
) -> None:
    """Measure what is not yet measured, then regenerate the reports."""
    from scorecard.commands.progress import Progress
    from scorecard.plan.jobs import Selection
    from scorecard.report.summary import summarise, summarise_jobs
    from scorecard.report.terminal import render_cost, render_jobs, render_matrices
    from scorecard.run.publish import SummaryFile, orphaned, write_reports
    from scorecard.run.sweep import Sweep

    started = time.monotonic()
    workspace = shared.open_workspace(config, writes=not (no_write or dry_run))
    workspace.date = date.date().isoformat() if date else workspace.date
    summary = SummaryFile(workspace, out)
    progress = Progress(summary.update)
    sweep = Sweep(workspace, Selection(models, servers, only, runs, force, shard), progress, base_url, concurrency)
    cases, jobs, reused = complete(sweep.plan())
    if dry_run:
        plan = summarise_jobs(jobs, reused)
        return show_json(plan) if as_json else show(render_jobs(plan))

    for page in orphaned(workspace) if workspace.writes else ():
        say(
            f"{page.name} shows figures, but the results folder holds no trials: what this sweep leaves out goes blank."
        )
    interrupted = None
    try:
        with progress:
            complete(sweep.measure(cases, jobs, cross_check=cross_check))
    except shared.Interrupted as error:
        interrupted = error
    workspace.refresh()
    workspace.save_lock()
    card = workspace.scorecard()
    summary.write(card)
    if workspace.writes:
        write_reports(card, say)
    say(render_cost(progress.trials, reused, time.monotonic() - started))
    if interrupted:
        say(f"Interrupted.{' Finished trials are stored; sweep again to go on.' * workspace.writes}")
        raise interrupted
    if force and (lost := sum(not trial.scored for trial in progress.trials)):
        say(f"{lost:,} of the forced trials gave no score. Where an earlier trial did, that one still counts.")
    show_json(summarise(card, workspace.date)) if as_json else show(render_matrices(card))
    # A shard or a cross-check leaves cells unfinished by design, so gates wait for the merged report.
    raise SystemExit(_exit_code(workspace, card, cases, gated=shard[1] == 1 and not cross_check))


def _exit_code(workspace: "Workspace", card: "Scorecard", cases: list["Case"], *, gated: bool) -> int:
    from scorecard.score.gates import failed_gates

    failures = failed_gates(card, {case.cell for case in cases}) if gated else []
    for failure in failures:
        say(f"Gate failed: {failure}")
    if failures:
        return shared.CHECK_FAILED
    return shared.INCOMPLETE if any(workspace.row(case).faults for case in cases) else shared.DONE
