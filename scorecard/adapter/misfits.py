"""Finds the overrides that do not fit the tools of their server."""

from collections import Counter
from collections.abc import Mapping

from scorecard.errors import suggest
from scorecard.jsontext import mapping_at
from scorecard.records import Registry, Tool
from scorecard.records.overrides import ArgumentOverride, ToolOverride
from scorecard.records.registry import ENGINE_SAFE_NAME
from scorecard.records.schema import Schema, as_sent

# What is wrong with an override: the keys that lead to it from its server, and a sentence with the remedy.
Misfit = tuple[tuple[str, ...], str]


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
