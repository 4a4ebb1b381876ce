"""Decides which server each recorded call belongs to."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from scorecard.commands.importers.log.chats import Chat
from scorecard.plan import Plan
from scorecard.records import ALL, Registry, Tool
from scorecard.records.registry import build_registry
from scorecard.text import spoken

_PREFIXED = re.compile(r"mcp__(.+?)__(.+)")


@dataclass(frozen=True)
class Owners:
    """The servers that tasks may run against. A server's registry is not `listed` if its tools are unknown."""

    registries: Mapping[str, Registry]
    chosen: str | None = None  # by --server
    renamed: frozenset[str] = frozenset()  # prefixes under which the client may have known the chosen server
    inline: bool = False  # The one registry is the tool list that the log carries.
    combinations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan | None, server: str | None, called: Iterable[str]) -> Self:
        """Without a project or a chosen server, the prefixes in the log name the servers."""
        prefixes = {found[1] for name in called if (found := _PREFIXED.fullmatch(name))}
        known = list(plan.project.settings.servers) if plan else [server] if server else sorted(prefixes)
        names = [server] if server else known
        registries = {name: plan.registries[name] if plan else Registry(name, listed=False) for name in names}
        is_renamed = server and spoken(server) not in map(spoken, prefixes)
        renamed = frozenset(p for p in prefixes if is_renamed and spoken(p) not in map(spoken, known))
        return cls(registries, server, renamed, combinations=plan.project.settings.combine if plan else {})

    def for_chat(self, chat: Chat) -> "Owners":
        """A chat's own tool list stands, unless a server was chosen or the list's prefixes name a listed server."""
        if self.chosen or not (chat.tools and chat.tools.tools):
            return self
        mapped = (self.find(tool["name"], chat) for tool in chat.tools.tools if _PREFIXED.fullmatch(tool["name"]))
        if any(owner and owner[0].listed for owner in mapped):
            return self
        return Owners({"": build_registry("", {"": chat.tools})}, inline=True)

    def find(self, called: str, chat: Chat) -> tuple[Registry, str] | None:
        """The registry that holds a recorded tool, and the tool's own name there."""
        found = None if self.inline else _PREFIXED.fullmatch(called)
        prefix, name = found.groups() if found else ("", called)
        if prefix == ALL or prefix in self.combinations:  # A client knows what `serve` joins under that name.
            members = self.combinations.get(prefix, self.registries)
            possible, trusted = [registry for name, registry in self.registries.items() if name in members], False
        elif prefix and prefix not in self.renamed:
            possible = [registry for registry in self.registries.values() if spoken(registry.name) == spoken(prefix)]
            trusted = True
        else:
            possible, trusted = list(self.registries.values()), not (prefix or chat.prefixed)
        if offering := [(registry, tool) for registry in possible for tool in _called(name, registry)]:
            return (offering[0][0], offering[0][1].listed_name) if len(offering) == 1 else None
        return (possible[0], name) if trusted and len(possible) == 1 and not possible[0].listed else None

    def is_shared(self, name: str) -> bool:
        """Whether several servers offer a tool of this name."""
        return sum(bool(registry.find(name, None)) for registry in self.registries.values()) > 1


def _called(name: str, registry: Registry) -> list[Tool]:
    """A log may have been recorded behind `serve`, where a tool has the name that its override gives it."""
    shown = registry.by_shown_name.get(name) or registry.by_shown_name.get(name.removeprefix(f"{registry.name}__"))
    return [shown] if shown else registry.find(name, None)
