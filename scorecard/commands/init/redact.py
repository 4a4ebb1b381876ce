"""Puts `${VARIABLE}` in place of whatever looks like a secret, in a command line or a URL."""

import os
import re
from collections.abc import Sequence

from scorecard.secrets import PREFIXED_KEY, SECRET_NAME, SHORTEST

_VARIABLE = re.compile(r"(?:Bearer |Basic )?\$\{\w+\}")
_URL = re.compile(r"[A-Za-z][\w+.-]*://")
_LABELLED = re.compile(r"([\w.-]+)(=|: ?)(.+)", re.DOTALL)  # --key=value, KEY=value, or a header
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PINNED = re.compile(r"@(?:sha256:)?[0-9a-f]{40,64}(?![\w:/])")  # a commit, or the digest of an image


class Redactor:
    """`withheld` holds each value that was taken out, under the name of its variable."""

    def __init__(self) -> None:
        self.withheld: dict[str, str] = {}

    def arguments(self, arguments: Sequence[str], owner: str) -> list[str]:
        redacted = []
        for before, argument in zip(["", *arguments], arguments, strict=False):
            follows_flag = re.fullmatch(r"-[\w-]+", before) and not argument.startswith("--")
            if follows_flag and _is_secret(before, argument):
                redacted.append(self._withhold(argument, f"{owner}_{before}"))
            else:
                redacted.append(self._argument(argument, owner, header=before in ("-H", "--header")))
        return redacted

    def url(self, url: str, owner: str) -> str:
        """A URL with a user part or a query goes whole: any part of those may be the secret."""
        rest = _VARIABLE.sub("", url)
        private = re.search(r"://[^/]*[^/:]:?@|[?&#;][^=&]*(?:=[^&]|$)", rest) or _looks_random(rest)
        return self._withhold(url, f"{owner}_url") if private else url

    def _argument(self, argument: str, owner: str, *, header: bool = False) -> str:
        if _URL.match(argument):
            return self.url(argument, owner)
        if labelled := _LABELLED.fullmatch(argument):
            label, sign, value = labelled.groups()
            if _is_secret(label, value) or (header and sign != "="):
                return label + sign + self._withhold(value, label if label.isupper() else f"{owner}_{label}")
            return label + sign + self._argument(value, owner, header=label == "--header")
        holds_pair = any(map(_is_secret_name, re.findall(r"\b([\w-]+)[\"']? ?[=:]", argument)))
        holds_flag = any(map(_is_secret_name, re.findall(r"(?:^|\s)(-[\w-]+) ", argument)))
        holds_url = re.search(r"://\S*[@?]", argument)
        is_path = argument.startswith(("/", "./", "../", "~")) and " " not in argument
        if holds_pair or holds_flag or holds_url or (_looks_random(argument) and not is_path):
            return self._withhold(argument, f"{owner}_secret")
        return argument

    def _withhold(self, value: str, hint: str) -> str:
        """Prefers a variable that already holds the value, as it does when the shell filled it in."""
        if _VARIABLE.fullmatch(value):
            return value
        if scheme := re.match(r"(?:Bearer|Basic) +", value):
            return scheme[0] + self._withhold(value[scheme.end() :], hint)
        taken = dict(os.environ) | self.withheld
        holders = [name for name, held in taken.items() if held == value and re.fullmatch(r"[A-Za-z]\w*", name)]
        name = re.sub(r"[^A-Z0-9]+|^(?=\d)", "_", hint.upper())
        if holders and len(value) >= SHORTEST:
            name = max(holders, key=_is_secret_name)
        while taken.get(name, value) != value:
            name += "_2"
        self.withheld[name] = value
        return f"${{{name}}}"


def _is_secret(name: str, value: str) -> bool:
    """`--max-tokens 500`, `--auth false` and `--key-file ./key.pem` hold none."""
    is_plain = re.fullmatch(r"true|false|none|\d{1,5}", value, re.IGNORECASE) and "pass" not in name.lower()
    return _is_secret_name(name) and not is_plain and not os.path.exists(value)  # noqa: PTH110  (never raises)


def _is_secret_name(name: str) -> bool:
    return bool(SECRET_NAME.search(name))


def _looks_random(text: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{16,}", _PINNED.sub("", text))
    mixed = any(re.search(r"\d", run) and not run.isdigit() for run in runs)
    return mixed or bool(PREFIXED_KEY.search(text) or _UUID.search(text))
