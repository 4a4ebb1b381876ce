"""Finds the numbers in folded text, with their sign, decimals, grouping, scale and currency."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import regex

# A letter or digit of a script that puts spaces round its words. Thai, Chinese, Japanese and Korean
# run words or particles together, so their letters neither need nor block a boundary.
SPACED = r"[^\W_\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"

_SPELLINGS = {
    "usd": ("$", "us$", "dollar", "us dollar"),
    "eur": ("€", "euro"),
    "gbp": ("£", "pound"),
    "jpy": ("¥", "円", "yen"),
    "inr": ("₹", "rupee"),
    "cad": ("c$", "ca$"),
    "aud": ("a$", "au$"),
    "brl": ("r$",),
    "chf": (),
    "%": ("percent", "per cent"),
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in (unit, *spellings)}
_BEFORE_DIGITS = [name for name, unit in _UNITS.items() if unit != "%" and (name == unit or not name[-1].isalpha())]
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
# Letters that may touch a number. Any others make it part of an identifier, such as 5f3a.
_MEASURES = r"[kmc]?m|[km]?g|m?[ls]|h|hrs?|min|sec|[kmgt]i?b|[kmg]?hz|k?wh?|mph|lbs?|oz|ft|mi|px|[cfx]|st|nd|rd|th"

_SIGN = rf"(?<!{SPACED}|[-%)\]])[-+]|(?<!\d )\b(?:minus|negative) "
_AMOUNT = (
    rf"(?P<sign>{_SIGN})?(?<!{SPACED})(?:(?P<currency>\L<currencies>) ?(?P<sign>-)?)?"
    r"(?P<digits>DIGITS)(?:e(?P<exponent>[-+]\d{1,3}))?"
    r"(?: ?(?P<scale>thousand|[mb]illion|trillion|bn)\b|(?P<scale>k|(?(currency)[mb]|(?!)))\b)?"
    rf"(?: ?(?P<unit>\L<units>)s?(?!{SPACED})|(?=(?:{_MEASURES})?(?!{SPACED})))"
)
# One number, by the mark before its decimals. A lone point or comma is read as in English: 7.294 is less than 7,294.
_NOTATIONS = {
    ".": r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?",
    ",": r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?",
}
# Digits with a plain space between them may be one number or two, so both readings are kept.
_DIGITS = (r"(?:(?<![\w.])\.)?\d++(?:[.,']\d++)*+", r"(?<!\d[.,])\d{1,3}(?: \d{3})++(?:[.,]\d++)?+")
_RUN = re.compile(
    r"(?<![\d.])(?P<before>(?<=[^\W\d],)|(?<=\[)(?=[\d.,]++\](?!\()))?\d[\d.]*+(?:,\d[\d.]*+)++(?=(?P<after>,\w))?"
)


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    unit: str | None = None  # a currency's code, or "%"

    def is_stated_by(self, other: object) -> bool:
        return isinstance(other, Amount) and self.value == other.value and self.unit in (None, other.unit)


def space_rows(text: str) -> str:
    """Puts a space after the commas of a row, such as `7,10.0.0.5,443`, and leaves those of a number, as in `1,443`."""

    def spaced(run: re.Match[str]) -> str:
        is_number = run["before"] is None and run["after"] is None and _plain(run[0].rstrip("."))
        return run[0] if is_number else run[0].replace(",", ", ")

    return _RUN.sub(spaced, text)


def find_amounts(text: str) -> Iterator[tuple[int, int, Amount]]:
    """Each number with its start and end. Digits such as 007 or 10.0.0.5 are names, and not numbers."""
    for found in (found for digits in _DIGITS for found in _pattern(digits).finditer(text)):
        if digits := _plain(found["digits"]):
            sign = "" if found["sign"] in (None, "+") else "-"
            exponent = int(found["exponent"] or 0) + _SCALES.get(found["scale"], 0)
            unit = _UNITS.get(found["unit"] or found["currency"])
            yield found.start(), found.end(), Amount(Decimal(f"{sign}{digits}e{exponent}"), unit)


@cache
def _pattern(digits: str) -> regex.Pattern[str]:
    return regex.compile(_AMOUNT.replace("DIGITS", rf"(?<!\d\.){digits}"), currencies=_BEFORE_DIGITS, units=_UNITS)


def _plain(digits: str) -> str | None:
    """The digits without grouping and with a decimal point, or None unless they are one number."""
    mark = next((mark for mark, notation in _NOTATIONS.items() if re.fullmatch(notation, digits)), None)
    return mark and re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
