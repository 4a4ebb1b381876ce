"""Assembles the chunks of a streamed chat completion into one turn, across the engines' dialects."""

import json
import math
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from typing import Any

import httpx
from httpx_sse import EventSource

from scorecard import limits
from scorecard.backends.retry import seconds_to_wait
from scorecard.errors import FaultError
from scorecard.faults.endpoint_errors import BrokenOff, read_error
from scorecard.jsontext import check, dig, dump, list_at, whole_characters
from scorecard.records import Call, Turn
from scorecard.records.transcript import Chances, Usage
from scorecard.text import shorten

_FINISHES = {"stop", "length", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"}
# Gemini checks calls itself, and reports a bad one as the reason why the reply finished.
_BAD_CALL = re.compile(r"malformed_function_call|unexpected_tool_call", re.IGNORECASE)

IsEnough = Callable[[str], bool]  # It takes the text of a reply that has made no call so far.


@dataclass(slots=True)
class _PartialCall:
    id: str | None
    index: Any
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra: Any = None
    placeholder: bool = False  # The arguments so far came as an empty object, which later text replaces.

    def is_whole(self) -> bool:
        text = "".join(self.pieces)
        try:
            return text.rstrip().endswith("}") and json.loads(text) is not None
        except (ValueError, RecursionError):
            return False


class Assembler:
    """Feed it each event's data, then take the turn. Anything short of a whole reply raises FaultError."""

    def __init__(self, is_enough: IsEnough | None = None) -> None:
        self._is_enough = is_enough
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_key = "reasoning"
        self._details: list[dict[str, Any]] = []
        self._drafts: list[_PartialCall] = []
        self._finish: str | None = None
        self._usage = Usage()
        self._chances: tuple[Chances, ...] = ()
        self._saw_delta = False

    def feed(self, data: str) -> None:
        try:
            chunk = json.loads(data, strict=False)
        except json.JSONDecodeError:
            raise FaultError(f"the stream held something other than JSON: {data[:2000]}", retry="yes") from None
        except (ValueError, RecursionError):  # Arguments sent as an object may hold a huge number or deep nesting.
            raise FaultError("the call is too large or too deep to be read", "malformed_call") from None
        try:
            self._take(chunk)
        except (AttributeError, TypeError, KeyError):
            raise FaultError(f"a chunk is not a chat completion: {data[:2000]}", retry="yes") from None

    def break_off(self) -> bool:
        """Ends the reply where it stands, if the rest is not wanted."""
        if not self._is_enough or self._drafts or self._finish or not self._is_enough("".join(self._content)):
            return False
        self._finish = "stop"
        return True

    def _take(self, chunk: dict[str, Any]) -> None:
        if chunk.get("error") or chunk.get("object") == "error":
            raise read_error(200, dump(chunk))
        if chunk.get("usage") or chunk.get("timings"):
            self._usage = _read_usage(chunk, self._usage)
        for choice in chunk.get("choices") or ():
            if choice.get("error"):
                raise read_error(200, dump(choice))
            if bad := _BAD_CALL.search(f"{choice.get('finish_reason')} {choice.get('native_finish_reason')}"):
                raise FaultError(f"the endpoint could not use the model's call ({bad[0]})", "malformed_call")
            self._finish = choice.get("finish_reason") or self._finish
            # An endpoint that ignores `stream` sends the whole message at once.
            if delta := choice.get("delta") or choice.get("message"):
                self._saw_delta = True
                self._take_delta(delta)
            if choice.get("message"):
                self._chances = tuple(map(_read_chances, list_at(choice.get("logprobs"), "content")))

    def _take_delta(self, delta: dict[str, Any]) -> None:
        if content := delta.get("content") or delta.get("refusal"):
            parts: list[Any] = [{"text": content}] if isinstance(content, str) else content
            for part in parts:
                self._content.append(str(part.get("text") or ""))
                # Mistral streams thinking as parts of the content, and refuses it in any field of a request.
                for thought in list_at(part, "thinking"):
                    self._reasoning_key = ""
                    self._reasoning.append(str(thought.get("text") or ""))
        for fragment in list_at(delta, "reasoning_details"):
            _join_detail(self._details, fragment)
        for key in ("reasoning_content", "reasoning"):
            if isinstance(delta.get(key), str) and delta[key]:
                self._reasoning_key = key
                self._reasoning.append(delta[key])
                break
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else ()
        for part in delta.get("tool_calls") or legacy:
            function = part.get("function") or {}
            name, arguments = str(function.get("name") or ""), function.get("arguments")
            piece = arguments if isinstance(arguments, str) else "" if arguments is None else dump(arguments)
            draft = self._draft_for(str(part["id"]) if part.get("id") else None, part.get("index"), name, piece)
            draft.name += name if name != draft.name else ""
            if piece:
                draft.pieces = [] if draft.placeholder else draft.pieces
                draft.pieces.append(piece)
                draft.placeholder = arguments == {}
            draft.extra = part.get("extra_content") or draft.extra

    def _draft_for(self, id: str | None, index: Any, name: str, piece: str) -> _PartialCall:
        """The call that a delta continues, or a new one. Engines reuse, omit and repeat both ids and indexes."""
        latest = self._drafts[::-1]
        same_id = [draft for draft in latest if id and draft.id == id]
        same_index = [draft for draft in same_id or latest if index is None or draft.index == index]
        draft = next(iter(same_index or same_id), None)
        if draft is not None and name and draft.name:
            another_id = id is not None and id != draft.id
            another_tool = name != draft.name and bool(draft.pieces or index is None or index != draft.index)
            once_more = bool(piece or index != draft.index) and draft.is_whole()
            draft = None if another_id or another_tool or once_more else draft
        if draft is None:
            if len(self._drafts) == limits.REPLY_CALLS:
                raise FaultError(f"the reply holds more than the limit of {limits.REPLY_CALLS:,} calls", "cut_off")
            self._drafts.append(draft := _PartialCall(id, index))
        draft.id, draft.index = draft.id or id, draft.index if index is None else index
        return draft

    def turn(self, seconds: float = 0.0, position: int = 0) -> Turn:
        """`position` enters the ids that are made up for calls without one, so that they differ between turns."""
        if not self._saw_delta:
            raise BrokenOff("the reply was empty: the stream held no delta", retry="yes")
        if self._finish is None:
            raise BrokenOff("the stream ended without a finish reason", retry="yes")
        finish = str(self._finish).lower().replace("max_tokens", "length").replace("model_length", "length")
        if finish not in _FINISHES:
            raise FaultError(f"the engine broke off the reply ({shorten(finish, 40)})", retry="yes")
        calls: dict[str, Call] = {}
        extras: dict[str, Any] = {}
        for number, draft in enumerate(self._drafts):
            call = Call(*map(whole_characters, (draft.id or "", draft.name, "".join(draft.pieces))))
            if calls.get(call.id) != call:  # LocalAI sends the same call again under several indexes.
                # A made-up id has nine letters and digits, the only form that Mistral's template accepts.
                id = call.id if call.id and call.id not in calls else f"call{position % 100:02}{number:03}"
                calls[id] = Call(id, call.name, call.arguments)
                extras |= {id: draft.extra} if _is_storable(draft.extra) else {}
        if finish == "tool_calls" and not (calls or any(self._content) or self._reasoning):
            raise FaultError("the engine announced a call and sent none", "malformed_call")
        content, reasoning = (whole_characters("".join(parts)) for parts in (self._content, self._reasoning))
        details = tuple(filter(_is_storable, self._details))
        turn = Turn(
            content, tuple(calls.values()), finish, reasoning, self._reasoning_key, extras, self._usage, seconds
        )
        return replace(turn, reasoning_details=details, chances=self._chances)


def _join_detail(details: list[dict[str, Any]], fragment: dict[str, Any]) -> None:
    """OpenRouter streams a block of reasoning in fragments, and the block's signature fits only its whole text."""
    last = details[-1] if details else {}
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(fragment.get("type", ""))
    if key and all(last.get(label) == fragment.get(label) for label in ("type", "index")) and not last.get("signature"):
        text = (last.get(key) or "") + (fragment.get(key) or "")
        last |= {name: value for name, value in fragment.items() if value} | {key: text}
    else:
        details.append(fragment)


def _read_usage(chunk: dict[str, Any], known: Usage) -> Usage:
    def tokens(*path: str) -> int | None:
        value = dig(chunk, *path)
        return value if type(value) is int and 0 <= value < 2**32 else None

    cached = (tokens("usage", "prompt_tokens_details", "cached_tokens"), tokens("timings", "cache_n"), known.cached)
    read = (tokens("timings", "cache_n") or 0) + (tokens("timings", "prompt_n") or 0)
    prompt = tokens("usage", "prompt_tokens") or known.prompt or read or None
    completion = tokens("usage", "completion_tokens") or tokens("timings", "predicted_n") or known.completion
    # Gemini counts its hidden reasoning only in the total.
    unlisted = max((tokens("usage", "total_tokens") or 0) - (prompt or 0) - (completion or 0), 0)
    return Usage(
        prompt=prompt,
        cached=next((count for count in cached if count is not None), None),
        completion=completion,
        reasoning=tokens("usage", "completion_tokens_details", "reasoning_tokens") or unlisted or None,
    )


def _read_chances(token: Any) -> Chances:
    """Empty for a token that cannot be read."""
    chances: Chances = {}
    alternatives = list_at(token, "top_logprobs")
    # llama.cpp spells out a control token that it has chosen, but gives it no text among the alternatives.
    same = "logprob" if dig(token, "id") is None else "id"
    blank = (other for other in alternatives if dig(other, "token") == "" and dig(other, same) == dig(token, same))
    for candidate in (next(blank, token), *alternatives):
        text, id, logprob = (dig(candidate, key) for key in ("token", "id", "logprob"))
        if not (isinstance(text, str) and isinstance(logprob, int | float) and logprob < 1):
            break
        # A token without text is known by its id, in a spelling that no other token begins with.
        chances.setdefault(text or ("" if id is None else f"\0{id}\0"), math.exp(max(logprob, -100)))
    return chances


def _is_storable(extra: Any) -> bool:
    try:
        check(extra)
    except ValueError:
        return False
    return extra is not None


async def read_reply(response: httpx.Response, assembler: Assembler) -> None:
    """Feeds a response's events to the assembler, or raises the FaultError that the response stands for."""
    response.stream = _Bounded(response.stream)
    if response.status_code != 200:
        await response.aread()
        raise read_error(response.status_code, response.text, seconds_to_wait(response.headers.get("retry-after")))
    if "application/json" in response.headers.get("content-type", ""):
        await response.aread()
        assembler.feed(response.text)
        return
    response.headers["content-type"] = "text/event-stream"  # Some proxies mislabel the stream.
    response.encoding = "utf-8"
    async for event in EventSource(response).aiter_sse():
        if event.event == "error":
            raise read_error(200, event.data)
        if event.data and event.data.strip() != "[DONE]" and event.event != "ping":
            assembler.feed(event.data)
            if assembler.break_off():
                return


class _Bounded(httpx.AsyncByteStream):
    """A response body that ends in a FaultError past the limit on replies."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > limits.REPLY_BYTES:
                limit = limits.REPLY_BYTES // limits.MB
                raise FaultError(f"the reply is larger than the limit of {limit} MB; lower 'max_tokens'")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
