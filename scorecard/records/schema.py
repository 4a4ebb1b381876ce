"""Reads a tool's JSON Schema, however odd it is, and never fetches a remote `$ref`."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from types import NoneType
from typing import Any
from urllib.parse import unquote

import referencing
from jsonschema import Draft202012Validator, ValidationError, validators

from scorecard.jsontext import dig, list_at, mapping_at
from scorecard.records.fields import as_text
from scorecard.text import has_pattern, shorten

ABSENT: Any = object()  # an argument that was left out, or a default that is not declared


ALTERNATIVES = ("allOf", "anyOf", "oneOf")
NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
SCHEMAS_BY_KEY = (*NAMED_SCHEMAS, "dependentSchemas", "dependencies")
SUBSCHEMAS = (
    *SCHEMAS_BY_KEY,
    *ALTERNATIVES,
    *("not", "if", "then", "else"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
TYPES = {
    "null": NoneType,
    "boolean": bool,
    "integer": int,
    "number": float,
    "string": str,
    "array": list,
    "object": dict,
}
_STEPS = {"items": ("[]",), "prefixItems": ("[]",), "additionalProperties": ("*",)}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

ValuePath = tuple[str, ...]  # from the arguments to a value: a property's name, "[]" for an item, "*" for any key


def map_subschemas(schema: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """A copy with `change` applied to each schema that lies directly within this one."""

    def changed(keyword: str, value: Any) -> Any:
        if keyword not in SUBSCHEMAS:
            return value
        if keyword in SCHEMAS_BY_KEY and isinstance(value, dict):
            return {name: change(child) for name, child in value.items()}
        return [change(child) for child in value] if isinstance(value, list) else change(value)

    return {keyword: changed(keyword, value) for keyword, value in schema.items()}


def walk(
    starts: Iterable[Any], keywords: Sequence[str], root: Any = None
) -> Iterator[tuple[ValuePath, dict[str, Any]]]:
    """Each subschema that these keywords lead to, nearest first. Each comes once, so a recursive schema ends."""
    queue: deque[tuple[ValuePath, Any]] = deque(((), start) for start in starts)
    seen = set()
    while queue:
        path, node = queue.popleft()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        yield path, node
        for keyword in keywords:
            if keyword == "$ref":
                queue.append((path, follow(node.get(keyword), root)))
            elif keyword in SCHEMAS_BY_KEY:
                queue += (((*path, name), child) for name, child in mapping_at(node, keyword).items())
            else:
                children = list_at(node, keyword) or [node.get(keyword)]
                queue += (((*path, *_STEPS.get(keyword, ())), child) for child in children)


@dataclass(frozen=True, slots=True)
class Violation:
    argument: str | None  # the top-level argument at fault
    message: str
    missing: bool = False


class Shape:
    """What a schema says about the value at one place, across its `$ref`s and alternatives."""

    def __init__(self, schemas: list[Any], root: Any) -> None:
        self._root = root
        self._children: dict[str | int, Shape] = {}
        self._variants = [node for _, node in walk(schemas, ("$ref", *ALTERNATIVES), root)]

    @cached_property
    def types(self) -> set[str]:
        named = (name for variant in self._variants for name in (*list_at(variant, "type"), variant.get("type")))
        types = {name for name in named if isinstance(name, str)}
        choices = [choice for variant in self._variants for choice in list_at(variant, "enum")]
        return types or ({"string"} if choices and all(isinstance(c, str) for c in choices) else set())

    @cached_property
    def default(self) -> Any:
        return next((variant["default"] for variant in self._variants if "default" in variant), ABSENT)

    @cached_property
    def properties(self) -> list[str]:
        return [name for variant in self._variants for name in mapping_at(variant, "properties")]

    @property
    def is_list(self) -> bool:
        return self.types - {"null"} == {"array"}

    def choices_from(self, values: Iterable[Any]) -> list[Any]:
        """The values in the type that the schema asks for or, if it asks for a list, in the type of its items."""
        return [as_sent(value, self.child(0) if self.is_list else self) for value in values]

    def child(self, key: str | int) -> "Shape":
        """The shape of a property, or of the item at a position."""
        if key not in self._children:
            self._children[key] = Shape([_child(variant, key) for variant in self._variants], self._root)
        return self._children[key]


class Schema:
    """A tool's input schema."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema
        self.shape = Shape([schema], schema)

    def violations(self, arguments: dict[str, Any]) -> list[Violation]:
        found = []
        for error in self._validator.iter_errors(arguments):
            if error.validator == "required" and not error.path:
                name = next((n for n in error.validator_value if error.message.startswith(repr(n))), None)
                found.append(Violation(name, error.message, missing=True))
            else:
                where = f"{'.'.join(map(str, error.path))}: " if error.path else ""
                found.append(Violation(error.path[0] if error.path else None, shorten(where + error.message, 300)))
        return found

    def allows(self, subschema: Any, value: Any) -> bool:
        """Whether a value is valid under a part of this schema."""
        return not isinstance(subschema, dict | bool) or bool(self._validator.evolve(schema=subschema).is_valid(value))

    def follow(self, ref: Any) -> Any:
        return follow(ref, self._schema)

    @cached_property
    def _validator(self) -> Any:
        # Identifiers that are not text would make the library fail before it checks anything.
        odd = [key for key in ("$schema", "$id", "id") if not isinstance(self._schema.get(key, ""), str)]
        schema = {key: value for key, value in self._schema.items() if key not in odd}
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        return _tolerant(dialect)(schema, registry=referencing.Registry())  # An empty registry retrieves nothing.


