"""Claude Code's session files, in which each line holds a message or a note of the client's own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from scorecard.commands.importers.log.chats import Chat, Mark, read_chat
from scorecard.commands.importers.log.messages import Doubt
from scorecard.errors import Place
from scorecard.jsontext import dig

_NOT_THE_CONVERSATION = ("isMeta", "isCompactSummary")
_CLIENT_TAGS = "system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
_ADDED = re.compile(rf"<({_CLIENT_TAGS})>.*?(?:</\1>|\Z)", re.DOTALL)
_INTERRUPTED = "[Request interrupted by user"
_MIXED = Doubt("overlapped with another, because the user typed while the model was at work")

Item = dict[str, Any] | Doubt | Mark


def is_entry(value: Any) -> bool:
    """A note of the client's counts too, because a message may name that note as its parent."""
    return bool(_role(value) or _queued(value) or (isinstance(value, dict) and "parentUuid" in value))


def read_sessions(entries: Iterable[tuple[dict[str, Any] | Doubt, Place]]) -> Iterator[Chat]:
    """A subagent's prompts were written by a model, so they are no user's requests."""
    sessions: dict[str, list[tuple[dict[str, Any] | Doubt, Place]]] = {}
    id = ""
    for entry, place in entries:
        if not dig(entry, "isSidechain"):
            id = str(dig(entry, "sessionId") or id)  # What names no session belongs to that of the line before.
            sessions.setdefault(id, []).append((entry, place))
    for session in sessions.values():
        for items in _branches(entry for entry, _ in session):
            yield replace(read_chat(items, session[0][1]), prefixed=True)


def _branches(entries: Iterable[dict[str, Any] | Doubt]) -> Iterator[list[Item]]:
    """A user who rewinds starts a new branch, and what was taken back is no history of the next request."""
    items: list[Item] = []
    lengths: dict[str, int] = {}  # by the uuid of an entry: the number of items up to that entry
    asked = 0  # the number of items up to the latest request
    for entry in entries:
        if isinstance(entry, Doubt):
            items.append(entry)
            continue
        own = list(_items(entry, is_replying=bool(items) and dig(items[-1], "role") == "assistant"))
        if _role(entry) == "user" and any(_is_typed(dig(item, "content", 0)) for item in own):
            parent = entry.get("parentUuid", "")
            if (length := 0 if parent is None else lengths.get(str(parent), asked)) < asked:
                yield items
                items = items[:length]
            asked = len(items) + len(own)
        items += own
        lengths[str(entry.get("uuid"))] = len(items)
    yield items


def _role(entry: Any) -> str | None:
    role = str(dig(entry, "type")).strip().lower()
    return role if role in ("user", "assistant") and isinstance(dig(entry, "message"), dict) else None


def _is_typed(block: Any) -> bool:
    return isinstance(block, str) and bool(block.strip())


def _queued(entry: Any) -> Any:
    """What arrived while the model was at work, if the entry holds that."""
    return dig(entry, "attachment", "type") == "queued_command" and dig(entry, "attachment", "prompt")


def _items(entry: dict[str, Any], *, is_replying: bool) -> Iterator[Item]:
    if queued := _queued(entry):
        typed = [item for item in _said(queued, is_replying=False) if _is_typed(dig(item, "content", 0))]
        # The calls that follow may serve either request.
        yield from [_MIXED, Mark.END, *typed, _MIXED] if typed and not dig(entry, "attachment", "isMeta") else []
    elif not (role := _role(entry)) or any(entry.get(flag) for flag in _NOT_THE_CONVERSATION):
        return
    elif entry.get("isApiErrorMessage") or entry["message"].get("model") == "<synthetic>":
        yield Doubt("got a reply that the client wrote, and no model", only_without_calls=True)
        yield {"role": "assistant", "content": ""}
    elif role == "user":
        yield from _said(entry["message"].get("content"), is_replying=is_replying)
    else:
        yield {"role": role} | {key: entry["message"].get(key) for key in ("content", "stop_reason")}


def _said(content: Any, *, is_replying: bool) -> Iterator[Item]:
    """The blocks of a user's message, without what the client added."""
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(text := block if isinstance(block, str) else dig(block, "text"), str):
            yield {"role": "user", "content": [block]}
        elif text.startswith(_INTERRUPTED):
            yield from [Doubt("the user interrupted", only_without_calls=True)] if is_replying else []
            yield Mark.END
        else:
            # What a model does for a command, or on the news of a background job, is no reply to the last request.
            yield from [Mark.END] if text.lstrip().startswith("<task-notification>") or "<command-name>" in text else []
            yield {"role": "user", "content": [_ADDED.sub("", text)]}
