"""Compares a value that a model sent with what the author expects."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from scorecard.errors import suggest
from scorecard.grade.pairing import pair
from scorecard.jsontext import dump
from scorecard.records.fields import as_list, as_text
from scorecard.records.schema import ABSENT, Shape, read_as
from scorecard.text import comparable, has_pattern
from scorecard.text.reading import is_within, whole_value

MATCHERS = frozenset(
    {"$one_of", "$all", "$not", "$any", "$unordered", "$optional", "$absent", "$closed"}
    | {"$contains", "$regex", "$between", "$loose"}
)
ANY_SHAPE = Shape([], None)
_LOOSE = str.maketrans({"'": '"'} | dict.fromkeys(" ,./-_*^"))


def matches(expected: Any, actual: Any, shape: Shape = ANY_SHAPE) -> bool:
    """Whether `actual`, which may be ABSENT, meets `expected`. Leaving a value out equals its default."""
    if _meets(expected, actual, shape):
        return True
    if shape.default is ABSENT:
        return False
    if actual is ABSENT:
        return _meets(expected, shape.default, shape)
    return same(actual, shape.default) and _meets(expected, ABSENT, shape)


def mismatches(expected: Mapping[str, Any], actual: dict[str, Any], shape: Shape) -> Iterator[str | None]:
    """The names of the arguments that fall short. None stands for a failed matcher over the arguments as a whole."""
    for key, wanted in expected.items():
        if key == "$closed" and isinstance(wanted, dict):
            yield from mismatches({**wanted, "$closed": True}, actual, shape)
        elif key == "$closed":
            unlisted = (name for name in actual if wanted and name not in expected)
            yield from (name for name in unlisted if not same(actual[name], shape.child(name).default))
        elif key in MATCHERS:
            if not _passes(key, wanted, actual, shape):
                yield None
        elif not matches(wanted, actual.get(key, ABSENT), shape.child(key)):
            yield key


def same(a: Any, b: Any) -> bool:
    """Equality by JSON type: true is not 1, and 5.0 is 5."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(value, b[key]) for key, value in a.items())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def _meets(expected: Any, actual: Any, shape: Shape) -> bool:
    if isinstance(expected, dict):
        if expected and expected.keys() <= MATCHERS - {"$closed"}:
            if actual is ABSENT and "$optional" in expected:
                return True
            return all(_passes(name, operand, actual, shape) for name, operand in expected.items())
        return isinstance(actual, dict) and not list(mismatches(expected, actual, shape))
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(expected) == len(actual)
            and all(_meets(item, actual[i], shape.child(i)) for i, item in enumerate(expected))
        )
    wanted = read_as(expected, shape)
    if isinstance(expected, bool) and isinstance(wanted, str) and isinstance(actual, str):
        return wanted == actual.lower()  # YAML does not say whether the author wrote True or true.
    return same(wanted, actual)


def _passes(matcher: str, operand: Any, actual: Any, shape: Shape) -> bool:
    match matcher:
        case "$absent":
            return bool((actual is ABSENT) == operand)
        case "$optional":
            choices = _choices(operand) if _is_single(shape) else [operand]
            return actual is ABSENT or _passes("$one_of", choices, actual, shape)
        case "$one_of":
            return any(_meets(choice, actual, shape) for choice in operand)
        case "$all":
            return all(matches(part, actual, shape) or _is_item(part, actual, shape) for part in operand)
        case "$not":
            is_listed = _is_item(operand, actual, shape)
            return not (is_listed or any(matches(choice, actual, shape) for choice in _choices(operand)))
        case _ if actual is ABSENT:
            return False
        case "$any" if isinstance(actual, list):
            return any(_meets(one, item, shape.child(i)) for one in _choices(operand) for i, item in enumerate(actual))
        case "$any":
            return "array" not in shape.types and _passes("$one_of", _choices(operand), actual, shape)
        case "$contains":
            text = comparable(actual if isinstance(actual, str) else dump(actual))
            return all(comparable(as_text(part)) in text for part in as_list(operand))
        case "$regex":
            text = actual if "string" in shape.types else as_text(actual)
            return isinstance(text, str) and has_pattern(text, as_text(operand))
        case "$loose":
            return isinstance(actual, str) and _loosen(as_text(operand)) == _loosen(actual)
        case "$between":
            return _is_between(operand, actual, shape)
        case _:  # $unordered
            size = len(operand)
            if not isinstance(actual, list) or len(actual) != size:
                return False
            return len(pair(size, size, lambda i, j: _meets(operand[i], actual[j], shape.child(j)))) == size


