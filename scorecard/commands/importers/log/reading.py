"""Finds the conversations in a log, by the shape of its JSON and not by the name of its file."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from scorecard import limits
from scorecard.commands.importers.log.chats import Chat, read_chat
from scorecard.commands.importers.log.messages import Doubt
from scorecard.commands.importers.log.sessions import is_entry, read_sessions
from scorecard.commands.importers.log.traces import find_spans, read_span
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dig, list_at
from scorecard.project.files import read_text, shown_path
from scorecard.text import count

MOST_DAMAGED_LINES = 20  # With more, the file is taken to be no log at all.
_VALUE_START = re.compile(r"\S")
_LINE_OF_JSON = re.compile(r"(?m)^[\[{].*[]}][ \t]*$")
_DAMAGED = Doubt("may have lost a part with a damaged line")
_FORMS = (
    "Give a file of `scorecard record`, a Claude Code session, an OpenTelemetry trace as OTLP or Jaeger JSON, "
    "or a list of messages."
)


def read_chats(path: Path, warn: Callable[[str], None]) -> list[Chat]:
    chats: list[Chat] = []
    entries: list[tuple[Any, Place]] = []
    loose: list[Any] = []  # messages that stand alone, and together are one conversation
    damaged: list[BadInput] = []
    traced = False
    for value, place in _values(path, warn, may_skip=lambda: not loose):
        if value is _DAMAGED:
            entries += [(value, place)] if entries else []
            loose.extend([value] if loose else [])
        elif spans := list(find_spans(value)):
            traced = True
            for span in spans:
                try:
                    chats += filter(None, [read_span(span, place)])
                except BadInput as error:
                    damaged.append(error)
        else:
            for item in value if isinstance(value, list) and not any(map(_is_message, value)) else [value]:
                if is_entry(item):
                    entries.append((item, place))
                elif _is_message(item) or (loose and dig(item, "type")):  # It may be a call in an unknown form.
                    loose.append(item)
                else:
                    chats += filter(None, [_whole_chat(item, place)])
    for message, (first, *others) in map_reduce(damaged, lambda error: error.message).items():
        warn(f"{first.place}: left out {count(1 + len(others), 'span')}, because {message}")
    file = Place(shown_path(path))
    chats += [*read_sessions(entries), *([read_chat(loose, file)] if loose else [])]
    if chats:
        return chats
    if damaged:
        raise BadInput("no span's messages are whole. Raise the exporter's limit on the length of an attribute.", file)
    if traced:
        remedy = "Have the instrumentation record them as gen_ai.input.messages or gen_ai.prompt.N."
        raise BadInput(f"no span holds the messages of a call to a model. {remedy}", file)
    raise BadInput(f"the file holds no conversation. {_FORMS}", file)


def _is_message(value: Any) -> bool:
    return bool(dig(value, "role")) or dig(value, "type") in ("function_call", "function_call_output")


def _whole_chat(item: Any, place: Place) -> Chat | None:
    if isinstance(item, list) and any(map(_is_message, item)):
        return read_chat(item, place)
    if messages := list_at(item, "messages"):
        return read_chat(messages, place, item.get("system"), item.get("tools"))
    if dig(item, "recorded") and list_at(item.get("request"), "messages"):
        return _recorded(item, place)
    return None


def _recorded(line: dict[str, Any], place: Place) -> Chat:
    """A line of `scorecard record`, which also knows when a model had no fair chance to call."""
    request = line["request"]
    tools = request.get("tools") or request.get("functions")
    reasons = {
        "offered the model no tools": not tools or request.get("tool_choice") == "none",
        "the engine cut to fit its window": line.get("prompt_was_cut"),
    }
    doubts = [Doubt(reason, only_without_calls=True) for reason, holds in reasons.items() if holds]
    chat = read_chat([*request["messages"], *doubts, line.get("reply")], place, tools=tools)
    return replace(chat, is_recording=True)


def _values(path: Path, warn: Callable[[str], None], may_skip: Callable[[], bool]) -> Iterator[tuple[Any, Place]]:
    """The file's JSON values: a single one, or one after another. `_DAMAGED` stands for a line that is left out."""
    file, text, decoder = shown_path(path), read_text(path, limit=limits.LOG_BYTES), json.JSONDecoder()
    line, start, end, damaged = 1, 0, 0, 0
    while found := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except ValueError as error:
            own, _, later = text[start:].rstrip().partition("\n")
            if end and not later:  # The client may still be writing the file.
                warn(f"{Place(file, line)}: the last line is not whole JSON, so it is left out.")
                yield from [(_DAMAGED, Place(file, line))] if '"assistant"' in own else []
                return
            # In a file of lines, a whole one follows. In one value that spans many lines, the next are indented.
            damaged, is_a_line = damaged + 1, own.strip() not in ("[", "{") and _LINE_OF_JSON.search(later)
            if damaged > MOST_DAMAGED_LINES or not (is_a_line and may_skip()) or later.startswith((" ", "\t")):
                problem, line = (error.msg, error.lineno) if isinstance(error, json.JSONDecodeError) else (error, line)
                raise BadInput(f"this is not usable JSON: {problem}. {_FORMS}", Place(file, line)) from None
            warn(f"{Place(file, line)}: this line is not whole JSON, so it is left out.")
            value, end = _DAMAGED, start + len(own)
        yield value, Place(file, line)
