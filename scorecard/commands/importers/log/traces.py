"""The calls to a model in an OpenTelemetry trace, which is exported as OTLP or as Jaeger's JSON."""

import re
from collections.abc import Iterator
from typing import Any

from scorecard.commands.importers.log.chats import Chat, read_chat
from scorecard.commands.importers.log.messages import decoded
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dig, list_at, mapping_at

# The keys that lead from the top of an export to its spans. Tempo still writes the earlier names of OTLP.
_LEVELS = (
    "data",
    "trace",
    "result",
    "batches",
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
)
_LISTS = ("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.tool.definitions")
_BLOCKS = re.compile(r'\s*\[\s*\{\s*"(?:type|text|content|id|role)"')  # how a list of blocks begins, as JSON


def find_spans(value: Any) -> Iterator[Any]:
    for item in value if isinstance(value, list) else [value]:
        yield from list_at(item, "spans")
        for level in _LEVELS:
            if inner := dig(item, level):
                yield from find_spans(inner)


def read_span(span: Any, place: Place) -> Chat | None:
    """The conversation so far, if the span is a call to a model and its content was recorded.

    Raises BadInput if that content is damaged, as by an exporter's limit on the length of an attribute.
    """
    attributes = _attributes(span)
    for event in list_at(span, "events"):  # The conventions let an event carry the content in the span's place.
        attributes |= _attributes(event)
    attributes |= {
        key: decoded(attributes[key]) for key in (*_LISTS, "gen_ai.system_instructions") if key in attributes
    }
    for key, value in attributes.items():
        if _is_damaged(key, value):
            raise BadInput(f"{key} is cut short or damaged.", place)
    if messages := attributes.get("gen_ai.input.messages"):
        replies = attributes.get("gen_ai.output.messages")
    else:
        messages, replies = _numbered(attributes, "gen_ai.prompt"), _numbered(attributes, "gen_ai.completion")
    if not messages:
        return None
    reply = [{"role": "assistant", **reply} for reply in (replies or [])[:1]]  # Further replies are alternatives.
    tools = attributes.get("gen_ai.tool.definitions") or _numbered(attributes, "llm.request.functions")
    return read_chat([*messages, *reply], place, attributes.get("gen_ai.system_instructions"), tools)


def _is_damaged(key: str, value: Any) -> bool:
    if key in _LISTS:
        return bool(value) and not (isinstance(value, list) and all(isinstance(item, dict) for item in value))
    may_be_blocks = key == "gen_ai.system_instructions" or re.fullmatch(r"gen_ai\.completion\.\d+\.content", key)
    return bool(may_be_blocks and isinstance(text := decoded(value), str) and _BLOCKS.match(text))


def _attributes(holder: Any) -> dict[str, Any]:
    tags = {str(dig(tag, "key")): dig(tag, "value") for tag in list_at(holder, "tags")}
    return tags | mapping_at(holder, "attributes") | _pairs(list_at(holder, "attributes"))


def _pairs(pairs: list[Any]) -> dict[str, Any]:
    return {str(dig(pair, "key")): _unwrapped(mapping_at(pair, "value")) for pair in pairs}


def _unwrapped(wrapped: Any) -> Any:
    """OTLP wraps each value in an object whose one key names its type, and writes integers as text."""
    match wrapped:
        case {"arrayValue": array}:
            return [_unwrapped(item) for item in list_at(array, "values")]
        case {"kvlistValue": mapping}:
            return _pairs(list_at(mapping, "values"))
        case {"intValue": str(digits)} if digits.removeprefix("-").isdecimal() and len(digits) <= 20:
            return int(digits)
    return next(iter(wrapped.values()), None) if isinstance(wrapped, dict) else None


def _numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that older instrumentations flatten into attributes such as gen_ai.prompt.2.tool_calls.0.name."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        number, _, name = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(prefix) and number.isdecimal() and len(number) < 10:
            items.setdefault(int(number), {})[name] = value
    return [_rebuilt(item) for _, item in sorted(items.items())]


def _rebuilt(item: dict[str, Any]) -> dict[str, Any]:
    """Content that was a list of blocks is stored as JSON, which a user's or a tool's own JSON must not pass for."""
    content = decoded(item.get("content"))
    kinds = [str(dig(block, "type")) for block in content] if isinstance(content, list) else []
    are_blocks = any(re.fullmatch(r"text|tool[_-](use|call|result)", kind) for kind in kinds)
    return item | {"tool_calls": _numbered(item, "tool_calls")} | ({"content": content} if are_blocks else {})
