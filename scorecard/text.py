"""Finds a term in prose, whatever its case, typography or Unicode form, and words short lists and counts."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛ʼ′‹›", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff")
)
# A letter or digit of a script that puts spaces round its words. Thai, Chinese, Japanese and Korean
# run words or particles together, so their letters neither need nor block a boundary.
_SPACED = r"[^\W_\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_NUMBER = re.compile(r"\d[\d.,]*")


def fold(text: str) -> str:
    """The form in which text is compared."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def mentions(text: str, term: str) -> bool:
    """Whether `text` holds `term` whole: `pc-9` is not in `pc-90`, nor `5` in `5.5`."""
    text = fold(text)
    if _NUMBER.fullmatch(term):
        text = _NUMBER.sub(lambda run: run[0] if _is_one_value(run[0], term) else run[0].replace(",", ", "), text)
    return _pattern(term).search(text) is not None


def _is_one_value(run: str, term: str) -> bool:
    """Whether a run of digits is one number, as `1,443` and `1,5` are, and not a row such as `7,10.0.0.5,443`."""
    run = run.rstrip(".,")
    return "," in term or re.fullmatch(r"\d{1,3}(,\d{2,3})+(\.\d+)?|(\d+|\d{1,3}(\.\d{3})+),\d+", run) is not None


@lru_cache(maxsize=4096)
def _pattern(term: str) -> re.Pattern[str]:
    term = fold(term)
    before = f"(?<!{_SPACED})" if re.match(_SPACED, term[:1]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, term[-1:]) else ""
    if _NUMBER.fullmatch(term):
        before, after = before + r"(?<!\d[.,])", after + r"(?![.,]\d{0,3}[1-9]|,000)"
    return re.compile(before + re.escape(term) + after)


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
