"""Maps a call between the terms that the model sees and the server's own."""

from collections.abc import Mapping
from typing import Any

from scorecard.records import Attempt, Call, Miss, Registry, Tool
from scorecard.records.schema import Violation
from scorecard.text import shorten


def read_call(call: Call, registry: Registry) -> Attempt:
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
    for violation in violations(tool, arguments, registry):
        codes = ["missing_argument", "invalid_arguments"] if violation.missing else ["invalid_arguments"]
        argument = violation.argument and own_names.get(violation.argument, violation.argument)
        flaws += [Miss(code, f"{call.name}: {violation.message}", name, argument) for code in codes]
    return Attempt(name, to_server(tool, arguments), tuple(flaws))


def violations(tool: Tool, arguments: dict[str, Any], registry: Registry) -> list[Violation]:
    """What is wrong with a model's arguments, in its own terms. What the server would refuse never passes."""
    found = registry.full_schema(tool).violations(arguments)
    if found or tool.face is None:
        return found
    refused = registry.schema(tool.name).violations(to_server(tool, arguments))
    # The server's own words could give away a hidden name or value.
    return [Violation(None, "these arguments do not fit together")] if refused else []


def to_server(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A model's arguments in the server's own terms. A name that the overrides took away reaches nothing."""
    if (face := tool.face) is None:
        return dict(arguments)
    own_names = face.own_names
    given = {
        own_names.get(name, name): value
        for name, value in arguments.items()
        if name in own_names or not (name in face.renamed or name in face.withheld)
    }
    return given | {name: value for name, value in face.supplied.items() if name not in given}


def to_model(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The server's arguments as a model would have to send them."""
    if (face := tool.face) is None:
        return dict(arguments)
    return {face.renamed.get(name, name): value for name, value in arguments.items() if name not in face.withheld}
