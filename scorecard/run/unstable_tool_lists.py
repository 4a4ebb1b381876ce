"""Recognises a tool list that differs on each start of its server, so that no trial of it is ever reused."""

import json
import re
from collections.abc import Sequence

from scorecard.compare.changes import tool_changes
from scorecard.records import Listing
from scorecard.records.registry import build_registry

_CLOCK = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\b\d{10}(?:\d{3}|\.\d+)?\b")


def differences(old: Listing, new: Listing, *, instructed: bool) -> Sequence[str]:
    """What a model would see differently."""
    if old.error or new.error:
        return []
    before, after = (build_registry("", {"": listing}) for listing in (old, new))
    changes = tool_changes(before, after) if before.hash != after.hash else ()
    return [*changes, *(["instructions"] if instructed and old.instructions != new.instructions else [])]


def differ_by_chance(old: Listing, new: Listing) -> bool:
    """Whether only an order or a clock differs. Two quick starts can agree on those, and the next day's will not."""

    def steady_part(listing: Listing) -> list[str]:
        entries = (json.dumps(entry, sort_keys=True) for entry in (*listing.tools, listing.instructions))
        return sorted(_CLOCK.sub("", entry) for entry in entries)

    return steady_part(old) == steady_part(new)
