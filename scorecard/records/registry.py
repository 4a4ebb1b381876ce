"""Tool lists, and the registries that put them before a model."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scorecard import limits
from scorecard.errors import BadInput
from scorecard.jsontext import hash_of, list_at
from scorecard.records.schema import Schema

ALL = "all"
ENGINE_SAFE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True, slots=True)
class Listing:
    """What a server answered to tools/list, in MCP's shape."""

    tools: tuple[dict[str, Any], ...] = ()
    instructions: str | None = None
    skipped: tuple[str, ...] = ()  # a sentence for each entry that no model can be offered
    error: str | None = None  # why the server could not be listed
    mistake: BadInput | None = field(default=None, compare=False)  # set if the cause is an unset variable or the like
    stderr: str = field(default="", compare=False)  # its last line, which may be shown and must never be stored

    @property
    def error_to_show(self) -> str | None:
        return f"{self.error} (stderr: {self.stderr})" if self.stderr else self.error


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # as the model sees it
    server: str
    listed_name: str
    description: str | None
    parameters: dict[str, Any]
    read_only: bool = False

    @property
    def key(self) -> tuple[str, str]:
        """Identifies the tool in every registry, whatever name the model sees."""
        return self.server, self.listed_name

    @property
    def required(self) -> list[str]:
        return [name for name in list_at(self.parameters, "required") if isinstance(name, str)]


def read_listing(entries: Sequence[Any], instructions: Any = None) -> Listing:
    """Keeps every usable entry, and says why each other entry is skipped. Raises ValueError past the limit on tools."""
    if len(entries) > limits.TOOLS:
        raise ValueError(f"it lists more than {limits.TOOLS:,} tools, which is the limit; split the server")
    tools: dict[str, dict[str, Any]] = {}
    skipped = []
    for position, entry in enumerate(entries, 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(name, str) or not name:
            skipped.append(f"tool number {position} has no name")
        elif not isinstance(schema := entry.get("inputSchema"), dict) or schema.get("type") != "object":
            skipped.append(f'\'{name}\' needs an inputSchema with "type": "object"')
        elif name in tools:
            skipped.append(f"'{name}' is listed twice")
        else:
            kept = {"name": str, "description": str, "inputSchema": dict, "annotations": dict}
            tools[name] = {key: entry[key] for key, kind in kept.items() if isinstance(entry.get(key), kind)}
    text = instructions if isinstance(instructions, str) and instructions.strip() else None
    return Listing(tuple(tools.values()), text, tuple(skipped))


@dataclass(frozen=True, eq=False)
class Registry:
    """The ordered tools shown to a model."""

    name: str
    tools: tuple[Tool, ...] = ()
    instructions: str | None = None
    listed: bool = True  # False while the tools of one of its servers are unknown
    error: str | None = None
    skipped: tuple[str, ...] = ()
    _schemas: dict[str, Schema] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def offered(self) -> list[dict[str, Any]]:
        """The `tools` of a request."""
        return [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    **({} if tool.description is None else {"description": tool.description}),
                    "parameters": tool.parameters,
                },
            }
            for tool in self.tools
        ]

    @cached_property
    def hash(self) -> str:
        return hash_of(self.offered)

    @cached_property
    def by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def _by_listed_name(self) -> dict[str, list[Tool]]:
        found: dict[str, list[Tool]] = {}
        for tool in self.tools:
            found.setdefault(tool.listed_name, []).append(tool)
            found.setdefault(f"{tool.server}__{tool.listed_name}", []).append(tool)
        return found

    def find(self, name: str, home: str | None) -> list[Tool]:
        """The tools that a task of server `home` may mean by `name`; `server__tool` names one exactly."""
        tools = self._by_listed_name.get(name) or ([self.by_name[name]] if name in self.by_name else [])
        return [tool for tool in tools if tool.server == home] or tools

    def schema(self, name: str) -> Schema:
        if name not in self._schemas:
            self._schemas[name] = Schema(self.by_name[name].parameters)
        return self._schemas[name]


def build_registry(name: str, listings: Mapping[str, Listing | None], *, instruct: Sequence[str] = ()) -> Registry:
    """Joins the listings of some servers. The servers named in `instruct` also contribute their instructions.

    A registry with some tools missing would be easier, so it is not `listed` until all of its servers are.
    """
    known = {server: listing for server, listing in listings.items() if listing and not listing.error}
    if len(known) < len(listings):
        errors = [f"server '{s}' could not be listed: {x.error}" for s, x in listings.items() if x and x.error]
        return Registry(name, listed=False, error=errors[0] if errors else None)
    uses = Counter(entry["name"] for listing in known.values() for entry in listing.tools)
    taken = set(uses)
    tools = []
    for server, listing in known.items():
        for entry in listing.tools:
            sent = entry["name"]
            if uses[sent] > 1 or not ENGINE_SAFE_NAME.fullmatch(sent):
                sent = _alias(f"{server}__{sent}" if uses[sent] > 1 else sent, taken)
                taken.add(sent)
            schema = entry["inputSchema"]
            # Several engines refuse an object without `properties`. This is the one change made to a schema.
            parameters = schema if schema.get("properties") is not None else {**schema, "properties": {}}
            read_only = entry.get("annotations", {}).get("readOnlyHint") is True
            tools.append(Tool(sent, server, entry["name"], entry.get("description"), parameters, read_only))
    instructions = "\n\n".join(text for server in instruct if (text := known[server].instructions))
    return Registry(name, tuple(tools), instructions or None, skipped=known[name].skipped if name in known else ())


def _alias(name: str, taken: set[str]) -> str:
    """A stand-in for a tool's name that every engine accepts."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return plain if len(plain) <= 64 and plain not in taken else f"{plain[:55]}_{hash_of(name)[:8]}"
