"""Applies overrides to a registry. The tools keep their own names, and gain the face that the model sees."""

from collections.abc import Mapping
from dataclasses import replace

from scorecard.adapter.calls import Values
from scorecard.adapter.further_calls import choices_for
from scorecard.adapter.schemas import shown_schema, supplied_values
from scorecard.adapter.simple import simplify
from scorecard.jsontext import mapping_at
from scorecard.records import Listing, Project, Registry, Tool
from scorecard.records.overrides import ServerOverrides, ShownTool, ToolOverride
from scorecard.records.registry import names_to_send
from scorecard.records.schema import Schema


def apply_overrides(registry: Registry, overrides: Mapping[str, Mapping[str, ToolOverride]]) -> Registry:
    """The overrides are by server and then by tool, as `fitting` gives them."""
    chosen = [overrides.get(tool.server, {}).get(tool.listed_name) for tool in registry.tools]
    if not any(override and override.model_fields_set for override in chosen):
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


def with_values(registry: Registry, values: Values) -> Registry:
    """The registry as it is offered, once calls have given the values of some arguments."""
    tools = tuple(_with_values(tool, values) for tool in registry.tools)
    return replace(registry, tools=tools) if any(values.values()) else registry


def with_instructions(registry: Registry, listings: Mapping[str, Listing], project: Project) -> Registry:
    """Adds what a sweep sends of the listed servers' instructions: an override's, or their own if the user asks."""
    servers = project.settings.servers
    own = {name: listing.instructions for name, listing in listings.items() if servers[name].instructions}
    texts = (instructions_of(project.overrides_of(name), own.get(name)) for name in listings)
    return replace(
        registry,
        instructions="\n\n".join(filter(None, texts)) or None,
        instructed_by_override=any(instructions_of(project.overrides_of(name), None) for name in listings),
    )


def instructions_of(overrides: ServerOverrides, own: str | None) -> str | None:
    """An empty text in the overrides takes the server's own instructions away."""
    return own if overrides.instructions is None else overrides.instructions.strip() or None


def _in_order(pairs: list[tuple[Tool, ToolOverride]]) -> list[tuple[Tool, ToolOverride]]:
    """Hidden tools come last, so that they take no position. Tools that ask for one position keep their order."""
    shown = [pair for pair in pairs if not pair[1].hide]
    ordered, index = [pair for pair in shown if pair[1].position is None], -1
    for pair in sorted((pair for pair in shown if pair[1].position), key=lambda pair: pair[1].position or 0):
        index = max(index + 1, (pair[1].position or 0) - 1)
        ordered.insert(index, pair)
    return ordered + [pair for pair in pairs if pair[1].hide]


def _with_values(tool: Tool, values: Values) -> Tool:
    given = {own: choices_for(tool, own, values.get((tool.name, own), ())) for own in tool.override.lookups}
    if not any(given.values()):
        return tool
    changes, shape = tool.override.arguments, Schema(tool.parameters).shape
    lists = {own for own in given if shape.child(own).is_list}
    single = {own: changes[own].model_copy(update={"enum": given[own]}) for own in given.keys() - lists}
    face = _face(tool, tool.override.model_copy(update={"arguments": changes | single}), tool.shown.name)
    properties = dict(face.parameters["properties"])
    for own in (own for own in lists if given[own]):
        shown = properties[name := changes[own].name or own]
        properties[name] = shown | {"items": mapping_at(shown, "items") | {"enum": given[own]}}
    return replace(tool, face=replace(face, parameters=face.parameters | {"properties": properties}))


def _with_face(tool: Tool, override: ToolOverride, name: str) -> Tool:
    is_as_listed = not override.changes_listing and name == tool.name
    return replace(tool, face=None if is_as_listed else _face(tool, override, name), override=override)


def _face(tool: Tool, override: ToolOverride, name: str) -> ShownTool:
    changes, full = override.arguments, shown_schema(tool, override)
    description = tool.description if override.description is None else override.description
    description, parameters = simplify(description, full) if override.is_simple else (description, full)
    return ShownTool(
        name,
        description,
        parameters,
        override.hide,
        renamed={own: change.name for own, change in changes.items() if change.name and not change.hide},
        withheld=tuple(own for own, change in changes.items() if change.hide),
        supplied=supplied_values(tool, override),
        full_parameters=full if override.is_simple else None,
    )
