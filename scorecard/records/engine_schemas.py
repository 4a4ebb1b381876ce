"""What each engine hides or refuses in a tool's schema. No schema, however malformed, makes these functions raise.

The rules for llama.cpp and Ollama were run on xllamacpp 2026.10, llama-server 3c585b3 and Ollama 0.24.0. The rest come
from public reports. llama.cpp's rules join those of its builds. Only xllamacpp refuses an empty `enum` or `anyOf`, a
`maxItems` of 2,000 or a `minLength` of 3,000, and only llama-server a `pattern` without anchors. For a lookahead, an
escape, or a length or count of 2,000, llama-server goes on without its grammar; later builds are reported to refuse.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from scorecard.jsontext import dig, list_at, mapping_at
from scorecard.records.engine import EngineName
from scorecard.records.registry import Tool
from scorecard.records.schema import ALTERNATIVES, NAMED_SCHEMAS, TYPES, follow, walk
from scorecard.text import count

OLLAMA_ROOT = frozenset({"type", "properties", "required", "items", "$defs"})
OLLAMA_PROPERTY = frozenset({"type", "description", "enum", "anyOf", "items", "properties", "required"})
LABELS = frozenset({"title", "$schema"})  # Nothing is lost when a model does not see these.
GRAMMAR_MAX_REPEATS = 2000
GRAMMAR_MAX_CHARACTERS = 100_000  # of all the tools in a request
_GRAMMAR_ESCAPES = 'xuUtrn"[]\\'
# An escape, a class, the start of a lookahead or lookbehind, or a number of repeats.
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^]\\])*+]?|\(\?<?[=!]|\{[\d,]+}")
_BOOLEAN = "a value's schema is true or false, not an object"
_EVERYWHERE = (*NAMED_SCHEMAS, "items", "prefixItems", "additionalProperties", *ALTERNATIVES)


def hidden_keywords(engine_name: EngineName, schema: dict[str, Any]) -> list[str]:
    """The keywords of this input schema that the engine drops before the model sees it, sorted."""
    if engine_name != "ollama" or not isinstance(schema, dict):
        return []
    hidden = schema.keys() - OLLAMA_ROOT
    for field in ollama_properties(schema):
        hidden |= field.keys() - OLLAMA_PROPERTY
    return sorted(map(str, hidden - LABELS))


def tally_hidden_keywords(engine_name: EngineName, tools: Iterable[Tool]) -> str:
    """Each keyword that the engine drops, with the number of tools that use it."""
    hidden = Counter(word for tool in tools for word in hidden_keywords(engine_name, tool.parameters))
    return ", ".join(f"{word} ({count(number, 'tool')})" for word, number in sorted(hidden.items()))


def ollama_properties(schema: Any) -> list[dict[str, Any]]:
    """The subschemas that Ollama decodes into its own record. `items` and `$defs` pass through untouched."""
    return [node for _, node in walk(mapping_at(schema, "properties").values(), ("properties", "anyOf"))]


def rejected_keywords(schema: dict[str, Any]) -> list[tuple[str, str]]:
    """Each engine that, in some version, refuses a whole request over this input schema, with the reason, sorted."""
    nodes = [node for _, node in walk([schema], _EVERYWHERE)]
    found = {("llama.cpp", reason) for node in nodes for reason in _grammar_objections(node, schema)}
    found |= {("ollama", reason) for reason in _ollama_objections(schema)}
    found |= {pair for node in nodes for pair in _other_objections(node, is_root=node is schema)}
    return sorted(found)


def _grammar_objections(node: dict[str, Any], root: dict[str, Any]) -> Iterator[str]:
    """llama.cpp builds one grammar from the schemas of all the tools."""
    if isinstance(pattern := node.get("pattern"), str):
        yield from _pattern_objections(pattern)
    if _has_boolean_schema(node, ("items", *ALTERNATIVES)):
        yield _BOOLEAN
    if "$ref" in node and (node["$ref"] == "#" or follow(node["$ref"], root) is None):
        yield "a '$ref' does not point to a part of the schema"
    if any(not isinstance(name, str) or name not in TYPES for name in _types(node)):
        yield "a 'type' is not one of JSON Schema's"
    for keyword in ("enum", "anyOf", "oneOf"):
        if node.get(keyword) == []:
            yield f"'{keyword}' is an empty list"
    for keyword in ("minLength", "maxLength", "minItems", "maxItems"):
        if isinstance(bound := node.get(keyword), int | float) and bound >= GRAMMAR_MAX_REPEATS:
            yield f"'{keyword}' is {GRAMMAR_MAX_REPEATS} or more"
    if "integer" in _types(node):
        keywords = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
        bounds = [node[keyword] for keyword in keywords if isinstance(node.get(keyword), int | float)]
        if bounds and all(isinstance(bound, bool) or abs(bound) >= 2**63 - 1 for bound in bounds):
            yield "an integer's only bounds are true, false, or at the limit of 64 bits"


def _pattern_objections(pattern: str) -> Iterator[str]:
    if not (pattern.startswith("^") and pattern.endswith("$")):
        yield "a 'pattern' is not anchored with ^ and $"
    for part in _PATTERN_PART.findall(pattern):
        if part.startswith("(?"):
            yield "a 'pattern' looks ahead or behind"
        elif part.startswith("{") and any(float(bound) >= GRAMMAR_MAX_REPEATS for bound in re.findall(r"\d+", part)):
            yield f"a 'pattern' repeats something {GRAMMAR_MAX_REPEATS} times or more"
        known = _GRAMMAR_ESCAPES if part.startswith("[") else _GRAMMAR_ESCAPES + "^$.(){}|*+?"
        if any(letter not in known for letter in re.findall(r"\\(.)", part)):
            yield r"a 'pattern' has an escape such as \d, \w or \-"


def _ollama_objections(schema: dict[str, Any]) -> Iterator[str]:
    """Ollama decodes a schema into a record whose fields have fixed types."""
    fields = ollama_properties(schema)
    if _has_boolean_schema(schema, ()) or any(_has_boolean_schema(field, ("anyOf",)) for field in fields):
        yield _BOOLEAN
    if not all(isinstance(dig(node, "required"), list | None) for node in (schema, *fields)):
        yield "'required' is not a list"
    if not all(isinstance(field.get("description"), str | None) for field in fields):
        yield "a 'description' is not text"


def _other_objections(node: dict[str, Any], is_root: bool) -> Iterator[tuple[str, str]]:
    if node.get("required", ()) is None:
        yield "sglang", "'required' is null"
    if isinstance(node.get("items"), list):
        yield "sglang", "'items' is a list; draft 2020-12 calls that 'prefixItems'"
    if "array" in _types(node) and "items" not in node:
        yield "openai", "an array has no 'items'"
        yield "llama.cpp with gpt-oss", "an array has no 'items'"
    if is_root and "object" in _types(node) and "properties" not in node:
        yield "openai", "the object has no 'properties'"


def _has_boolean_schema(node: dict[str, Any], keywords: tuple[str, ...]) -> bool:
    """Whether one of its properties, or a schema under these keywords, is written as `true` or `false`."""
    children = [child for keyword in keywords for child in list_at(node, keyword) or [node.get(keyword)]]
    return any(isinstance(child, bool) for child in (*mapping_at(node, "properties").values(), *children))


def _types(node: dict[str, Any]) -> list[Any]:
    return list_at(node, "type") or ([] if node.get("type") is None else [node["type"]])
