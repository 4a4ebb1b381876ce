"""Keeps a schema's `$ref`s pointing at what the server meant, after a part of the schema has been rewritten."""

from typing import Any

from scorecard.jsontext import list_at, mapping_at
from scorecard.records.schema import SUBSCHEMAS, follow, map_subschemas, walk

DEFINITIONS = ("$defs", "definitions")
_NOT_COPIED = (*DEFINITIONS, "$schema", "$id", "$anchor")  # These belong to the place where they stand.
_LABELS = ("title", "description", "default", "examples")


def restore_references(edited: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    """Each `$ref` whose target was edited or removed gets a copy of the original target.

    The copy stands in place of the `$ref`. If it needs such copies itself, it may be recursive, and goes in `$defs`.
    """
    names: dict[str, str] = {}
    added: dict[str, Any] = {}

    def is_broken(node: dict[str, Any]) -> bool:
        was, now = (follow(node.get("$ref"), root) for root in (original, edited))
        if isinstance(was, dict) and isinstance(now, dict):
            own_labels = {label: None for label in _LABELS if label in node}
            return was | own_labels != now | own_labels
        return was is not None and was != now

    def restore(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        restored = map_subschemas(node, restore)
        if not is_broken(node):
            return restored
        ref, target = node["$ref"], copy_of(follow(node["$ref"], original))
        if not any(is_broken(inner) for _, inner in walk([target], SUBSCHEMAS)):
            return in_place_of_reference(restored, target)
        if ref not in names:
            names[ref] = _free_name([*mapping_at(edited, "$defs"), *names.values()])
            added[names[ref]] = restore(target)
        return restored | {"$ref": f"#/$defs/{names[ref]}"}

    restored: dict[str, Any] = restore(edited)
    return restored | {"$defs": mapping_at(restored, "$defs") | added} if added else restored


def without_unused_definitions(schema: dict[str, Any]) -> dict[str, Any]:
    in_place = [keyword for keyword in SUBSCHEMAS if keyword not in DEFINITIONS]
    used = {id(node) for _, node in walk([schema], (*in_place, "$ref"), schema)}

    def is_used(definition: Any) -> bool:
        return isinstance(definition, bool) or any(id(node) in used for _, node in walk([definition], SUBSCHEMAS))

    kept = {key: {n: d for n, d in mapping_at(schema, key).items() if is_used(d)} for key in DEFINITIONS}
    return {key: kept.get(key, value) for key, value in schema.items() if kept.get(key, True)}


def copy_of(target: Any) -> Any:
    """A `$ref`'s target, fit to stand in another place."""
    return (
        {key: value for key, value in target.items() if key not in _NOT_COPIED} if isinstance(target, dict) else target
    )


def in_place_of_reference(node: dict[str, Any], target: Any) -> dict[str, Any]:
    """The node with its `$ref` written out. Its own labels win over the target's."""
    rest = {key: value for key, value in node.items() if key != "$ref"}
    if isinstance(target, dict) and rest.keys() <= {*_LABELS}:
        return target | rest
    return rest | {"allOf": [target, *list_at(rest, "allOf")]}


def _free_name(taken: list[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := f"shared{number}") not in taken)
