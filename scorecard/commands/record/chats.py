"""Reads a chat request and its reply from the bytes that passed, in OpenAI's form or in Ollama's own."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx

from scorecard import jsontext, limits
from scorecard.backends.engines.native import entries, message_text
from scorecard.backends.stream import Assembler, read_reply
from scorecard.commands.record.proxy import Traffic
from scorecard.errors import FaultError
from scorecard.jsontext import dig, dump, list_at, mapping_at
from scorecard.project.messages import listing_in
from scorecard.records import Engine, Listing, Message, Registry, Turn
from scorecard.records.registry import build_registry
from scorecard.text.tokens import tokens_in

OPENAI_PATH, OLLAMA_PATH = "/chat/completions", "/api/chat"


@dataclass
class Chat:
    """A request, and either its reply or why it has none. The engine is asked for the last two fields."""

    request: dict[str, Any]
    is_native: bool  # It is in Ollama's own form.
    turn: Turn | None = None
    failure: FaultError | None = None
    engine: Engine = field(default_factory=Engine)
    was_cut: bool = False

    @property
    def model(self) -> str:
        return str(self.request.get("model") or "(no model)")

    @property
    def messages(self) -> list[Message]:
        return entries(self.request, "messages")

    @cached_property
    def tools(self) -> Registry:
        given = list_at(self.request, "tools") or list_at(self.request, "functions")
        return build_registry("", {"": listing_in(given[: limits.TOOLS]) or Listing()})

    @property
    def system_tokens(self) -> int:
        return sum(tokens_in(message_text(m)) for m in self.messages if m.get("role") in ("system", "developer"))

    @property
    def estimated_tokens(self) -> int:
        texts = (message_text(m) + "".join(map(dump, list_at(m, "tool_calls"))) for m in self.messages)
        return self.tools.tokens + sum(map(tokens_in, texts))


def is_chat(traffic: Traffic) -> bool:
    return traffic.method == "POST" and traffic.url.path.rstrip("/").endswith((OPENAI_PATH, OLLAMA_PATH))


def base_url(traffic: Traffic) -> str:
    """The engine's address as a model's `base_url` would have it."""
    path = traffic.url.path.rstrip("/")
    path = f"{path.removesuffix(OLLAMA_PATH)}/v1" if path.endswith(OLLAMA_PATH) else path.removesuffix(OPENAI_PATH)
    return str(traffic.url.copy_with(path=path, query=None))


async def read_chat(traffic: Traffic) -> Chat:
    """Raises ValueError if the request cannot be read."""
    if len(traffic.body) > limits.REPLY_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.REPLY_BYTES // limits.MB} MB")
    try:
        # A client that shortens a text may split a character, and engines put up with that.
        request = jsontext.parse(jsontext.whole_characters(dump(json.loads(traffic.body))))
    except RecursionError:
        raise ValueError(f"it nests deeper than {limits.NESTING} levels") from None
    if not isinstance(request, dict):
        raise ValueError("it is not a JSON object")
    chat = Chat(request, traffic.url.path.rstrip("/").endswith(OLLAMA_PATH))
    try:
        chat.turn = await _read_turn(traffic, chat)
    except FaultError as failure:
        # Many clients hang up at the last event, so a broken connection matters only if the reply is not whole.
        chat.failure = FaultError(traffic.broken_by) if traffic.broken_by else failure
    except httpx.DecodingError as error:
        chat.failure = FaultError(f"the reply cannot be unpacked ({error})")
    return chat


async def _read_turn(traffic: Traffic, chat: Chat) -> Turn:
    response = httpx.Response(
        traffic.status, headers=traffic.reply_headers, stream=httpx.ByteStream(bytes(traffic.reply))
    )
    assembler = Assembler()
    if chat.is_native and traffic.status == 200:
        for chunk in _as_chunks(await response.aread()):
            assembler.feed(chunk)
    else:
        await read_reply(response, assembler)
    if chat.request.get("n") not in (None, 1):
        raise FaultError("the client asked for several replies at once, and these are not read")
    return assembler.turn(traffic.seconds, len(chat.messages))


def _as_chunks(body: bytes) -> Iterator[str]:
    """Each line of Ollama's own reply as the chunk that /v1 makes of it. A call always comes whole."""
    numbers = itertools.count()
    for line in filter(None, body.decode(errors="replace").split("\n")):
        part = jsontext.decoded(line)
        if not (message := mapping_at(part, "message")):
            yield line  # The assembler says what is wrong with it.
            continue
        calls = [call | {"index": next(numbers)} for call in entries(message, "tool_calls")]
        delta = {"content": message.get("content"), "reasoning": message.get("thinking"), "tool_calls": calls}
        finish = (dig(part, "done_reason") or "stop") if dig(part, "done") else None
        usage = {"prompt_tokens": dig(part, "prompt_eval_count"), "completion_tokens": dig(part, "eval_count")}
        yield dump({"choices": [{"delta": delta, "finish_reason": finish}], "usage": usage})
