"""Applies overrides to a registry. The tools keep their own names, and gain the face that the model sees."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scorecard.errors import suggest
from scorecard.grade.match import as_sent
from scorecard.jsontext import mapping_at
from scorecard.records import Registry, Tool
from scorecard.records.overrides import ArgumentOverride, Overrides, ShownTool, ToolOverride
from scorecard.records.registry import ENGINE_SAFE_NAME, names_to_send
from scorecard.records.schema import Schema, Shape

# What is wrong with an override: the keys that lead to it from its server, and a sentence with the remedy.
Misfit = tuple[tuple[str, ...], str]


def apply_overrides(registry: Registry, overrides: Overrides) -> Registry:
    """The overrides must fit their tools, which `fitting` sees to."""
    chosen = [overrides.get(tool.server, {}).get(tool.listed_name) for tool in registry.tools]
    if not any(chosen):
        return registry
    pairs = _in_order(
        [(tool, override or ToolOverride()) for tool, override in zip(registry.tools, chosen, strict=True)]
    )
    # Renaming or hiding a tool may end a collision in `all`, or cause one, so the names are given out afresh.
    names = iter(
        names_to_send([(t.server, override.name or t.listed_name) for t, override in pairs if not override.hide])
    )
    tools = (_with_face(tool, override, tool.name if override.hide else next(names)) for tool, override in pairs)
    return replace(registry, tools=tuple(tools))


def fitting(registry: Registry, overrides: Mapping[str, ToolOverride]) -> tuple[dict[str, ToolOverride], list[Misfit]]:
    """The overrides that fit one server's own registry, and what is wrong with the others."""
    tools = {tool.listed_name: tool for tool in registry.tools}
    shown = Counter(o.name or name for name in tools if not (o := overrides.get(name, ToolOverride())).hide)
    misfits: list[Misfit] = []
    for name, override in overrides.items():
        if name not in tools:
            relist = "If the server has changed, run `scorecard lock`."
            misfits.append(((name,), f"'{registry.name}' has no tool '{name}'. {suggest(name, tools)} {relist}"))
            continue
        if override.name and not ENGINE_SAFE_NAME.fullmatch(override.name):
            misfits.append(
                ((name, "name"), "engines refuse such a name. Use at most 64 ASCII letters, digits, '_' and '-'.")
            )
        elif override.name and not override.hide and shown[override.name] > 1:
            misfits.append(((name, "name"), f"two tools would be called '{override.name}'. Choose another name."))
        for argument, change in override.arguments.items():
            if problem := _argument_problem(tools[name], argument, change, override):
                misfits.append(((name, "arguments", argument), problem))
    unfit = {keys[0] for keys, _ in misfits}
    return {name: override for name, override in overrides.items() if name not in unfit}, misfits


def _argument_problem(tool: Tool, name: str, change: ArgumentOverride, override: ToolOverride) -> str | None:
    schema, properties = Schema(tool.parameters), mapping_at(tool.parameters, "properties")
    if name not in properties:
        return f"{tool.listed_name} has no argument '{name}'. {suggest(name, properties)}"
    others = {own: override.arguments.get(own, ArgumentOverride()) for own in properties if own != name}
    if not change.hide and change.name in [other.name or own for own, other in others.items() if not other.hide]:
        return f"two arguments would be called '{change.name}'. Choose another name."
    if change.hide and change.value is None and name in tool.required:
        return f"{tool.listed_name} requires '{name}', so it cannot just be hidden. Give it a 'value'."
    shape = schema.shape.child(name)
    choices = [as_sent(choice, shape) for choice in change.enum or ()]
    supplied = [as_sent(value, shape) for value in (change.default, change.value) if value is not None]
    for value in (*choices, *supplied):
        if refusals := [found for found in schema.violations({name: value}) if found.argument == name]:
            return f"the server would refuse this value ({refusals[0].message}). Correct it."
    if choices and change.default is not None and supplied[0] not in choices:
        return "the 'default' is not in the 'enum'. Add it there."
    return None


def _in_order(pairs: list[tuple[Tool, ToolOverride]]) -> list[tuple[Tool, ToolOverride]]:
    """Hidden tools come last, so that they take no position. Tools that ask for one position keep their order."""
    shown = [pair for pair in pairs if not pair[1].hide]
    ordered, index = [pair for pair in shown if pair[1].position is None], -1
    for pair in sorted((pair for pair in shown if pair[1].position), key=lambda pair: pair[1].position or 0):
        index = max(index + 1, (pair[1].position or 0) - 1)
        ordered.insert(index, pair)
    return ordered + [pair for pair in pairs if pair[1].hide]


def _with_face(tool: Tool, override: ToolOverride, name: str) -> Tool:
    if not override.model_fields_set and name == tool.name:
        return tool
    changes, shape = override.arguments, Schema(tool.parameters).shape
    values = {own: change.value if change.hide else change.default for own, change in changes.items()}
    face = ShownTool(
        name,
        tool.description if override.description is None else override.description,
        tool.parameters,
        override.hide,
        renamed={own: change.name for own, change in changes.items() if change.name and not change.hide},
        withheld=tuple(own for own, change in changes.items() if change.hide),
        supplied={own: as_sent(value, shape.child(own)) for own, value in values.items() if value is not None},
    )
    return replace(tool, face=replace(face, parameters=_shown_schema(tool, face, changes, shape)) if changes else face)


def _shown_schema(tool: Tool, face: ShownTool, changes: Mapping[str, ArgumentOverride], shape: Shape) -> dict[str, Any]:
    properties = dict(tool.parameters["properties"])
    for own, change in changes.items():
        choices = change.enum and [as_sent(choice, shape.child(own)) for choice in change.enum]
        edits = {"description": change.description, "enum": choices, "default": face.supplied.get(own)}
        properties[own] = mapping_at(properties, own) | {key: edit for key, edit in edits.items() if edit is not None}
    required = face.to_model({name: None for name in tool.required if name not in face.supplied})
    shown = tool.parameters | {"properties": face.to_model(properties), "required": list(required)}
    return {key: value for key, value in shown.items() if key != "required" or required}
