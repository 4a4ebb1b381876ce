"""Reads a model's calls, whatever the task expects: whether each is well formed, and whether one came as text."""

from collections.abc import Iterator

from scorecard.grade.markup import WrittenCall, find_calls
from scorecard.jsontext import dump
from scorecard.records import Attempt, Call, Miss, Registry, Turn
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
    for violation in registry.shown.schema(call.name).violations(arguments):
        codes = ["missing_argument", "invalid_arguments"] if violation.missing else ["invalid_arguments"]
        argument = violation.argument and own_names.get(violation.argument, violation.argument)
        flaws += [Miss(code, f"{call.name}: {violation.message}", name, argument) for code in codes]
    return Attempt(name, tool.face.to_server(arguments) if tool.face else arguments, tuple(flaws))


def wrote_call_as_text(turn: Turn, registry: Registry) -> bool:
    """Whether the text of a reply holds a call that the engine did not parse, be it well formed or not."""
    return any(_written_calls(turn, registry))


def calls_in_text(turn: Turn, registry: Registry) -> list[Call]:
    """The well-formed calls in the text of a reply, as an engine with the right parser would have returned them."""
    readable = [(name, arguments) for name, arguments in _written_calls(turn, registry) if arguments is not None]
    return [Call(f"text_{number}", name, dump(arguments)) for number, (name, arguments) in enumerate(readable)]


def _written_calls(turn: Turn, registry: Registry) -> Iterator[WrittenCall]:
    if answer := turn.answer:
        return find_calls(answer, registry.shown)
    # A model that calls before it has closed its thinking leaves no answer, and the call lies in the thinking.
    return find_calls(f"{turn.reasoning}\n{turn.content}".strip(), registry.shown, plain=False)
