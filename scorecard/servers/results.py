"""Turns a tool's result, as the server sent it, into the text of a tool message."""

import base64
import re
from contextlib import suppress
from typing import Any

from scorecard.jsontext import decoded, dump, mapping_at, stringify, strings

_TEXT_TYPE = re.compile(r"text/|application/(?:[\w.-]+[+-])?(?:json|xml|yaml|toml|sql|javascript)\b", re.IGNORECASE)
_IDENTITY = ("uri", "name", "title", "mimeType", "description")
_NOT_FOR_A_MODEL = ("type", "blob", "_meta", "annotations")
_WORD = re.compile(r"-?\d+(?:\.\d+)?|\w+")


def result_text(result: dict[str, Any]) -> str:
    """Every usable part of a result, even of one that breaks the protocol."""
    content = result.get("content")
    texts = [_block_text(block) for block in (content if isinstance(content, list) else [content]) if block is not None]
    structured = result.get("structuredContent", result.get("toolResult"))  # The first protocol used the second key.
    if structured is None:
        return "\n".join(texts)
    if not any(texts):
        return dump(structured)
    return "\n".join(texts if _carries(texts, structured) else [*texts, dump(structured)])


def _block_text(block: Any) -> str:
    """A tool message carries only text, so other content is replaced by a label that says what came."""
    if not isinstance(block, dict):
        return stringify(block)
    kind, fields = block.get("type", "text"), block | mapping_at(block, "resource")
    if kind not in ("image", "audio", "resource", "resource_link"):
        if "text" in fields:
            return stringify(fields["text"] or "")
        # Media of a kind that is newer than this code would otherwise fill the window with base64.
        skipped = (*_NOT_FOR_A_MODEL, "data") if "mimeType" in block else _NOT_FOR_A_MODEL
        return f"[{kind} {dump({key: value for key, value in block.items() if key not in skipped})}]"
    label = " ".join([kind, *(str(fields[key]) for key in _IDENTITY if fields.get(key))])
    text = fields.get("text") or _blob_text(fields)
    return f"[{label}]\n{text}" if text else f"[{label}]"


def _blob_text(resource: dict[str, Any]) -> str:
    """The text of a blob whose media type says that it is text."""
    if _TEXT_TYPE.match(str(resource.get("mimeType"))):
        with suppress(ValueError, TypeError):
            return base64.b64decode(resource.get("blob", "")).decode("utf-8-sig")
    return ""


def _carries(texts: list[str], structured: Any) -> bool:
    """Whether the texts hold every key and value of the structured content, in whatever layout."""
    if isinstance(structured, dict) and len(structured) == 1:
        # An SDK wraps a value that is no object in one key, which says nothing to a model.
        ((key, value),) = structured.items()
        structured = value if key == "result" or isinstance(value, str) else structured
    return _words(structured) <= _words([*texts, *map(decoded, texts)])


def _words(value: Any) -> set[str]:
    return {word.removesuffix(".0") for text in strings(value) for word in _WORD.findall(text.casefold())}
