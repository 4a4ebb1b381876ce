"""Claude's export: each conversation lists its messages under `chat_messages`."""

from typing import Any

from mcp_server.takeout.session import Message, Session, make_session, parse_time


def read_conversation(record: dict[str, Any]) -> Session | None:
    """Every message in the export's order, without thinking and tool blocks."""
    started = record["created_at"]
    return make_session(
        "claude",
        record["uuid"],
        record.get("name"),
        parse_time(started),
        parse_time(record.get("updated_at") or started),
        map(_message, record["chat_messages"]),
    )


def _message(entry: dict[str, Any]) -> Message:
    # `text` runs thinking and answer together, so it serves only for exports that have no blocks.
    blocks = entry.get("content") or [{"type": "text", "text": entry.get("text")}]
    lines = [block.get("text") or "" for block in blocks if block.get("type") == "text"]
    files = [*(entry.get("attachments") or ()), *(entry.get("files") or ())]
    lines += dict.fromkeys(f"[file: {file['file_name']}]" for file in files if file.get("file_name"))
    lines += [file["extracted_content"] for file in files if file.get("extracted_content")]
    return Message("assistant" if entry["sender"] == "assistant" else "user", "\n".join(lines))
