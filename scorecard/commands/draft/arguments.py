"""What a tool's schema tells about the values that an argument takes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from scorecard.commands.draft.vocabulary import FORMS, GLOB, VAGUE, Kind, first_noun, kind_of, noun_of, singular
from scorecard.jsontext import list_at, mapping_at
from scorecard.records import Tool
from scorecard.records.schema import ALTERNATIVES, Schema, walk
from scorecard.text import spoken


def key_of(names: Sequence[str], tool: Tool) -> str:
    """`incident_id` has the same key as an `id` inside `incidents`, or in the result of `list_incidents`."""
    owner = singular(names[-2] if len(names) > 1 else tool.listed_name).rpartition(" ")[2]
    return noun_of(f"{owner} {names[-1]}" if VAGUE.fullmatch(singular(names[-1])) else names[-1])


def arguments_of(tool: Tool) -> dict[str, dict[str, Any]]:
    """The schema of each argument, with its `$ref`s and alternatives resolved."""
    properties = mapping_at(flatten(tool.parameters, tool), "properties")
    return {name: flatten(schema, tool) for name, schema in properties.items()}


def flatten(node: Any, tool: Tool) -> dict[str, Any]:
    """One schema with the keywords of all that `node` refers to. Of alternatives, the first that is not null wins."""
    parts = [part for _, part in walk([node], ("$ref", *ALTERNATIVES), tool.parameters) if part.get("type") != "null"]
    merged = {key: value for part in reversed(parts) for key, value in part.items()}
    return {key: value for key, value in merged.items() if key not in ("$ref", *ALTERNATIVES)}


def type_of(schema: dict[str, Any]) -> str:
    named = [name for name in (*list_at(schema, "type"), schema.get("type")) if isinstance(name, str)]
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return next((name for name in named if name != "null"), implied)


def choices_in(schema: dict[str, Any]) -> list[Any]:
    """The values of an enum, also of one that is only spelt out in the description, as "a, b or c"."""
    prose = re.fullmatch(r"(?:.*: )?([\w-]+(?:, [\w-]+)+,? or [\w-]+)\.?", str(schema.get("description", "")))
    choices = list_at(schema, "enum") or (re.split(r",? or |, ", prose[1]) if prose else [])
    return [choice for choice in choices if choice not in (None, "") and not isinstance(choice, dict | list)]


def examples_in(schema: dict[str, Any]) -> list[Any]:
    description = str(schema.get("description", ""))
    quoted = re.findall(r"(?<!\w)['\"`]([\w/*.][^'\"`\n]{0,39})['\"`](?!\w)", description)
    announced = len(set(quoted)) > 1 or re.search(r"(?i)e\.g\.|example|such as", description)
    given = [example for example in list_at(schema, "examples") if isinstance(example, str) and example.strip()]
    return given or (list(dict.fromkeys(quoted)) if announced else [])


def noun_in_context(names: Sequence[str], schema: dict[str, Any], tool: Tool) -> str:
    """What an argument holds, by its name or, where the name is vague, by the words around the argument."""
    key = key_of(names, tool)
    if key == "path" and any(takes_glob(name, arguments_of(tool).get(name, {}), tool) for name in tool.required):
        return "directory path"
    if key == "path":
        qualified = (f"{word} path" for word in singular(tool.listed_name).split())
        return next((noun for noun in qualified if kind_of(noun) != kind_of(key)), key)
    if kind_of(key) or key.endswith("type") or not VAGUE.fullmatch(singular(names[-1])):
        return key
    return first_noun(str(schema.get("description") or tool.description or "")) or key


def takes_glob(name: str, schema: dict[str, Any], tool: Tool) -> bool:
    """A pattern may as well be a regular expression, so the nearest text that names either of them decides."""
    texts = (spoken(name), str(schema.get("description", "")), tool.description or "")
    named = (re.search(r"(?i)\b(?:(glob|wildcard)|regex|regular expression)", text) for text in texts)
    nearest = next(filter(None, named), None)
    return bool(re.search(rf"\b({GLOB.nouns})$", noun_of(name)) and nearest and nearest[1])


def form_of(name: str, schema: dict[str, Any]) -> Kind | None:
    hints = f"{schema.get('format', '')} {spoken(name)} {schema.get('description', '')}".lower()
    return next((kind for hint, kind in FORMS.items() if re.search(hint, hints)), None)


def only_valid(values: Sequence[Any], schema: dict[str, Any]) -> list[Any]:
    declared = {} if choices_in(schema) else {"type": type_of(schema)}
    checker = Schema({"properties": {"value": schema | declared}})
    return [value for value in values if not checker.violations({"value": value})]


def within_bounds(schema: dict[str, Any]) -> Iterator[float]:
    def number(*keys: str, otherwise: float) -> float:
        return next((schema[key] for key in keys if type(schema.get(key)) in (int, float)), otherwise)

    low = number("minimum", "exclusiveMinimum", otherwise=0)
    high, step = number("maximum", "exclusiveMaximum", otherwise=low + 100), number("multipleOf", otherwise=0)
    step = step or (1 if type_of(schema) == "integer" or high - low > 2 else 0.1)
    for share in (0.2, 0.4, 0.5, 0.7, 0.9):
        yield round(round((low + share * (high - low)) / step) * step, 6)
