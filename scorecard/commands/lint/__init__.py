"""`scorecard lint`. The rules are in scorecard.lint, because the reports and the review apply them too."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.lint.findings import Finding
from scorecard.report.findings import render_findings
from scorecard.run.access import Access
from scorecard.run.lint import annotations, lint
from scorecard.run.opening import open_tally


@click.command("lint")
@options.as_json
@options.config
def command(as_json: bool) -> None:
    """Find design defects in tools and flaws in tasks, with no model.

    Writes nothing, and exits 1 only on an error.
    """
    plan = options.given_plan()
    _, findings = complete(lint(open_tally(plan, say), Access(plan.project, say)), "the servers")
    show_json({"findings": list(map(_entry, findings))}) if as_json else show(render_findings(findings))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for text in annotations(findings, Path(os.environ.get("GITHUB_WORKSPACE", ""))):
            click.echo(text, err=as_json)
    raise SystemExit(CHECK_FAILED if any(finding.rule.level == "error" for finding in findings) else DONE)


def _entry(finding: Finding) -> dict[str, Any]:
    entry = {
        "code": finding.code,
        "level": finding.rule.level,
        "message": f"{finding.fact} {finding.rule.reason}",
        "remedy": finding.rule.remedy,
        "server": finding.server,
        "tool": finding.tool,
        "task": finding.task,
        "skill": finding.skill,
        **(asdict(finding.place) if finding.place else {}),
    }
    return {key: value for key, value in entry.items() if value is not None}