def _is_single(shape: Shape) -> bool:
    return bool(shape.types) and "array" not in shape.types


def _choices(operand: Any) -> list[Any]:
    """A list where one value belongs stands for itself, and for each of its items."""
    return [operand, *operand] if isinstance(operand, list) else [operand]


def _is_item(written: Any, actual: Any, shape: Shape) -> bool:
    """A plain value never equals a list, so it is sought among the list's items."""
    return not isinstance(written, dict | list) and isinstance(actual, list) and _passes("$any", written, actual, shape)


def _loosen(text: str) -> str:
    return comparable(text).translate(_LOOSE)


def _is_between(bounds: list[Any], actual: Any, shape: Shape) -> bool:
    low, high, text = map(as_text, (*bounds, actual))
    if not all(isinstance(value, str) for value in (low, high, text)):
        return False
    if not (whole_value(low) and whole_value(high)):
        return all(isinstance(value, str) for value in (*bounds, actual)) and bool(low <= text <= high)
    # A string is read by its value only if the schema or the bounds ask for a string.
    is_read = not isinstance(actual, str) or "string" in shape.types or isinstance(bounds[0], str)
    return is_read and is_within(low, high, whole_value(text))


def check_matchers(expected: Any, shape: Shape | None) -> None:
    """Raises ValueError for an expectation that cannot be evaluated. `shape` is None where it is unknown."""
    if isinstance(expected, list):
        for position, item in enumerate(expected):
            check_matchers(item, shape and shape.child(position))
    for key, operand in expected.items() if isinstance(expected, dict) else ():
        if key in MATCHERS:
            _check_operand(key, operand, shape or ANY_SHAPE)
            for inner in operand if key in ("$one_of", "$all") else [operand]:
                check_matchers(inner, shape.child(0) if shape and key == "$any" else shape)
        elif key.startswith("$") and shape and key not in shape.properties:
            raise ValueError(f"'{key}' is not a matcher. {suggest(key, sorted(MATCHERS))}")
        else:
            check_matchers(operand, shape and shape.child(key))


def _check_operand(matcher: str, operand: Any, shape: Shape) -> None:
    is_list, is_text = isinstance(operand, list), isinstance(as_text(operand), str)
    match matcher:
        case "$one_of" | "$all" if not (is_list and operand):
            wanted = "a list of at least one value"
        case "$all" if _is_single(shape) and sum(not isinstance(part, dict) for part in operand) > 1:
            raise ValueError("no value equals several others. Use '$one_of' for any one, or '$contains' for parts.")
        case "$unordered" if _is_single(shape):
            raise ValueError("'$unordered' is for a list, and this is one value. Use '$one_of' or '$contains'.")
        case "$regex" | "$between" if shape.types - {"null"} == {"array"}:
            raise ValueError(f"'{matcher}' is for one value, and this is a list. Put it inside '$any'.")
        case "$unordered" if not is_list:
            wanted = "a list"
        case "$between" if not (is_list and len(operand) == 2 and _is_between(operand, operand[0], ANY_SHAPE)):
            wanted = "[lowest, highest]: two numbers, dates or times"
        case "$absent" if not isinstance(operand, bool):
            wanted = "true or false"
        case "$closed" if not isinstance(operand, bool | dict):
            wanted = "true, or the mapping to close"
        case "$contains" if {type(as_text(part)) for part in as_list(operand)} != {str}:
            wanted = "some text, or a list of texts"
        case "$loose" | "$regex" if not is_text:
            wanted = "text"
        case "$regex":
            try:
                re.compile(as_text(operand))
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"'$regex' does not compile: {error}. Correct the pattern.") from None
            return
        case _:
            return
    raise ValueError(f"'{matcher}' takes {wanted}, not {dump(operand)[:60]}.")
