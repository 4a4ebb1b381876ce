"""Claude Code's session files, in which each line holds a message or a note of the client's own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from more_itertools import map_reduce

from scorecard.commands.importers.log.chats import Chat, read_chat
from scorecard.errors import Place
from scorecard.jsontext import dig, list_at

_NOT_THE_CONVERSATION = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_CLIENT_TAG = re.compile(r"<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification)>")
_INTERRUPTED = "[Request interrupted by user"


def is_entry(value: Any) -> bool:
    return dig(value, "type") in ("user", "assistant") and isinstance(dig(value, "message"), dict)


def read_sessions(entries: Iterable[tuple[Any, Place]]) -> Iterator[Chat]:
    """A chat for each session. A subagent's prompts were written by a model, so they are no user's requests."""
    own = (pair for pair in entries if not pair[0].get("isSidechain"))
    for session in map_reduce(own, lambda pair: str(pair[0].get("sessionId"))).values():
        messages = [message for entry, _ in session for message in _messages(entry)]
        yield replace(read_chat(messages, session[0][1]), prefixed=True)


def _messages(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if any(entry.get(flag) for flag in _NOT_THE_CONVERSATION):
        return
    role, content = entry["type"], entry["message"].get("content")
    for block in list_at(entry["message"], "content") or [content]:
        text = block if isinstance(block, str) else dig(block, "text")
        if role == "user" and isinstance(text, str):
            if text.startswith(_INTERRUPTED) or "<command-name>" in text:
                # The request before an interruption or a command is over, even if it got no reply.
                yield {"role": "assistant", "content": ""}
            block = "" if text.startswith(_INTERRUPTED) else _typed(text)
        yield {"role": role, "content": [block]}


def _typed(text: str) -> str:
    """The text without what the client added to it."""
    while found := _CLIENT_TAG.search(text):
        text = text[: found.start()] + text[found.end() :].partition(f"</{found[1]}>")[2]
    return text
