"""Notices when an engine answered 200 to a prompt of which the model saw only a part.

Ollama makes a prompt fit in two steps. It drops the oldest messages, keeping system messages and the last message.
If that is not enough it cuts tokens: to the window, or in later versions to about half of it.
"""

import re
import string
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import httpx

from scorecard.backends.engines.native import ask, count, entries, message_text, native_request
from scorecard.jsontext import dig, estimate_tokens, mapping_at
from scorecard.records import Engine
from scorecard.records.engine_schemas import ollama_properties

Json = dict[str, Any]

KEPT_TOKENS = 16  # How far from half the window a cut may land, since the prompt's first tokens are kept.
MESSAGE_MARKUP = 32  # The most tokens that a template wraps around one message.
BEYOND_DOUBT = 1.8  # Our estimate never exceeds a real count of tokens by this factor.
CONFIRM_TIMEOUT = 120.0  # seconds; the prompt is usually in the engine's cache
SMALLEST_CUT = 128
USUAL_CUTS = frozenset(2**power + offset for power in range(11, 19) for offset in (-1, 0, 2))
PROSE = (string.ascii_letters + " ").encode()


async def was_cut(
    http: httpx.AsyncClient,
    base_url: str,
    engine: Engine,
    body: Json,
    prompt_tokens: int | None,
    previous_prompt_tokens: int | None,
    *,
    native: bool = False,
) -> bool:
    """Whether the engine cut this request's prompt or dropped messages from it.

    Sends a request only to Ollama, and only when the counts leave room for a cut. A `native` body is in Ollama's own
    form.
    """
    if engine.name in ("llama.cpp", "vllm", "embedded"):
        return False  # These engines refuse a prompt that does not fit.
    seen, before, window = count(prompt_tokens), count(previous_prompt_tokens), engine.window
    ask_ollama = partial(_ask_ollama, http, base_url, body, window, native=native)
    if window is None:
        return await _was_cut_to_unknown_window(ask_ollama, engine, body, seen)
    if seen is None:
        large = engine.name == "ollama" and _estimate(body) > window / 2
        return large and bool(await ask_ollama())
    if seen > window:
        return False  # The model was loaded again since, with a larger window.
    if seen >= window - 1:
        return True

    halved = abs(seen - window / 2) <= KEPT_TOKENS
    # Ollama drops a message only if it would not fit beside the messages that stay.
    droppable = _droppable(body)
    crowded = bool(droppable) and max(seen, before or 0) + max(map(_tokens_at_most, droppable)) > window
    if not (halved or crowded or (0.4 < seen / window < 0.6 and _estimate(body) > window)):
        return False

    expected = before + _estimate({"messages": _latest_turn(body)}) if before else _estimate(body)
    evident = seen < (before or 0) or expected > max(window, BEYOND_DOUBT * seen)
    if engine.name != "ollama":
        return evident and seen > window / 4  # A smaller count is more likely made up than cut.
    confirmed = await ask_ollama()
    if confirmed is None:
        return evident or expected > (0.6 * window if halved else window)
    # Older versions ignore the question and cut again, so their "it fits" does not outweigh plain evidence.
    return confirmed or evident


async def _was_cut_to_unknown_window(
    ask_ollama: Callable[[], Awaitable[bool | None]], engine: Engine, body: Json, seen: int | None
) -> bool:
    # Ollama's window stays unknown when it serves the model from the loaded weights of another name.
    may_be_cut = _droppable(body) or (seen or 0) >= SMALLEST_CUT
    if engine.name == "ollama" and may_be_cut and await ask_ollama():
        return True
    return seen in USUAL_CUTS and _estimate(body) > BEYOND_DOUBT * (seen or 0)


def _droppable(body: Json) -> list[Json]:
    return [message for message in entries(body, "messages")[:-1] if message.get("role") != "system"]


async def _ask_ollama(
    http: httpx.AsyncClient, base_url: str, body: Json, window: int | None, *, native: bool
) -> bool | None:
    """Whether the prompt overflows when Ollama is told not to truncate. None when it does not say."""
    # A client's options stay, because Ollama would load the model again for another num_ctx.
    options = (mapping_at(body, "options") if native else {}) | {"num_predict": 1}
    changes = {"stream": False, "truncate": False, "shift": False, "options": options}
    request = (body if native else native_request(body)) | changes
    status, answer = await ask(http, base_url, "/api/chat", request, timeout=CONFIRM_TIMEOUT)
    error = dig(answer, "error")
    if error and re.search(r"context[ _](length|size|window)|too long", str(error)[:1000], re.IGNORECASE):
        return True
    whole = count(dig(answer, "prompt_eval_count")) if status == 200 else None
    return None if whole is None or window is None else whole >= window - 1


def _written(message: Json) -> str:
    """A message's text and calls. Reasoning is left out, as many templates leave it out."""
    calls = entries(message, "tool_calls")
    return message_text(message) + "".join(
        f"{dig(call, 'function', 'name')} {dig(call, 'function', 'arguments')}" for call in calls
    )


def _latest_turn(body: Json) -> list[Json]:
    """The model's last reply and what has followed it."""
    messages = entries(body, "messages")
    replies = [index for index, message in enumerate(messages) if message.get("role") == "assistant"]
    return messages[replies[-1] if replies else -1 :]


def _tokens_at_most(message: Json) -> int:
    """Letters and spaces take at most a token for two; digits, signs and other scripts take one for each byte."""
    raw = (_written(message) + str(message.get("reasoning") or "")).encode(errors="replace")
    other = len(raw.translate(None, PROSE))
    images = sum("image_url" in part for part in entries(message, "content"))
    markup = MESSAGE_MARKUP * (1 + len(entries(message, "tool_calls")))
    return other + (len(raw) - other) // 2 + markup + 4096 * images


def _estimate(body: Json) -> int:
    """The tokens of what Ollama shows a model. Padding, which tokenizers pack tightly, counts for little."""
    tokens = sum(len(re.sub(r"(\W)\1{3,}", r"\1", _written(message))) // 4 + 4 for message in entries(body, "messages"))
    for tool in entries(body, "tools"):
        function = tool.get("function")
        schema = dig(function, "parameters")
        shown = [dig(function, "name"), dig(function, "description"), dig(schema, "$defs")]
        for field in (schema, *ollama_properties(schema)):
            names = dig(field, "properties")
            keys = ("type", "required", "items") + (() if field is schema else ("description", "enum"))
            shown.append({key: value for key in keys if (value := dig(field, key))})
            shown += list(names) if isinstance(names, dict) else []
        tokens += estimate_tokens(shown)
    return tokens
