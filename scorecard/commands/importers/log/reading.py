"""Finds the conversations in a log, by the shape of its JSON and not by the name of its file."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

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


@dataclass
class _Found:
    """What the values of a file have given so far."""

    chats: list[Chat] = field(default_factory=list)
    entries: list[tuple[Any, Place]] = field(default_factory=list)  # of Claude Code's sessions
    loose: list[Any] = field(default_factory=list)  # messages that stand alone, and together are one conversation
    unknown: list[Place] = field(default_factory=list)
    damaged: dict[tuple[str, str], list[Place]] = field(default_factory=dict)  # by what is left out, and why
    has_spans: bool = False

    def take(self, value: Any, place: Place) -> None:
        if value is _DAMAGED:
            self.entries += [(value, place)] if self.entries else []
            self.loose += [value] if self.loose else []
        elif spans := list(find_spans(value)):
            self.has_spans = True
            for span in spans:
                self._try("span", read_span, span, place)
        else:
            for item in value if isinstance(value, list) and not any(map(_is_message, value)) else [value]:
                self._take_item(item, place)

    def _take_item(self, item: Any, place: Place) -> None:
        if is_entry(item):
            self.entries.append((item, place))
        elif _is_message(item) or (self.loose and dig(item, "type")):  # It may be a call in an unknown form.
            self.loose.append(item)
        elif isinstance(item, list) and any(map(_is_message, item)):
            self.chats.append(read_chat(item, place))
        elif messages := list_at(item, "messages"):
            self.chats.append(read_chat(messages, place, item.get("system"), item.get("tools")))
        elif dig(item, "recorded") and list_at(item.get("request"), "messages"):
            self._try("request", _recorded, item, place)
        elif item:
            self.unknown.append(place)

    def _try(self, what: str, read: Callable[[Any, Place], Chat | None], value: Any, place: Place) -> None:
        """A program wrote these, so nobody could correct them, and each stands by itself."""
        try:
            self.chats += filter(None, [read(value, place)])
        except BadInput as error:
            self.damaged.setdefault((what, error.message), []).append(place)


def read_chats(path: Path, warn: Callable[[str], None]) -> list[Chat]:
    found, file = _Found(), Place(shown_path(path))
    for value, place in _values(path, warn, may_skip=lambda: not found.loose):
        found.take(value, place)
    for (what, why), places in found.damaged.items():
        warn(f"{places[0]}: left out {count(len(places), what)}, because {why}")
    if chats := [*found.chats, *read_sessions(found.entries), *([read_chat(found.loose, file)] if found.loose else [])]:
        if found.unknown and not found.entries:  # A session is full of the client's own notes.
            warn(f"{found.unknown[0]}: left out {count(len(found.unknown), 'value')} in a form that is not known.")
        return chats
    if found.has_spans and found.damaged:
        raise BadInput("no span's messages are whole. Raise the exporter's limit on the length of an attribute.", file)
    if found.has_spans:
        remedy = "Have the instrumentation record them as gen_ai.input.messages or gen_ai.prompt.N."
        raise BadInput(f"no span holds the messages of a call to a model. {remedy}", file)
    raise BadInput(f"the file holds no conversation. {_FORMS}", file)


def _is_message(value: Any) -> bool:
    return bool(dig(value, "role")) or dig(value, "type") in ("function_call", "function_call_output")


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
