"""Recorded conversations as tasks: one for each distinct request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import flatten, map_reduce

from scorecard import jsontext, limits
from scorecard.commands.importers.log.chats import Chat
from scorecard.commands.importers.log.owners import Owners
from scorecard.commands.importers.log.reading import read_chats
from scorecard.commands.importers.log.requests import Omissions, tasks_of
from scorecard.errors import BadInput, Place
from scorecard.plan import Plan
from scorecard.project.files import shown_path
from scorecard.project.recorded import Exchange
from scorecard.secrets import HIDDEN, Secrets
from scorecard.text import fold

HEADER = """\
# Imported by `scorecard import log`. A recorded call need not be a right one, and results may hold private data.
# Read each task, correct what it expects, and then remove its tag `unreviewed`."""
_REPEATED = "repeated another"
_MEANING = ("server", "tools", "expect_tool", "expect_args", "expect_calls")


def convert(
    path: Path, plan: Plan | None, server: str | None, warn: Callable[[str], None], *, as_sent: bool = False
) -> list[dict[str, Any]]:
    omitted = Omissions()
    try:
        chats = read_chats(path, warn)
        if as_sent and not any(chat.offer for chat in chats):
            raise BadInput("the log holds no list of tools. Import it without --as-sent.", Place(shown_path(path)))
        called = {call.name for chat in chats for exchange in chat.exchanges for call in exchange.calls}
        owners, hide = replace(Owners.of(plan, server, called), as_sent=as_sent), _hider(chats)
        found = (tasks_of(chat, at, owners.for_chat(chat), hide, omitted) for chat, at in _fullest(chats, omitted))
        tasks = _distinct(flatten(found), omitted)
        jsontext.check(tasks)
    except (RecursionError, ValueError) as error:
        problem = error if isinstance(error, ValueError) else f"it nests deeper than {limits.NESTING} levels"
        raise BadInput(f"no task file can hold this log: {problem}. Correct it.", Place(shown_path(path))) from None
    for sentence in omitted.sentences():
        warn(sentence)
    if HIDDEN in jsontext.dump(tasks):
        warn(f"Replaced what looks like a secret with {HIDDEN}.")
    return tasks


def _hider(chats: Sequence[Chat]) -> Callable[[str], str]:
    """A secret that one message labels may stand bare in another, so the whole log is searched first."""
    secrets = Secrets()
    offers = {chat.offer for chat in chats if chat.offer}
    settings = {*(chat.system for chat in chats), *jsontext.strings([list(offer.listing.tools) for offer in offers])}
    secrets.add_written_in({*settings, *(text for chat in chats for e in chat.exchanges for text in e.texts)})
    return cache(lambda text: secrets.hide(jsontext.whole_characters(text)))  # Spans repeat each other's texts.


class _View(NamedTuple):
    """A request as one chat holds it. The least of a request's views is the best."""

    missing: int  # less for each reply, call and result
    later_requests: int  # Only a chat that ends with the request knows how its reply ended.
    is_doubted: bool
    chat: int
    position: int


def _fullest(chats: Sequence[Chat], omitted: Omissions) -> Iterator[tuple[Chat, set[int]]]:
    """Each span of a trace holds the conversation so far. A request is taken from the chat that holds most of it."""
    views: dict[str, list[_View]] = {}
    exchanges = (exchange for chat in chats for exchange in chat.exchanges)
    answered = {_route(e, turns) for e in exchanges for turns, turn in enumerate(e.turns, 1) if turn.results}
    for number, chat in enumerate(chats):
        key = jsontext.hash_of([chat.system, chat.offer and chat.offer.registry.hash])
        for position, (exchange, doubt) in enumerate(chat.requests):
            key = jsontext.hash_of([key, exchange.prompt])
            # A recording has lines of its own for an earlier request, which may have come with other tools.
            is_history = chat.is_recording and position < len(chat.requests) - 1
            # The chat that goes on from here may have another key, as when its system prompt holds the time.
            is_waiting = bool(exchange.turns) and not exchange.turns[-1].results
            if is_history or (is_waiting and _route(exchange, len(exchange.turns)) in answered):
                continue
            size = sum(1 + len(turn.calls) + len(turn.results) for turn in exchange.turns)
            views.setdefault(key, []).append(_View(-size, len(chat.requests) - position, bool(doubt), number, position))
    positions: dict[int, set[int]] = {}
    for best, *others in map(sorted, views.values()):
        positions.setdefault(best.chat, set()).add(best.position)
        omitted.requests[_REPEATED] += sum(other[:2] == best[:2] for other in others)
    return ((chats[number], wanted) for number, wanted in positions.items())


def _route(exchange: Exchange, turns: int) -> tuple[object, ...]:
    """A value that is equal for exchanges that made the same calls in their first turns."""
    return exchange.prompt, *(tuple(call.identity for call in turn.calls) for turn in exchange.turns[:turns])


def _distinct(tasks: Iterable[dict[str, Any]], omitted: Omissions) -> list[dict[str, Any]]:
    """The same words with the same expectation are one piece of evidence, whatever came before them."""
    kept: dict[str, dict[str, Any]] = {}
    size = 0
    for task in tasks:
        if (meaning := jsontext.hash_of([fold(task["prompt"]), *map(task.get, _MEANING)])) in kept:
            omitted.requests[_REPEATED] += 1
        elif (size := size + len(jsontext.dump(task))) > limits.FILE_BYTES:
            raise BadInput(f"the tasks would pass the limit of {limits.FILE_BYTES // limits.MB} MB. Split the log.")
        else:
            kept[meaning] = task
    # Conversations that differ only in their system prompt or their tools would share an id.
    for namesakes in map_reduce(kept.values(), lambda task: task["id"]).values():
        for number, task in enumerate(namesakes[1:], 2):
            task["id"] += f"-{number}"
    return list(kept.values())
