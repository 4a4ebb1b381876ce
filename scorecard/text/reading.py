"""Finds a term in prose. Words compare whatever their case or typography, and numbers, dates and times by value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import regex

from scorecard.text.amounts import SPACED, Amount, find_amounts, space_rows
from scorecard.text.formatting import without_formatting
from scorecard.text.moments import Moment, find_moments, whole_moment

Value = Amount | Moment

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛ʼ′‹›", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff")
)
# Turkish's dotless i, Arabic's marks in numbers, the slash of a fraction, and the marks of a text's direction
_SCRIPTS = str.maketrans("ı٫٬٪⁄", "i.,%/", "\u200e\u200f\u061c")
# The dot of Turkish's capital i, and the accent that Greek leaves off its capitals
_CASE_MARKS = regex.compile(r"(?<=i)\u0307|(?<=\p{Greek}\u0308?)\u0301")
_LIST_NUMBER = re.compile(r"(?m)^[ \t#]*+(\d{1,3})[.)] +(?=\S)")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")


def fold(text: str) -> str:
    """The form in which two texts are the same. Its hash decides which prompts are held out, so it must not change."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def comparable(text: str) -> str:
    """The form in which a model's text is graded: folded, in any script's case, and with ASCII digits."""
    if text.isascii():
        return fold(text)
    # Folding would run the digits of 10², or of 5½, into one number.
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])", "^", text))
    letters = _CASE_MARKS.sub("", unicodedata.normalize("NFD", fold(text).translate(_SCRIPTS)))
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", letters))


def mentions(text: str, term: str, *, units: bool = True) -> bool:
    """Whether `text` holds `term` whole: `pc-9` is not in `pc-90`, nor `5` in `-5`, and `7294` is in `7,294`.

    Without `units`, a number that has no currency or percent sign stands for the term's amount too.
    """
    # A term such as *.txt or __init__ is also sought with the marks in place.
    forms = [_as_read(text), *([_prepared(text)] if without_formatting(term) != term else [])]
    return any(_holds(form, _parts(term), units) for form in forms)


def mentions_within(text: str, low: str, high: str) -> bool:
    """Whether the text states a number, date or time within these bounds."""
    return any(is_within(low, high, value) for _, _, value in _longest_values(_as_read(text)))


def is_within(low: str, high: str, value: Value | None) -> bool:
    match whole_value(low), value, whole_value(high):
        case Amount(least), Amount(number), Amount(most):
            return least <= number <= most
        case Moment() as first, Moment() as moment, Moment() as last:
            return moment.compare(first) in (0, 1) and moment.compare(last) in (-1, 0)
    return False


@lru_cache(maxsize=256)
def whole_value(text: str) -> Value | None:
    """The number, date or time that is the whole of a text. Unlike in prose, 007 is a number here."""
    if re.fullmatch(r"[-+]?\d{1,300}(\.\d{0,300})?(e[-+]?\d{1,3})?", text := comparable(text)):
        return Amount(Fraction(text))
    amounts = (amount for start, end, amount in find_amounts(text) if (start, end) == (0, len(text)))
    return whole_moment(text) or next(amounts, None)


@lru_cache(maxsize=256)
def _as_read(text: str) -> str:
    """The text without its formatting, and without the numbers of a list, which state nothing."""
    text = without_formatting(text)
    if _LIST_NUMBER.findall(text)[:2] == ["1", "2"]:
        text = _LIST_NUMBER.sub("- ", text)
    return _prepared(text)


def _prepared(text: str) -> str:
    return space_rows(comparable(_GROUPING_SPACE.sub("'", text)))


@dataclass(frozen=True, slots=True)
class _Words:
    """The patterns for their borders stand apart, because each takes milliseconds to compile and terms share them."""

    before: re.Pattern[str]
    words: str
    after: re.Pattern[str]

    def ends(self, text: str, starts: Iterable[int] | None) -> set[int]:
        """Where the words end, if they begin at one of these places or, with None, anywhere."""
        if starts is None:
            starts = (found.start() for found in re.finditer(f"(?={re.escape(self.words)})", text))
        ends = (
            at + len(self.words) for at in starts if text.startswith(self.words, at) and self.before.match(text, at)
        )
        return {end for end in ends if self.after.match(text, end)}


def _holds(text: str, parts: tuple[_Words | Value, ...], units: bool) -> bool:
    ends: set[int] | None = None  # where the parts so far may end
    for part in parts:
        starts = None if ends is None else {end + text.startswith(" ", end) for end in ends}
        if isinstance(part, _Words):
            ends = part.ends(text, starts)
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


def _longest_values(text: str) -> Iterator[tuple[int, int, Value]]:
    """The longest reading of each stretch of text, with its start and end."""
    end = 0
    for start, readings in sorted(_values(text).items()):
        # Digits that hang on a word, as in pc-9, belong to a name.
        if start >= end and not re.fullmatch(r"[^\W\d][-_./]", text[max(start - 2, 0) : start]):
            end, value = max(readings, key=lambda reading: reading[0])
            yield start, end, value


@lru_cache(maxsize=4096)
def _parts(term: str) -> tuple[_Words | Value, ...]:
    """The term as a row of values, and of the words between them."""
    term, position = _prepared(term), 0
    parts: list[_Words | Value] = []
    for start, end, value in _longest_values(term):
        parts += [*_words(term[position:start], is_first=not parts), value]
        position = end
    return (*parts, *_words(term[position:], is_first=not parts, is_last=True))


def _words(words: str, *, is_first: bool, is_last: bool = False) -> list[_Words]:
    if not (words := words.strip()):
        return []
    before = f"(?<!{SPACED})" if is_first and re.match(SPACED, words[0]) else ""
    after = f"(?!{SPACED})" if is_last and re.match(SPACED, words[-1]) else ""
    # 1.2.3 is not in 1.2.3.4, nor in 0.1.2.3, but T1110 is in T1110.001.
    before += r"(?<!\d\.)" if words[0].isdigit() else ""
    after += r"(?!\.\d)" if re.search(r"(?:^|\.)\d+\Z", words) else ""
    return [_Words(re.compile(before), words, re.compile(after))]
