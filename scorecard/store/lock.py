"""tools.lock.json: each server's last listing, so that reports need no server."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from scorecard.errors import BadInput, Place
from scorecard.jsontext import check
from scorecard.records.registry import Listing, read_listing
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
        check(lock, depth=-4)  # the lock wraps each listing in a few levels of its own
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
    servers = {
        name: {"error": listing.error}
        if listing.error
        else {
            **({"instructions": listing.instructions} if listing.instructions else {}),
            **({"skipped": listing.skipped} if listing.skipped else {}),
            "tools": listing.tools,
        }
        for name, listing in sorted(listings.items())
    }
    return (json.dumps({"format": FORMAT, "servers": servers}, indent=2, ensure_ascii=False) + "\n").encode()
