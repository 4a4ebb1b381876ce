import os
from pathlib import Path

import click

from scorecard.commands import shared


@click.command("lint")
@shared.json_option
@shared.config_option
def command(as_json: bool, config: Path | None) -> None:
    """Find design defects in tools and flaws in tasks, with no model.

    Writes nothing, and exits 1 only on an error.
    """
    from scorecard.report.findings import annotation, render_findings, summarise_findings
    from scorecard.run.lint import lint

    findings = shared.complete(lint(shared.open_workspace(config)))
    if as_json:
        shared.show_json(summarise_findings(findings))
    else:
        shared.show(render_findings(findings))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        checkout = os.environ.get("GITHUB_WORKSPACE") or "."
        for finding in findings:
            file = Path(os.path.relpath(finding.place.file, checkout)).as_posix() if finding.place else None
            click.echo(annotation(finding, file), err=as_json)
    failed = any(finding.rule.level == "error" for finding in findings)
    raise SystemExit(shared.CHECK_FAILED if failed else shared.DONE)
