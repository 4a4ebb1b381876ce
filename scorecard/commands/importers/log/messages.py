"""Reads a logged message, whichever API it was written for, and notes whatever in it could not be understood."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scorecard.jsontext import dig, dump, list_at, mapping_at
from scorecard.project.messages import as_chat
from scorecard.records import Message
from scorecard.text import shorten

NOT_KEPT = "[The log does not hold this result.]"
_ATTACHMENT = "[attachment]"  # It stands for an image, a document or the like in the history of a later request.
_ROLES = {"developer": "system", "human": "user", "model": "assistant", "ai": "assistant", "function": "tool"}
_MEDIA = re.compile(r"(?i)image|audio|video|document|file|blob|^uri$|^inline_?data$")
_ABOUT_A_CALL = re.compile(r"(?i)tool|function|call|result|response")
_CALLING = re.compile(r"(?i)tool(?!s$|_?choice)|function_?call|invocation")
# Open WebUI writes its model's thoughts and calls into the text of the reply, as cards.
_CARD = re.compile(r'<details\s+type="([\w-]{1,40})".*?(?:</details>|\Z)', re.DOTALL)
# Claude Code puts these words in the place of a result.
_REJECTED = "The user doesn't want to "
_STUB = re.compile(
    r"\s*(<persisted-output>|\[Old tool result content cleared]|Error: result \(.{1,40}\) exceeds maximum)"
)


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why the log cannot tell what the request that is in progress should expect."""

    reason: str  # It follows "Left out 2 requests that".
    only_without_calls: bool = False  # The calls that were made still count, but their absence shows nothing.


def read_message(message: Any) -> Iterator[Message | Doubt]:
    """Chat messages that hold only text, calls and results. Raises ValueError for something that is no message."""
    kind, role = dig(message, "type"), str(dig(message, "role")).strip().lower()
    if kind in ("function_call", "reasoning", "function_call_output"):  # OpenAI's Responses API has these items.
        role, parts = "user" if kind == "function_call_output" else "assistant", list(_blocks(message))
    elif (role := _ROLES.get(role, role)) in ("system", "user", "assistant", "tool"):
        parts = list(_parts(message, role))
    elif isinstance(kind, str) and dig(message, "role") is None:
        role, parts = "assistant", [_unknown(kind)]
    else:
        raise ValueError("each message needs a 'role': system, user, assistant or tool")
    yield from as_chat({"role": role, "content": [part for part in parts if not isinstance(part, Doubt)]})
    if role != "system":
        yield from (part for part in parts if isinstance(part, Doubt))


