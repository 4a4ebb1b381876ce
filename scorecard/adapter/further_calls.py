"""The calls that overrides make: where each goes, with what arguments, and what it takes from a result."""

from collections.abc import Iterable
from typing import Any

from scorecard import limits
from scorecard.adapter.picking import PickError, distinct, pick, pick_rows
from scorecard.jsontext import dump
from scorecard.records import Registry, Tool
from scorecard.records.fields import has_variable
from scorecard.records.overrides import Follow, FurtherCall, Lookup
from scorecard.records.schema import Schema, Shape, Violation, as_sent

Fed = tuple[Tool, str]  # a tool, and the server's name for an argument whose values come from a call


def target_of(call: FurtherCall, owner: Tool, registry: Registry) -> Tool:
    """`owner` is the tool whose override makes the call. That override must fit."""
    return registry.find(call.tool, owner.server)[0]


def lookups_in(registry: Registry) -> list[tuple[Lookup, list[Fed]]]:
    """Each call for values once, with the shown arguments that it feeds."""
    found: dict[tuple[str, str], tuple[Lookup, list[Fed]]] = {}
    for tool in registry.acting:
        for argument, lookup in tool.override.lookups.items():
            found.setdefault((tool.server, dump(lookup.model_dump())), (lookup, []))[1].append((tool, argument))
    return list(found.values())


def followed_tools(registry: Registry) -> list[Tool]:
    """The tools that a call of some shown tool leads to."""
    return [target_of(tool.override.follow, tool, registry) for tool in registry.acting if tool.override.follow]


def looked_up_tools(registry: Registry) -> list[Tool]:
    return [target_of(lookup, fed[0][0], registry) for lookup, fed in lookups_in(registry)]


def reachable_tools(registry: Registry) -> list[Tool]:
    """The tools that the model can call, and those that overrides call for it."""
    return [*registry.by_shown_name.values(), *followed_tools(registry), *looked_up_tools(registry)]


def fixed_arguments(call: FurtherCall, target: Tool) -> dict[str, Any]:
    """The call's `args`, over what the target's own overrides supply."""
    supplied = target.face.supplied if target.face else {}
    return supplied | dict(as_sent(call.args, Schema(target.parameters).shape))


def refusals(target: Tool, fixed: dict[str, Any], picked: dict[str, Any]) -> list[Violation]:
    """What a variable stands for is not known yet, so the server has to judge that."""
    unknown = {name for name, value in fixed.items() if has_variable(value)} - picked.keys()
    return [found for found in Schema(target.parameters).violations(fixed | picked) if found.argument not in unknown]


def picked_arguments(follow: Follow, target: Tool, text: str) -> list[dict[str, Any]]:
    """For each call that follows this result, the arguments picked from it. Raises PickError if there is none."""
    if not follow.pick:
        return [{}]
    shape = Schema(target.parameters).shape
    rows = distinct(pick_rows(follow.pick, text))[: follow.count]
    return [{name: as_argument(value, shape.child(name)) for name, value in row.items()} for row in rows]


def picked_values(lookup: Lookup, fed: list[Fed], text: str) -> list[Any]:
    """Raises PickError unless the result has values that can be offered."""
    if not (values := distinct(pick(lookup.pick, text))):
        raise PickError("its 'pick' found nothing")
    if len(values) > limits.ENUM_VALUES:
        raise PickError(f"it gave {len(values):,} values, which is past the limit of {limits.ENUM_VALUES}")
    for tool, argument in fed:
        if not choices_for(tool, argument, values):
            raise PickError(f"{tool.listed_name} would refuse each of its values as '{argument}'")
    return values


def choices_for(tool: Tool, argument: str, values: Iterable[Any]) -> list[Any]:
    """Those of the values that the server takes for the argument or, if that is a list, as its items."""
    schema = Schema(tool.parameters)
    shape = schema.shape.child(argument)

    def is_taken(choice: Any) -> bool:
        found = schema.violations({argument: [choice] if shape.is_list else choice})
        # One item may be too few for the list, which says nothing against that item.
        return not any(one.argument == argument and not one.message.endswith("is too short") for one in found)

    return list(filter(is_taken, shape.choices_from(values)))


def as_argument(value: Any, shape: Shape) -> Any:
    return as_sent([value] if shape.is_list and not isinstance(value, list) else value, shape)
