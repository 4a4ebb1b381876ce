"""Messages and tools in the form that every engine takes, also where they were written in Anthropic's."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any

from pydantic import AfterValidator

from scorecard.jsontext import decoded, dig, dump, mapping_at, parse, stringify
from scorecard.records import Listing, Message
from scorecard.records.fields import Several
from scorecard.records.registry import read_listing

_CHAT_PARTS = ("text", "image_url", "input_audio", "file", "refusal")
_THINKING = ("thinking", "redacted_thinking")


def as_chat(message: Message) -> Iterator[Message]:
    """A chat message stays as it is. Raises ValueError for a block that no chat message can carry."""
    content = message.get("content")
    blocks = [content] if isinstance(content, dict) else content
    if not isinstance(blocks, list) or all(dig(block, "type") in _CHAT_PARTS for block in blocks):
        yield message | {"content": blocks} if isinstance(content, dict) else message
        return
    kept = (block for block in blocks if block is not None and dig(block, "type") not in _THINKING)
    try:
        for are_results, group in groupby(kept, lambda block: dig(block, "type") == "tool_result"):
            run = list(group)
            yield from map(_result, run) if are_results else [_said(message, run)]
    except (KeyError, TypeError) as error:
        lack = f"has no {error}" if isinstance(error, KeyError) else "is not in Anthropic's form"
        raise ValueError(f"a block of 'content' {lack}; correct it") from None


def listing_in(tools: list[Any]) -> Listing:
    """The `tools` of a request as a server would list them. Raises ValueError past the limit on tools."""
    entries = []
    for tool in (mapping_at(tool, "function") or tool for tool in tools):
        schema = schema_of(tool) or {}
        schema = {"type": "object", **schema} if isinstance(schema, dict) and "type" not in schema else schema
        entries.append({"name": dig(tool, "name"), "description": dig(tool, "description"), "inputSchema": schema})
    return read_listing(entries)


def schema_of(tool: Any) -> Any:
    """None for a tool of a request that gives no schema. A trace may hold the schema as text."""
    tool = mapping_at(tool, "function") or tool
    schema = next(filter(None, (dig(tool, key) for key in ("parameters", "input_schema", "inputSchema"))), None)
    return decoded(schema) if isinstance(schema, str) else schema


def _said(message: Message, blocks: list[Any]) -> Message:
    uses = [block for block in blocks if dig(block, "type") == "tool_use"]
    if uses and message.get("role") != "assistant":
        raise ValueError("only the assistant can have a 'tool_use' block; correct the 'role'")
    parts = [_part(block) for block in blocks if block not in uses]
    content = parts if any("image_url" in part for part in parts) else "\n\n".join(part["text"] for part in parts)
    calls = [_call(use) for use in uses]
    return message | {"content": content} | ({"tool_calls": calls} if calls else {})


def _call(use: dict[str, Any]) -> dict[str, Any]:
    arguments = stringify(use.get("input") or {})
    return {"id": use["id"], "type": "function", "function": {"name": use["name"], "arguments": arguments}}


def _part(block: Any) -> dict[str, Any]:
    match block:
        case str(text) | {"type": "text", "text": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "image", "source": {"url": str(url)}} | {"type": "image_url", "image_url": {"url": str(url)}}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "image", "source": {"media_type": str(kind), "data": str(data)}}:
            return {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}}
    raise ValueError(f"this block of type {dump(dig(block, 'type'))} cannot be sent to a model; write it as text")


def _result(block: dict[str, Any]) -> Message:
    content = block.get("content", "")
    parts = [_part(part) for part in (content if isinstance(content, list) else [content or ""])]
    if any("image_url" in part for part in parts):
        raise ValueError("a 'tool_result' can hold only text; describe its image in words")
    text = "\n".join(part["text"] for part in parts)
    # A chat message has no error flag, so the text has to say that the call failed.
    unsaid = block.get("is_error") and not text.lower().startswith("error")
    return {"role": "tool", "tool_call_id": block["tool_use_id"], "content": f"Error: {text}" if unsaid else text}


def _sendable(message: dict[str, Any]) -> dict[str, Any]:
    """A broken history is refused here, because an engine's error about it would be charged to the model."""
    if message.get("role") not in ("system", "user", "assistant", "tool"):
        raise ValueError("each message needs a 'role': system, user, assistant or tool")
    try:
        for function in (call["function"] for call in message.get("tool_calls") or ()):
            function["arguments"] = stringify(function["arguments"])
            parse(function["arguments"])
    except (KeyError, TypeError, ValueError):
        raise ValueError("each of 'tool_calls' needs a 'function' whose 'arguments' are JSON") from None
    list(as_chat(message))  # A block that cannot be converted is refused here, at the line of its message.
    return message


History = Annotated[
    Several[Annotated[Message, AfterValidator(_sendable)]],
    AfterValidator(lambda messages: tuple(chat for message in messages for chat in as_chat(message))),
]
