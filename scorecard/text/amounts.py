"""Finds the numbers in folded text, with their sign, decimals, grouping, scale and currency."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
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
# By their power of ten
_SCALE_WORDS = {
    2: "hundred 百 백",
    3: "thousand tausend mil тыс тысяч тысячи ألف آلاف हज़ार हजार 千 천",
    4: "万 萬 만",
    5: "lakh lakhs lac lacs लाख",
    6: "million millions mn millionen mio millón millones milhão milhões milioni milyon млн миллионов مليون ملايين",
    7: "crore crores करोड़",
    8: "億 亿 억",
    9: "billion billions bn milliard milliards milliarde milliarden mrd miliardi milyar млрд миллиардов مليار",
    12: "trillion трлн 兆",
}
_SCALES = {word: 10**power for power, words in _SCALE_WORDS.items() for word in words.split()}
_SCALE_LETTERS = {"k": 10**3, "m": 10**6, "b": 10**9}
# Letters that may touch a number. Any others make it part of an identifier, such as 5f3a.
_MEASURES = r"[kmc]?m|[km]?g|m?[ls]|h|hrs?|min|sec|[kmgt]i?b|[kmg]?hz|k?wh?|mph|lbs?|oz|ft|mi|px|[cfx]|st|nd|rd|th"

_SIGN = rf"(?<!{SPACED}|[-%)\]])[-+]|(?<!\d )\b(?:minus|negative) "
# 千克 is a kilogram, and 百分 a hundredth.
_SCALE = rf" ?(?P<part>\L<scales>)(?!(?<={SPACED}){SPACED}|(?<=[千百兆])[克米瓦卡分帕赫字])"
# A smaller part may follow a scale, as in 5万3000 or 1 crore 20 lakh. In 5 million 6 million, a second number does.
_SMALLER = rf"(?! ?\d+ ?(?P=part))(?: ?(?P<part>\d++)(?:{_SCALE})+|(?<!{SPACED})(?P<part>\d++)(?![.,]\d))"
_AMOUNT = (
    rf"(?P<sign>{_SIGN})?(?<!{SPACED})(?:(?P<currency>\L<currencies>) ?(?P<sign>-)?)?"
    r"(?P<digits>DIGITS)(?:e(?P<exponent>[-+]\d{1,3})| ?[x*·\u00d7] ?10\^(?P<exponent>[-+]?\d{1,3}))?"
    rf"(?:(?:{_SCALE})+(?:{_SMALLER})*|(?P<letter>k|(?(currency)[mb]|(?!)))\b)?"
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
    value: Fraction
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
            sign = 1 if found["sign"] in (None, "+") else -1
            first = Fraction(Decimal(f"{digits}e{found['exponent'] or 0}")) * _SCALE_LETTERS.get(found["letter"], 1)
            unit = _UNITS.get(found["unit"] or found["currency"])
            yield found.start(), found.end(), Amount(sign * _scaled(first, found.captures("part")), unit)


def _scaled(first: Fraction, parts: list[str]) -> Fraction:
    """Each part is digits or a scale. A scale multiplies all smaller terms before it: 2千5百万 is 2500万."""
    terms = [first]
    for part in parts:
        if part in _SCALES:
            group = terms.pop()
            while terms and terms[-1] < _SCALES[part]:
                group += terms.pop()
            terms.append(group * _SCALES[part])
        else:
            terms.append(Fraction(Decimal(part)))
    return sum(terms, Fraction())


@cache
def _pattern(digits: str) -> regex.Pattern[str]:
    pattern = _AMOUNT.replace("DIGITS", rf"(?<!\d\.){digits}")
    return regex.compile(pattern, currencies=_BEFORE_DIGITS, units=_UNITS, scales=_SCALES)


def _plain(digits: str) -> str | None:
    """The digits without grouping and with a decimal point, or None unless they are one number."""
    mark = next((mark for mark, notation in _NOTATIONS.items() if re.fullmatch(notation, digits)), None)
    return mark and re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
