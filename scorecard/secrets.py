"""Keeps keys and expanded variables out of everything that is stored or printed."""

import json
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

# Shorter values, such as "1" or "UTC", occur in ordinary text; replacing them would corrupt results.
SHORTEST = 6
SECRET_NAME = re.compile(
    r"key|token|secret|passw|auth|credential|cookie|signature|(?:^|[-_])(?:pass|pwd|pat|bearer|dsn)$", re.IGNORECASE
)
PREFIXED_KEY = re.compile(r"\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|ntn|sbp)[-_][\w-]{6,}")
_URL = re.compile(r"\b[a-z][\w+.-]{0,30}://[^\s'\"<>]+", re.IGNORECASE)


class Secrets:
    """Values to hide, each with the label that stands in for it."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self.values: dict[str, str] = {}  # by label
        self._pattern: re.Pattern[str] | None = None

    def add(self, value: str, label: str = "[hidden]") -> None:
        value = value.strip()
        if len(value) >= SHORTEST and value not in self._labels:
            self.values[label] = value
            for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
                self._labels.setdefault(spelling, label)
            longest_first = sorted(self._labels, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def add_url(self, url: str) -> None:
        """Hides the credentials that a URL carries in its user part or its query."""
        parts = urlsplit(url)
        for value in (parts.password or parts.username or "", *(v for _, v in parse_qsl(parts.query))):
            self.add(unquote(value))

    def add_found_in(self, text: str) -> None:
        """Hides what a server's argument or variable shows to be secret: a vendor's key, or a database's password."""
        for key in PREFIXED_KEY.findall(text):
            if re.search(r"\d", key):  # unlike a package named hf-mcp-server
                self.add(key)
        for url in _URL.findall(text):
            if login := re.search(r"://[^/:]*:([^/]+)@", url):
                self.add(f":{login[1]}@", ":[hidden]@")
                # A password such as `postgres` is also a word that descriptions use.
                if not (login[1].isalpha() and login[1].islower()):
                    self.add(login[1])
                    self.add(unquote(login[1]))
            for name, value in parse_qsl(url.partition("?")[2]):
                if SECRET_NAME.search(name):
                    self.add(value)

    def hide(self, text: str, known: str = "") -> str:
        """What is also in `known`, in whatever case, is no secret and stays."""
        if self._pattern is None:
            return text
        known = known.lower()
        return self._pattern.sub(lambda found: found[0] if found[0].lower() in known else self._labels[found[0]], text)

    def scrub(self, message: str) -> str:
        """An error message fit to check in: no secret, and no address of a private endpoint."""
        return re.sub(r"https?://[^\s'\"<>]+|\b\d{1,3}(?:\.\d{1,3}){3}:\d+", "[address]", self.hide(message))
