"""The tasks of one recorded conversation, and an account of what could not be carried over."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from scorecard.commands.importers.log.chats import ATTACHMENT, Chat
from scorecard.commands.importers.log.owners import Owners
from scorecard.grade.calls import read_call
from scorecard.jsontext import dump
from scorecard.project.recorded import Exchange, task_from
from scorecard.records import ALL, Call, Message, Registry, Turn
from scorecard.text import count, listed

HISTORY_CHARACTERS = 32_000  # about 8,000 tokens, which fills the window of many small models


@dataclass
class Omissions:
    requests: Counter[str] = field(default_factory=Counter)  # by reason
    strange: Counter[str] = field(default_factory=Counter)  # calls that belong to no one server, by tool
    flawed: Counter[str] = field(default_factory=Counter)  # calls that are malformed or break the schema, by tool
    histories: int = 0

    def sentences(self) -> Iterator[str]:
        yield from (f"Left out {count(n, 'request')} that {why}." for why, n in self.requests.items() if n)
        reasons = ("to tools that no server here offers, or several do", "whose arguments the tool would refuse")
        for tools, why in zip((self.strange, self.flawed), reasons, strict=True):
            if tools:
                yield f"Left out {count(tools.total(), 'call')} {why}: {listed([n for n, _ in tools.most_common()])}."
        if self.histories:
            limit = f"{HISTORY_CHARACTERS:,} characters"
            yield f"Left out the oldest history of {count(self.histories, 'request')}, past the limit of {limit}."


def tasks_of(chat: Chat, positions: Collection[int], owners: Owners, omitted: Omissions) -> Iterator[dict[str, Any]]:
    """A task for the request at each of these positions. The requests before it are its history."""
    earlier: deque[tuple[list[Message], int]] = deque()
    size, shortened = 0, False
    for position, recorded in enumerate(chat.exchanges[: max(positions) + 1]):
        wanted = position in positions
        exchange, servers = _replayable(recorded, chat, owners, omitted if wanted else Omissions())
        if wanted and (why := _unusable(recorded, exchange)):
            omitted.requests[why] += 1
        elif wanted:
            omitted.histories += shortened
            yield task_from(exchange, [m for some, _ in earlier for m in some], _setting(chat, owners, servers))
        length = len(dump(messages := exchange.messages()))
        earlier.append((messages, length))
        size += length
        while size > HISTORY_CHARACTERS:
            size, shortened = size - earlier.popleft()[1], True


def _replayable(exchange: Exchange, chat: Chat, owners: Owners, omitted: Omissions) -> tuple[Exchange, set[str]]:
    """The exchange with only the calls that a model could make today, and the servers that those calls reach."""
    kept: dict[Call, tuple[Registry, str]] = {}
    for call in (call for turn in exchange.turns for call in turn.calls):
        if not (owner := owners.find(call.name, chat)):
            omitted.strange[call.name] += 1
        elif _is_flawed(call, *owner):
            omitted.flawed[owner[1] or "(no name)"] += 1
        else:
            kept[call] = owner
    servers = {registry.name for registry, _ in kept.values()}

    def renamed(call: Call, fallback_id: str) -> Call:
        registry, name = kept[call]
        exact = f"{registry.name}__{name}" if len(servers) > 1 and owners.is_shared(name) else name
        return Call(call.id or fallback_id, exact, call.arguments)

    turns: list[Turn] = []
    for number, turn in enumerate(exchange.turns):
        calls = tuple(renamed(call, f"call_{number}_{i}") for i, call in enumerate(turn.calls) if call in kept)
        if calls or not turn.calls:  # What a model says beside a call that is left out goes with that call.
            results = tuple(result for call, result in zip(turn.calls, turn.results, strict=False) if call in kept)
            turns.append(Turn(turn.content, calls, results=results))
    return Exchange(exchange.prompt, tuple(turns)), servers


def _is_flawed(call: Call, registry: Registry, name: str) -> bool:
    if tools := registry.find(name, None):
        return bool(read_call(replace(call, name=tools[0].name), registry).flaws)
    return read_call(call, registry).arguments is None


def _unusable(recorded: Exchange, exchange: Exchange) -> str | None:
    if ATTACHMENT in recorded.prompt:
        return "came with an image or a file"
    if not recorded.turns:
        return "got no reply"
    if any(turn.calls for turn in recorded.turns) and not any(turn.calls for turn in exchange.turns):
        return "made only calls that are left out"
    return None


def _setting(chat: Chat, owners: Owners, servers: set[str]) -> dict[str, Any]:
    """The keys that say where a task runs, and under which system prompt."""
    system = {"system": chat.system} if chat.system else {}
    if owners.inline and chat.tools:
        return {"tools": list(chat.tools.tools), **system}
    server = ALL if len(servers) > 1 else min(servers, default=owners.chosen)
    return ({"server": server} if server else {}) | system
