"""The tools that the client is offered, as the adapter maps what the servers list."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scorecard.adapter.listing import apply_overrides, instructions_of
from scorecard.adapter.misfits import fitting
from scorecard.commands.serve.joining import as_plain_tool, why_unusable
from scorecard.compare.changes import tool_changes
from scorecard.errors import BadInput
from scorecard.jsontext import dig, mapping_at
from scorecard.project.tool_filters import ignored_filter
from scorecard.records import ALL, Listing, Project, Registry, Tool
from scorecard.records.overrides import ToolOverride
from scorecard.records.registry import build_registry, read_listing
from scorecard.servers.wire import Json
from scorecard.store.lock import LOCK
from scorecard.text import listed


class Toolset:
    """Until a server has been listed, its last known tools stand in, so that the names in `all` stay as measured."""

    def __init__(self, project: Project, known: Mapping[str, Listing | None], warn: Callable[[str], None]) -> None:
        self._project = project
        self._warn = warn
        self._known = known
        self.is_joined = len(known) > 1
        self._listings: dict[str, Listing] = {}
        self._entries: dict[str, dict[str, Json]] = {}  # by server and tool, with every field that the server gave
        self._overrides: dict[str, dict[str, ToolOverride]] = {}  # those in force
        self._misfits: dict[str, list[BadInput]] = {}
        self._cleared: dict[str, set[str]] = {}  # by server: its tools when all that is hidden was last in its place
        for server, listing in known.items():
            self._take(server, listing.tools if listing else ())
        self._misfits.clear()  # Only what a server itself lists can show that an override does not fit.
        self.registry = self._build()

    def entries(self, offered: Registry) -> list[Json]:
        """The answer to tools/list. `offered` is the registry with the values that a client's session has."""
        return [self._entry(tool) for name, tool in offered.by_shown_name.items() if self.find(name)]

    @property
    def misfits(self) -> list[BadInput]:
        return [misfit for misfits in self._misfits.values() for misfit in misfits]

    def find(self, name: str) -> Tool | None:
        tool = self.registry.by_shown_name.get(name)
        if tool is None or self._project.settings.servers[tool.server].tools:
            return None
        return None if self.is_joined and why_unusable(self._entries[tool.server][tool.listed_name]) else tool

    def update(self, server: str, entries: Sequence[Any]) -> None:
        """Takes what a server has just listed, and says what is amiss with it."""
        withheld = self._take(server, entries)
        self.registry = self._build()
        for warning in self._warnings(server, withheld):
            self._warn(warning)

    def introduce(self, server: str, greeting: Json) -> Json:
        """A server's answer to `initialize` or `server/discover`, as the client gets it."""
        written = self._project.overrides_of(server)
        if "protocolVersion" in greeting and any(o.lookups for o in (written.defaults, *written.tools.values())):
            able = mapping_at(greeting, "capabilities")
            greeting = greeting | {"capabilities": able | {"tools": mapping_at(able, "tools") | {"listChanged": True}}}
        text = instructions_of(written, greeting.get("instructions"))
        rest = {key: value for key, value in greeting.items() if key != "instructions"}
        return rest if text is None else greeting | {"instructions": text}

    def last_greeting(self, server: str) -> Json:
        """What is known of the greeting of a server that has not answered yet."""
        return self.introduce(server, {"instructions": (self._known[server] or Listing()).instructions})

    def _take(self, server: str, entries: Sequence[Any]) -> list[str]:
        """Returns the tools that are withheld, because they might show what an override is meant to hide."""
        usable = read_listing(entries)
        by_schema = {id(dig(entry, "inputSchema")): entry for entry in entries}  # A name may be listed twice.
        self._entries[server] = {tool["name"]: by_schema[id(tool["inputSchema"])] for tool in usable.tools}
        listing = self._listings[server] = _as_measured(usable, self._known[server] or Listing())
        names = [entry["name"] for entry in listing.tools]
        written = self._project.overrides_of(server)
        fit, misfits = fitting(build_registry(server, {server: listing}), written)
        locate = self._project.locate_override
        self._misfits[server] = [BadInput(problem, locate(server, *keys)) for keys, problem in misfits]
        # A tool that hid something may have come back under another name, which is then any name that is new.
        if not any(_hides(override) for name, override in written.tools.items() if name not in names):
            self._cleared[server] = set(names)
        cleared = self._cleared.get(server, set())
        known = cleared | written.tools.keys() | {name for name, override in fit.items() if override.hide}
        withheld = [name for name in names if name not in fit or name not in known]
        self._overrides[server] = fit | {
            name: fit.get(name, ToolOverride()).model_copy(update={"hide": True}) for name in withheld
        }
        return withheld

    def _build(self) -> Registry:
        return apply_overrides(build_registry(ALL, self._listings), self._overrides)

    def _entry(self, tool: Tool) -> Json:
        shown = tool.shown
        described = {} if shown.description is None else {"description": shown.description}
        own = self._entries[tool.server][tool.listed_name]
        if tool.override.changes_results:  # Such a result has no structured content, which a client would demand.
            own = {key: value for key, value in own.items() if key != "outputSchema"}
        if tool.override.name not in (None, tool.listed_name):
            own = _untitled(own)
        if self.is_joined:
            own = as_plain_tool(own)
        return own | {"name": shown.name, **described, "inputSchema": shown.parameters}

    def _warnings(self, server: str, withheld: list[str]) -> Iterator[str]:
        listing, known = self._listings[server], self._known[server]
        yield from (f"Server '{server}': {problem}, so it is left out." for problem in listing.skipped)
        for name, entry in self._entries[server].items():
            if self.is_joined and (why := why_unusable(entry)):
                yield f"Server '{server}': {name} {why}, so it is left out. To use it, serve that server alone."
        yield from ignored_filter(self._project, server, listing)
        if known and self._project.overrides_of(server).written:
            was, now = (build_registry(server, {server: side}) for side in (known, listing))
            if was.hash != now.hash:
                changes = listed(tool_changes(was, now))
                yield f"Server '{server}' has changed under its overrides, and differs from {LOCK}: {changes}."
        yield from (f"An override no longer fits: {misfit}" for misfit in self._misfits[server])
        if withheld:
            yield f"Until the overrides of '{server}' fit again, these tools are withheld: {', '.join(withheld)}."


def _as_measured(listing: Listing, measured: Listing) -> Listing:
    """Keeps the measured order of a schema's keys. A model reads that order, and an SDK varies it with the revision."""
    schemas = {tool["name"]: tool["inputSchema"] for tool in measured.tools}
    tools = (
        tool | {"inputSchema": schema} if (schema := schemas.get(tool["name"])) == tool["inputSchema"] else tool
        for tool in listing.tools
    )
    return replace(listing, tools=tuple(tools))


def _untitled(entry: Json) -> Json:
    """A client shows a title in place of the name, and the title of a renamed tool spells the old one."""
    rest = {key: value for key, value in entry.items() if key != "title"}
    hints = {key: value for key, value in mapping_at(entry, "annotations").items() if key != "title"}
    return rest | ({"annotations": hints} if "annotations" in entry else {})


def _hides(override: ToolOverride) -> bool:
    return override.hide or any(change.hide for change in override.arguments.values())
