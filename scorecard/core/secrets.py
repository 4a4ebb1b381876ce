"""Keeps keys and expanded variables out of everything that is stored or printed."""

import json
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

# Shorter values, such as "1" or "UTC", occur in ordinary text; replacing them would corrupt results.
SHORTEST = 6
SECRET_NAME = re.compile(r"key|token|secret|passw|auth|credential|cookie|signature", re.IGNORECASE)


class Secrets:
    """Values to hide, each with the label that stands in for it."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def add(self, value: str, label: str = "[hidden]") -> None:
        value = value.strip()
        if len(value) >= SHORTEST and value not in self._labels:
            for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
                self._labels.setdefault(spelling, label)
            longest_first = sorted(self._labels, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def add_url(self, url: str) -> None:
        """Hides the credentials that a URL carries in its user part or its query."""
        parts = urlsplit(url)
        for value in (parts.password or parts.username or "", *(v for _, v in parse_qsl(parts.query))):
            self.add(unquote(value))

    def hide(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._labels[found[0]], text) if self._pattern else text

    def scrub(self, message: str) -> str:
        """An error message fit to check in: no secret, and no address of a private endpoint."""
        return re.sub(r"https?://[^\s'\"<>]+|\b\d{1,3}(?:\.\d{1,3}){3}:\d+", "[address]", self.hide(message))
