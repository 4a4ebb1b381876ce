"""Reads prose as people do, and words short lists and counts."""

import re
from collections.abc import Sequence

import regex

from scorecard.text.reading import comparable, fold, mentions

__all__ = ["comparable", "count", "fold", "has_pattern", "listed", "mentions", "shorten", "spoken"]


def has_pattern(text: str, pattern: str) -> bool:
    """Whether the pattern matches. A search that is still backtracking after a second counts as no match."""
    try:
        return regex.search(pattern, text, timeout=1) is not None
    except TimeoutError:
        return False


def shorten(text: str, length: int = 120) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 8].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def spoken(identifier: str) -> str:
    """The words of an identifier: `getWeather` and `get_weather` both give "get weather"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", identifier).lower().split())
