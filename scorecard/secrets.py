"""Recognises secrets, and keeps them out of everything that is stored or printed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from urllib.parse import parse_qsl, quote, unquote, urlsplit

# Shorter values, such as "1" or "UTC", occur in ordinary text, so replacing them would corrupt results.
SHORTEST = 6
_SECRET_NAME = re.compile(
    r"key|token|secret|passw|auth|credential|cookie|signature|(?:^|[-_])(?:pass|pwd|pat|bearer|dsn)$", re.IGNORECASE
)
# Options are held to a narrower pattern, because hiding the value of --author would change what the model sees.
_SECRET_OPTION = re.compile(
    r"(?:api[-_]?key|token|secret|password|authorization|^--key|[-_](?:pass|pwd|pat))"
    r"(?:=|: ?|\n(?!-))(?:Bearer |Basic )?(.+)",
    re.IGNORECASE,
)
_VENDOR_KEY = re.compile(r"\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|ntn|sbp)[-_][\w-]{6,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PINNED_VERSION = re.compile(r"@(?:sha256:)?[0-9a-f]{40,64}(?![\w:/])")
_URL = re.compile(r"\b[a-z][\w+.-]{0,30}://[^\s'\"<>]+", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    """Whether a variable, header or option of this name usually holds a secret."""
    return _SECRET_NAME.search(name) is not None


def looks_random(text: str) -> bool:
    """Whether text may be a key although nothing labels it as one. A pinned commit or image digest is no key."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", _PINNED_VERSION.sub("", text))
    mixed = any(re.search(r"\d", run) and not run.isdigit() for run in runs)
    return mixed or bool(_VENDOR_KEY.search(text) or _UUID.search(text))


def labelled_secrets(arguments: Sequence[str], variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The values that the name of their option, variable or header marks as secret."""
    yield from (v.removeprefix("Bearer ").removeprefix("Basic ") for name, v in variables if is_secret_name(name))
    for before, argument in pairwise(["", *arguments]):
        with_option = f"{before}\n{argument}" if re.fullmatch(r"-[\w-]+", before) else argument
        if found := _SECRET_OPTION.search(with_option):
            yield found[1]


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
        """Hides the secrets that are recognisable by their form: a vendor's key, or a password inside a URL."""
        for key in _VENDOR_KEY.findall(text):
            if re.search(r"\d", key):  # A key holds digits, unlike a package name such as hf-mcp-server.
                self.add(key)
        for url in _URL.findall(text):
            if login := re.search(r"://[^/:]*:([^/]+)@", url):
                self.add(f":{login[1]}@", ":[hidden]@")
                # A password such as `postgres` is also an ordinary word, so it is hidden only inside the URL.
                if not (login[1].isalpha() and login[1].islower()):
                    self.add(login[1])
                    self.add(unquote(login[1]))
            for name, value in parse_qsl(url.partition("?")[2]):
                if is_secret_name(name):
                    self.add(value)

    def hide(self, text: str, known: str = "") -> str:
        """Replaces each secret with its label. A value that also occurs in the public text `known` is left alone."""
        if self._pattern is None:
            return text
        known = known.lower()
        return self._pattern.sub(lambda found: found[0] if found[0].lower() in known else self._labels[found[0]], text)

    def scrub(self, message: str) -> str:
        """An error message that is safe to check in: it holds no secret, and no address of a private endpoint."""
        return re.sub(r"https?://[^\s'\"<>]+|\b\d{1,3}(?:\.\d{1,3}){3}:\d+", "[address]", self.hide(message))
