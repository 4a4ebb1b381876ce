"""The file of `--out`: a line of JSON for each chat request, which `import log` reads."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scorecard.commands.record.chats import Chat
from scorecard.errors import BadInput
from scorecard.jsontext import dump
from scorecard.records import Turn

_OPENING = b'{"recorded":'


class Recording:
    def __init__(self, path: Path) -> None:
        """Raises BadInput for a file that holds something else. A new file is readable by its owner alone."""
        self.path = path
        self.added = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with path.open("rb+") as file:
            if not _OPENING.startswith(file.read(len(_OPENING))):
                raise BadInput(f"{path} exists, and is not a recording. Choose another --out, or delete it.")

    def add(self, entry: dict[str, Any]) -> None:
        with self.path.open("ab+") as file:
            # An earlier write may have stopped in the middle of its line.
            if file.tell() and file.seek(-1, os.SEEK_END) and file.read(1) != b"\n":
                file.write(b"\n")
            file.write(f"{dump(entry)}\n".encode(errors="replace"))
        self.added += 1


def entry_of(chat: Chat) -> dict[str, Any]:
    """The request keeps the client's own form. The reply is one message in OpenAI's form, however it came."""
    return {
        "recorded": datetime.now(UTC).isoformat(timespec="seconds"),
        "request": chat.request,
        "reply": chat.turn and _message(chat.turn),
        "error": chat.failure and str(chat.failure),
        "prompt_tokens": chat.turn and chat.turn.usage.prompt,
        "window": chat.engine.window,
        "prompt_was_cut": chat.was_cut,
    }


def _message(turn: Turn) -> dict[str, Any]:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in turn.calls
    ]
    optional = {"reasoning": turn.reasoning, "tool_calls": calls}
    kept = {key: value for key, value in optional.items() if value}
    return {"role": "assistant", "content": turn.content, **kept, "finish_reason": turn.finish}
