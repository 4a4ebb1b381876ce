"""What each engine hides or refuses in a tool's schema. No schema, however malformed, makes these functions raise."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from scorecard.jsontext import estimate_tokens, list_at, mapping_at
from scorecard.records.engine import EngineName
from scorecard.records.registry import Tool
from scorecard.records.schema import ALTERNATIVES, NAMED_SCHEMAS, walk
from scorecard.text import count

OLLAMA_ROOT = frozenset({"type", "properties", "required", "items", "$defs"})
OLLAMA_PROPERTY = frozenset({"type", "description", "enum", "anyOf", "items", "properties", "required"})
LABELS = frozenset({"title", "$schema"})  # Nothing is lost when a model does not see these.
GRAMMAR_MAX_LENGTH = 2000
GRAMMAR_MAX_CHARACTERS = 100_000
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
    """Each engine known to refuse a whole request over this input schema, with the reason, sorted."""
    found = {pair for path, node in walk([schema], _EVERYWHERE) for pair in _objections(node, len(path))}
    fields = [
        field for node in (schema, *ollama_properties(schema)) for field in mapping_at(node, "properties").values()
    ]
    fields += [field for node in ollama_properties(schema) for field in list_at(node, "anyOf")]
    if any(isinstance(field, bool) for field in fields):
        reason = "a property's schema is true or false, not an object"
        found |= {("ollama", reason), ("llama.cpp", reason)}
    if estimate_tokens(schema) * 4 >= GRAMMAR_MAX_CHARACTERS:
        found.add(("llama.cpp", "the schema is 100 KB or more"))
    return sorted(found)


def _objections(node: dict[str, Any], depth: int) -> Iterator[tuple[str, str]]:
    pattern, limit, kind = node.get("pattern"), node.get("maxLength"), node.get("type")
    kinds = kind if isinstance(kind, list) else [kind]
    if isinstance(pattern, str) and not (pattern.startswith("^") and pattern.endswith("$")):
        yield "llama.cpp", "a 'pattern' is not anchored with ^ and $"
    if depth > 1 and isinstance(limit, int | float) and limit >= GRAMMAR_MAX_LENGTH:
        yield "llama.cpp", f"a nested 'maxLength' is {GRAMMAR_MAX_LENGTH} or more"
    if node.get("required", ()) is None:
        yield "sglang", "'required' is null"
    if isinstance(node.get("items"), list):
        yield "sglang", "'items' is a list; draft 2020-12 calls that 'prefixItems'"
    if "array" in kinds and "items" not in node:
        yield "openai", "an array has no 'items'"
    if depth == 0 and "object" in kinds and "properties" not in node:
        yield "openai", "the object has no 'properties'"