def decoded(value: Any) -> Any:
    """The list or object that a text holds as JSON, and any other value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value
    except ValueError:
        return value


def _unknown(form: str) -> Doubt:
    return Doubt(f"held something in a form that is not known ({shorten(form, 40)})")


def _parts(message: Message, role: str) -> Iterator[dict[str, Any] | Doubt]:
    content = message.get("parts") or message.get("content")
    if role == "tool" and "parts" not in message:
        content = {"type": "tool_result", "id": message.get("tool_call_id"), "content": content}
    parts = [*_blocks(content), *_blocks([{"type": "image"}] if message.get("images") else None)]
    if role != "assistant":
        yield from parts
        return
    given = decoded(message.get("tool_calls")) or []
    for call in filter(None, [*(given if isinstance(given, list) else [given]), message.get("function_call")]):
        function = mapping_at(call, "function") or call
        is_known = isinstance(function, dict) and "name" in function
        parts += (
            _blocks({"id": call.get("id"), **function, "type": "tool_use"}) if is_known else [_unknown("tool_calls")]
        )
    for part in parts:
        if isinstance(part, dict) and "text" in part:
            cards = (kind for kind in _CARD.findall(part["text"]) if kind != "reasoning")
            yield from (_unknown(f'<details type="{kind}">') for kind in cards)
            part["text"] = _CARD.sub("", part["text"])
        yield part
    if not any(dig(part, "type") == "tool_use" for part in parts):
        yield from map(_unknown, _keys_about_calls(message))
    if (finish := message.get("finish_reason") or message.get("stop_reason")) in ("length", "max_tokens"):
        yield Doubt("got a reply that was cut short", only_without_calls=True)
    elif finish in ("error", "content_filter"):
        yield Doubt("got a reply that the engine broke off", only_without_calls=True)
    elif _CALLING.match(str(finish)):
        yield Doubt("got a call that the log does not hold", only_without_calls=True)


def _keys_about_calls(message: Message) -> Iterator[str]:
    """Some frameworks keep calls under a key of their own, such as toolInvocations or additional_kwargs.tool_calls."""
    inner = (value for key, value in message.items() if isinstance(value, dict) and key not in ("content", "usage"))
    for holder in (message, *inner):
        held = (key for key, value in holder.items() if isinstance(found := decoded(value), list | dict) and found)
        yield from filter(_CALLING.search, held)


def _blocks(content: Any) -> Iterator[dict[str, Any] | Doubt]:
    """Anthropic's blocks, from those and from the parts of OpenAI and of OpenTelemetry."""
    for block in filter(None, content if isinstance(content, list) else [content]):
        if not isinstance(block, dict):
            yield _unknown("a list in a list") if isinstance(block, list) else {"type": "text", "text": str(block)}
            continue
        # Gemini's parts have no type, and are named by the key that holds their content.
        keys = (key for key, value in block.items() if value and not key.startswith("thought"))
        kind = "thinking" if block.get("thought") is True else str(block.get("type") or next(keys, "text"))
        id = str(next(filter(None, map(block.get, ("tool_use_id", "call_id", "id"))), ""))
        if "type" in block and kind.endswith(("tool_use", "tool_call", "function_call")):
            prefix = f"mcp__{block['server_name']}__" if "server_name" in block else ""
            name = f"{prefix}{block.get('name') or ''}".strip()
            arguments = decoded(block.get("input") or block.get("arguments") or block.get("args"))
            yield {"type": "tool_use", "id": id, "name": name, "input": arguments}
        elif "type" in block and kind.endswith(("tool_result", "tool_call_response", "function_call_output")):
            returned = next((block[key] for key in ("content", "response", "result", "output") if key in block), "")
            failed, text = block.get("is_error") or dig(returned, "isError"), _result(returned)
            text = NOT_KEPT if _STUB.match(text) else text
            yield {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
            if text.startswith(_REJECTED):
                yield Doubt("led to a call that the user rejected")
        elif kind.endswith("text") or kind == "refusal":
            words = block.get("text") or block.get("content") or block.get(kind) or ""
            is_nested = isinstance(words, dict | list)
            yield {"type": "text", "text": _ATTACHMENT if is_nested else str(words)}
            yield from [_unknown(f"{kind} that is no string")] if is_nested else []
        elif _MEDIA.search(kind) and not _ABOUT_A_CALL.search(kind):
            yield {"type": "text", "text": _ATTACHMENT}
            yield Doubt("came with an image or a file")
        elif not kind.endswith(("thinking", "reasoning")):
            # A part that may be a call or its result must not pass for a new request of the user.
            yield from [] if _ABOUT_A_CALL.search(kind) else [{"type": "text", "text": _ATTACHMENT}]
            yield _unknown(kind)


def _result(returned: Any) -> str:
    """The text of a result, which may be plain, blocks, an MCP result or any JSON."""
    blocks = list_at(returned, "content") or returned
    if isinstance(blocks, list) and any(dig(block, "type") in ("text", "input_text", "image") for block in blocks):
        parts = (dig(next(_blocks([block]), None), "text") for block in blocks if block)
        return "\n".join(_ATTACHMENT if part is None else part for part in parts)
    return returned if isinstance(returned, str) else "" if returned is None else dump(returned)
