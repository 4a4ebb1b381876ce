"""Recognises secrets, and keeps them out of everything that is stored or printed."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from scorecard.text import spoken

HIDDEN = "[hidden]"
# Shorter values, such as "1" or "UTC", occur in ordinary text, so replacing them would corrupt results.
SHORTEST = 6
# These three read a name as its words, so that AUTH is not found in AUTHOR, nor KEY in KEYBOARD.
_SECRET_WORD = re.compile(
    r"(?:tokens?|secrets?|passw(?:or)?d|passphrase|credentials?|cookies?|signature|authorization|authentication)\d*\b"
    r"|(?:\b|api|access|secret|private|app|auth|license|master)keys?\d*\b|\b(?:o?auth|creds|jwt|bearer)\b"
    r"|\b(?:pass|pwd|pw|pat|dsn|sig)$"
)
_ABOUT_SOMETHING = re.compile(
    r"\b(?:ids?|name|user(?:name)?|email|file|path|dir|folder|home|root|host|port|endpoint|version|sha|commit|ref|region"
    r"|type|mode|method|provider|scheme|scopes?|header|prefix|format|limit|count|ttl|expiry|enabled)$"
)
_OTHER_SENSE = re.compile(r"\b(?:project|space|issue|team|sort|partition|foreign|cache|public) keys?$|\bmax\b.*token")
_SETTING = re.compile(r"true|false|yes|no|on|off|none|null|o?auth2?|bearer|basic|enabled|disabled", re.IGNORECASE)
_PATH = re.compile(r"(?:\.\.?|~|\$\{TRIAL_DIR\}|[A-Za-z]:)(?:[/\\].*)?|[\w./-]+\.(?:pem|json|key|crt|txt|env|ya?ml)")
_VENDOR_KEY = re.compile(
    r"\b(?:[spr]k|gh[pousr]|github_pat|glpat|xox[a-z]|hf|ntn|sbp|gsk|xai|npm|pypi|lin_api)[-_][\w-]{6,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PINNED_VERSION = re.compile(r"@(?:sha256:)?[0-9a-f]{40,64}(?![\w:/])")
_URL = re.compile(r"\b[a-z][\w+.-]{0,30}://[^\s'\"<>]+", re.IGNORECASE)
_LABEL = re.compile(r"""(?<![\w./-])(?:(--?[\w-]+) +(?!-)|([\w.-]+)["']? ?[=:](?!//) *)["']?""")
_VALUE = re.compile(r"""(?:Bearer |Basic |Token )?[^\s"';&,]{1,4096}""", re.IGNORECASE)
_SCHEME = re.compile(r"^(?:Bearer|Basic|Token) +", re.IGNORECASE)
_WRITTEN_LABEL = re.compile(
    r"(?i)(?<![\w.-])((?:(?:api|access|secret) )?[\w.-]{1,80})([\"']? ?[=:](?!//) *| is:? +|(?<=bearer) +)"
)
# Code and schemas put these after a label, as in `password: string`. Hiding one would also break every tool's schema.
_DECLARATION = re.compile(
    r"(?i)(?:string|number|integer|boolean|object|function|required|optional|undefined)(?:$|[\[<|])"
)
_QUOTED = re.compile(r"([\"'`])(.{1,4096}?)\1")
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z ]{0,20}PRIVATE KEY-----([\w+/=\s]+)")

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Whether a variable, header or option of this name usually holds a secret. TOKEN does, and TOKEN_FILE does not."""
    words = spoken(name)
    return bool(_SECRET_WORD.search(words)) and not (_ABOUT_SOMETHING.search(words) or _OTHER_SENSE.search(words))


def looks_random(text: str) -> bool:
    """Whether text may be a key although nothing labels it as one. A pinned commit or image digest is no key."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", _PINNED_VERSION.sub("", text))
    mixed = any(re.search(r"\d", run) and not run.isdigit() for run in runs)
    return mixed or bool(_vendor_keys(text) or _UUID.search(text))


