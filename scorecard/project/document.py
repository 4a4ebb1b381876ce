"""A YAML file as plain JSON values that remember their lines."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from scorecard import limits
from scorecard.errors import BadInput, Place
from scorecard.jsontext import whole_characters
from scorecard.project.files import read_bytes, shown_path
from scorecard.records.fields import SpeltFloat, SpeltInt

NO_BREAK_SPACE = "a no-break space stands where YAML needs a plain one. Retype it."

_KEYWORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


class YamlMapping(dict[str, Any]):
    __slots__ = ("lines",)
    lines: dict[str, int]


class YamlList(list[Any]):
    __slots__ = ("lines",)
    lines: dict[int, int]


@dataclass(frozen=True)
class Document:
    file: str
    value: Any

    def place(self, *path: str | int) -> Place:
        """The line of the value at `path` or, if there is no such value, of the nearest value that would hold it."""
        line, value = 1, self.value
        for step in path:
            if step not in getattr(value, "lines", ()):
                break
            line, value = value.lines[step], value[step]
        return Place(self.file, line)


def read_yaml(path: Path, named_at: Place | None = None) -> Document:
    """Reads YAML 1.2, in which `NO`, `12:30` and bare dates are text."""
    file, data = shown_path(path), read_bytes(path, named_at)
    try:
        # libyaml is faster, but it refuses "\ud83d\ude00" and [:x], and misreads an anchor that holds a colon.
        return Document(file, _Builder(file, YAML(typ="safe", pure=True).parse(data)).document())
    except YAMLError as error:
        raise _explain(error, file, data) from None
    except (ValueError, OverflowError, AssertionError) as error:  # The parser raises these for a bad escape or version.
        raise BadInput(f"this is not valid YAML: {error}. Correct it.", Place(file)) from None


def _explain(error: YAMLError, file: str, data: bytes) -> BadInput:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    if mark is None or problem is None:
        line = data.count(b"\n", 0, getattr(error, "position", 0)) + 1
        return BadInput("this is not plain UTF-8 or UTF-16 text. Save it as UTF-8.", Place(file, line))
    if "'\\t'" in problem:
        return BadInput("YAML cannot be indented with a tab. Use spaces.", Place(file, mark.line + 1))
    for number, text in enumerate(data.splitlines()[: mark.line + 1], 1):
        if text.startswith(b"```"):
            return BadInput("this is a Markdown code fence, not YAML. Remove it.", Place(file, number))
        if number >= mark.line and "\u00a0".encode() in text:
            return BadInput(NO_BREAK_SPACE, Place(file, number))
    if "end of stream" in problem or "<stream end>" in problem:
        mark = getattr(error, "context_mark", None) or mark
    remedy = "Check the indentation, and quote text that holds ': ', '#', a backslash or a bracket."
    return BadInput(f"this is not valid YAML: {problem}. {remedy}", Place(file, mark.line + 1))


class _Builder:
    """Builds values straight from the parser's events, so that aliases that expand too far are refused in time."""

    def __init__(self, file: str, stream: Iterator[Any]) -> None:
        self._file = file
        self._stream = stream
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}  # value, values, characters, height
        self._values = self._characters = self._aliased = self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._stream:
            if isinstance(event, events.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found is not None:
                    raise self._refuse("a second YAML document starts here. Remove the '---' above it.", event)
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        self._note_depth(depth, event)
        values, characters, deepest, self._deepest = self._values, self._characters, self._deepest, depth
        self._values += 1
        if event.tag and not str(event.tag).endswith(":str"):
            raise self._refuse("YAML tags are not supported. Quote text that starts with '!'.", event)
        if isinstance(event, events.ScalarEvent):
            self._characters += len(event.value)
            value = whole_characters(event.value) if event.style or event.tag else _plain(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._items(depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            size = self._values - values, self._characters - characters, self._deepest - depth
            self._anchors[event.anchor] = (value, *size)
        self._deepest = max(self._deepest, deepest)
        return value

    def _items(self, depth: int) -> YamlList:
        items = YamlList()
        items.lines = {}
        while not isinstance(event := next(self._stream), events.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> YamlMapping:
        mapping = YamlMapping()
        mapping.lines = {}
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                raise self._refuse("a key must be text. Quote a value that holds '{' or '['.", event)
            key = whole_characters(event.value)
            if key in mapping.lines:
                raise self._refuse(f"'{key}' is already given on line {mapping.lines[key]}. Keep one.", event)
            value = self._value(next(self._stream), depth)
            if key == "<<" and not event.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._refuse("'<<' merges mappings only. Point it at one.", event)
                    mapping |= {name: item for name, item in source.items() if name not in mapping}
            else:
                self._characters += len(key)
                mapping[key], mapping.lines[key] = value, event.start_mark.line + 1
        return mapping

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._refuse(f"no anchor '{event.anchor}' ends before this alias. Quote a leading '*'.", event)
        value, values, characters, height = self._anchors[event.anchor]
        self._values += values
        self._aliased += values
        self._characters += characters
        self._note_depth(depth + height, event)
        if self._aliased > limits.ALIAS_VALUES or self._characters > limits.ALIAS_BYTES:
            limit = f"{limits.ALIAS_VALUES:,} values or {limits.ALIAS_BYTES // limits.MB} MB"
            raise self._refuse(f"aliases expand past the limit of {limit}. Use fewer nested aliases.", event)
        return value

    def _note_depth(self, depth: int, event: Any) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > limits.NESTING:
            raise self._refuse(f"this nests deeper than the limit of {limits.NESTING} levels. Flatten it.", event)

    def _refuse(self, message: str, event: Any) -> BadInput:
        return BadInput(message, Place(self._file, event.start_mark.line + 1))


def _plain(text: str) -> Any:
    """An unquoted scalar. A number keeps its spelling, in case the schema wants a string."""
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    number: SpeltInt | SpeltFloat
    if _INTEGER.fullmatch(text):
        if str(int(text)) == text:
            return int(text)
        number = SpeltInt(text)
    elif _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        number = SpeltFloat(text)
    else:
        return text
    number.spelling = text
    return number


def entries(document: Document, what: str) -> Sequence[tuple[int, Any]]:
    """The items of a document that must be a list, with their positions. Blank items are left out."""
    if not isinstance(document.value, list):
        raise BadInput(f"expected a list of {what}, each starting with '- '.", Place(document.file))
    return [(position, item) for position, item in enumerate(document.value) if item is not None]
