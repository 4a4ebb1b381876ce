from datetime import date
from pathlib import Path

import click

from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.errors import BadInput, unknown
from scorecard.project.write import block_yaml
from scorecard.report.html import render_html
from scorecard.report.issue import render_issue
from scorecard.report.junit import render_junit
from scorecard.report.otlp import render_otlp
from scorecard.report.summary import summarise
from scorecard.report.terminal import render_matrices
from scorecard.run.history import recall_undos
from scorecard.run.open_project import open_tally
from scorecard.run.publish import SummaryFile, as_last_started, generated_files, orphaned, outdated, write_reports
from scorecard.score.gates import failed_gates
from scorecard.score.tally import Tally


@click.command("report")
@click.option("--check", is_flag=True, help="Change no report; exit 1 if one is out of date.")
@click.option("--html", type=options.FILE, help="Also write one HTML page here.")
@click.option("--junit", type=options.FILE, help="Also write JUnit XML here.")
@click.option("--otlp", type=options.FILE, help="Also write the current trials here, as OpenTelemetry traces.")
@click.option("--issue", metavar="SERVER", help="Only print a short issue for that server's maintainer.")
@options.as_json
@options.config
def command(
    check: bool, html: Path | None, junit: Path | None, otlp: Path | None, issue: str | None, as_json: bool
) -> None:
    """Regenerate the reports from stored trials, with no model and no server."""
    tally = open_tally(as_last_started(options.given_plan()), say)
    if issue is not None:
        if check or html or junit or otlp or as_json:
            raise BadInput("--issue only prints Markdown. Run it without the other options.")
        return _show_issue(issue.strip(), tally)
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
    if otlp:
        replace_file(otlp, render_otlp(card))
    if as_json:
        show_json(summarise(card, day))
    elif not check:
        show(render_matrices(card))
    if failures or check:
        say("\n".join(failures) or "The reports are up to date.")
    raise SystemExit(CHECK_FAILED if failures else DONE)


def _show_issue(server: str, tally: Tally) -> None:
    project = tally.plan.project
    if server not in project.settings.servers:
        raise unknown("server", server, project.settings.servers)
    show(render_issue(server, tally, block_yaml).rstrip())
    if not project.overrides_of(server).written:
        say(f"'{server}' has no overrides, so the issue proposes no change. `scorecard fit {server}` looks for one.")
    say("It quotes a prompt and its results, so read it before you post it.")
