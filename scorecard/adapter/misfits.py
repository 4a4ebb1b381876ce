"""Finds the overrides that do not fit the tools of their server."""

from collections import Counter
from collections.abc import Iterator

from scorecard.adapter.call_misfits import misfits_of_calls
from scorecard.adapter.listing import apply_overrides
from scorecard.adapter.schemas import leaves_no_call
from scorecard.errors import suggest
from scorecard.jsontext import mapping_at
from scorecard.records import Registry, Tool
from scorecard.records.fields import has_variable
from scorecard.records.overrides import EVERY_TOOL, ArgumentOverride, ServerOverrides, ToolOverride
from scorecard.records.registry import ENGINE_SAFE_NAME
from scorecard.records.schema import Schema, as_sent

# What is wrong with an override: the keys that lead to it from its server, and a sentence with the remedy.
Misfit = tuple[tuple[str, ...], str]


def fitting(registry: Registry, written: ServerOverrides) -> tuple[dict[str, ToolOverride], list[Misfit]]:
    """Each tool of one server's own registry with its override, unless that does not fit; and what is wrong."""
    tools = {tool.listed_name: tool for tool in registry.tools}
    overrides = {name: written.for_tool(name, tool.arguments) for name, tool in tools.items()}
    misfits = list(_misfits_of_defaults(written.defaults, registry))
    fit = {} if misfits else dict(overrides)
    shown = Counter(override.name or name for name, override in overrides.items() if not override.hide)
    for name in dict.fromkeys([*written.tools, *fit]):
        if name not in tools:
            misfits.append(((name,), _no_such_tool(name, registry)))
            continue
        for keys, problem in _misfits_of(tools[name], overrides[name], shown):
            misfits.append((written.keys_to(name, *keys), problem))
            fit.pop(name, None)
    if any(override.further_calls for override in fit.values()):
        shown_tools = apply_overrides(registry, {registry.name: fit})
        for name, keys, problem in list(misfits_of_calls(shown_tools)):
            misfits.append((written.keys_to(name, *keys), problem))
            fit.pop(name, None)
    # A call to a tool whose own override does not fit could lack a value that it must always get.
    while leading := [name for name, o in fit.items() if any(c.tool not in fit for c in o.further_calls.values())]:
        fit = {name: override for name, override in fit.items() if name not in leading}
    return fit, list(dict.fromkeys(misfits))


def _no_such_tool(name: str, registry: Registry) -> str:
    remedy = suggest(name, (tool.listed_name for tool in registry.tools))
    return f"'{registry.name}' has no tool '{name}'. {remedy} If the server has changed, run `scorecard lock`."


def _misfits_of_defaults(defaults: ToolOverride, registry: Registry) -> Iterator[Misfit]:
    for key in ("name", "position", "follow"):
        if getattr(defaults, key):
            yield (EVERY_TOOL, key), f"'{key}' cannot be the same for every tool. Move it to one tool's entry."
    known = dict.fromkeys(name for tool in registry.tools for name in tool.arguments)
    for name in defaults.arguments:
        if name not in known:
            yield (EVERY_TOOL, "arguments", name), f"no tool has an argument '{name}'. {suggest(name, known)}"


def _misfits_of(tool: Tool, override: ToolOverride, shown: Counter[str]) -> Iterator[Misfit]:
    """The keys lead from the tool's entry. `shown` counts the tools that are shown under each name."""
    if override.name and not ENGINE_SAFE_NAME.fullmatch(override.name):
        yield ("name",), "engines refuse such a name. Use at most 64 ASCII letters, digits, '_' and '-'."
    elif override.name and not override.hide and shown[override.name] > 1:
        yield ("name",), f"two tools would be called '{override.name}'. Choose another name."
    problems = {own: _argument_problem(tool, own, change, override) for own, change in override.arguments.items()}
    yield from ((("arguments", own), problem) for own, problem in problems.items() if problem)
    if not any(problems.values()) and leaves_no_call(tool, override):
        remedy = "Show one, or correct a 'value'."
        yield ("arguments",), f"with these arguments hidden, no call fits the schema of {tool.listed_name}. {remedy}"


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
    choices = [as_sent(choice, shape) for choice in change.choices]
    supplied = [as_sent(value, shape) for value in (change.default, change.value) if value is not None]
    for value in (*choices, *([] if has_variable(change.value) else supplied)):
        if refusals := [found for found in schema.violations({name: value}) if found.argument == name]:
            return f"the server would refuse this value ({refusals[0].message}). Correct it."
    if choices and change.default is not None and supplied[0] not in choices:
        return "the 'default' is not in the 'enum'. Add it there."
    return None