def is_secret(name: str, value: str) -> bool:
    """Whether a name marks its value as secret. `--auth false` and `--key ./key.pem` hold none."""
    is_address = _URL.fullmatch(value) and not looks_random(value)  # A password in it is found by its form.
    is_number = re.fullmatch(r"\d{1,5}", value) and "pass" not in name.lower()
    is_named = is_secret_name(name) or (is_secret_name(spoken(name).removesuffix(" id")) and looks_random(value))
    return is_named and not (_is_path(value) or _SETTING.fullmatch(value) or is_address or is_number)


def may_be_secret(name: str, value: str) -> bool:
    """For a value that its owner keeps out of the settings, a random look is enough, unless it is an id or a path."""
    is_plain = _ABOUT_SOMETHING.search(spoken(name)) or (value.startswith("/") and "/" in value[1:])
    return is_secret(name, value) or (looks_random(value) and not is_plain and not _is_path(value))


def _is_path(value: str) -> bool:
    """Judges by form alone, so that every machine agrees. A key in base64 may start with a slash too."""
    return bool(_PATH.fullmatch(value)) or (value.startswith("/") and not looks_random(value))


def labelled(text: str, label: str = "") -> Iterator[tuple[str, str]]:
    """Each name in a setting, with its value: `label` and the text, and then options, pairs and headers inside it."""
    if label:
        yield label, _SCHEME.sub("", text)
    for found in _LABEL.finditer(text):
        name = found[1] or found[2]
        if found.start() == 0 and found[2]:  # In `--password=a b;c`, the value runs to the end of the argument.
            yield name, _SCHEME.sub("", text[found.end() :])
        if name != "key" and (value := _VALUE.match(text, found.end())):  # Inside other text, a key is a map's.
            yield name, _SCHEME.sub("", value[0])


def _written_secrets(text: str) -> Iterator[str]:
    """The values that prose or data label as secret. In "token: expired" and "my password is wrong" there is none."""
    for found in _WRITTEN_LABEL.finditer(text):
        name, link = found[1].lower(), found[2].strip()
        if name != "key" and is_secret_name(found[1]):
            quoted, bare = _QUOTED.match(text, found.end()), _VALUE.match(text, found.end())
            value = _SCHEME.sub("", quoted[2] if quoted else bare[0].rstrip(".!?)]}") if bare else "")
            may_be_word = quoted or link == "=" or (link == ":" and "pass" in name)
            is_prose = not may_be_word and re.fullmatch(r"[A-Za-z][a-z]{0,14}", value)
            if is_secret(found[1], value) and not (is_prose or _DECLARATION.match(value)):
                yield value


def option_before(before: str, argument: str) -> str:
    """The option whose value an argument is, or an empty string."""
    return before if re.fullmatch(r"-[\w-]+", before) and not argument.startswith("--") else ""


def _vendor_keys(text: str) -> list[str]:
    """A key holds a random run, unlike a package such as hf-mcp-server or an index such as pk_orders_2024."""
    random_run = re.compile(r"[A-Za-z]{20}|^(?:gh._|sk-)[A-Za-z]{12}|\d[A-Za-z]|[A-Za-z]\d{3}|\d{5}")
    return [key for key in _VENDOR_KEY.findall(text) if random_run.search(key)]


