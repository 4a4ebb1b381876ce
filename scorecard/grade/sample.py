"""Finds a plain value that meets an expectation, to show a person or a model what was wanted."""

import re
from collections.abc import Iterator
from typing import Any

from scorecard.grade.match import MATCHERS, matches
from scorecard.records.schema import ABSENT, Shape, read_as

MOST_WORDS = 200


def sample(expected: Any, shape: Shape, prompt: str) -> Any:
    """A value that passes, or ABSENT if none is needed or found. A pattern is tried on the words of the prompt."""
    return next((value for value in _guesses(expected, shape, prompt) if matches(expected, value, shape)), ABSENT)


def _guesses(expected: Any, shape: Shape, prompt: str) -> Iterator[Any]:
    if isinstance(expected, list):
        items = [sample(item, shape.child(position), prompt) for position, item in enumerate(expected)]
        yield from [] if ABSENT in items else [items]
    elif not isinstance(expected, dict):
        yield read_as(expected, shape)
    elif isinstance(expected.get("$closed"), dict):
        yield from _guesses(expected["$closed"], shape, prompt)
    elif not expected or not expected.keys() <= MATCHERS:
        values = {key: sample(item, shape.child(key), prompt) for key, item in expected.items() if key not in MATCHERS}
        yield {key: value for key, value in values.items() if value is not ABSENT}
    else:
        for matcher, operand in expected.items():
            yield from _from_matcher(matcher, operand, shape, prompt)


def _from_matcher(matcher: str, operand: Any, shape: Shape, prompt: str) -> Iterator[Any]:
    match matcher:
        case "$one_of" | "$all" | "$between":
            yield from (value for option in operand for value in _guesses(option, shape, prompt))
        case "$any":
            yield from _guesses([operand], shape, prompt)
        case "$unordered" | "$loose":
            yield from _guesses(operand, shape, prompt)
        case "$contains":
            text = " ".join(map(str, operand if isinstance(operand, list) else [operand]))
            yield [text] if "array" in shape.types else text
        case "$regex":
            yield from re.findall(r'(?<=")[^"]+(?=")', prompt)
            words = [word.rstrip(".,;:!?") for word in prompt.split()[:MOST_WORDS]]
            yield from (" ".join(words[start : start + size]) for size in (1, 2, 3) for start in range(len(words)))
