"""Keyword search over sessions, blind to case and accents."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from mcp_server.takeout.session import Session

PREVIEW_CHARS = 70
TITLE_WEIGHT = 3
ACCENTS = re.compile("[\u0300-\u036f]")
# Kana, Han, Hangul and Thai, where no space marks the start of a word.
UNSPACED = re.compile("[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff]")
FILLER = re.compile("a|about|an|and|chats?|for|i|in|is|my|of|on|or|the|to|was|what|with")


@dataclass(frozen=True)
class Hit:
    session: Session
    preview: str


def find_sessions(sessions: Sequence[Session], query: str) -> list[Hit]:
    """Sessions with any word of the query, best first. Rare words and words in the title count most."""
    words = list(dict.fromkeys(re.findall(r"\w+", _fold(query))))
    patterns = [_pattern(word) for word in [w for w in words if not FILLER.fullmatch(w)] or words]
    scores = [0.0] * len(sessions)
    for pattern in patterns:
        counts = [_count(pattern, session) for session in sessions]
        rarity = math.log(1 + len(sessions) / max(1, sum(map(bool, counts))))
        # Repeats saturate, so that a long chat does not win by length alone.
        scores = [score + rarity * n / (n + 1) for score, n in zip(scores, counts, strict=True)]
    ranked = sorted(zip(scores, sessions, strict=True), key=lambda pair: -pair[0])
    return [Hit(session, _preview(session, patterns)) for score, session in ranked if score]


def _fold(text: str) -> str:
    return ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def _pattern(word: str) -> re.Pattern[str]:
    if UNSPACED.search(word):
        return re.compile(word)
    # Longer words match as prefixes, so that `trips` finds `trip` and `travel` finds `travelling`.
    stem = word.removesuffix("s")
    start, end = r"(?<![a-z0-9])", r"(?![a-z0-9])"
    return re.compile(start + stem if len(stem) > 3 and stem.isalpha() else start + word + end)


def _count(pattern: re.Pattern[str], session: Session) -> int:
    in_title = len(pattern.findall(_fold(session.title)))
    return TITLE_WEIGHT * in_title + len(pattern.findall(_folded_body(session)))


@cache
def _folded_body(session: Session) -> str:
    return _fold("\n".join(message.text for message in session.messages))


def _preview(session: Session, patterns: list[re.Pattern[str]]) -> str:
    """The text around the first match, or the opening words when only the title matched."""
    for message in session.messages:
        text = " ".join(message.text.split())
        folded = _fold(text)
        if starts := [found.start() for pattern in patterns if (found := pattern.search(folded))]:
            # Folding moves letters but keeps spaces, so the match is found again by counting words.
            words = text.split(" ")
            first = max(0, folded.count(" ", 0, min(starts)) - 4)
            return ("..." if first else "") + _shorten(" ".join(words[first:]))
    return _shorten(" ".join(session.messages[0].text.split()))


def _shorten(text: str) -> str:
    return text if len(text) <= PREVIEW_CHARS else text[:PREVIEW_CHARS].rsplit(" ", 1)[0] + "..."