class Secrets:
    """Values to hide, each with the label that stands in for it."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._names: dict[str, str] = {}  # by spelling: the variable, header or option that holds the secret
        self._followed: list[tuple[Collection[str], str]] = []

    def add(self, value: str, label: str = HIDDEN, *, shortest: int = SHORTEST, name: str = "") -> None:
        value = value.strip()
        if len(value) >= shortest and value not in self._labels:
            for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
                self._labels.setdefault(spelling, label)
                self._names.setdefault(spelling, name)
            vars(self).pop("_compiled", None)

    def follow(self, values: Collection[str], name: str) -> None:
        """Hides whatever the collection holds at the time of hiding, such as tokens that are renewed during a call."""
        self._followed.append((values, name))

    @property
    def _pattern(self) -> re.Pattern[str] | None:
        for values, name in self._followed:
            for value in values:
                self.add(value, name=name)
        return self._compiled

    @cached_property
    def _compiled(self) -> re.Pattern[str] | None:
        """It is compiled at its first use, because a log may hold thousands of secrets."""
        longest_first = sorted(self._labels, key=len, reverse=True)
        return re.compile("|".join(map(_pattern_for, longest_first))) if longest_first else None

    @property
    def labels(self) -> set[str]:
        return set(self._labels.values())

    @property
    def values(self) -> list[str]:
        return list(self._labels)

    def names_in(self, text: str) -> list[str]:
        """A phrase for each secret in the text, which does not give the secret away."""
        names = {self._names[found] for found in self._pattern.findall(text)} if self._pattern else ()
        return sorted(f"the value of {name}" if name else "a part of its settings" for name in names)

    def add_url(self, url: str) -> None:
        """Hides the credentials that a URL carries in its user part or its query."""
        parts = urlsplit(url)
        for value in (parts.password or parts.username or "", *(v for _, v in parse_qsl(parts.query))):
            self.add(unquote(value))

    def add_found_in(self, text: str, name: str = "") -> None:
        """Hides the secrets that are recognisable by their form: a vendor's key, or a password inside a URL."""
        for key in _vendor_keys(text):
            self.add(key, name=name)
        for url in _URL.findall(text):
            if login := re.search(r"://[^/:]*:([^/]+)@", url):
                self.add(f":{login[1]}@", f":{HIDDEN}@", name=name)
                # A password such as `postgres` is also an ordinary word, so it is hidden only inside the URL.
                if not (login[1].isalpha() and login[1].islower()):
                    self.add(login[1], name=name)
                    self.add(unquote(login[1]), name=name)
            for parameter, value in parse_qsl(url.partition("?")[2]):
                if is_secret(parameter, value):
                    self.add(value, name=name)

    def add_written_in(self, texts: Iterable[str]) -> None:
        """Hides what people and tools wrote in a conversation: secrets of a known form, and labelled values."""
        for written in texts:
            text = re.sub(r'\\{1,7}(["n])', lambda found: found[1].replace("n", "\n"), written)  # JSON holds JSON.
            self.add_found_in(text)
            key_lines = (line for key in _PRIVATE_KEY.findall(text) for line in key.split())
            for value in (*_written_secrets(text), *key_lines):
                if value != HIDDEN.rstrip("]"):  # A text may have had its secrets hidden before.
                    self.add(value)

    def hide(self, text: str, known: str = "") -> str:
        """Replaces each secret with its label. A value that also occurs in the public text `known` is left alone."""
        if self._pattern is None:
            return text
        known = known.lower()
        return self._pattern.sub(lambda found: found[0] if found[0].lower() in known else self._labels[found[0]], text)

    def scrub(self, message: str) -> str:
        """An error message that is safe to check in: it holds no secret, and no address of a private endpoint."""
        found = Secrets()
        found.add_found_in(message := self.hide(message))
        return re.sub(r"https?://[^\s'\"<>]+|\b\d{1,3}(?:\.\d{1,3}){3}:\d+", "[address]", found.hide(message))


def without_private(text: str) -> str:
    """A user's words without what must not be passed on to others: email addresses, and whatever may be a key."""
    secrets = Secrets()
    secrets.add_written_in([text])
    text = _EMAIL.sub(HIDDEN, secrets.hide(text))
    return re.sub(r"[\w-]{16,}", lambda word: HIDDEN if looks_random(word[0]) else word[0], text)


def _pattern_for(secret: str) -> str:
    """A secret that is a word, or is short, is found only whole: the password `postgres` is not in `postgresql`."""
    is_word = len(secret) < SHORTEST or (secret.isalpha() and secret.islower() and len(secret) < 16)
    return rf"(?:(?<!\w)|(?<=\\[nrt])){re.escape(secret)}(?!\w)" if is_word else re.escape(secret)
