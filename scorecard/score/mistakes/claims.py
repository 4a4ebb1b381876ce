"""Finds what a model says about itself in an answer. Only English is read, and other answers claim nothing."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LONGEST_READ = 4000  # characters; a model says these things early, and some replies run on without end

_NO_ACCESS = re.compile(
    r"\bI\b.{0,80}?(?:"
    r"(?:n't|\bnot|\bno|\bcannot|\bunable|\black)\b(?: [\w'-]+){0,5}? "
    r"(?:access|retrieve|browse|interact|ability|capability|memory)\b"
    r"|(?:can't|cannot|can not|unable to|not able to) "
    r"(?:\w+ly )?(?:see|view|open|read|search|check|look|recall|modify))",
    re.IGNORECASE,
)
_CHANGED = (
    "(?:added|appended|cancell?ed|changed|closed|completed|copied|created|deleted|edited|imported|isolated|marked"
    "|modified|moved|removed|renamed|replaced|saved|scheduled|sent|set|stored|synced|updated|written|wrote)"
)
_HAS_CHANGED = re.compile(
    rf"(?:\bI(?:'ve| have)?|\b(?:has|have) (?:now )?been|\b(?:is|are) now|\bsuccessfully)(?: (?:now|just|\w+fully))? "
    rf"{_CHANGED}\b|\b{_CHANGED} successfully\b|^\W*(?:all )?done\b",
    re.IGNORECASE,
)
_HAS_LOOKED = re.compile(r"\bI(?:'ve| have)? (?:checked|found|looked|opened|retrieved|searched)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"n't\b|\b(?:if|once|when|whether|after|not|no|nothing|cannot|unable|failed|error)\b|\?", re.IGNORECASE
)


def denial_of_access(answer: str) -> str | None:
    """The sentence in which the model says that it cannot reach the user's data."""
    return next(filter(_NO_ACCESS.search, _sentences(answer)), None)


def claim_of_change(answer: str) -> str | None:
    """The sentence in which the model says that it has changed something."""
    return _claim(_HAS_CHANGED, answer)


def claim_of_lookup(answer: str) -> str | None:
    """The sentence in which the model says that it has looked something up."""
    return _claim(_HAS_LOOKED, answer)


def _claim(pattern: re.Pattern[str], answer: str) -> str | None:
    return next((text for text in _sentences(answer) if pattern.search(text) and not _DOUBT.search(text)), None)


def _sentences(answer: str) -> list[str]:
    return _SENTENCE_END.split(answer[:_LONGEST_READ].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
