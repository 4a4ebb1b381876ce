"""Puts `${VARIABLE}` in place of whatever looks like a secret, in a command line or a URL."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from scorecard.secrets import SHORTEST, is_secret, is_secret_name, labelled, looks_random, option_before

_VARIABLE = re.compile(r"(?:Bearer |Basic )?\$\{\w+\}")
_URL = re.compile(r"[A-Za-z][\w+.-]*://")
_LABELLED = re.compile(r"([\w.-]+)(=|: ?)(.+)", re.DOTALL)  # --key=value, KEY=value, or a header


class Redactor:
    """`withheld` holds each value that was taken out, under the name of its variable."""

    def __init__(self) -> None:
        self.withheld: dict[str, str] = {}

    def arguments(self, arguments: Sequence[str], owner: str) -> list[str]:
        redacted = []
        for before, argument in pairwise(["", *arguments]):
            if is_secret(option_before(before, argument), argument):
                redacted.append(self._withhold(argument, f"{owner}_{before}"))
            else:
                redacted.append(self._argument(argument, owner, header=before in ("-H", "--header")))
        return redacted

    def url(self, url: str, owner: str) -> str:
        """A URL with a user part or a query is withheld whole, because any part of either may be the secret."""
        rest = _VARIABLE.sub("", url)
        private = re.search(r"://[^/]*[^/:]:?@|[?&#;][^=&]*(?:=[^&]|$)", rest) or looks_random(rest)
        return self._withhold(url, f"{owner}_url") if private else url

    def _argument(self, argument: str, owner: str, *, header: bool = False) -> str:
        if _URL.match(argument):
            return self.url(argument, owner)
        if pair := _LABELLED.fullmatch(argument):
            label, sign, value = pair.groups()
            if is_secret(label, value) or (header and sign != "="):
                return label + sign + self._withhold(value, label if label.isupper() else f"{owner}_{label}")
            return label + sign + self._argument(value, owner, header=label == "--header")
        holds_pair = any(is_secret(name, value) for name, value in labelled(argument))
        holds_url = re.search(r"://\S*[@?]", argument)
        is_path = argument.startswith(("/", "./", "../", "~")) and " " not in argument
        if holds_pair or holds_url or (looks_random(argument) and not is_path):
            return self._withhold(argument, f"{owner}_secret")
        return argument

    def _withhold(self, value: str, hint: str) -> str:
        """Prefers a variable that already holds the value, as happens when the shell has filled the value in."""
        if _VARIABLE.fullmatch(value):
            return value
        if scheme := re.match(r"(?:Bearer|Basic) +", value):
            return scheme[0] + self._withhold(value[scheme.end() :], hint)
        taken = dict(os.environ) | self.withheld
        holders = [name for name, held in taken.items() if held == value and re.fullmatch(r"[A-Za-z]\w*", name)]
        name = re.sub(r"[^A-Z0-9]+|^(?=\d)", "_", hint.upper())
        if holders and len(value) >= SHORTEST:
            name = max(holders, key=is_secret_name)
        while taken.get(name, value) != value:
            name += "_2"
        self.withheld[name] = value
        return f"${{{name}}}"
