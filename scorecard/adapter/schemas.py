"""Rewrites a tool's input schema for the overrides of its arguments."""

from typing import Any

from scorecard.adapter.conditions import Restater
from scorecard.adapter.references import restore_references, without_unused_definitions
from scorecard.jsontext import list_at, mapping_at
from scorecard.records import Tool
from scorecard.records.overrides import ArgumentOverride, ToolOverride
from scorecard.records.schema import ALTERNATIVES, Schema, Shape, as_sent, type_of, walk


def shown_schema(tool: Tool, override: ToolOverride) -> dict[str, Any]:
    """The schema in the model's terms. The override must fit the tool."""
    if not (override.arguments or _supplied_nulls(tool, override)):
        return tool.parameters
    original, restated = tool.parameters, _restated(tool, override)
    if restated is False:  # Misfits are refused earlier, so the server's own schema takes no call.
        return original
    properties, shape = dict(mapping_at(restated, "properties")), Schema(original).shape
    for own, change in override.arguments.items():
        if not change.hide:
            name = change.name or own
            properties[name] = _edited(properties[name], change, shape.child(own), original)
    required = list(dict.fromkeys(name for name in list_at(restated, "required") if isinstance(name, str)))
    parts = restated | {"properties": properties, "required": required}
    # A model reads the keys in order, so they keep the server's.
    edited = {key: parts[key] for key in original | parts if key in parts and (key != "required" or required)}
    shown = restore_references(edited, original)
    # Dropping a definition from a schema that needed no other repair would make its stored trials stale.
    is_repaired = shown != edited or _conditions(edited) != _conditions(original)
    return without_unused_definitions(shown) if is_repaired else shown


def leaves_no_call(tool: Tool, override: ToolOverride) -> bool:
    """Whether what is hidden or supplied breaks a rule of the schema, whatever the model sends."""
    return bool(override.arguments) and _restated(tool, override) is False


def supplied_values(tool: Tool, override: ToolOverride) -> dict[str, Any]:
    """What the server gets where the model gives nothing."""
    shape = Schema(tool.parameters).shape
    values = {own: change.value if change.hide else change.default for own, change in override.arguments.items()}
    written = {own: as_sent(value, shape.child(own)) for own, value in values.items() if value is not None}
    return _supplied_nulls(tool, override) | written


def _supplied_nulls(tool: Tool, override: ToolOverride) -> dict[str, None]:
    """A simple schema offers no null. So a required argument that may be null may be left out instead."""
    if not override.is_simple:
        return {}
    narrowed = [own for own, change in override.arguments.items() if change.enum]
    schema, properties = Schema(tool.parameters), mapping_at(tool.parameters, "properties")
    typed = [own for own in tool.required if own in properties and schema.shape.child(own).types]
    return {own: None for own in typed if own not in narrowed and schema.allows(properties[own], None)}


def _restated(tool: Tool, override: ToolOverride) -> Any:
    supplied = supplied_values(tool, override)
    changes = dict.fromkeys(supplied, ArgumentOverride()) | override.arguments
    names = {own: None if change.hide else change.name or own for own, change in changes.items()}
    # A new name always means the renamed argument, so nothing that the server knows by that name can be set.
    shadowed = dict.fromkeys(name for name in names.values() if name is not None)
    restated = Restater(Schema(tool.parameters), shadowed | names, supplied).restate(tool.parameters)
    return {} if restated is True else restated


def _conditions(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key not in ("properties", "required")}


def _edited(schema: Any, change: ArgumentOverride, shape: Shape, root: dict[str, Any]) -> Any:
    """One argument's schema, with the override's description, choices and default."""
    if schema is False:
        return schema
    choices = [as_sent(choice, shape) for choice in change.choices]
    edits = {"description": change.description, "enum": choices or None, "default": as_sent(change.default, shape)}
    edited = (schema if isinstance(schema, dict) else {}) | {k: edit for k, edit in edits.items() if edit is not None}
    return _narrowed(edited, shape, root) if choices else edited


def _narrowed(schema: dict[str, Any], shape: Shape, root: dict[str, Any]) -> dict[str, Any]:
    """A schema that has just been given an `enum`, without a null, default or example that this refuses."""
    whole, choices = Schema(root), schema["enum"]
    variants = [node for _, node in walk([schema], ("$ref", *ALTERNATIVES), root)]
    default = [node["default"] for node in variants if "default" in node][:1]
    examples = [example for node in variants for example in list_at(node, "examples")]
    offered = [*default, *examples, *([None] if "null" in shape.types else [])]
    # Drafts before 2019 ignore whatever stands beside a `$ref`.
    is_ignored = "$ref" in schema and whole.allows({"$ref": schema["$ref"], "enum": []}, choices[0])
    if not is_ignored and all(whole.allows(schema, value) for value in offered):
        return schema
    # The server takes each of the choices, so they can stand for everything else that the schema said.
    narrowed: dict[str, Any] = {}
    if len(types := set(map(type_of, choices))) == 1:
        narrowed["type"] = types.pop()
    if descriptions := [node["description"] for node in variants if "description" in node]:
        narrowed["description"] = descriptions[0]
    narrowed["enum"] = choices
    return narrowed | {"default": default[0]} if default and default[0] in choices else narrowed
