"""Maps the earlier messages of a chat. A task holds them in the server's own terms, and a log in the model's."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from scorecard.adapter.calls import to_model
from scorecard.adapter.results import as_shown, without_note
from scorecard.jsontext import decoded, dump
from scorecard.records import Call, Message, Registry, Result, Tool, Turn


def shown_history(
    history: Iterable[Message], registry: Registry, home: str | None, *, notes: bool = True
) -> tuple[Message, ...]:
    """The history as it would have come about behind the overrides. No call is followed, as it has no such result.

    Without `notes`, a result is still cut, but holds no word that an override adds.
    """

    def find(name: str) -> Tool | None:
        tools = (tool for tool in registry.find(name, home)[:1] if not tool.is_hidden)
        return next((tool for tool in tools if tool.face or tool.override.acts), None)

    if not registry.has_overrides:
        return tuple(history)
    return _mapped(history, find, notes=notes)


def shown_call(tool: Tool, call: Call) -> Call:
    """A call in the server's terms as a model would have to send it."""
    if tool.face is None:
        return call
    return _with_arguments(replace(call, name=tool.face.name), lambda given: to_model(tool, given))


def own_turn(turn: Turn, find: Callable[[str], Tool | None]) -> Turn:
    """A turn that was recorded behind the overrides, as a task holds it. `find` gives the tool of a called name."""
    tools = [find(call.name) for call in turn.calls]
    calls = (own_call(tool, call) if tool else call for tool, call in zip(tools, turn.calls, strict=True))
    results = (without_note(tool, r) if tool else r for tool, r in zip(tools, turn.results, strict=False))
    return replace(turn, calls=tuple(calls), results=tuple(results))


def own_call(tool: Tool, call: Call) -> Call:
    """A call with the server's names. What overrides supply is left out, because the model did not give it."""
    names = tool.face.own_names if tool.face else {}
    return _with_arguments(replace(call, name=tool.name), lambda given: {names.get(k, k): v for k, v in given.items()})


def _with_arguments(call: Call, change: Callable[[Message], Message]) -> Call:
    """Arguments that do not change keep their spelling."""
    given = decoded(call.arguments)
    if not isinstance(given, dict) or (changed := change(given)) == given:
        return call
    return replace(call, arguments=dump(changed))


def _mapped(history: Iterable[Message], find: Callable[[str], Tool | None], *, notes: bool) -> tuple[Message, ...]:
    called: dict[str, tuple[Tool, str] | None] = {}  # by the id of a call: its tool, and the name that it now has

    def map_entry(entry: Message) -> Message:
        function = entry["function"]
        call = Call(str(entry.get("id")), str(function.get("name")), function["arguments"])
        if (tool := find(call.name)) is None:
            called[call.id] = None
            return entry
        call = shown_call(tool, call)
        called[call.id] = tool, call.name
        return entry | {"function": function | {"name": call.name, "arguments": call.arguments}}

    def map_message(message: Message) -> Message:
        if message.get("tool_calls"):
            return message | {"tool_calls": [map_entry(entry) for entry in message["tool_calls"]]}
        if message["role"] != "tool" or not (source := called.get(str(message.get("tool_call_id")))):
            return message
        (tool, name), text = source, message.get("content")
        if isinstance(text, str):
            shown = as_shown(tool, Result(text, text.lower().startswith("error")))
            message = message | {"content": shown.text if notes else shown.own.text}
        return message | {"name": name} if "name" in message else message

    return tuple(map(map_message, history))
