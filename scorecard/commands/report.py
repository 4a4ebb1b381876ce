from pathlib import Path

import click

from scorecard.commands import shared
from scorecard.commands.shared import say, show, show_json
from scorecard.errors import BadInput


@click.command("report")
@click.option("--check", is_flag=True, help="Change no report; exit 1 if one is out of date.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write one HTML page here.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here.")
@shared.json_option
@shared.config_option
def command(check: bool, html: Path | None, junit: Path | None, as_json: bool, config: Path | None) -> None:
    """Regenerate the reports from stored trials, with no model and no server."""
    from scorecard.atomic import replace_file
    from scorecard.report.junit import render_junit
    from scorecard.report.summary import summarise
    from scorecard.report.terminal import render_matrices
    from scorecard.run import publish
    from scorecard.score.gates import failed_gates

    workspace = shared.open_workspace(config, writes=not check)
    workspace.date = workspace.archive.date or workspace.date
    card = workspace.scorecard()
    if (orphans := publish.orphaned(workspace)) and not check:
        raise BadInput(
            f"{orphans[0].name} shows figures, but '{workspace.project.settings.results}' holds no trials, so they "
            f"would go blank. Restore that results folder, run `scorecard sweep`, or delete {orphans[0].name}."
        )
    if check:
        remedy = "Its results folder is absent; restore it." if orphans else "Run `scorecard report`."
        failures = [f"{path.name} is out of date. {remedy}" for path in publish.outdated(publish.generated_files(card))]
    else:
        publish.write_reports(card, say)
        if workspace.archive.date:
            publish.SummaryFile(workspace).write(card)
        failures = [f"Gate failed: {failure}" for failure in failed_gates(card)]
    if html:
        from scorecard.report.html import render_html

        replace_file(html, render_html(card, workspace.archive))
    if junit:
        replace_file(junit, render_junit(card))
    if as_json:
        show_json(summarise(card, workspace.date))
    elif not check:
        show(render_matrices(card))
    for message in failures or ["The reports are up to date."] * check:
        say(message)
    raise SystemExit(shared.CHECK_FAILED if failures else shared.DONE)
