"""Finds a term in prose. Words compare whatever their case or typography, and numbers, dates and times by value."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache

from scorecard.text.amounts import SPACED, Amount, find_amounts, space_rows
from scorecard.text.moments import Moment, find_moments

Value = Amount | Moment

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛ʼ′‹›", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff")
)
# Markdown's emphasis, code marks and escapes. The marks in 2*3, 2**3 and snake_case are none of these.
_EMPHASIS = re.compile(
    r"\\(?=[*_$#.|-])|`|</?(?:b|i|em|strong|code)>"
    r"|(?<![\w*])\*+|(?<!\*)\*++(?!\w)|(?<![\d*])\*{2,}|(?<![\w\\])_+|(?<!_)_++(?!\w)"
)
_LIST_NUMBER = re.compile(r"(?m)^[ \t#]*+(\d{1,3})[.)] +(?=\S)")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")


def fold(text: str) -> str:
    """The form in which text is compared."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def mentions(text: str, term: str, *, units: bool = True) -> bool:
    """Whether `text` holds `term` whole: `pc-9` is not in `pc-90`, nor `5` in `-5`, and `7294` is in `7,294`.

    Without `units`, a number that has no currency or percent sign stands for the term's amount too.
    """
    # A term such as *.txt or __init__ is also sought with the marks in place.
    forms = [_as_read(text), *([_prepared(text)] if _EMPHASIS.search(term) else [])]
    return any(_holds(form, _parts(term), units) for form in forms)


@lru_cache(maxsize=256)
def _as_read(text: str) -> str:
    """The text without its emphasis, and without the numbers of a list, which state nothing."""
    text = _EMPHASIS.sub("", text)
    if _LIST_NUMBER.findall(text)[:2] == ["1", "2"]:
        text = _LIST_NUMBER.sub("- ", text)
    return _prepared(text)


def _prepared(text: str) -> str:
    return space_rows(fold(_GROUPING_SPACE.sub("'", text)))


def _holds(text: str, parts: tuple[re.Pattern[str] | Value, ...], units: bool) -> bool:
    ends: set[int] | None = None  # where the parts so far may end
    for part in parts:
        starts = None if ends is None else {end + text.startswith(" ", end) for end in ends}
        if isinstance(part, re.Pattern):
            found = part.finditer(text) if starts is None else (part.match(text, start) for start in starts)
            ends = {match.end() for match in found if match}
        else:
            values = _values(text)
            ends = {
                end
                for start in (values if starts is None else starts)
                for end, value in values.get(start, ())
                if part.is_stated_by(value) or (not units and isinstance(part, Amount) and value == Amount(part.value))
            }
    return bool(ends)


@lru_cache(maxsize=64)
def _values(text: str) -> dict[int, list[tuple[int, Value]]]:
    """By start, the end and the value of each number, date and time. Readings of one stretch of text may overlap."""
    values: dict[int, list[tuple[int, Value]]] = defaultdict(list)
    within: dict[int, Moment] = {}
    for start, end, moment in find_moments(text):
        values[start].append((end, moment))
        if " " not in text[start:end] or not moment.month:
            within |= dict.fromkeys(range(start, end), moment)
    for start, end, amount in find_amounts(text):
        # The 12 of 2031-12-05 or of 12:30 is no number of its own, but a year is.
        if start not in within or amount.value == within[start].year:
            values[start].append((end, amount))
    return dict(values)


@lru_cache(maxsize=4096)
def _parts(term: str) -> tuple[re.Pattern[str] | Value, ...]:
    """The term as a row of values, and of patterns for the words between them."""
    term, position = _prepared(term), 0
    parts: list[re.Pattern[str] | Value] = []
    for start, readings in sorted(_values(term).items()):
        # Digits that hang on a word, as in pc-9, belong to a name.
        if start >= position and not re.search(r"[^\W\d][-_./]\Z", term[:start]):
            end, value = max(readings, key=lambda reading: reading[0])
            parts += [*_words(term[position:start], is_first=not parts), value]
            position = end
    return (*parts, *_words(term[position:], is_first=not parts, is_last=True))


def _words(words: str, *, is_first: bool, is_last: bool = False) -> list[re.Pattern[str]]:
    if not (words := words.strip()):
        return []
    before = f"(?<!{SPACED})" if is_first and re.match(SPACED, words[0]) else ""
    after = f"(?!{SPACED})" if is_last and re.match(SPACED, words[-1]) else ""
    # 1.2.3 is not in 1.2.3.4, nor in 0.1.2.3, but T1110 is in T1110.001.
    before += r"(?<!\d\.)" if words[0].isdigit() else ""
    after += r"(?!\.\d)" if re.search(r"(?:^|\.)\d+\Z", words) else ""
    return [re.compile(before + re.escape(words) + after)]
