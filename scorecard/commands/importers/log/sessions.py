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
_CLIENT_TAGS = "system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
_ADDED = re.compile(rf"<({_CLIENT_TAGS})>.*?(?:</\1>|\Z)", re.DOTALL)
_INTERRUPTED = "[Request interrupted by user"


def is_entry(value: Any) -> bool:
    """A note of the client's counts too, because a message may name that note as its parent."""
    return _role(value) is not None or (isinstance(value, dict) and "parentUuid" in value)


def read_sessions(entries: Iterable[tuple[Any, Place]]) -> Iterator[Chat]:
    """A subagent's prompts were written by a model, so they are no user's requests."""
    own = (pair for pair in entries if not pair[0].get("isSidechain"))
    for session in map_reduce(own, lambda pair: str(pair[0].get("sessionId"))).values():
        for messages in _branches(entry for entry, _ in session):
            yield replace(read_chat(messages, session[0][1]), prefixed=True)


def _branches(entries: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """A user who rewinds starts a new branch, and what was taken back is no history of the next request."""
    messages: list[dict[str, Any]] = []
    lengths: dict[str, int] = {}  # by the uuid of an entry: the number of messages up to that entry
    asked = 0  # the number of messages up to the latest request
    for entry in entries:
        own = list(_messages(entry))
        if any(message["role"] == "user" and _is_typed(*message["content"]) for message in own):
            parent = entry.get("parentUuid", "")
            if (length := 0 if parent is None else lengths.get(str(parent), asked)) < asked:
                yield messages
                messages = messages[:length]
            asked = len(messages) + len(own)
        messages += own
        lengths[str(entry.get("uuid"))] = len(messages)
    yield messages


def _role(entry: Any) -> str | None:
    role = str(dig(entry, "type")).strip().lower()
    return role if role in ("user", "assistant") and isinstance(dig(entry, "message"), dict) else None


def _is_typed(block: Any) -> bool:
    return isinstance(block, str) and bool(block.strip())


def _messages(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if not (role := _role(entry)) or any(entry.get(flag) for flag in _NOT_THE_CONVERSATION):
        return
    content = entry["message"].get("content")
    for block in list_at(entry["message"], "content") or [content]:
        text = block if isinstance(block, str) else dig(block, "text")
        if role == "user" and isinstance(text, str):
            if text.startswith(_INTERRUPTED) or "<command-name>" in text:
                # The request before an interruption or a command is over, even if it got no reply.
                yield {"role": "assistant", "content": ""}
            block = "" if text.startswith(_INTERRUPTED) else _ADDED.sub("", text)
        yield {"role": role, "content": [block]}
