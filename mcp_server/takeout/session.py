"""A chat in the one form that every vendor's export is turned into."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

Vendor = Literal["chatgpt", "claude", "gemini"]
Role = Literal["user", "assistant"]

TITLE_CHARS = 80


@dataclass(frozen=True)
class Message:
    role: Role
    text: str


@dataclass(frozen=True)
class Session:
    id: str
    vendor: Vendor
    title: str
    started: datetime
    updated: datetime
    messages: tuple[Message, ...]

    @property
    def heading(self) -> str:
        return f"{self.id} | {self.vendor} | {self.started.date()} | {self.title}"


def make_session(
    vendor: Vendor,
    export_id: str,
    title: str | None,
    started: datetime,
    updated: datetime,
    messages: Iterable[Message],
) -> Session | None:
    """A tidy session whose id is safe as a file name, or None when nothing was said."""
    said = tuple(Message(m.role, text) for m in messages if (text := _clean(m.text)))
    if not said:
        return None
    title = " ".join((_clean(title or "") or said[0].text).split())[:TITLE_CHARS]
    return Session(_safe_id(export_id), vendor, title, started, updated, said)


def parse_time(value: str | float) -> datetime:
    """Epoch seconds or ISO 8601, in UTC. A time with no zone is taken as UTC."""
    moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _clean(text: str) -> str:
    # A reply cut inside an emoji leaves half a surrogate pair, which UTF-8 cannot hold.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").strip()


def _safe_id(export_id: str) -> str:
    slug = re.sub(r"[^a-z0-9_]+", "-", export_id.lower()).strip("-")[:64]
    if slug and slug == export_id:
        return slug
    # The digest keeps apart two ids that differ only in what the slug dropped.
    return f"{slug or 'chat'}-{hashlib.sha256(ascii(export_id).encode()).hexdigest()[:8]}"
