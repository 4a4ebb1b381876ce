import json
import os
import secrets
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show
from scorecard.commands.sweep import parse_shard
from scorecard.errors import BadInput
from scorecard.text import count

if TYPE_CHECKING:
    from scorecard.commands.ci.context import Context

_COMMENT = "comment.md"


class _Steps(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("ci", cls=_Steps)
def command() -> None:
    """The steps of the GitHub action. They run only on a runner."""


def _selection(step: Callable[..., None]) -> Callable[..., None]:
    options: list[Callable[[Any], Any]] = [
        click.option("--force", type=bool, default=False, help="Measure the whole selection again."),
        click.option("--servers", multiple=True, callback=shared.names, metavar="X,ALL", help="Only these columns."),
        click.option("--models", multiple=True, callback=shared.names, metavar="A,B", help="Only these model tags."),
    ]
    for option in options:
        step = option(step)
    return step


def _context() -> "Context":
    from scorecard.commands.ci.context import Context

    return Context(shared.locate(None))


@command.command()
@click.argument("job", type=click.Choice(["sweep", "plan", "measure", "publish"]))
def restore(job: str) -> None:
    """Take in the trials that are not merged yet."""
    from scorecard.commands.ci.restore import restore

    context = _context()
    say(f"Restored {count(restore(context), 'journal')} that the checkout lacked.")
    prefix = f"scorecard-{context.key}"
    context.output(
        spool=context.spool,
        parcel=context.parcel,
        artifact=f"{prefix}-{job}-{secrets.token_hex(4)}",
        artifacts=f"{prefix}-*",
    )


@command.command()
@_selection
@click.option("--shards", type=click.IntRange(1, 256), default=1, metavar="N", help="Jobs for each model.")
def plan(models: tuple[str, ...], servers: tuple[str, ...], force: bool, shards: int) -> None:
    """Output a job matrix of the models that have work."""
    from scorecard.commands.ci.fleet import RunnerWorkspace, plan_fleet
    from scorecard.commands.ci.spool import copy_journals
    from scorecard.commands.progress import Progress
    from scorecard.plan.jobs import Selection
    from scorecard.report.summary import summarise_jobs
    from scorecard.report.terminal import render_jobs
    from scorecard.run.sweep import Sweep

    context = _context()
    # Where this machine's unpublished trials complete a model, no other job would hand them over.
    copy_journals(context.spool, context.parcel)
    workspace = RunnerWorkspace(context, say, writes=False)
    sweep = Sweep(workspace, Selection(models, servers, force=force), Progress())
    matrix, jobs, reused = complete(plan_fleet(sweep, shards))
    show(render_jobs(summarise_jobs(jobs, reused)))
    context.output(matrix=json.dumps({"include": matrix}) if matrix else "")


@command.command()
@_selection
@click.option("--shard", default="1/1", callback=parse_shard, metavar="I/N", help="Take one of N parts.")
def measure(models: tuple[str, ...], servers: tuple[str, ...], force: bool, shard: tuple[int, int]) -> None:
    """Measure what is stale, and keep the trials outside the checkout."""
    from scorecard.commands.ci.fleet import RunnerWorkspace
    from scorecard.commands.progress import Progress
    from scorecard.plan.jobs import Selection
    from scorecard.report.terminal import render_cost, render_matrices
    from scorecard.run.sweep import Sweep

    started = time.monotonic()
    workspace = RunnerWorkspace(_context(), say, writes=True)
    click.get_current_context().call_on_close(workspace.close)
    with Progress() as progress:
        sweep = Sweep(workspace, Selection(models, servers, force=force, shard=shard), progress)
        cases, jobs, reused = complete(sweep.plan())
        complete(sweep.measure(cases, jobs))
    say(render_cost(progress.trials, reused, time.monotonic() - started))
    show(render_matrices(workspace.scorecard()))
    raise SystemExit(shared.INCOMPLETE if any(workspace.row(case).faults for case in cases) else shared.DONE)


@command.command()
@click.option(
    "--as", "how", type=click.Choice(["pull-request", "commit"]), default="pull-request", help="How results arrive."
)
def publish(how: str) -> None:
    """Merge the journals, then write, check and push the reports."""
    from scorecard.commands.ci.deliver import Publisher
    from scorecard.commands.ci.render import render_reports
    from scorecard.report.escape import page

    context = _context()
    publisher = Publisher(context, say)
    delivery = publisher.push(direct=how == "commit")
    context.summarise(page(render_reports(delivery.card).rstrip() if delivery.card else "", delivery.markdown))
    for sentence in (*delivery.notes, *delivery.failures):
        say(sentence)
    if delivery.changed and how == "pull-request":
        show(publisher.propose(delivery))
    raise SystemExit(shared.CHECK_FAILED if delivery.failures else shared.DONE)


@command.command()
def review() -> None:
    """Lint a pull request and compare it with its base, with no model."""
    from scorecard.atomic import replace_file
    from scorecard.commands.ci.render import render_notes
    from scorecard.commands.ci.review import review
    from scorecard.report.findings import annotation, render_findings

    def leave(markdown: str) -> None:
        context.summarise(markdown)
        replace_file(context.scratch / _COMMENT, markdown.encode())

    context = _context()
    try:
        outcome = complete(review(context, say))
    except BadInput as error:
        leave(render_notes("Scorecard: not reviewed", [str(error)]))  # or the last comment would still stand
        raise
    leave(outcome.markdown)
    show(render_findings(outcome.findings))
    for finding in outcome.findings:
        file = os.path.relpath(finding.place.file, context.checkout) if finding.place else None
        click.echo(annotation(finding, file))
    for failure in outcome.failures:
        say(failure)
    raise SystemExit(shared.CHECK_FAILED if outcome.failures else shared.DONE)


@command.command()
def comment() -> None:
    """Put the review in the pull request's one comment."""
    from scorecard.commands.ci.github import Forbidden
    from scorecard.commands.ci.render import BODY_BYTES, cut

    context = _context()
    if not (path := context.scratch / _COMMENT).exists():
        return say("There is no review to post.")
    text = f"Project: `{context.name}`\n\n" * bool(context.name) + path.read_text(encoding="utf-8")
    marker = f"<!-- scorecard {context.key} -->"
    try:
        context.github.keep_comment(context.pull_request["number"], marker, cut(text, BODY_BYTES))
    except Forbidden:
        say("The review is in the job summary only: this token may not comment, as is usual for a fork.")
