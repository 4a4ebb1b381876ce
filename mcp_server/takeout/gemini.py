"""Google Takeout's My Activity log for Gemini, as JSON or HTML: single exchanges, not conversations."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from mcp_server.takeout.session import Message, Session, make_session, parse_time

PAUSE = timedelta(minutes=30)
PRODUCT = re.compile(r"Gemini|Bard")
PROMPTED = re.compile(r"^(?:Prompted|Asked|Said|送信したメッセージ:)\s")
CHAT_LINK = re.compile(r"gemini\.google\.com/app/(?:c/)?([\w-]+)")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The HTML spells dates in the account's language. `3/4/2025` is left out because it is ambiguous.
DAYS = (
    r"(?P<month>[A-Z][a-z]{2})t? (?P<day>\d\d?), (?P<year>\d{4})",
    r"(?P<day>\d\d?) (?P<month>[A-Z][a-z]{2})t? (?P<year>\d{4})",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)",
)
CLOCK = r"\D{1,6}(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?: [AaPp][Mm])? [A-Z]{2,5}[-+:\d]*"


@dataclass(frozen=True)
class Exchange:
    time: datetime
    chat_id: str | None
    prompt: str
    reply: str


def is_activity(record: dict[str, Any]) -> bool:
    return bool(PRODUCT.search(str(record.get("header"))))


def read_activity(record: dict[str, Any]) -> Exchange | None:
    """An entry of the JSON log, or None when it is no prompt (feedback, say)."""
    links = str([record.get("titleUrl"), record.get("details")])
    reply = "\n".join(_text(item["html"]) for item in (record.get("safeHtmlItem") or ())[:1])
    return _exchange(parse_time(record["time"]), links, record["title"], reply)


def find_cards(page: str) -> list[str]:
    """The Gemini entries of the HTML log, which may list other products too."""
    cards = page.split('<div class="outer-cell')[1:]
    return [card for card in cards if PRODUCT.search(card.partition('<div class="content-cell')[0])]


def read_card(card: str) -> Exchange | None:
    """An entry of the HTML log: the prompt's lines, a line with the time, then the reply."""
    _, body, *footer = re.split(r'<div class="content-cell[^>]*>', card)
    lines = re.split(r"<br\s*/?>", body)
    for index, line in enumerate(lines):
        if index and (time := _local_time(_text(line))):
            prompt, reply = (_text("<br>".join(part)) for part in (lines[:index], lines[index + 1 :]))
            return _exchange(time, "".join(footer), prompt, reply)
    raise ValueError("its date is in an unknown spelling; export My Activity as JSON")


def group_sessions(exchanges: Iterable[Exchange]) -> list[Session]:
    """Exchanges joined by their chat link or, where the log has none, until a long pause."""
    chats: dict[str, list[Exchange]] = {}
    unlinked = ""
    for exchange in sorted(exchanges, key=lambda e: e.time):
        if not exchange.chat_id and (not unlinked or exchange.time - chats[unlinked][-1].time > PAUSE):
            unlinked = f"gemini-{exchange.time:%Y%m%d-%H%M%S}"
        chats.setdefault(exchange.chat_id or unlinked, []).append(exchange)
    return [session for chat_id, chat in chats.items() if (session := _session(chat_id, chat))]


def _session(chat_id: str, chat: list[Exchange]) -> Session | None:
    messages = [m for e in chat for m in (Message("user", e.prompt), Message("assistant", e.reply))]
    return make_session("gemini", chat_id, None, chat[0].time, chat[-1].time, messages)


def _exchange(time: datetime, links: str, title: str, reply: str) -> Exchange | None:
    # The label is translated, so a reply also marks a prompt. An unknown label stays in the text.
    if not (reply or PROMPTED.match(title)):
        return None
    link = CHAT_LINK.search(links)
    return Exchange(time, link[1] if link else None, PROMPTED.sub("", title), reply)


def _local_time(line: str) -> datetime | None:
    """The wall-clock time as printed; zone abbreviations such as CST are too ambiguous to apply."""
    line = " ".join(line.split())
    found = next(filter(None, (re.fullmatch(day + CLOCK, line) for day in DAYS)), None)
    if not found:
        return None
    month = found["month"].lower()
    if not month.isdigit() and month not in MONTHS:
        return None
    year, day, hour, minute, second = map(int, found.group("year", "day", "hour", "minute", "second"))
    if half := re.search(r"(?i)(\bPM\b|下午|오후)|\bAM\b|上午|오전", line):
        hour = hour % 12 + (12 if half[1] else 0)
    number = int(month) if month.isdigit() else MONTHS.index(month) + 1
    return datetime(year, number, day, hour, minute, second, tzinfo=UTC)


def _text(markup: str) -> str:
    markup = re.sub(r"(?:<br\s*/?>|</(?:p|li|tr|pre|div|h\d)>)\n?", "\n", markup)
    markup = re.sub(r"</t[dh]>", " ", markup)
    return html.unescape(re.sub(r"<[^<>]*>", "", markup)).strip()
