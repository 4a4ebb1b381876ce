"""`scorecard draft`."""

from collections.abc import Iterator

import click

from scorecard.commands import options
from scorecard.commands.console import DONE, INCOMPLETE, say, show
from scorecard.commands.draft.drafting import Drafting
from scorecard.commands.draft.seeds import find_gaps
from scorecard.commands.interrupt import complete
from scorecard.project.files import shown_path
from scorecard.project.write import render_tasks
from scorecard.run.access import Access
from scorecard.run.asker import choose_writer
from scorecard.text import count, listed


@click.command("draft")
@options.names("--servers", "X,Y", "Only these servers.")
@options.names("--tools", "A,B", "Only these tools.")
@click.option(
    "--count",
    "each",
    type=click.IntRange(1, 1000),
    default=3,
    metavar="N",
    help="Tasks a tool should have; a family counts as one. Default: 3.",
)
@click.option("--writer", metavar="TAG", help="The model that writes. Default: the judge, the upper or the first.")
@options.base_url
@click.option("--no-write", is_flag=True, help="Print the drafts and leave the files alone.")
@options.config
def command(
    servers: tuple[str, ...],
    tools: tuple[str, ...],
    each: int,
    writer: str | None,
    base_url: str | None,
    no_write: bool,
) -> None:
    """Have a model write tasks for the tools that have too few."""
    plan = options.given_plan()
    model, access = choose_writer(plan.project, writer), Access(plan.project, say, base_url)
    plan, _ = complete(access.relist(plan, plan.project.settings.servers), "the servers")
    gaps = find_gaps(plan, servers, tools, each)
    errors = [error for name in servers or plan.project.settings.servers if (error := plan.registries[name].error)]
    drafting = Drafting(plan, access, model, writes=not no_write, failures=errors)
    if gaps:
        say(f"Asking {model.tag} to word {count(sum(gap.wanted for gap in gaps), 'request')}.")
        try:
            complete(drafting.fill(gaps), "the model")
        finally:
            if drafting.kept:
                show(render_tasks(drafting.entries).lstrip("\n"))
            say("\n".join(_outcome(drafting)))
    elif not drafting.failures:
        say(f"Every selected tool has {count(each, 'task')} already. Raise --count for more.")
    raise SystemExit(INCOMPLETE if drafting.failures else DONE)


def _outcome(drafting: Drafting) -> Iterator[str]:
    yield from drafting.failures
    kept, dropped = len(drafting.entries), drafting.dropped
    reasons = ", ".join(f"{reason} ({number})" for reason, number in dropped.most_common())
    yield f"Kept {kept} of {count(kept + dropped.total(), 'draft')}.{f' Dropped: {reasons}.' if reasons else ''}"
    if drafting.short:
        short = listed([f"{label} ({number})" for label, number in drafting.short.items()], 10)
        yield f"Still wanted: {short}. Run it again, or name a stronger --writer."
    if kept and drafting.writes:
        files = listed([shown_path(path) for path in drafting.kept], 10)
        yield f"Added to {files}. Read them and delete any that is wrong, then run `scorecard sweep`."
