"""Decides which server each recorded call belongs to."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from scorecard.commands.importers.log.chats import Chat
from scorecard.plan import Plan
from scorecard.records import ALL, Registry, Tool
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
    offered: tuple[str, ...] = ()  # the servers whose tools are in the list that the log carries
    as_sent: bool = False  # by --as-sent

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
        """A chat's own tool list stands, unless a server was chosen or the list is plainly of the project's servers.

        It is so where a tool has its server's prefix or is changed by an override, and in a recording by name alone.
        """
        if self.chosen or not (chat.offer and chat.offer.listing.tools):
            return self
        found = {tool["name"]: self.find(tool["name"], chat) for tool in chat.offer.listing.tools}
        known = {called: owner for called, owner in found.items() if owner and owner[0].listed}
        changed = (tool.face for registry, name in known.values() for tool in registry.find(name, None))
        if known and not self.as_sent and (chat.is_recording or any(map(_PREFIXED.fullmatch, known)) or any(changed)):
            return replace(self, offered=tuple(dict.fromkeys(registry.name for registry, _ in known.values())))
        return Owners({"": chat.offer.registry}, inline=True)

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

    def sent_otherwise(self, chat: Chat) -> set[str]:
        """The tools that the client changed, added or withheld, against those that a sweep of its servers sends."""
        if not (self.offered and chat.offer):
            return set()
        ours = {tool.name: tool.entry for name in self.offered for tool in self.registries[name].shown.tools}
        theirs = {tool.name: tool.entry for tool in chat.offer.registry.tools}
        return {name for name in ours | theirs if ours.get(name) != theirs.get(name)}

    def is_shared(self, name: str) -> bool:
        """Whether several servers offer a tool of this name."""
        return sum(bool(registry.find(name, None)) for registry in self.registries.values()) > 1


def _called(name: str, registry: Registry) -> list[Tool]:
    """A log may have been recorded behind `serve`, where a tool has the name that its override gives it."""
    # Clients put the server's name in front in their own ways: weather__now, weather_now or mcp_weather_now.
    bare = re.sub(rf"^(mcp_)?{re.escape(registry.name)}__?", "", name)
    shown = registry.by_shown_name.get(name) or registry.by_shown_name.get(bare)
    return [shown] if shown else registry.find(name, None)
