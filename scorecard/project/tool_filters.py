"""A client's own filters on a server's tools. They take effect here only as overrides."""

from collections.abc import Iterator
from typing import Any

from scorecard.jsontext import dig
from scorecard.records import Listing, Project
from scorecard.records.overrides import ToolFilter
from scorecard.text import listed

_KEEPING = ("includeTools", "enabled_tools", "enabledTools", "tools")
_DROPPING = ("excludeTools", "disabled_tools", "disabledTools")


def read_filter(entry: Any) -> ToolFilter | None:
    """The filter of one server in a client's config."""
    found = {key: dig(entry, key) for key in (*_KEEPING, *_DROPPING)}
    lists = {key: [value] if isinstance(value, str) else value for key, value in found.items()}
    # Gemini CLI allows arguments in brackets after a name.
    patterns = {
        key: tuple(name.partition("(")[0].strip() for name in names)
        for key, names in lists.items()
        if isinstance(names, list) and all(isinstance(name, str) for name in names)
    }
    keep = next((patterns[key] for key in _KEEPING if key in patterns), ("*",))
    drop = tuple(pattern for key in _DROPPING for pattern in patterns.get(key, ()))
    return ToolFilter(tuple(patterns), keep, drop) if patterns else None


def filtered_out(project: Project, server: str, listing: Listing) -> list[str]:
    """The tools that the client would leave out, and that no override hides."""
    rule, overrides = project.filters.get(server), project.overrides_of(server)
    names = (entry["name"] for entry in listing.tools)
    return [name for name in names if rule and not rule.passes(name) and not overrides.for_tool(name).hide]


def ignored_filter(project: Project, server: str, listing: Listing) -> Iterator[str]:
    """A warning, if the model is offered tools that the client would not offer."""
    if names := filtered_out(project, server, listing):
        yield (
            f"{project.server_places[server]}: the client's filter on '{server}' "
            f"({', '.join(project.filters[server].keys)}) is ignored, so the model also sees {listed(names)}. "
            f"Hide each in {project.config.name}, as in `overrides: {{{server}: {{{names[0]}: {{hide: true}}}}}}`."
        )
