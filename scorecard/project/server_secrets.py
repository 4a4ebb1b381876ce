"""Which of a server's settings are secret: those that it declares, and those that look it unless it denies that."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from scorecard.errors import Place, unknown
from scorecard.project.variables import TRIAL_DIR
from scorecard.records import Server
from scorecard.secrets import HIDDEN, Secrets, is_secret, labelled, may_be_secret, option_before


def find_secrets(server: Server, private: Mapping[str, str], place: Place | None) -> Secrets:
    """`server` has its variables filled in. `private` holds those that came from outside the settings."""
    guarded = [next(labelled(text, name)) for name, text in private.items()]
    guarded += parse_qsl((server.url or "").partition("?")[2])
    named = [*guarded, *(pair for label, text in _settings(server) for pair in labelled(text, label))]
    for name in server.secrets:
        # A misspelt name would let the secret out. An env_file may lack a variable on some machines.
        if not server.env_file and _plain(name) not in {_plain(known) for known, _ in named}:
            raise unknown("variable, header or option", name, (known for known, _ in named), place)
    public = {value for name, value in named if _is_among(name, server.not_secrets)} | {TRIAL_DIR}
    secrets = Secrets()
    for name, value in named:
        label = f"${{{name}}}" if name in private else HIDDEN
        if _is_among(name, server.secrets):
            secrets.add(value, label, shortest=1, name=name)
        elif value not in public and (may_be_secret if (name, value) in guarded else is_secret)(name, value):
            secrets.add(value, label, name=name)
    for name, text in (*private.items(), *_settings(server)):
        if text not in public:
            secrets.add_found_in(text, name)
    return secrets


def without_secrets(server: Server) -> dict[str, Any]:
    """How the server is reached, as written. It stays the same when only a secret's value changes."""

    def masked(text: str, label: str = "") -> str:
        if _is_among(label, server.not_secrets):
            return text
        for name, value in labelled(text, label):
            is_public = _is_among(name, server.not_secrets)
            if value and (_is_among(name, server.secrets) or (is_secret(name, value) and not is_public)):
                before, found, after = text.rpartition(value)
                text = before + HIDDEN + after if found else text
        by_form = Secrets()
        by_form.add_found_in(text)
        return by_form.hide(text)

    return {
        "command": masked(server.command or ""),
        "args": [masked(text, option_before(before, text)) for before, text in pairwise(["", *server.args])],
        "env": [(name, masked(text, name)) for name, text in sorted(server.env.items())],
        "env_file": server.env_file,
        "cwd": server.cwd,
        "url": masked(server.url or ""),
        "headers": [(name, masked(text, name)) for name, text in sorted(server.headers.items())],
        "secrets": sorted(server.secrets),
        "not_secrets": sorted(server.not_secrets),
    }


def _settings(server: Server) -> Iterator[tuple[str, str]]:
    """Each text that may hold a secret, after the name of its option, variable or header."""
    yield from (("", text) for text in (server.command, server.url) if text)
    yield from ((option_before(before, text), text) for before, text in pairwise(["", *server.args]))
    yield from (*server.env.items(), *server.headers.items())


def _is_among(name: str, declared: tuple[str, ...]) -> bool:
    return _plain(name) in map(_plain, declared)


def _plain(name: str) -> str:
    return name.strip("-${} ").lower()
