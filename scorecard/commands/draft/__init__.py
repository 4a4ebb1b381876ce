from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show
from scorecard.text import count

if TYPE_CHECKING:
    from scorecard.commands.draft.drafting import Drafting


@click.command("draft")
@click.option("--servers", multiple=True, callback=shared.names, metavar="X,Y", help="Only these servers.")
@click.option("--tools", multiple=True, callback=shared.names, metavar="A,B", help="Only these tools.")
@click.option(
    "--count",
    "each",
    type=click.IntRange(1, 1000),
    default=3,
    metavar="N",
    help="Tasks a tool should have. Default: 3.",
)
@click.option("--writer", metavar="TAG", help="The model that writes. Default: the judge, the upper or the first.")
@shared.base_url_option
@click.option("--no-write", is_flag=True, help="Print the drafts and leave the files alone.")
@shared.config_option
def command(
    servers: tuple[str, ...],
    tools: tuple[str, ...],
    each: int,
    writer: str | None,
    base_url: str | None,
    no_write: bool,
    config: Path | None,
) -> None:
    """Have a model write tasks for the tools that have too few."""
    from scorecard.commands.draft.append import render_tasks
    from scorecard.commands.draft.drafting import Drafting
    from scorecard.commands.progress import Progress
    from scorecard.run.writer import choose_writer

    workspace = shared.open_workspace(config, writes=not no_write, stored=False)
    drafting = Drafting(workspace, choose_writer(workspace.project, writer), Progress(), base_url)
    if gaps := complete(drafting.plan(servers, tools, each)):
        say(f"Asking {drafting.model.tag} for {count(sum(gap.wanted for gap in gaps), 'task')}.")
        try:
            complete(drafting.fill(gaps))
        finally:
            if drafting.kept:
                show(render_tasks([entry for entries in drafting.kept.values() for entry in entries]).lstrip("\n"))
            say("\n".join(_outcome(drafting)))
    elif not drafting.failures:
        say(f"Every selected tool has {count(each, 'task')} already. Raise --count for more.")
    raise SystemExit(shared.INCOMPLETE if drafting.failures else shared.DONE)


def _outcome(drafting: "Drafting") -> Iterator[str]:
    from scorecard.project.files import shown_path
    from scorecard.report.notes import listed

    yield from drafting.failures
    kept, dropped = sum(map(len, drafting.kept.values())), drafting.dropped
    reasons = ", ".join(f"{reason} ({number})" for reason, number in dropped.most_common())
    yield f"Kept {kept} of {count(kept + dropped.total(), 'draft')}.{f' Dropped: {reasons}.' if reasons else ''}"
    if drafting.short:
        short = listed([f"{label} ({number})" for label, number in drafting.short.items()], 10)
        yield f"Still wanted: {short}. Run it again, or name a stronger --writer."
    if kept and not drafting.model.judge_only:
        yield f"{drafting.model.tag} wrote and checked these tasks, so they are likely to flatter it."
    if kept and drafting.workspace.writes:
        files = listed([shown_path(path) for path in drafting.kept], 10)
        yield f"Added to {files}. Read them and delete any that is wrong, then run `scorecard sweep`."
