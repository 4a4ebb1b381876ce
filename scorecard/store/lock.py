"""tools.lock.json: each server's last listing, so that reports need no server."""

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.errors import BadInput, Place
from scorecard.jsontext import check
from scorecard.plan import Plan
from scorecard.records import Listing
from scorecard.records.registry import read_listing
from scorecard.records.trial import FORMAT
from scorecard.store.journal import refuse_newer

LOCK = "tools.lock.json"


def read_lock(path: Path) -> dict[str, Listing]:
    if not path.exists():
        return {}
    name = os.path.relpath(path)
    try:
        lock = json.loads(path.read_bytes())
        refuse_newer(lock.get("format"), Place(name))
        check(lock, depth=-4)  # The lock wraps each listing in a few levels of its own.
        return {
            server: replace(
                read_listing(entry.get("tools", []), entry.get("instructions")),
                skipped=tuple(map(str, entry.get("skipped", ()))),
                error=entry.get("error"),
            )
            for server, entry in lock["servers"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        place = Place(name, getattr(error, "lineno", 1))
        raise BadInput("the lock is damaged. Delete it and run `scorecard lock`.", place) from None


def render_lock(listings: Mapping[str, Listing]) -> bytes:
    servers = {name: _entry(listing) for name, listing in sorted(listings.items())}
    return (json.dumps({"format": FORMAT, "servers": servers}, indent=2, ensure_ascii=False) + "\n").encode()


def _entry(listing: Listing) -> dict[str, object]:
    if listing.error:
        return {"error": listing.error}
    optional = {"instructions": listing.instructions, "skipped": listing.skipped}
    return {key: value for key, value in optional.items() if value} | {"tools": listing.tools}


def write_lock(plan: Plan) -> None:
    replace_file(plan.project.root / LOCK, render_lock(plan.listings))


def save_lock(plan: Plan, listed: Collection[str]) -> Plan:
    """Writes the lock, and returns the plan that it describes.

    Another sweep may have changed the lock meanwhile. Its entries are kept for the servers that are not in `listed`.
    """
    theirs = {
        name: listing
        for name, listing in read_lock(plan.project.root / LOCK).items()
        if name in plan.project.live_servers and name not in listed and listing != plan.listings.get(name)
    }
    merged = plan.with_listings(theirs) if theirs else plan
    write_lock(merged)
    return merged
