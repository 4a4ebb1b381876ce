"""Reads a schema as a plain list of the forms that a value may take, with no `$ref`, `allOf` or nested union left.

Whatever has no field in a form is kept as words. No schema, however malformed, makes the reading fail.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scorecard.jsontext import dump, list_at, mapping_at
from scorecard.records.schema import TYPES, follow, type_of

# A few lines of schema can stand for millions of forms. Past these limits a value is described more loosely.
MOST_REFERENCES = 200
MOST_NESTED_REFERENCES = 8
MOST_COMBINATIONS = 64
NO_BOUND = 2**53 - 1  # Zod gives every integer this bound.
_RULES = (
    *("default", "format", "pattern", "minLength", "maxLength"),
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "contains", "minProperties", "maxProperties", "propertyNames"),
    *("dependentRequired", "dependentSchemas", "dependencies", "not", "if", "then", "else", "examples", "deprecated"),
)


@dataclass(frozen=True, slots=True)
class Form:
    type: str | None = None  # None for a value of any type
    words: tuple[str, ...] = ()  # its descriptions and rules
    choices: list[Any] | None = None
    items: "list[Form] | None" = None
    properties: "Mapping[str, list[Form]]" = field(default_factory=dict)
    required: tuple[str, ...] = ()
    others: "list[Form] | None" = None  # what it says of properties that it does not name


def read_forms(schema: dict[str, Any]) -> list[Form]:
    return _Reader(schema).forms(schema, ())


def distinct(forms: Iterable[Form]) -> list[Form]:
    return list({repr(form): form for form in forms}.values())


class _Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._references = 0

    def forms(self, node: Any, followed: tuple[int, ...]) -> list[Form]:
        """`followed` identifies the targets of the `$ref`s that led here."""
        if node is False or (isinstance(node, dict) and node.get("not") in ({}, True)):
            return []
        if not isinstance(node, dict):
            return [Form()]
        forms = self._own_forms(node, followed)
        if "$ref" in node:
            forms = _both(forms, self._target_forms(node, followed))
        for part in list_at(node, "allOf"):
            forms = _both(forms, self.forms(part, followed))
        for keyword in ("anyOf", "oneOf"):
            if parts := list_at(node, keyword):
                forms = _both(forms, [form for part in parts for form in self.forms(part, followed)])
        return distinct([*forms, Form("null")] if node.get("nullable") is True else forms)

    def _own_forms(self, node: dict[str, Any], followed: tuple[int, ...]) -> list[Form]:
        items = [*list_at(node, "prefixItems"), *list_at(node, "items")]
        items += [node["items"]] if isinstance(node.get("items"), dict) else []
        others = [*mapping_at(node, "patternProperties").values()]
        others += [node["additionalProperties"]] if node.get("additionalProperties", False) is not False else []
        form = Form(
            words=tuple(_words(node)),
            items=self._any_of(items, followed),
            properties={name: self.forms(child, followed) for name, child in mapping_at(node, "properties").items()},
            required=tuple(name for name in list_at(node, "required") if isinstance(name, str)),
            others=self._any_of(others, followed),
        )
        implied = "object" if form.properties else "array" if form.items else None
        forms = [replace(form, type=name) for name in _types(node)] or [replace(form, type=implied)]
        if choices := [node["const"]] if "const" in node else list_at(node, "enum"):
            types = dict.fromkeys(map(type_of, choices))
            return _both(forms, [Form(name, choices=[c for c in choices if type_of(c) == name]) for name in types])
        return forms

    def _any_of(self, nodes: list[Any], followed: tuple[int, ...]) -> list[Form] | None:
        return distinct(form for node in nodes for form in self.forms(node, followed)) or None

    def _target_forms(self, node: dict[str, Any], followed: tuple[int, ...]) -> list[Form]:
        target = follow(node["$ref"], self._root)
        if not isinstance(target, dict):
            return self.forms(target, followed)
        self._references += 1
        if id(target) in followed or len(followed) >= MOST_NESTED_REFERENCES or self._references > MOST_REFERENCES:
            return [Form(name) for name in _types(target)] or [Form()]
        # What stands beside a `$ref` is about this place, where the target's may be about another.
        kept = {key: value for key, value in target.items() if key not in {"description", "default"} & node.keys()}
        return self.forms(kept, (*followed, id(target)))


def _types(node: dict[str, Any]) -> list[str]:
    return [name for name in (*list_at(node, "type"), node.get("type")) if isinstance(name, str) and name in TYPES]


def _words(node: dict[str, Any]) -> Iterator[str]:
    # A title mostly repeats the name, but beside a `const` it says what the value stands for.
    description = node.get("description") or ("const" in node and node.get("title"))
    if isinstance(description, str) and description.strip():
        yield description.strip()
    for keyword in _RULES:
        value = node.get(keyword)
        # Beside a `format`, a pattern only spells that out, and at length.
        if value is None or value in (NO_BOUND, -NO_BOUND) or (keyword == "pattern" and "format" in node):
            continue
        yield f"({keyword}: {value if keyword in ('format', 'pattern') else dump(value)})"


def _both(ours: list[Form], theirs: list[Form]) -> list[Form]:
    """The forms of a value that has to satisfy two schemas."""
    if len(ours) * len(theirs) > max(MOST_COMBINATIONS, len(ours), len(theirs)):
        return ours
    return [form for one in ours for other in theirs if (form := _meet(one, other))]


def _meet(one: Form, other: Form) -> Form | None:
    types = {one.type, other.type} - {None}
    if len(types) > 1 and types != {"integer", "number"}:
        return None
    choices = one.choices or other.choices
    if one.choices and other.choices and not (choices := [c for c in one.choices if c in other.choices]):
        return None
    shared = {
        name: _both(forms, other.properties[name]) for name, forms in one.properties.items() if name in other.properties
    }
    return Form(
        type="integer" if len(types) > 1 else one.type or other.type,
        words=tuple(dict.fromkeys((*one.words, *other.words))),
        choices=choices,
        items=_both(one.items, other.items) if one.items and other.items else one.items or other.items,
        properties={**one.properties, **other.properties, **shared},
        required=tuple(dict.fromkeys((*one.required, *other.required))),
        others=one.others or other.others,
    )