def type_of(value: Any) -> str:
    """JSON Schema's name for the type of a JSON value."""
    return next(name for name, kind in TYPES.items() if isinstance(value, kind))


def as_sent(written: Any, shape: Shape) -> Any:
    """An author's value, with each scalar in the type that the schema asks for."""
    if isinstance(written, dict):
        return {key: as_sent(value, shape.child(key)) for key, value in written.items()}
    if isinstance(written, list):
        return [as_sent(item, shape.child(position)) for position, item in enumerate(written)]
    return read_as(written, shape)


def read_as(written: Any, shape: Shape) -> Any:
    """The author's scalar in the type that the schema asks for, because YAML makes quotes easy to forget."""
    types = shape.types
    if isinstance(written, str) and "string" not in types:
        if "boolean" in types and written.lower() in _BOOLEANS:
            return _BOOLEANS[written.lower()]
        if types & {"integer", "number"} and re.fullmatch(r"-?\d{1,99}(\.\d+)?", written):
            return float(written) if "." in written else int(written)
    own_types = {"boolean"} if isinstance(written, bool) else {"integer", "number"}
    return as_text(written) if "string" in types and not types & own_types else written


@cache
def _tolerant(dialect: Any) -> Any:
    """A validator for which a keyword that cannot be evaluated constrains nothing.

    A remote `$ref` or a pattern that does not compile is the schema's defect, not the model's.
    It also takes null wherever OpenAPI's `nullable` allows it.
    """

    def guard(keyword: Callable[..., Any]) -> Callable[..., Iterator[Any]]:
        def guarded(validator: Any, wanted: Any, value: Any, schema: dict[str, Any]) -> Iterator[Any]:
            if value is not None or schema.get("nullable") is not True:
                with suppress(Exception):
                    yield from keyword(validator, wanted, value, schema) or ()

        return guarded

    def evolve(validator: Any, **changes: Any) -> Any:
        # At a subschema that names its dialect, the library would change to its own, uncorrected validator.
        if isinstance(schema := changes.get("schema", validator.schema), dict) and "$schema" in schema:
            changes["schema"] = {key: value for key, value in schema.items() if key != "$schema"}
        return library_evolve(validator, **changes)

    keywords = {name: guard(_corrected(name, keyword)) for name, keyword in dialect.VALIDATORS.items()}
    tolerant = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
    library_evolve, tolerant.evolve = tolerant.evolve, evolve
    return tolerant


def _corrected(name: str, keyword: Callable[..., Any]) -> Callable[..., Any]:
    """The library's check of a keyword, or ours where that check would hang or fail a right value."""

    def pattern(_validator: Any, wanted: str, value: Any, _schema: Any) -> Iterator[Any]:
        if isinstance(value, str) and not has_pattern(value, wanted):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def multiple(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[Any]:
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value!r} is not a multiple of {step}")

    def exclusive(validator: Any, bound: Any, value: Any, schema: Any) -> Any:
        if isinstance(bound, bool):  # In draft 4 and OpenAPI 3.0, a boolean qualifies `minimum` or `maximum`.
            return keyword(validator, schema[name.removeprefix("exclusive").lower()], value, schema) if bound else ()
        return keyword(validator, bound, value, schema)

    own: dict[str, Callable[..., Any]] = {
        "pattern": pattern,
        "multipleOf": multiple,
        "exclusiveMinimum": exclusive,
        "exclusiveMaximum": exclusive,
    }
    return own.get(name, keyword)


def follow(ref: Any, root: Any) -> Any:
    """What a `$ref` points to within its own schema, or None."""
    if not isinstance(ref, str) or not ref.startswith("#"):
        return None
    if ref != "#" and not ref.startswith("#/"):
        anchored = (node for _, node in walk([root], SUBSCHEMAS) if ref[1:] == node.get("$anchor"))
        return next(anchored, None)
    for step in unquote(ref).split("/")[1:]:
        steps = {str(i): item for i, item in enumerate(root)} if isinstance(root, list) else root
        root = dig(steps, step.replace("~1", "/").replace("~0", "~"))
    return root


def _child(schema: dict[str, Any], key: str | int) -> Any:
    if isinstance(key, str):
        return mapping_at(schema, "properties").get(key, schema.get("additionalProperties"))
    positions = list_at(schema, "prefixItems") or list_at(schema, "items")
    return positions[key] if key < len(positions) else schema.get("items")
