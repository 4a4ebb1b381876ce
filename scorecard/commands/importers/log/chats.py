"""A recorded conversation as exchanges, whichever API its messages were written for."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from scorecard.commands.importers.log.messages import Doubt, read_message
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dump
from scorecard.project.messages import listing_in, schema_of
from scorecard.project.recorded import Exchange
from scorecard.records import Call, Listing, Message, Registry, Result, Turn
from scorecard.records.registry import build_registry

_FAILED = re.compile(r"(?i)error(:| executing| calling)")


class Mark(Enum):
    END = auto()  # The request in progress is over. Replies up to the next request answer something else.


class Request(NamedTuple):
    exchange: Exchange
    doubt: str | None  # why it cannot become a task


@dataclass(frozen=True, eq=False)
class Offer:
    """The tools that a log says the model was sent. Chats with the same tools share one."""

    listing: Listing
    registry: Registry


@dataclass(frozen=True, slots=True)
class Chat:
    requests: tuple[Request, ...]
    system: str = ""
    offer: Offer | None = None
    prefixed: bool = False  # The client marks each MCP tool with a prefix, so any other tool is the client's own.
    is_recording: bool = False  # It is from `scorecard record`.

    @property
    def exchanges(self) -> list[Exchange]:
        return [request.exchange for request in self.requests]


def read_chat(messages: Iterable[Any], place: Place, system: Any = None, tools: Any = None) -> Chat:
    """`system` and `tools` are as a request holds them. Raises BadInput for something that is no message.

    A reader may put a `Doubt` or a `Mark` between the messages.
    """
    items: list[Message | Doubt | Mark] = []
    try:
        for given in [{"role": "system", "content": system}, *filter(None, messages)]:
            items += [given] if isinstance(given, Doubt | Mark) else read_message(given)
        offer = _offer(dump(tools)) if isinstance(tools, list) else None
    except ValueError as error:
        raise BadInput(f"in this conversation, {error}.", place) from None
    texts = (_text(item) for item in items if isinstance(item, dict) and item["role"] == "system")
    return Chat(tuple(_requests(items)), "\n\n".join(filter(None, texts)), offer)


@lru_cache(maxsize=64)
def _offer(written: str) -> Offer | None:
    """A list that gives no tool's schema was recorded without its details, and no model can be measured on it."""
    if not any(map(schema_of, tools := json.loads(written))):
        return None
    listing = listing_in(tools)
    return Offer(listing, build_registry("", {"": listing}))


def _text(message: Message) -> str:
    content = message["content"]
    return (content if isinstance(content, str) else "\n\n".join(part["text"] for part in content)).strip()


def _requests(items: list[Message | Doubt | Mark]) -> Iterator[Request]:
    prompt = ""
    replies: list[Message] = []
    doubts: list[Doubt] = []
    for item in [*items, Mark.END]:
        text = _text(item) if isinstance(item, dict) and item["role"] == "user" else ""
        # Messages that the user sent with no reply between them are one request.
        if item is Mark.END or (text and (replies or not prompt)):
            if prompt:
                yield _request(prompt, replies, doubts)
            prompt, replies, doubts = "", [], []
        if text:
            prompt = f"{prompt}\n\n{text}".strip()
        elif isinstance(item, Doubt):
            doubts.append(item)
        elif isinstance(item, dict) and item["role"] in ("assistant", "tool"):
            replies.append(item)


def _request(prompt: str, replies: list[Message], doubts: list[Doubt]) -> Request:
    exchange = Exchange(prompt, tuple(_turns(replies)))
    reasons = [doubt.reason for doubt in doubts if not (doubt.only_without_calls and exchange.calls)]
    if not exchange.calls and any(reply["role"] == "tool" for reply in replies):
        reasons.append("got a call that the log does not hold")
    if _goes_on_without_results(replies, exchange):
        reasons.append("got results that do not match their calls")
    if not exchange.turns:
        reasons.append("got no reply")
    return Request(exchange, next(iter(reasons), None))


def _goes_on_without_results(replies: list[Message], exchange: Exchange) -> bool:
    """Calls that were made after a result would then pass for calls that were made at once with the first."""
    results = [position for position, reply in enumerate(replies) if reply["role"] == "tool"]
    unmatched = results[sum(len(turn.results) for turn in exchange.turns) :]
    return bool(unmatched) and any("tool_calls" in reply for reply in replies[unmatched[0] :])


def _turns(replies: list[Message]) -> Iterator[Turn]:
    """A log may split one reply over several messages, so a turn lasts until its calls have their results."""
    turn = Turn()
    results: dict[int, Result] = {}
    for message in replies:
        if message["role"] == "assistant":
            functions = ((call["id"], call["function"]) for call in message.get("tool_calls", ()))
            calls = tuple(Call(id, function["name"], function["arguments"]) for id, function in functions)
            turn = Turn(f"{turn.content}\n\n{_text(message)}".strip(), turn.calls + calls)
            continue
        waiting = [i for i in range(len(turn.calls)) if i not in results]
        if answered := [i for i in waiting if message["tool_call_id"] in ("", turn.calls[i].id)]:
            results[answered[0]] = Result(message["content"], is_error=bool(_FAILED.match(message["content"])))
            if len(waiting) == 1:
                yield replace(turn, results=tuple(results[i] for i in sorted(results)))
                turn, results = Turn(), {}
    if turn.content or turn.calls:
        yield turn
