import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, INCOMPLETE, say, show, show_json
from scorecard.commands.interrupt import Interrupted, complete
from scorecard.commands.progress import Progress
from scorecard.plan.jobs import Selection
from scorecard.report.summary import summarise, summarise_jobs
from scorecard.report.terminal import render_cost, render_jobs, render_matrices, render_next
from scorecard.run.access import Access
from scorecard.run.history import recall_undos
from scorecard.run.publish import SummaryFile, orphaned, write_reports
from scorecard.run.sweep import Sweep
from scorecard.score.card import Scorecard
from scorecard.score.gates import failed_gates
from scorecard.score.tally import Tally
from scorecard.store.lock import save_lock


@click.command("sweep")
@options.models
@options.servers
@options.tasks
@options.only
@options.runs
@options.base_url
@click.option("--concurrency", type=click.IntRange(1, 256), metavar="N", help="Requests at once for each model.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="File results under this day.")
@click.option("--out", type=options.FILE, help="Write the summary to this file.")
@click.option("--force", is_flag=True, help="Measure the whole selection again. Deletes nothing.")
@click.option("--no-write", is_flag=True, help="Store nothing, and leave the lock and the reports alone.")
@click.option("--dry-run", is_flag=True, help="Say what would be measured, and why.")
@options.shard
@click.option("--cross-check", is_flag=True, help="Run the upper model only where the lower one fails.")
@options.as_json
@options.config
def command(
    base_url: str | None,
    concurrency: int | None,
    date: datetime | None,
    out: Path | None,
    no_write: bool,
    dry_run: bool,
    cross_check: bool,
    as_json: bool,
    **selected: Any,
) -> None:
    """Measure what is not yet measured, then regenerate the reports."""
    started, plan, selection = time.monotonic(), options.given_plan(), Selection(**selected, pass_k=True)
    writes = not (no_write or dry_run)
    store = options.open_store(plan, plan.project.results if writes else None, f"{date:%Y-%m-%d}" if date else None)
    sweep = complete(Sweep.prepare(plan, store, Access(plan.project, say, base_url), selection), "the servers")
    if dry_run:
        work = summarise_jobs(sweep.jobs, sweep.reused)
        return show_json(work) if as_json else show(render_jobs(work))

    for page in orphaned(sweep.tally) if writes else ():
        say(
            f"{page.name} shows figures, but the results folder holds no trials: what this sweep leaves out goes blank."
        )
    summary, interrupted = SummaryFile(store.date, store.folder, out), None
    try:
        with Progress(lambda: summary.update(sweep.tally)) as progress:
            complete(sweep.measure(progress, concurrency, cross_check=cross_check), "the model")
    except Interrupted as error:
        interrupted = error
    card = final_scorecard(sweep)
    summary.write(card)
    if writes:
        write_reports(card, say)
    say(render_cost(progress.trials, sweep.reused, time.monotonic() - started))
    if interrupted:
        say("Interrupted. Finished trials are stored; sweep again to go on." if writes else "Interrupted.")
        raise interrupted
    unscored = (case for case, trial in progress.by_case if not sweep.tally.counting.classify(trial, case).scored)
    lost = sum(sweep.tally.row(case).status != "left_out" for case in unscored)
    if selection.force and lost:
        say(f"{lost:,} of the forced trials gave no score. Where an earlier trial did, that one still counts.")
    show_json(summarise(card, store.date)) if as_json else show(_render_selection(sweep, card))
    failures = _failed_gates(card, sweep, cross_check=cross_check)
    for failure in failures:
        say(f"Gate failed: {failure}")
    raise SystemExit(CHECK_FAILED if failures else INCOMPLETE if lost or sweep.has_faults else DONE)


def _render_selection(sweep: Sweep, whole: Scorecard) -> str:
    card, selection = sweep.tally.scorecard(sweep.cases), sweep.selection
    part = "\nThese figures are of the selected tasks alone." if selection.tasks or selection.shard[1] > 1 else ""
    return f"{render_matrices(card)}{part}\n\n{render_next(card, whole)}"


def final_scorecard(sweep: Sweep) -> Scorecard:
    """Takes in the trials and tool lists that other sweeps have stored while this sweep ran."""
    sweep.store.refresh()
    plan = save_lock(sweep.tally.plan, sweep.listed) if sweep.store.folder else sweep.tally.plan
    tally = sweep.tally if plan is sweep.tally.plan else Tally(plan, sweep.store.index)
    recall_undos(tally, sweep.store.folder)
    return tally.scorecard()


def _failed_gates(card: Scorecard, sweep: Sweep, *, cross_check: bool) -> list[str]:
    # A shard or a cross-check leaves cells unfinished by design, so gates wait for the merged report.
    if sweep.selection.shard[1] > 1 or cross_check:
        return []
    swept = {case.cell for case in sweep.cases}
    if sweep.selection.tasks:  # The tasks that were left out may be unmeasured, which is no failure of this sweep.
        return failed_gates(replace(card, cells={key: cell for key, cell in card.cells.items() if key in swept}))
    return failed_gates(card, swept)
