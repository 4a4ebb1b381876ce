"""Saves what it can of a message that the SDK cannot parse. The SDK would drop it, and leave its request waiting."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mcp import types

from scorecard.jsontext import dig, stringify

_ID = r'"id"\s*:\s*(-?\d{1,20}|"[^"\\\x00-\x1f]*")'
_VERSION = r'"jsonrpc"\s*:\s*"2\.0"'
# The SDKs write the id either before the outcome or after it.
_ID_FIRST = re.compile(rf'\s*\{{\s*(?:{_VERSION}\s*,\s*)?{_ID}\s*,\s*(?:{_VERSION}\s*,\s*)?"(?:result|error)"')
_ID_LAST = re.compile(rf"{_VERSION}\s*,\s*{_ID}\s*\}}\s*$")


def readings(text: str) -> Iterator[Any]:
    """What the text may stand for, the most faithful first. Noise on a server's stdout has no reading."""
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        if found := _ID_FIRST.match(text) or (re.match(r'\s*\{\s*"(?:result|error)"', text) and _ID_LAST.search(text)):
            yield _unreadable(found[1][1:-1] if found[1].startswith('"') else int(found[1]), "is not valid JSON")
        return
    yield message
    if not _is_reply(message):
        return
    reply = {"jsonrpc": "2.0", "id": message["id"]}
    if error := message.get("error"):
        code, words = dig(error, "code"), stringify(dig(error, "message") or error)
        is_told = code is None or type(code) is int or str(code) in words
        mended = {"code": code if type(code) is int else types.INTERNAL_ERROR, "data": error}
        yield reply | {"error": mended | {"message": words if is_told else f"{code}: {words}"}}
    else:
        yield reply | {"result": message.get("result")}
    yield _unreadable(message["id"], "has no result that can be read")


def _is_reply(message: Any) -> bool:
    """A line of a JSON log may have an id and an error too, but it has other keys beside them."""
    if type(dig(message, "id")) not in (int, str) or "method" in message:
        return False
    return "jsonrpc" in message or {"id"} < message.keys() <= {"id", "result", "error"}


def _unreadable(id: int | str, why: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": types.PARSE_ERROR, "message": f"The server's reply {why}."}}
