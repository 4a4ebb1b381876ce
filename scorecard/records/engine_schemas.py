"""What each engine does to tool schemas, and how its user mends the set-up. Total on any schema."""

import json
from collections.abc import Iterator
from typing import Any

from scorecard.records.engine import Engine, EngineName

Schema = dict[str, Any]

OLLAMA_ROOT = frozenset({"type", "properties", "required", "items", "$defs"})
OLLAMA_PROPERTY = frozenset({"type", "description", "enum", "anyOf", "items", "properties", "required"})
LABELS = frozenset({"title", "$schema"})  # Nothing is lost when a model does not see these.
GRAMMAR_MAX_LENGTH = 2000
GRAMMAR_MAX_CHARACTERS = 100_000

SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions")
SCHEMA_HOLDERS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")

WINDOW_REMEDIES: dict[EngineName, str] = {
    "ollama": "Restart Ollama with OLLAMA_CONTEXT_LENGTH={size} or more. If the model's Modelfile sets "
    "num_ctx, raise that instead: it takes precedence.",
    "llama.cpp": "Restart llama-server with --ctx-size {total} or more; --parallel N divides it by N.",
    "vllm": "Restart vLLM with --max-model-len {size} or more. The prompt and max_tokens must fit together.",
    "lmstudio": "Load the model in LM Studio with a context length of {size} or more.",
    "embedded": "Set 'context' to {size} or more under the model's 'local' key.",
    "openai": "Serve the model with a context window of {size} tokens or more, or offer it fewer tools.",
}
PARSER_HINTS: dict[EngineName, str] = {
    "ollama": "Ollama finds calls by the model's template. Check that 'ollama show' lists the tools "
    "capability and that the template renders .ToolCalls as the model writes them.",
    "llama.cpp": "llama-server finds calls by the chat template. Start it with --jinja and, if the model's "
    "own template ignores tools, --chat-template-file.",
    "vllm": "Start vLLM with --enable-auto-tool-choice and the --tool-call-parser of this model's family.",
    "lmstudio": "LM Studio leaves calls that it cannot parse in the text. Update it, and check that the "
    "model's prompt template supports tools.",
    "embedded": "The embedded engine finds calls by the chat template. If the model's own ignores tools, set "
    "'template' under its 'local' key.",
    "openai": "Check that the endpoint has tool calling turned on, with a parser for this model's format.",
}


def window_remedy(engine: Engine) -> str:
    """How to give the model a larger window on this engine."""
    size = max(8192, 2 * engine.window) if engine.window else 32768
    return WINDOW_REMEDIES[engine.name].format(size=size, total=size * (engine.slots or 1))


def parser_hint(engine: Engine) -> str:
    """What to check when a model writes its calls as text, or never makes a native one."""
    return PARSER_HINTS[engine.name]


def estimate_tokens(value: Any) -> int:
    """A quarter of the characters of `value` as compact JSON; 0 when it is too deep to be written."""
    try:
        return len(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str, skipkeys=True)) // 4
    except (RecursionError, ValueError):
        return 0


def hidden_keywords(engine_name: EngineName, schema: Schema) -> list[str]:
    """The keywords of this input schema that the engine drops before the model sees it, sorted."""
    if engine_name != "ollama" or not isinstance(schema, dict):
        return []
    hidden = schema.keys() - OLLAMA_ROOT
    for field in ollama_properties(schema):
        if isinstance(field, dict):
            hidden |= field.keys() - OLLAMA_PROPERTY
    return sorted(map(str, hidden - LABELS))


def ollama_properties(schema: Any) -> Iterator[Any]:
    """The subschemas that Ollama decodes into its own record. `items` and `$defs` pass through untouched."""
    pending = _members(schema, "properties")
    while pending:
        yield (field := pending.pop())
        pending += _members(field, "properties")
        if isinstance(field, dict) and isinstance(field.get("anyOf"), list):
            pending += field["anyOf"]


def rejected_keywords(schema: Schema) -> list[tuple[str, str]]:
    """Each engine known to refuse a whole request over this input schema, with the reason, sorted."""
    found = {pair for node, depth in _subschemas(schema) for pair in _objections(node, depth)}
    if any(isinstance(field, bool) for field in ollama_properties(schema)):
        reason = "a property's schema is true or false, not an object"
        found |= {("ollama", reason), ("llama.cpp", reason)}
    if estimate_tokens(schema) * 4 >= GRAMMAR_MAX_CHARACTERS:
        found.add(("llama.cpp", "the schema is 100 KB or more"))
    return sorted(found)


def _objections(node: Schema, depth: int) -> Iterator[tuple[str, str]]:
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


def _subschemas(schema: Any) -> Iterator[tuple[Schema, int]]:
    """Each subschema, with how deep it lies in the arguments: 1 for a parameter, more inside one."""
    pending = [(schema, 0)]
    while pending:
        node, depth = pending.pop()
        if not isinstance(node, dict):
            continue
        yield node, depth
        pending += [(child, depth + 1) for key in SCHEMA_MAPS for child in _members(node, key)]
        for key in SCHEMA_HOLDERS:
            held = node.get(key)
            below = depth if key.endswith("Of") else depth + 1
            pending += [(child, below) for child in (held if isinstance(held, list) else [held])]


def _members(node: Any, key: str) -> list[Any]:
    members = node.get(key) if isinstance(node, dict) else None
    return list(members.values()) if isinstance(members, dict) else []
