import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, INCOMPLETE, say, show
from scorecard.commands.interrupt import complete
from scorecard.compare.changes import tool_changes
from scorecard.records import Listing
from scorecard.records.registry import build_registry
from scorecard.report.escape import line
from scorecard.run.access import Access
from scorecard.store.lock import LOCK, read_lock, render_lock, write_lock
from scorecard.text import count, listed


@click.command("lock")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the lock is out of date.")
@options.config
def command(check: bool) -> None:
    """List the servers' tools into tools.lock.json, with no model."""
    plan = options.given_plan()
    locked = read_lock(plan.project.root / LOCK)
    plan, fresh = complete(Access(plan.project, say).relist(plan, plan.project.settings.servers), "the servers")
    if not check:
        write_lock(plan)
    for name, listing in plan.listings.items():
        state = "not listed" if fresh[name].error else _change(name, locked.get(name), listing)
        show(line(f"{name}: {count(len(listing.tools), 'tool')}, {state}"))
    if check and render_lock(locked) != render_lock(plan.listings):
        say(f"{LOCK} is out of date. Run `scorecard lock`.")
        raise SystemExit(CHECK_FAILED)
    raise SystemExit(INCOMPLETE if any(listing.error for listing in fresh.values()) else DONE)


def _change(name: str, was: Listing | None, now: Listing) -> str:
    if was is None or was.error:
        return "new"
    if render_lock({name: was}) == render_lock({name: now}):
        return "unchanged"
    old, new = (build_registry(name, {name: side}) for side in (was, now))
    return f"changed: {listed(tool_changes(old, new)) if old.hash != new.hash else 'annotations or instructions'}"
