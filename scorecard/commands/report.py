from datetime import date
from pathlib import Path

import click

from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.errors import BadInput
from scorecard.report.html import render_html
from scorecard.report.junit import render_junit
from scorecard.report.summary import summarise
from scorecard.report.terminal import render_matrices
from scorecard.run.history import recall_undos
from scorecard.run.open_project import open_tally
from scorecard.run.publish import SummaryFile, as_last_started, generated_files, orphaned, outdated, write_reports
from scorecard.score.gates import failed_gates


@click.command("report")
@click.option("--check", is_flag=True, help="Change no report; exit 1 if one is out of date.")
@click.option("--html", type=options.FILE, help="Also write one HTML page here.")
@click.option("--junit", type=options.FILE, help="Also write JUnit XML here.")
@options.as_json
@options.config
def command(check: bool, html: Path | None, junit: Path | None, as_json: bool) -> None:
    """Regenerate the reports from stored trials, with no model and no server."""
    tally = open_tally(as_last_started(options.given_plan()), say)
    if not check:
        recall_undos(tally, tally.plan.project.results)
    card, orphans, day = tally.scorecard(), orphaned(tally), tally.index.date or date.today().isoformat()
    if check:
        remedy = "Its results folder is absent; restore it." if orphans else "Run `scorecard report`."
        failures = [f"{path.name} is out of date. {remedy}" for path in outdated(generated_files(card))]
    elif orphans:
        raise BadInput(
            f"{orphans[0].name} shows figures, but '{card.project.settings.results}' holds no trials, so they "
            f"would go blank. Restore that results folder, run `scorecard sweep`, or delete {orphans[0].name}."
        )
    else:
        write_reports(card, say)
        if tally.index.tags_measured:
            SummaryFile(day, card.project.results).write(card)
        failures = [f"Gate failed: {failure}" for failure in failed_gates(card)]
    if html:
        replace_file(html, render_html(tally))
    if junit:
        replace_file(junit, render_junit(card))
    if as_json:
        show_json(summarise(card, day))
    elif not check:
        show(render_matrices(card))
    if failures or check:
        say("\n".join(failures) or "The reports are up to date.")
    raise SystemExit(CHECK_FAILED if failures else DONE)
