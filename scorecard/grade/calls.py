"""Finds the calls that a model wrote as text, which the engine did not parse."""

from collections.abc import Iterator

from scorecard.grade.markup import WrittenCall, find_calls
from scorecard.jsontext import dump
from scorecard.records import Call, Registry, Turn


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
