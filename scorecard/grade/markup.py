"""The markup in which each model family writes a call. An engine with no parser for it returns the call as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Any

from scorecard import limits
from scorecard.grade.match import ANY_SHAPE
from scorecard.grade.notations import read_json, read_literal, read_tags
from scorecard.jsontext import check, dig, parse
from scorecard.records import Registry

WrittenCall = tuple[str, dict[str, Any] | None]  # a tool's name, and its arguments unless they cannot be read


class Body(Enum):
    """What follows an opening."""

    OBJECT = auto()  # {"name": ..., "arguments": ...}, or a list of such objects
    PYTHON = auto()  # name(key=value), or a list of such calls
    ARGUMENTS = auto()  # a JSON object or tags, after an opening that names the tool
    LITERAL = auto()  # Gemma's {key:value}, after an opening that names the tool
    BROKEN = auto()  # nothing that can be read


@dataclass(frozen=True, slots=True)
class Markup:
    opening: str
    body: Body
    plain: bool = False  # An ordinary answer may look like this, so it is a call only if it names a tool on offer.


_NAME = r"(?:functions\.)?(?P<name>[\w.-]{1,128})"
_NAME_KEYS = ("name", "tool", "function", "tool_name", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
_WRAPPERS = (
    r"<tool_calls?>",  # Hermes, SmolLM, Qwen, Granite 4 and MiniMax M1
    r"\[TOOL_CALLS\]",  # Mistral
    r"<\|python_(?:tag|start)\|>",  # Llama
    r"<\|tool_call\|>|<function_calls?>",  # Granite 3 and 20B
    r"```tool_(?:code|call)",  # Gemma 3
    r"<\|tool_call_start\|>|<\|START_ACTION\|>|<TOOLCALL>|\[TOOL_REQUEST\]",  # LFM2, Command, Nemotron and LM Studio
)
_WRAPPER = f"(?:{'|'.join(_WRAPPERS)})"
_MARKER = (
    rf"(?:{_WRAPPER}|<(?:\w+:tool_call|\|tool_call|start_function_call)>"
    r"|<[|｜](?:tool[_▁]call|DSML｜|open\|>tools)[^<>]{0,40}>)"
)
_PYTHON_CALL = r"(?:print\()?(?:\w{1,64}\.)?(?P<name>[\w-]{1,128})(?=\()"
_HEADER = r"(?:<\|\w+\|>|commentary|analysis|json|code|\s){0,12}"
# A call that more words follow is the subject of a sentence, as in "get_weather(city) gives the weather".
_PYTHON_ALONE = rf"{_PYTHON_CALL}(?!\([\w, :]+\)`?\n+\w|[^\n]*\)[^\w\n()]* \w[^()\n]*(?:\n|\Z))"
_FENCE = r"(?:```\w*\s*|`)?"

# Where two openings start at one place, the earlier row is read.
MARKUP = (
    Markup(rf"{_WRAPPER}(?=\s*\[?\s*{_PYTHON_CALL})", Body.PYTHON),
    Markup(rf"{_WRAPPER}(?=\s*(?:```json\s*)?[\[{{])", Body.OBJECT),
    Markup(rf"<function={_NAME}>?", Body.ARGUMENTS),  # Llama 3.1, Qwen from 3-Coder, and Granite 4.2
    Markup(rf"<tool_call>\s*{_NAME}(?=\s*(?:<arg_key>|</tool_call>|\{{|\Z))", Body.ARGUMENTS),  # GLM
    Markup(rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|(?=\{{))", Body.ARGUMENTS),  # Mistral
    Markup(rf'<(?:｜DSML｜ ?)?invoke name="{_NAME}"\s*>?', Body.ARGUMENTS),  # MiniMax, and DeepSeek from V3.2
    Markup(rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{_NAME}(?:<｜tool▁sep｜>)?", Body.ARGUMENTS),  # DeepSeek
    Markup(rf"<\|tool_call_begin\|>\s*{_NAME}:\d+\s*<\|tool_call_argument_begin\|>", Body.ARGUMENTS),  # Kimi K2
    Markup(rf'<\|open\|>call tool="{_NAME}"[^<>]*<\|sep\|>', Body.ARGUMENTS),  # Kimi K3
    Markup(rf"\bto=(?=functions\.|[\w.]+ ?<\|){_NAME}{_HEADER}(?=\{{|\Z)", Body.ARGUMENTS),  # gpt-oss
    Markup(rf"(?:<\|tool_call>|<start_function_call>)\s*call:{_NAME}", Body.LITERAL),  # Gemma 4 and FunctionGemma
    # A call that breaks off, or goes astray, before it has named a tool. A tag within a sentence is only a mention.
    Markup(
        rf"(?m)(?:^|(?<=[.!?]))[ \t]*{_MARKER}(?! [a-z]+ )|{_MARKER}(?=\s*(?:<[^/]|\Z))|</tool_call>\Z",
        Body.BROKEN,
    ),
    # Llama needs no marker, and the other families look like this once an engine has dropped their special tokens.
    Markup(r'(?=\{\s*")', Body.OBJECT, plain=True),
    Markup(rf"\A{_FENCE}(?=\[?\s*{_PYTHON_ALONE})", Body.PYTHON, plain=True),
    Markup(rf"(?m)^(?=\[{_PYTHON_ALONE})", Body.PYTHON, plain=True),
    Markup(rf"(?m)^<{_NAME}>(?=\s*<)", Body.ARGUMENTS, plain=True),
    Markup(rf"\bcall:{_NAME}(?=\{{)", Body.LITERAL, plain=True),
    Markup(rf'(?m)^(?:Action: )?{_NAME}(?:\[ARGS\]|\nAction Input: |\n)?(?=\{{\s*["}}])', Body.ARGUMENTS, plain=True),
    Markup(
        rf"""["'](?:{"|".join(_NAME_KEYS)})["']\s*:\s*["']{_NAME}["']\s*,?\s*"""
        rf"""["'](?:{"|".join(_ARGUMENT_KEYS)})["']\s*:\s*\{{(?!\s*"type"\s*:\s*"object")""",
        Body.BROKEN,
        plain=True,
    ),
)
_NEXT_PYTHON_CALL = re.compile(rf"[\s,;\[)]*{_PYTHON_CALL}")
_MOST_UNREADABLE = 20  # A model that loops may open a thousand calls, and each is read to the end of the text.
_DSML = re.compile("[|｜]{1,2}DSML[|｜]{1,2}")  # The bars also arrive plain, or doubled.
_MINIMAX_PREFIX = "]<]minimax[>["  # MiniMax M3 writes this token before each tag.


