"""Finds the conversations in a log, by the shape of its JSON and not by the name of its file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from scorecard import limits
from scorecard.commands.importers.log.chats import Chat, read_chat
from scorecard.commands.importers.log.sessions import is_entry, read_sessions
from scorecard.commands.importers.log.traces import find_spans, read_span
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dig, list_at
from scorecard.project.files import read_text, shown_path

_VALUE_START = re.compile(r"\S")
_FORMS = "Give a Claude Code session, an OpenTelemetry trace as OTLP or Jaeger JSON, or a list of messages."


def read_chats(path: Path, warn: Callable[[str], None]) -> list[Chat]:
    chats: list[Chat] = []
    entries, loose, traced = [], [], False
    for value, place in _values(path, warn):
        if spans := list(find_spans(value)):
            chats += filter(None, (read_span(span, place) for span in spans))
            traced = True
            continue
        for item in value if isinstance(value, list) and not any(map(_is_message, value)) else [value]:
            if is_entry(item):
                entries.append((item, place))
            elif _is_message(item):
                loose.append(item)
            elif isinstance(item, list) and any(map(_is_message, item)):
                chats.append(read_chat(item, place))
            elif messages := list_at(item, "messages"):
                chats.append(read_chat(messages, place, item.get("system"), item.get("tools")))
    file = Place(shown_path(path))
    chats += [*read_sessions(entries), *([read_chat(loose, file)] if loose else [])]
    if chats:
        return chats
    if traced:
        remedy = "Have the instrumentation record them as gen_ai.input.messages or gen_ai.prompt.N."
        raise BadInput(f"no span holds the messages of a call to a model. {remedy}", file)
    raise BadInput(f"the file holds no conversation. {_FORMS}", file)


def _is_message(value: Any) -> bool:
    return bool(dig(value, "role")) or dig(value, "type") in ("function_call", "function_call_output")


def _values(path: Path, warn: Callable[[str], None]) -> Iterator[tuple[Any, Place]]:
    """The file's JSON values: a single one, or one after another."""
    file, text, decoder = shown_path(path), read_text(path, limit=limits.LOG_BYTES), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, after = decoder.raw_decode(text, start)
        except ValueError as error:
            if end and "\n" not in text[start:].strip():  # The client may still be writing the file.
                warn(f"{Place(file, line)}: the last line is not whole JSON, so it is left out.")
                return
            problem, line = (error.msg, error.lineno) if isinstance(error, json.JSONDecodeError) else (error, line)
            raise BadInput(f"this is not usable JSON: {problem}. {_FORMS}", Place(file, line)) from None
        end = after
        yield value, Place(file, line)
