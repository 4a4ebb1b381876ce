"""`scorecard lint`. The rules are in scorecard.lint, because the reports and the review apply them too."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.lint.defects import Defect
from scorecard.lint.results import ResultSize
from scorecard.report.defects import render_defects, render_sizes
from scorecard.run.access import Access
from scorecard.run.lint import annotations, lint
from scorecard.run.open_project import open_tally


@click.command("lint")
@options.as_json
@options.config
def command(as_json: bool) -> None:
    """Find design defects in tools and flaws in tasks, with no model.

    Writes nothing, and exits 1 only on an error.
    """
    plan = options.given_plan()
    _, defects, sizes = complete(lint(open_tally(plan, say), Access(plan.project, say)), "the servers")
    if as_json:
        references = {"references": list(map(_size_entry, sizes))} if sizes else {}
        show_json({"findings": list(map(_entry, defects)), **references})
    else:
        show("\n\n".join(filter(None, (render_sizes(sizes), render_defects(defects)))))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for text in annotations(defects, Path(os.environ.get("GITHUB_WORKSPACE", ""))):
            click.echo(text, err=as_json)
    raise SystemExit(CHECK_FAILED if any(defect.rule.level == "error" for defect in defects) else DONE)


def _size_entry(size: ResultSize) -> dict[str, Any]:
    task = {"server": size.case.registry.name, "task": size.case.task.id}
    return task | {"tokens": size.tokens, "largest": size.largest, "model": size.model, "room": size.room}


def _entry(defect: Defect) -> dict[str, Any]:
    entry = {
        "code": defect.code,
        "level": defect.rule.level,
        "message": f"{defect.fact} {defect.rule.reason}",
        "remedy": defect.rule.remedy,
        "server": defect.server,
        "tool": defect.tool,
        "task": defect.task,
        "skill": defect.skill,
        **(asdict(defect.place) if defect.place else {}),
    }
    return {key: value for key, value in entry.items() if value is not None}
