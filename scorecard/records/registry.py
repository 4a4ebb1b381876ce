"""Tool lists, and the registries that put them before a model."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from scorecard import limits
from scorecard.errors import BadInput
from scorecard.jsontext import hash_of, list_at, mapping_at
from scorecard.records.overrides import ShownTool, ToolOverride
from scorecard.records.schema import Schema
from scorecard.text.tokens import TEMPLATE_TOKENS, tokens_in_json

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
    version: str = field(default="", compare=False)  # It stays out of the lock, which changes only with the tools.

    @property
    def error_to_show(self) -> str | None:
        return f"{self.error} (stderr: {self.stderr})" if self.stderr else self.error


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # unique in its registry; the model sees this name, unless the tool has a face
    server: str
    listed_name: str
    description: str | None
    parameters: dict[str, Any]
    read_only: bool = False
    face: ShownTool | None = None  # set where overrides change what the model sees
    # It is not stored, because a transcript says what it did.
    override: Annotated[ToolOverride, Field(exclude=True)] = field(default_factory=ToolOverride, compare=False)

    @property
    def is_hidden(self) -> bool:
        return self.face is not None and self.face.hidden

    @property
    def shown(self) -> "Tool":
        """The tool as the model sees it."""
        if (face := self.face) is None:
            return self
        return replace(self, name=face.name, description=face.description, parameters=face.parameters, face=None)

    @property
    def entry(self) -> dict[str, Any]:
        """The tool in the `tools` of a request."""
        described = {} if self.description is None else {"description": self.description}
        return {"type": "function", "function": {"name": self.name, **described, "parameters": self.parameters}}

    @property
    def tokens(self) -> int:
        """An estimate of what it takes of a window."""
        return tokens_in_json(self.entry)

    @property
    def key(self) -> tuple[str, str]:
        """Identifies the tool in every registry, whatever name the model sees."""
        return self.server, self.listed_name

    @property
    def arguments(self) -> list[str]:
        return list(mapping_at(self.parameters, "properties"))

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
    """The ordered tools of a column, in the servers' own terms. `shown` has them as the model sees them."""

    name: str
    tools: tuple[Tool, ...] = ()
    instructions: str | None = None
    listed: bool = True  # False while the tools of one of its servers are unknown
    error: str | None = None
    skipped: tuple[str, ...] = ()
    instructed_by_override: bool = False  # Some of the instructions are an override's.
    servers: tuple[str, ...] = ()  # those that it was built from
    versions: Mapping[str, str] = field(default_factory=dict)  # by server, if it has just been listed
    _schemas: dict[str, Schema] = field(default_factory=dict, init=False, repr=False)
    _full_schemas: dict[str, Schema] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_joined(self) -> bool:
        """Whether it is `all` or a combination."""
        return len(self.servers) > 1

    @cached_property
    def has_overrides(self) -> bool:
        return any(tool.face or tool.override.acts for tool in self.tools)

    @cached_property
    def acting(self) -> list[Tool]:
        """The shown tools whose overrides act on calls or results."""
        return [tool for tool in self.tools if tool.override.acts and not tool.is_hidden]

    @cached_property
    def shown(self) -> "Registry":
        if not self.has_overrides:
            return self
        return replace(self, tools=tuple(tool.shown for tool in self.by_shown_name.values()))

    @cached_property
    def as_listed(self) -> "Registry":
        """The registry without its tools' overrides."""
        return replace(self, tools=tuple(replace(tool, face=None, override=ToolOverride()) for tool in self.tools))

    @cached_property
    def by_shown_name(self) -> dict[str, Tool]:
        """The tools that the model can call, by the names that it sees."""
        return {tool.face.name if tool.face else tool.name: tool for tool in self.tools if not tool.is_hidden}

    @cached_property
    def offered(self) -> list[dict[str, Any]]:
        """The `tools` of a request."""
        return [tool.entry for tool in self.shown.tools]

    @cached_property
    def tokens(self) -> int:
        """An estimate of what the shown tools take of a window, with the words in which a chat template offers them."""
        return TEMPLATE_TOKENS + sum(tool.tokens for tool in self.shown.tools) if self.shown.tools else 0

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

    def full_schema(self, tool: Tool) -> Schema:
        """The tool's schema in the model's terms, with every rule, even where the model is shown a simple one."""
        if tool.face is None:
            return self.schema(tool.name)
        if tool.name not in self._full_schemas:
            self._full_schemas[tool.name] = Schema(tool.face.full_parameters or tool.face.parameters)
        return self._full_schemas[tool.name]


def build_registry(name: str, listings: Mapping[str, Listing | None]) -> Registry:
    """Joins the listings of some servers.

    A registry with some tools missing would be easier, so it is not `listed` until all of its servers are.
    """
    known = {server: listing for server, listing in listings.items() if listing and not listing.error}
    if len(known) < len(listings):
        errors = [f"server '{s}' could not be listed: {x.error}" for s, x in listings.items() if x and x.error]
        return Registry(name, listed=False, error=errors[0] if errors else None, servers=tuple(listings))
    entries = [(server, entry) for server, listing in known.items() for entry in listing.tools]
    tools = []
    for (server, entry), sent in zip(entries, names_to_send([(s, e["name"]) for s, e in entries]), strict=True):
        schema = entry["inputSchema"]
        # Several engines refuse an object without `properties`. This is the one change made to a schema.
        parameters = schema if schema.get("properties") is not None else {**schema, "properties": {}}
        read_only = entry.get("annotations", {}).get("readOnlyHint") is True
        tools.append(Tool(sent, server, entry["name"], entry.get("description"), parameters, read_only))
    skipped = known[name].skipped if name in known else ()
    versions = {server: listing.version for server, listing in known.items() if listing.version}
    return Registry(name, tuple(tools), skipped=skipped, servers=tuple(listings), versions=versions)


def names_to_send(tools: Sequence[tuple[str, str]]) -> list[str]:
    """A name for each pair of server and tool. Only a name that collides, or that engines refuse, is changed."""
    uses = Counter(name for _, name in tools)
    taken, names = set(uses), []
    for server, name in tools:
        if uses[name] > 1 or not ENGINE_SAFE_NAME.fullmatch(name):
            name = _alias(f"{server}__{name}" if uses[name] > 1 else name, taken)
            taken.add(name)
        names.append(name)
    return names


def _alias(name: str, taken: set[str]) -> str:
    """A stand-in for a tool's name that every engine accepts."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return plain if len(plain) <= 64 and plain not in taken else f"{plain[:55]}_{hash_of(name)[:8]}"
