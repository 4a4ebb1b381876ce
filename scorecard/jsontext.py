"""JSON as the wire and the fingerprints need it: compact, in key order, and strict."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from scorecard import limits

dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def stringify(value: Any) -> str:
    """A text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else dump(value)


def hash_of(value: Any) -> str:
    """A short hash. It depends on the order of keys, because that order can change a model's reply."""
    return hashlib.sha256(dump(value).encode(errors="surrogatepass")).hexdigest()[:16]


def parse(text: str | bytes) -> Any:
    """The value of standard JSON. Raises ValueError for NaN, infinity, half a character or deep nesting."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(f"it nests deeper than {limits.NESTING} levels") from None
    check(value)
    return value


def decoded(text: str) -> Any:
    """The value of a JSON text, or else the text itself."""
    try:
        return parse(text)
    except ValueError:
        return text


def check(value: Any, depth: int = 0) -> None:
    """Raises ValueError unless `value` can be written as standard JSON, within the nesting limit."""
    if isinstance(value, str):
        if not value.isascii() and whole_characters(value) != value:
            raise ValueError("it holds half of a Unicode surrogate pair")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("it holds a number that is not finite")
    elif isinstance(value, dict | list):
        if depth >= limits.NESTING:
            raise ValueError(f"it nests deeper than {limits.NESTING} levels")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check(item, depth + 1)


def whole_characters(text: str) -> str:
    """Joins the surrogate pairs that a stream has split, and replaces lone halves, which UTF-8 cannot encode."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def strings(value: Any) -> Iterator[str]:
    """Every key and scalar in a JSON value, as text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    else:
        yield stringify(value)


def map_strings(value: Any, change: Callable[[str], str], *, skip: frozenset[str] = frozenset()) -> Any:
    """A copy with `change` applied to each string value, except beneath the keys in `skip`."""
    if isinstance(value, dict):
        return {k: v if k in skip else map_strings(v, change, skip=skip) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change, skip=skip) for item in value]
    return change(value) if isinstance(value, str) else value


def dig(value: Any, *keys: str | int) -> Any:
    """The value beneath these keys, or None where the JSON has another shape."""
    for key in keys:
        if isinstance(value, list) and isinstance(key, int):
            value = dict(enumerate(value))
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Any, key: str) -> list[Any]:
    """The list under a key, or an empty list where the JSON has another shape."""
    return found if isinstance(found := dig(value, key), list) else []


def mapping_at(value: Any, key: str) -> dict[str, Any]:
    """The object under a key, or an empty object where the JSON has another shape."""
    return found if isinstance(found := dig(value, key), dict) else {}


def estimate_tokens(value: Any) -> int:
    """A quarter of the characters of `value` as compact JSON, or 0 if it is too deep to be written."""
    try:
        return len(dump(value)) // 4
    except (RecursionError, ValueError):
        return 0
