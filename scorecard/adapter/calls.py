"""Maps a call between the terms that the model sees and the server's own."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from scorecard.adapter.results import REPEATED
from scorecard.jsontext import dump, mapping_at
from scorecard.records import Attempt, Call, Miss, Registry, Tool, Transcript
from scorecard.records.fields import has_variable
from scorecard.records.schema import Violation
from scorecard.records.transcript import OverrideCall
from scorecard.text import shorten

Values = Mapping[tuple[str, str], tuple[Any, ...]]  # by tool and argument: what its `enum` has taken from a call
NO_VALUES: Values = {}


def values_after(values: Values, calls: Iterable[Call | OverrideCall]) -> Values:
    made = (call for call in calls if isinstance(call, OverrideCall))
    return {**values, **{fed: call.values for call in made for fed in call.feeds}}


def read_route(transcript: Transcript, registry: Registry, earlier: Transcript) -> Iterator[Attempt]:
    """Each call that was made. A model's call is checked against the values that were offered at the time."""
    values = values_after({}, earlier.route)
    repeats = {id(call) for call, result in transcript.exchanges if result == REPEATED}
    for call in transcript.route:
        if isinstance(call, Call):
            yield replace(read_call(call, registry, values), is_void=id(call) in repeats)
        elif call.sent:
            values = values_after(values, [call])
            yield Attempt(call.name, call.arguments, (), call.key, is_void=call.key == "enum" and not call.values)


def read_call(call: Call, registry: Registry, values: Values = NO_VALUES) -> Attempt:
    """A call is checked against the tool that the model saw, and then put into the server's own terms."""
    tool = registry.by_shown_name.get(call.name)
    # A name that an override took away must not pass for the tool that had it.
    name = tool.name if tool else f"{call.name} (not offered)" if call.name in registry.by_name else call.name
    try:
        arguments = call.parsed()
    except ValueError as error:
        detail = f"the arguments of {shorten(name, 64)} cannot be read ({error}): {shorten(call.arguments, 80)}"
        return Attempt(name, None, (Miss("malformed_call", detail, name),))
    if not name:
        return Attempt(name, None, (Miss("malformed_call", "a call names no tool"),))
    if tool is None:
        detail = f"there is no tool {shorten(call.name, 64)}"
        return Attempt(name, arguments, (Miss("unknown_tool", detail, called=name),))
    flaws, own_names = [], tool.face.own_names if tool.face else {}
    for violation in violations(tool, arguments, registry, values):
        codes = ["missing_argument", "invalid_arguments"] if violation.missing else ["invalid_arguments"]
        argument = violation.argument and own_names.get(violation.argument, violation.argument)
        flaws += [Miss(code, f"{call.name}: {violation.message}", name, argument) for code in codes]
    return Attempt(name, to_server(tool, arguments), tuple(flaws))


def violations(
    tool: Tool, arguments: dict[str, Any], registry: Registry, values: Values = NO_VALUES
) -> list[Violation]:
    """What is wrong with a model's arguments, in its own terms. What the server would refuse never passes."""
    found = registry.full_schema(tool).violations(arguments) or list(_not_offered(tool, arguments, registry, values))
    if found or tool.face is None:
        return found
    refused = registry.schema(tool.name).violations(to_server(tool, arguments))
    # The server's own words could give away a hidden name or value.
    is_refused = any(violation.argument not in with_variables(tool) for violation in refused)
    return [Violation(None, "these arguments do not fit together")] if is_refused else []


def _not_offered(tool: Tool, arguments: dict[str, Any], registry: Registry, values: Values) -> Iterator[Violation]:
    renamed = tool.face.renamed if tool.face else {}
    for (name, own), offered in values.items():
        if name == tool.name and offered and (shown := renamed.get(own, own)) in arguments:
            shape = registry.schema(name).shape.child(own)
            choices, given = shape.choices_from(offered), arguments[shown]
            items = given if shape.is_list and isinstance(given, list) else [given]
            for stray in [item for item in items if item not in choices][:1]:
                yield Violation(shown, shorten(f"{shown}: {dump(stray)} is not one of {dump(choices)}", 300))


def with_variables(tool: Tool) -> list[str]:
    """The hidden arguments whose values are not known until they are sent."""
    face = tool.face
    return [name for name in face.withheld if has_variable(face.supplied.get(name))] if face else []


def to_server(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A model's arguments in the server's own terms. A name that the overrides took away reaches nothing."""
    if (face := tool.face) is None:
        return dict(arguments)
    given = {face.own_names.get(name, name): value for name, value in still_offered(tool, arguments).items()}
    return given | {name: value for name, value in face.supplied.items() if name not in given}


def still_offered(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Some servers read names in any letter case, so no other spelling of a hidden argument passes either."""
    if (face := tool.face) is None:
        return dict(arguments)
    declared, hidden = mapping_at(face.parameters, "properties"), {name.casefold() for name in face.withheld}
    return {
        name: value
        for name, value in arguments.items()
        if name in declared or not (name in face.renamed or name.casefold() in hidden)
    }


def to_model(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The server's arguments as a model would have to send them."""
    if (face := tool.face) is None:
        return dict(arguments)
    return {face.renamed.get(name, name): value for name, value in arguments.items() if name not in face.withheld}
