"""ChatGPT's export: each conversation is a tree, which branches at every edit and regenerated reply."""

import re
from collections.abc import Iterator
from typing import Any

from mcp_server.takeout.session import Message, Session, make_session, parse_time

# The app draws citations from markers set between private-use characters.
CITATION = re.compile("\ue200[^\ue201]*\ue201")


def read_conversation(record: dict[str, Any]) -> Session | None:
    """The branch that was on screen last, without system, tool and reasoning messages."""
    messages = [node["message"] for node in _branch(record) if node.get("message")]
    started = record["create_time"]
    return make_session(
        "chatgpt",
        record.get("conversation_id") or record["id"],
        record.get("title"),
        parse_time(started),
        parse_time(record.get("update_time") or started),
        (Message(m["author"]["role"], "\n".join(_parts(m["content"]))) for m in messages if _is_shown(m)),
    )


def _branch(record: dict[str, Any]) -> list[dict[str, Any]]:
    nodes = dict(record["mapping"])
    key = record.get("current_node")
    if key not in nodes:
        parents = {node.get("parent") for node in nodes.values()}
        leaves = [leaf for leaf in nodes if leaf not in parents]
        key = max(leaves, key=lambda k: (nodes[k].get("message") or {}).get("create_time") or 0, default=None)
    branch = []
    while key in nodes:
        branch.append(nodes.pop(key))  # Popping also ends the walk on a cycle.
        key = branch[-1].get("parent")
    return branch[::-1]


def _is_shown(message: dict[str, Any]) -> bool:
    return (
        message["author"]["role"] in ("user", "assistant")
        and message.get("recipient") in (None, "all")
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )


def _parts(content: dict[str, Any]) -> Iterator[str]:
    for part in content.get("parts") or [content.get("text")]:
        if isinstance(part, str):
            yield CITATION.sub("", part)
        elif part and part.get("text"):  # A voice message's transcription.
            yield part["text"]
        elif part and part.get("content_type") == "image_asset_pointer":
            yield "[image]"
