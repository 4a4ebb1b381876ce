from pathlib import Path

import click

from scorecard.commands import shared
from scorecard.commands.shared import show


@click.command("lock")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the lock is out of date.")
@shared.config_option
def command(check: bool, config: Path | None) -> None:
    """List the servers' tools into tools.lock.json, with no model."""
    from scorecard.records.registry import build_registry
    from scorecard.report.escape import line
    from scorecard.report.notes import listed
    from scorecard.score.compare import tool_changes
    from scorecard.store.lock import render_lock
    from scorecard.text import count

    workspace = shared.open_workspace(config, writes=not check, stored=False)
    errors = shared.complete(workspace.relist(workspace.project.settings.servers))
    workspace.save_lock()
    for name, listing in workspace.listings.items():
        was = workspace.locked.get(name)
        if name in errors:
            state = "not listed"
        elif was is None or was.error:
            state = "new"
        elif render_lock({name: was}) == render_lock({name: listing}):
            state = "unchanged"
        else:
            old, new = (build_registry(name, {name: side}) for side in (was, listing))
            changes = tool_changes(old, new) if old.hash != new.hash else ["annotations or instructions"]
            state = f"changed: {listed(changes)}"
        show(line(f"{name}: {count(len(listing.tools), 'tool')}, {state}"))
    if check and render_lock(workspace.locked) != render_lock(workspace.listings):
        shared.say(f"{workspace.lock_path.name} is out of date. Run `scorecard lock`.")
        raise SystemExit(shared.CHECK_FAILED)
    raise SystemExit(shared.INCOMPLETE if errors else shared.DONE)
