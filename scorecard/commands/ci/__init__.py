"""`scorecard ci`: the steps of the GitHub action.

The steps that start servers (plan, measure, review) are never given the token, and the steps that hold the token
(restore, publish, comment) start no server. They pass their work on through files.
"""

import json
import secrets
import time
from typing import Any

import click

from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.ci.context import Context
from scorecard.commands.ci.deliver import Publisher
from scorecard.commands.ci.fleet import job_matrix, prepare_on_runner
from scorecard.commands.ci.github import Forbidden
from scorecard.commands.ci.hosted import has_all_weights, weights_key
from scorecard.commands.ci.render import BODY_BYTES, cut, render_notes, render_reports
from scorecard.commands.ci.restore import restore_journals
from scorecard.commands.ci.review import review_pull_request
from scorecard.commands.ci.spool import copy_journals
from scorecard.commands.console import CHECK_FAILED, DONE, INCOMPLETE, say, show
from scorecard.commands.interrupt import complete
from scorecard.commands.progress import Progress
from scorecard.errors import BadInput
from scorecard.plan.jobs import Selection
from scorecard.project.load import load_project
from scorecard.report.defects import render_defects
from scorecard.report.escape import page
from scorecard.report.summary import summarise_jobs
from scorecard.report.terminal import render_cost, render_jobs, render_matrices
from scorecard.run.lint import annotations
from scorecard.run.open_project import open_plan
from scorecard.text import count

_COMMENT = "comment.md"
_force = click.option("--force", type=bool, default=False, help="Measure the whole selection again.")
_self_hosted = click.option(
    "--self-hosted", type=bool, default=True, help="False skips the models that need a self-hosted runner."
)


class _Steps(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("ci", cls=_Steps)
def command() -> None:
    """The steps of the GitHub action. They run only on a runner."""


@command.command("restore")
@click.argument("job", type=click.Choice(["sweep", "plan", "measure", "publish"]))
@options.models
def restore_step(job: str, models: tuple[str, ...]) -> None:
    """Take in the trials that are not merged yet."""
    context = Context(options.given_config())
    say(f"Restored {count(restore_journals(context), 'journal')} that the checkout lacked.")
    prefix = f"scorecard-{context.key}"
    artifact = f"{prefix}-{job}-{secrets.token_hex(4)}"
    context.output(spool=context.spool, parcel=context.parcel, artifact=artifact, artifacts=f"{prefix}-*")
    context.output(weights=weights_key(load_project(context.config), models))


@command.command("plan")
@options.models
@options.servers
@_force
@click.option("--shards", type=click.IntRange(1, 256), default=1, metavar="N", help="Jobs for each model.")
@_self_hosted
def plan_step(shards: int, self_hosted: bool, **selected: Any) -> None:
    """Output a job matrix of the models that have work."""
    context = Context(options.given_config())
    # If this machine's unpublished trials complete a model, no other job would hand them over.
    copy_journals(context.spool, context.parcel)
    plan = open_plan(context.config, say)
    store = options.open_store(plan, None)
    digests = {model.tag: store.index.digest(model.tag) for model in plan.project.swept_models}
    sweep = complete(
        prepare_on_runner(context, plan, store, Selection(**selected, pass_k=True), self_hosted=self_hosted)
    )
    matrix = job_matrix(sweep, shards, digests, self_hosted=self_hosted)
    show(render_jobs(summarise_jobs(sweep.jobs, sweep.reused)))
    context.output(matrix=json.dumps({"include": matrix}) if matrix else "")


@command.command("measure")
@options.models
@options.servers
@_force
@options.shard
@_self_hosted
def measure_step(self_hosted: bool, **selected: Any) -> None:
    """Measure what is stale, and keep the trials outside the checkout."""
    started, context = time.monotonic(), Context(options.given_config())
    plan = open_plan(context.config, say)
    store, selection = options.open_store(plan, context.spool), Selection(**selected, pass_k=True)
    sweep = complete(prepare_on_runner(context, plan, store, selection, self_hosted=self_hosted))
    with Progress() as progress:
        complete(sweep.measure(progress), "the model")
    if has_all_weights(plan.project, selection.models, progress.trials):
        context.output(downloaded="true")
    say(render_cost(progress.trials, sweep.reused, time.monotonic() - started))
    show(render_matrices(sweep.tally.scorecard()))
    raise SystemExit(INCOMPLETE if sweep.has_faults else DONE)


@command.command("publish")
@click.option(
    "--as", "how", type=click.Choice(["pull-request", "commit"]), default="pull-request", help="How results arrive."
)
def publish_step(how: str) -> None:
    """Merge the journals, then write, check and push the reports."""
    context = Context(options.given_config())
    publisher = Publisher(context)
    delivery = publisher.push(direct=how == "commit")
    context.summarise(page(render_reports(delivery.card).rstrip() if delivery.card else "", delivery.markdown))
    for sentence in (*delivery.notes, *delivery.failures):
        say(sentence)
    if delivery.changed and how == "pull-request":
        show(publisher.propose(delivery))
    raise SystemExit(CHECK_FAILED if delivery.failures else DONE)


@command.command("review")
def review_step() -> None:
    """Lint a pull request and compare it with its base, with no model."""

    def save(markdown: str) -> None:
        context.summarise(markdown)
        replace_file(context.scratch / _COMMENT, markdown.encode())

    context = Context(options.given_config())
    try:
        outcome = complete(review_pull_request(context))
    except BadInput as error:
        save(render_notes("Scorecard: not reviewed", [str(error)]))  # Otherwise the last comment would still stand.
        raise
    save(outcome.markdown)
    show(render_defects(outcome.defects))
    for text in annotations(outcome.defects, context.checkout):
        click.echo(text)
    for failure in outcome.failures:
        say(failure)
    raise SystemExit(CHECK_FAILED if outcome.failures else DONE)


@command.command("comment")
def comment_step() -> None:
    """Put the review in the pull request's one comment."""
    context = Context(options.given_config())
    if not (path := context.scratch / _COMMENT).exists():
        return say("There is no review to post.")
    text = (f"Project: `{context.name}`\n\n" if context.name else "") + path.read_text(encoding="utf-8")
    marker = f"<!-- scorecard {context.key} -->"
    try:
        context.github.keep_comment(context.pull_request["number"], marker, cut(text, BODY_BYTES))
    except Forbidden:
        say("The review is in the job summary only: this token may not comment, as is usual for a fork.")
