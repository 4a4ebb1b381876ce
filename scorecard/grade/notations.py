"""Reads the notations in which models write a call's arguments: JSON, Python, Gemma's own, and tags.

Each reader takes a text and a position, returns a value and the position after it, and raises ValueError otherwise.
"""

import json
import re
from contextlib import suppress
from typing import Any

import regex

from scorecard import limits
from scorecard.jsontext import dump, parse
from scorecard.records.schema import Shape

_BEFORE_JSON = re.compile(r"\s*(?:```(?:json)?\s*)?")
_TOKEN = regex.compile(
    r"""(?s)(?P<mark><\|"\|>|<escape>)(?P<raw>.*?)(?P=mark)|'(?P<quoted>(?:\\.|[^'\\])*+)'|"(?:\\.|[^"\\])*+"|"""
    r"(?P<key>[\w$-]++)\s*[:=]|(?P<last_comma>,(?=\s*[)\]}]))|\w+|\S"
)
_AS_JSON = {"True": "true", "False": "false", "None": "null", "(": "[", ")": "]"}
_PARAMETERS = (
    r"<parameter=(?P<key>[^<>]+)>\n?(?P<value>.*?)\n?</parameter>",
    r'<(?:｜DSML｜ ?)?parameter name="(?P<key>[^"]+)"(?P<attributes>[^<>]*)>(?P<value>.*?)</(?:｜DSML｜ ?)?parameter>',
    r"<arg_key>(?P<key>[^<>]+)</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>",
    r'<\|open\|>argument key="(?P<key>[^"]+)"(?P<attributes>[^<>]*)<\|sep\|>(?P<value>.*?)<\|close\|>argument<\|sep\|>',
    r"<(?P<key>[\w$-]+)>(?P<value>.*?)</(?P=key)>",
)
_PARAMETER = regex.compile(rf"(?s)\s*(?:{'|'.join(_PARAMETERS)})")
_END_OF_CALL = re.compile(r"\s*(?:</|/>|<\|close\|>)")


def read_json(text: str, start: int) -> tuple[Any, int]:
    lead = _BEFORE_JSON.match(text, start)
    try:
        return json.JSONDecoder().raw_decode(text, lead.end() if lead else start)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def read_literal(text: str, start: int) -> tuple[Any, int]:
    """Reads Python's `(city='Oslo')` or Gemma's `{city:<|"|>Oslo<|"|>}`, by rewriting it as a JSON object."""
    parts, depth = [], 0
    for token in _TOKEN.finditer(text, start):
        if token["raw"] is not None:
            parts.append(dump(token["raw"]))
        elif token["quoted"] is not None:
            parts.append('"' + re.sub(r"""\\.|\"""", _requote, token["quoted"]) + '"')
        elif token["key"]:
            parts.append(dump(token["key"]) + ":")
        elif not token["last_comma"]:
            parts.append(_AS_JSON.get(token[0], token[0]))
            depth += (parts[-1] in ("[", "{")) - (parts[-1] in ("]", "}"))
        if depth == 0:
            return parse("{" + "".join(parts[1:-1]) + "}"), token.end()
        if depth > limits.NESTING:
            break
    raise ValueError("a bracket is not closed")


def _requote(escape: re.Match[str]) -> str:
    return {"\\'": "'", '"': '\\"'}.get(escape[0], escape[0])


def read_tags(text: str, start: int, shape: Shape) -> tuple[dict[str, Any], int]:
    """Reads an element for each argument, up to the tag that ends the call."""
    arguments = {}
    while not _END_OF_CALL.match(text, start):
        if not (tag := _PARAMETER.match(text, start)):
            raise ValueError("the call is not closed")
        is_text = re.search('string="true"|type="string"', tag["attributes"] or "")
        arguments[tag["key"]] = tag["value"] if is_text else _typed(tag["value"], shape.child(tag["key"]))
        start = tag.end()
    return arguments, start


def _typed(value: str, shape: Shape) -> Any:
    """An element's text in the type that the schema asks for, which is how the engines' parsers read it."""
    if "string" in shape.types and not ("null" in shape.types and value == "null"):
        return value
    with suppress(ValueError):
        return parse(_AS_JSON.get(value.strip(), value))
    if "array" in shape.types and (items := re.findall(r"(?s)<item>(.*?)</item>", value)):
        return [_typed(item, shape.child(position)) for position, item in enumerate(items)]
    with suppress(ValueError):
        return read_tags(f"{value}</", 0, shape)[0] if "object" in shape.types else value
    return value
