"""The tasks of one recorded conversation, and an account of what could not be carried over."""

import itertools
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from scorecard.adapter.calls import read_call
from scorecard.adapter.further_calls import target_of
from scorecard.adapter.history import own_turn
from scorecard.adapter.results import split_at_titles
from scorecard.commands.importers.log.chats import Chat
from scorecard.commands.importers.log.messages import NOT_KEPT
from scorecard.commands.importers.log.owners import Owners
from scorecard.grade.calls import wrote_call_as_text
from scorecard.jsontext import dump, map_strings
from scorecard.project.recorded import Exchange, task_from
from scorecard.records import ALL, Call, Message, Registry, Result, Turn
from scorecard.text import count, listed

HISTORY_CHARACTERS = 32_000  # about 8,000 tokens, which fills the window of many small models
HISTORY_REQUESTS = 12  # Every task repeats its history, so a long session would give a file that is slow to read.


@dataclass
class Omissions:
    requests: Counter[str] = field(default_factory=Counter)  # by reason
    strange: Counter[str] = field(default_factory=Counter)  # calls that belong to no one server, by tool
    flawed: Counter[str] = field(default_factory=Counter)  # calls that are malformed or break the schema, by tool
    unsplit: set[str] = field(default_factory=set)  # the tools whose results may hold a followed one with no title
    altered: set[str] = field(default_factory=set)  # the tools that a sweep sends otherwise than the client did
    histories: int = 0

    def sentences(self) -> Iterator[str]:
        yield from (f"Left out {count(n, 'request')} that {why}." for why, n in self.requests.items() if n)
        reasons = ("to tools that no server here offers, or several do", "whose arguments the tool would refuse")
        for tools, why in zip((self.strange, self.flawed), reasons, strict=True):
            if tools:
                yield f"Left out {count(tools.total(), 'call')} {why}: {listed([n for n, _ in tools.most_common()])}."
        if self.unsplit:
            names = listed(sorted(self.unsplit))
            yield f"The mocks of {names} may hold a followed result, which has no title without a 'pick'. Move it out."
        if self.altered:
            names = listed(sorted(self.altered))
            yield f"The client changed, added or withheld {names}. To sweep its own tools, import with --as-sent."
        if self.histories:
            limit = f"{HISTORY_REQUESTS} requests or {HISTORY_CHARACTERS:,} characters"
            yield f"Left out the oldest history of {count(self.histories, 'request')}, past the limit of {limit}."


def tasks_of(
    chat: Chat, positions: Collection[int], owners: Owners, hide: Callable[[str], str], omitted: Omissions
) -> Iterator[dict[str, Any]]:
    """A task for the request at each of these positions. The requests before it are its history."""
    earlier: deque[tuple[list[Message], int]] = deque()
    size, shortened = 0, False
    omitted.altered |= owners.sent_otherwise(chat)
    for position, (recorded, doubt) in enumerate(chat.requests[: max(positions) + 1]):
        wanted = position in positions
        exchange, servers = _replayable(recorded, chat, owners, hide, omitted if wanted else Omissions())
        if wanted and (why := doubt or _unusable(recorded, exchange, chat, owners)):
            omitted.requests[why] += 1
        elif wanted:
            omitted.histories += shortened
            setting = map_strings(_setting(chat, owners, servers), hide)
            yield task_from(exchange, [m for some, _ in earlier for m in some], setting)
        length = len(dump(messages := exchange.messages()))
        earlier.append((messages, length))
        size += length
        while size > HISTORY_CHARACTERS or len(earlier) > HISTORY_REQUESTS:
            size, shortened = size - earlier.popleft()[1], True


def _replayable(
    recorded: Exchange, chat: Chat, owners: Owners, hide: Callable[[str], str], omitted: Omissions
) -> tuple[Exchange, set[str]]:
    """The exchange with no secret and only the calls that a model could make today, and the servers of those calls."""
    found = {call.name: owner for call in recorded.calls if (owner := owners.find(call.name, chat))}
    omitted.strange.update(call.name for call in recorded.calls if call.name not in found)
    exchange = recorded.keeping(lambda call: call.name in found).rewritten(hide)
    flawed = [call for call in exchange.calls if _is_flawed(call, *found[call.name])]
    omitted.flawed.update(found[call.name][1] or "(no name)" for call in flawed)
    exchange = exchange.keeping(lambda call: call not in flawed)
    tools = {called: tool for called, (registry, name) in found.items() for tool in registry.find(name, None)[:1]}
    servers = {found[call.name][0].name for call in exchange.calls}
    spare_ids = (f"call_{number}" for number in itertools.count(1))

    def exact(registry: Registry, name: str) -> str:
        return f"{registry.name}__{name}" if len(servers) > 1 and owners.is_shared(name) else name

    def renamed(call: Call, called: str) -> Call:
        return Call(call.id or next(spare_ids), exact(*found[called]), call.arguments)

    def split(result: Result, called: str) -> Result:
        registry, name = found[called]
        if called not in tools or not (follow := tools[called].override.follow) or result.is_error:
            return result
        if not follow.pick:
            omitted.unsplit.add(name)
            return result
        target = target_of(follow, tools[called], registry)
        return split_at_titles(result, follow, replace(target, name=exact(registry, target.listed_name)))

    def in_own_terms(turn: Turn) -> Turn:
        own, called = own_turn(turn, tools.get), [call.name for call in turn.calls]
        calls, results = map(renamed, own.calls, called), map(split, own.results, called)
        return replace(own, calls=tuple(calls), results=tuple(results))

    return replace(exchange, turns=tuple(map(in_own_terms, exchange.turns))), servers


def _is_flawed(call: Call, registry: Registry, name: str) -> bool:
    """The log may have been recorded behind the overrides or without them, so either form of a call will do."""
    if tools := registry.find(name, None):
        as_shown, as_listed = replace(call, name=tools[0].shown.name), replace(call, name=tools[0].name)
        return bool(read_call(as_shown, registry).flaws and read_call(as_listed, registry.as_listed).flaws)
    return read_call(call, registry).arguments is None


def _unusable(recorded: Exchange, exchange: Exchange, chat: Chat, owners: Owners) -> str | None:
    registries = [chat.offer.registry] if chat.offer else [*owners.registries.values()] or [Registry("")]
    if any(wrote_call_as_text(turn, registry) for turn in recorded.turns if not turn.calls for registry in registries):
        return "got a call as text, which no engine had parsed"
    if recorded.calls and not exchange.calls:
        return "made only calls that are left out"
    if any(NOT_KEPT in result.text for turn in exchange.turns for result in turn.results):
        return "got a result that the client stored elsewhere"
    return None


def _setting(chat: Chat, owners: Owners, servers: set[str]) -> dict[str, Any]:
    """The keys that say where a task runs, and under which system prompt."""
    if owners.inline and chat.offer:
        return {"tools": list(chat.offer.listing.tools)} | ({"system": chat.system} if chat.system else {})
    names, system = sorted(servers or owners.offered or filter(None, [owners.chosen])), chat.system
    for name in {*names, *owners.offered}:
        # A client may have put what `serve` announced into its prompt, and a sweep adds that again.
        if instructions := owners.registries[name].instructions:
            system = system.replace(instructions.strip(), "").strip()
    setting = {"server": ALL if len(names) > 1 else min(names, default=None), "system": system}
    return {key: value for key, value in setting.items() if value}
