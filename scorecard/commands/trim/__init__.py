"""`scorecard trim`. The search is in scorecard.trim, so that other commands can start from its result."""

from pathlib import Path

import click

from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.commands.overrides_file import check_out, how_to_ship
from scorecard.commands.trim.render import trim_json, trim_text
from scorecard.errors import BadInput, unknown
from scorecard.project.files import shown_path
from scorecard.project.write import block_yaml
from scorecard.records.engine import SMALL_WINDOW
from scorecard.run.access import Access
from scorecard.run.open_project import open_tally
from scorecard.run.windows import known_windows
from scorecard.score.tally import Tally
from scorecard.trim import trim


@click.command("trim")
@click.argument("server", required=False)
@click.option(
    "--tokens",
    type=click.IntRange(1),
    metavar="N",
    help="The most that the tools may take. Default: half of the smallest window.",
)
@click.option("--out", type=options.FILE, help="Write the overrides here, if the tools fit.")
@options.as_json
@options.config
def command(server: str | None, tokens: int | None, out: Path | None, as_json: bool) -> None:
    """Write overrides with which the tools of SERVER fit a small window, with no model.

    SERVER may be a combination or `all`. It gives up the least first, and never hides a tool or an argument that a
    task uses. It exits 1 if the tools cannot fit. Only --out changes a file of yours.
    """
    plan = options.given_plan()
    project = plan.project
    server = server or options.the_only("a server, or `all`", project.server_columns)
    if server not in project.server_columns:
        raise unknown("server", server, project.server_columns)
    if out:
        check_out(out, project)
    plan, _ = complete(Access(project, say).relist(plan, project.servers_in(server)), "the servers")
    if not (registry := plan.registries[server]).listed:
        raise BadInput(f"{registry.error}. Run `scorecard doctor`.")

    tally = open_tally(plan, say)
    faults = (fault for case in plan.cases if case.registry.name == server for fault in tally.row(case).faults)
    refused = any(fault.code == "schema_rejected" for fault in faults)
    trimmed = trim(plan, server, tokens or _half_a_window(tally), refused=refused)
    if out and trimmed.fits:
        replace_file(out, (block_yaml(trimmed.overrides) or "{}\n").encode())
    if not trimmed.fits:
        then = f"{shown_path(out)} was not written." if out else ""
    else:
        then = how_to_ship(trimmed.overrides, server, out, project) if trimmed.cuts or out else ""
    show_json(trim_json(trimmed)) if as_json else show(f"{trim_text(trimmed)}\n\n{then}".rstrip())
    raise SystemExit(DONE if trimmed.fits else CHECK_FAILED)


def _half_a_window(tally: Tally) -> int:
    windows = known_windows(tally.plan, tally.counting)
    if not windows:
        say(f"No model's window is known yet, so half of {SMALL_WINDOW:,} tokens is the limit. --tokens sets another.")
        return SMALL_WINDOW // 2
    tag = min(windows, key=windows.__getitem__)
    say(f"The limit is half of the window of {tag}, which holds {windows[tag]:,} tokens.")
    return windows[tag] // 2
