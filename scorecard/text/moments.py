"""Finds the dates and times in folded text, and compares them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Self

import regex

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, None)} | {"sept": 9}
_MONTH = rf"\b(?P<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?!:\d)"
_YEAR = r"(?P<year>\d{4})"
_DATES = (
    rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"{_MONTH} (?:the )?{_DAY}(?:,? {_YEAR})?",
    rf"{_DAY}(?: of |\.? |-){_MONTH}(?:(?:,? |-){_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"(?<!-){_YEAR}-(?P<month>\d\d)(?!-\d)",
    # With slashes, some countries put the day first and others the month, so only a date that cannot mislead is read.
    rf"(?P<day>1[3-9]|[23]\d)/(?P<month>\d\d?)/{_YEAR}|(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d|(?P=month))/{_YEAR}",
)

_CLOCK = (
    r"(?<!\d\.?|[a-su-z]|\b[\da-f]{1,2}:)(?P<hour>\d\d?)(?=:| ?[ap]\.?m)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?)?(?!\d|:\w)(?: ?(?P<half>[ap])(?:m\b|\.m\b\.?))?"
)
_OFFSET = r"(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?(?!:?\d)"
_NAMED_ZONE = r"(?P<utc>z| ?\(?(?:utc|gmt)(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?)\b"
# In prose, 08:30-09:00 is a range. It is a time with an offset in a timestamp, or where it is a whole value.
_TIME = rf"{_CLOCK}(?:{_NAMED_ZONE}|(?:(?<=\dt[\d:.]+|:\d\d:[\d.]+) ?|(?=\+)){_OFFSET})?"
_DATE_THEN_TIME, _TIME_THEN_DATE = ("t", " ", ", ", " at ", ", at "), (" on ", " on the ", ", ")


@dataclass(frozen=True, slots=True)
class Moment:
    """A date, a time, or both. What the text does not state is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    minute: int | None = None  # since midnight
    second: float | None = None
    offset: int | None = None  # minutes east of UTC

    def is_stated_by(self, other: object) -> bool:
        """Whether `other` says all that this moment says. A timestamp states its date, and its time."""
        if not isinstance(other, Moment):
            return False
        # A time without a date keeps its zone, because converting it between zones may be the very task.
        other = other.in_zone(self.offset) if self.day and other.day else other
        ours = (self.year, self.month, self.day, self.minute, self.second, self.offset)
        theirs = (other.year, other.month, other.day, other.minute, int(other.second or 0), other.offset)
        return self == other or all(part in (None, stated) for part, stated in zip(ours, theirs, strict=True))

    def in_zone(self, offset: int | None) -> Self:
        """The same instant on another zone's clock. Without both zones, the clock is taken as it is written."""
        if offset is None or self.offset is None or self.minute is None:
            return self
        days, minute = divmod(self.minute + offset - self.offset, 24 * 60)
        if self.year and self.month and self.day:
            with suppress(OverflowError):
                date = datetime(self.year, self.month, self.day) + timedelta(days)
                return replace(self, year=date.year, month=date.month, day=date.day, minute=minute, offset=offset)
        return replace(self, minute=minute, offset=offset)

    def compare(self, bound: "Moment") -> int | None:
        """-1, 0 or 1, as precisely as the bound is stated. It is None where a time and a date cannot be compared."""
        own = self.in_zone(bound.offset)
        if (bound.year and not own.year) or (not own.month if bound.month else own.minute is None):
            return None
        ours = (own.year or 1, own.month or 1, own.day or 1, own.minute or 0, own.second or 0)
        limits = (bound.year, bound.month, bound.day, bound.minute, None if bound.minute is None else bound.second or 0)
        pairs = zip(ours, limits, strict=True)
        return next((-1 if part < limit else 1 for part, limit in pairs if limit is not None and part != limit), 0)


def find_moments(text: str) -> Iterator[tuple[int, int, Moment]]:
    """Each date, each time, and each date with a time beside it, with their starts and ends."""
    times = [(*found.span(), time) for found in regex.finditer(_TIME, text) if (time := _time(found))]
    yield from times
    by_start = {start: (end, time) for start, end, time in times}
    by_end = {end: (start, time) for start, end, time in times}
    for found in (found for date in _DATES for found in regex.finditer(rf"(?<!\d[.:]?)(?:{date})(?!\d)", text)):
        if date := _date(found):
            start, end = found.span()
            yield start, end, date
            for link in _DATE_THEN_TIME:
                if text.startswith(link, end) and (after := by_start.get(end + len(link))):
                    yield start, after[0], replace(after[1], year=date.year, month=date.month, day=date.day)
            for link in _TIME_THEN_DATE:
                if text.endswith(link, 0, start) and (before := by_end.get(start - len(link))):
                    yield before[0], end, replace(before[1], year=date.year, month=date.month, day=date.day)


def whole_moment(text: str) -> Moment | None:
    """The date or time that is the whole of a folded text."""
    if found := regex.fullmatch(_CLOCK + _OFFSET, text):
        return _time(found)
    # A timestamp may have a space for its T, and as a whole value its ending is then still an offset.
    text = regex.sub(r"(?<=^\d{4}-\d\d-\d\d) (?=\d)", "t", text)
    return next((moment for start, end, moment in find_moments(text) if (start, end) == (0, len(text))), None)


def _date(found: regex.Match[str]) -> Moment | None:
    year, day = (int(part) if (part := found.groupdict().get(name)) else None for name in ("year", "day"))
    month = _MONTH_NUMBERS.get(found["month"]) or int(found["month"])
    try:
        datetime(2000 if year is None else year, month, 1 if day is None else day)  # 2000 has a 29 February.
    except ValueError:
        return None
    return Moment(year, month, day)


def _time(found: regex.Match[str]) -> Moment | None:
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    second = float(found["second"]) if found["second"] else None
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    if hour > 23 or minute > 59 or (second or 0) >= 61 or not (found["minute"] or found["half"]):
        return None
    offset = 0 if found.groupdict().get("utc") else None
    if found["sign"]:
        offset = int(found["sign"] + "1") * (int(found["hours"]) * 60 + int(found["minutes"] or 0))
    return Moment(minute=hour * 60 + minute, second=second, offset=offset)
