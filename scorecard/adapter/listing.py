"""Applies overrides to a registry. The tools keep their own names, and gain the face that the model sees."""

from dataclasses import replace

from scorecard.adapter.schemas import shown_schema
from scorecard.records import Registry, Tool
from scorecard.records.overrides import Overrides, ShownTool, ToolOverride
from scorecard.records.registry import names_to_send
from scorecard.records.schema import Schema, as_sent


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
        shown_schema(tool, override),
        override.hide,
        renamed={own: change.name for own, change in changes.items() if change.name and not change.hide},
        withheld=tuple(own for own, change in changes.items() if change.hide),
        supplied={own: as_sent(value, shape.child(own)) for own, value in values.items() if value is not None},
    )
    return replace(tool, face=face)
