"""Finds a `pick` from examples: texts of results, each with a value that has to be taken from it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from scorecard.adapter.picking import PickError, distinct, documents, pick
from scorecard.commands.fit.rules.quoting import is_public
from scorecard.jsontext import dump, stringify

Example = tuple[str, Any]

EXAMPLES_TO_GUESS_FROM = 3
_VALUES = (r"\S+", r"[\w-]+", r".+?")
_SEPARATORS = "|\t,;"
_LABEL = re.compile(r"(?:[^\W\d]+\W{1,4}|[^\w\s]{1,2} ?)$")  # as in "id: ", "[FILE] " or "#"
_MARK = re.compile(r" ?[^\w\s]")


def induce(examples: Sequence[Example]) -> str | None:
    """The pattern that finds each example's value earliest, and the least besides. None if no pattern finds all."""
    guesses = dict.fromkeys(guess for example in examples[:EXAMPLES_TO_GUESS_FROM] for guess in _guesses(*example))
    costs = {}
    for guess in filter(is_public, guesses):  # A guess quotes a part of the result.
        with suppress(PickError, ValueError):
            found = [(values_of(guess, text), stringify(value)) for text, value in examples]
            ranks = sum(values.index(value) for values, value in found)
            # Of equals, the first guess wins. It has the most context, so it takes nothing from "No results".
            costs[guess] = ranks, sum(len(values) for values, _ in found)
    return min(costs, key=costs.__getitem__, default=None)


def values_of(pattern: str, text: str) -> list[str]:
    return [stringify(value) for value in distinct(pick(pattern, text))]


def _guesses(text: str, value: Any) -> Iterator[str]:
    wanted = stringify(value)
    for document in documents(text):
        yield from (f"${path}" for path in _paths(document, wanted))
    for line in text.splitlines():
        if found := re.search(whole(wanted), line):
            before, after = line[: found.start()], line[found.end() :]
            if not before and not after:
                yield ".+"
            yield from (f"{a}({b}){c}" for a, c, b in product(_starts(before), _ends(after), _VALUES))
            return


def whole(value: str) -> str:
    """A pattern for the value where it is no part of a longer word."""
    return rf"(?<![\w-]){re.escape(value)}(?![\w-])"


def _paths(node: Any, wanted: str) -> Iterator[str]:
    """Each way to the value, through any item of the lists that lie on it."""
    if isinstance(node, list):
        yield from (f"[*]{path}" for item in node for path in _paths(item, wanted))
    elif isinstance(node, dict):
        for key, item in node.items():
            step = f".{key}" if key.isascii() and key.isidentifier() else f"[{dump(key)}]"
            yield from (step + path for path in _paths(item, wanted))
    elif stringify(node) == wanted:
        yield ""


def _starts(before: str) -> Iterator[str]:
    """What may come before the value in every line: nothing, a label, or some fields."""
    if not before.strip():
        yield r"^\s*" if before else "^"
    for separator in _SEPARATORS:
        if before.rstrip(" ").endswith(separator):
            mark = _literal(separator)
            yield f"^(?:[^{mark}]*{mark}){{{before.count(separator)}}} *"
    if label := _LABEL.search(before):
        yield _literal(label[0])
        yield _literal(re.sub(r"^\w+", "", label[0]))


def _ends(after: str) -> Iterator[str]:
    if not after.strip():
        yield r"\s*$"
    if mark := _MARK.match(after):
        yield _literal(mark[0])
    yield ""


def _literal(text: str) -> str:
    """People read these patterns, so only what has to be escaped is."""
    return re.sub(r"[\\^$.|?*+()[\]{}]", r"\\\g<0>", text).replace("\t", r"\t")
