"""Where a remote server's sign-in is kept, and which of its tokens this process has used. It does not import mcp."""

import os
from functools import cache
from pathlib import Path

from scorecard.jsontext import hash_of
from scorecard.records import Server

ANY_URL = "URL"  # stands for the name of a server that is in no project yet
_STATE = "XDG_STATE_HOME"


def login_folder(url: str) -> Path:
    """Not in the cache, which CI uploads. Each URL has its own folder, so a damaged one affects no other server."""
    return Path(login_variables().get(_STATE) or Path.home() / ".local/state") / "scorecard/logins" / hash_of(url)


def login_variables() -> dict[str, str]:
    """What another process needs in its environment to find the same sign-ins."""
    return {_STATE: state} if Path(state := os.environ.get(_STATE, "")).is_absolute() else {}


@cache
def used_tokens(url: str) -> set[str]:
    """The set grows with each renewal. A server may repeat a token, so all of them have to be hidden."""
    return set()


def has_own_credentials(server: Server) -> bool:
    """Whether the settings say who the client is. An unset `Bearer ${TOKEN:-}` does not."""
    given = [value.strip().lower() for name, value in server.headers.items() if name.lower() == "authorization"]
    host = (server.url or "").partition("://")[2].partition("/")[0].partition("?")[0]
    return any(value not in ("", "bearer") for value in given) or "@" in host