def find_calls(text: str, registry: Registry, *, plain: bool = True) -> Iterator[WrittenCall]:
    """Each call that the text makes or starts to make. Without `plain`, only a family's own markers count."""
    text = _DSML.sub("｜DSML｜", text.replace(_MINIMAX_PREFIX, ""))
    position = unreadable = 0
    openings = [
        (opening, markup)
        for markup in MARKUP
        if plain or not markup.plain
        for opening in islice(re.finditer(markup.opening, text), limits.REPLY_CALLS)
    ]
    for opening, markup in sorted(openings, key=lambda found: found[0].start()):
        if opening.start() < position:
            continue
        calls, end = _read(opening, markup, registry)
        # Markup in a code span or block, after some prose, is an example unless it names a tool on offer.
        if markup.plain or (text.count("`", 0, opening.start()) % 2 and not text.startswith("`")):
            calls = [call for call in calls if call[0] in registry.by_name]
        if calls:
            yield from calls
            position = end
            unreadable += markup.body is not Body.BROKEN and calls[0][1] is None
        if unreadable > _MOST_UNREADABLE:
            return


def _read(opening: re.Match[str], markup: Markup, registry: Registry) -> tuple[list[WrittenCall], int]:
    text, start, name = opening.string, opening.end(), opening.groupdict().get("name") or ""
    try:
        match markup.body:
            case Body.OBJECT:
                value, end = read_json(text, start)
                check(value)
                return [_as_call(item, markup) for item in (value if isinstance(value, list) else [value])], end
            case Body.PYTHON:
                return _read_python(text, start)
            case Body.LITERAL:
                arguments, end = read_literal(text, start)
            case Body.ARGUMENTS if re.match(r"\s*[{`]", text[start : start + 80]):
                arguments, end = read_json(text, start)
            case Body.ARGUMENTS:
                shape = registry.schema(name).shape if name in registry.by_name else ANY_SHAPE
                arguments, end = read_tags(text, start, shape)
            case Body.BROKEN:
                arguments, end = None, start
        check(arguments)
    except ValueError:
        return [(name, None)], start
    return [(name, arguments if isinstance(arguments, dict) else None)], end


def _as_call(value: Any, markup: Markup) -> WrittenCall:
    """The call that a JSON value makes. Its name is empty if the value is other data, or a tool's definition."""
    value = inner if isinstance(inner := dig(value, "function"), dict) else value
    name = next((name for key in _NAME_KEYS if isinstance(name := dig(value, key), str)), "")
    given = (arguments for key in _ARGUMENT_KEYS if (arguments := dig(value, key)) is not None)
    arguments = next(given, None if markup.plain else {})
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = parse(arguments)
    is_definition = dig(arguments, "type") == "object" and "properties" in arguments
    if not name or not isinstance(arguments, dict) or (is_definition and markup.plain):
        return "", None
    return name.removeprefix("functions."), arguments


def _read_python(text: str, start: int) -> tuple[list[WrittenCall], int]:
    calls: list[WrittenCall] = []
    while len(calls) < limits.REPLY_CALLS and (call := _NEXT_PYTHON_CALL.match(text, start)):
        arguments, start = read_literal(text, call.end())
        calls.append((call["name"], arguments))
    return calls, start
