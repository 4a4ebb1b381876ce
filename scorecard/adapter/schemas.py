"""Rewrites a tool's input schema into the one that the model sees."""

from typing import Any

from scorecard.jsontext import mapping_at
from scorecard.records import Tool
from scorecard.records.overrides import ArgumentOverride, ToolOverride
from scorecard.records.schema import Schema, as_sent


def shown_schema(tool: Tool, override: ToolOverride) -> dict[str, Any]:
    """The override must fit the tool."""
    if not override.arguments:
        return tool.parameters
    shape = Schema(tool.parameters).shape
    properties = dict(tool.parameters["properties"])
    for own, change in override.arguments.items():
        edits = {
            "description": change.description,
            "enum": [as_sent(choice, shape.child(own)) for choice in change.choices] or None,
            "default": as_sent(change.default, shape.child(own)),
        }
        properties[own] = mapping_at(properties, own) | {key: edit for key, edit in edits.items() if edit is not None}
    changes = {own: override.arguments.get(own, ArgumentOverride()) for own in (*properties, *tool.required)}
    names = {own: change.name or own for own, change in changes.items() if not change.hide}
    required = [names[own] for own in dict.fromkeys(tool.required) if own in names and changes[own].default is None]
    visible = {names[own]: schema for own, schema in properties.items() if own in names}
    shown = tool.parameters | {"properties": visible, "required": required}
    return {key: value for key, value in shown.items() if key != "required" or required}
