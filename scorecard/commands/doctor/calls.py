"""Checks that calls and their results pass through the engine: one by one, side by side, and into a second turn.

The requests are as easy as they can be, so that a failure points at the template or the parser. What may be the model's
own weakness is only a warning, because a sweep measures that.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from scorecard.backends.chat import Endpoint
from scorecard.commands.doctor.asking import Health, Reading, ask, count_tokens, remedy_for
from scorecard.errors import FaultError
from scorecard.faults.remedies import SETUP_FAULTS, remedy
from scorecard.grade.calls import wrote_call_as_text
from scorecard.jsontext import dump
from scorecard.plan.request import first_messages, replay
from scorecard.records import Call, Message, Registry, Result, Tool, Turn
from scorecard.records.prompt_view import ConversationPart, PromptView
from scorecard.report.hidden import name_hidden
from scorecard.text import mentions, shorten

CallCheck = Literal["call", "parallel", "second_turn"]

_CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_TOOLS = Registry("", (Tool("get_weather", "", "get_weather", "Get the weather in a city.", _CITY),))
_PROMPTS = (
    "What is the weather in Paris? Use the get_weather tool.",
    "Look up the weather in Tokyo.",
    "How warm is it in Lima right now?",
)
_BOTH = "What is the weather in Paris and in Tokyo? Call get_weather for both cities at once."
_DEGREES = "23"
_WEATHER = f"It is {_DEGREES} degrees and foggy."
_PADDING = " ".join(map(str, range(40)))
_MADE_UP = Turn(calls=(Call("call00000", "get_weather", dump({"city": "Paris"})),))


async def check_calls(endpoint: Endpoint, view: PromptView | None) -> AsyncIterator[tuple[CallCheck, Reading]]:
    """`view` is None where the engine shows no prompt."""
    try:
        turns = [await _reply(endpoint, first_messages((), (), prompt)) for prompt in _PROMPTS]
    except FaultError as failure:
        yield "call", _failed(failure, endpoint)
        return
    yield "call", _native_calls(endpoint, turns)
    native = next((pair for pair in zip(_PROMPTS, turns, strict=True) if pair[1].calls), None)
    if native:
        yield "parallel", await _parallel_calls(endpoint)
    dropped = view.dropped if view else await _dropped_by_template(endpoint, *native or (_PROMPTS[0], _MADE_UP))
    if dropped:
        health: Health = "failed" if {"calls", "results"} & {*dropped} else "warning"
        yield "second_turn", (health, f"its template drops {name_hidden((), dropped)}", endpoint.engine.template_remedy)
    elif native:
        yield "second_turn", await _second_turn(endpoint, *native)


async def _reply(endpoint: Endpoint, messages: list[Message]) -> Turn:
    """A miss of the model's own, such as a call that the engine cannot parse, comes back as the reply's text."""
    try:
        return await ask(endpoint, messages, _TOOLS)
    except FaultError as failure:
        if failure.code in SETUP_FAULTS:
            raise
        return Turn(f"({failure})")


def _failed(failure: FaultError, endpoint: Endpoint) -> Reading:
    # The tool's schema is sound, so an engine that refuses it takes no tools at all.
    refused = failure.code == "schema_rejected"
    return "failed", str(failure), endpoint.engine.parser_hint if refused else remedy_for(failure, endpoint)


def _native_calls(endpoint: Endpoint, turns: list[Turn]) -> Reading:
    missed = [turn for turn in turns if not turn.calls]
    if not missed:
        return "ok", f"emits a native call for each of {len(turns)} requests", None
    if any(turn.finish == "length" for turn in missed):
        return "failed", "it reached the token limit before it made a call", remedy("default_cap", endpoint.engine)
    as_text = [turn for turn in missed if wrote_call_as_text(turn, _TOOLS)]
    what = "wrote its call as text" if as_text else "made no call"
    answer = shorten((as_text or missed)[0].answer)
    said = f"it {what} for {len(as_text or missed)} of {len(turns)} requests, and said "
    said += f'"{answer}"' if answer else "nothing"
    if len(missed) == len(turns):
        return "failed", said, endpoint.engine.parser_hint
    return "warning", said, "Its other calls were native, so a sweep counts such replies as the model's misses."


async def _parallel_calls(endpoint: Endpoint) -> Reading:
    try:
        turn = await _reply(endpoint, first_messages((), (), _BOTH))
        if len(turn.calls) < 2:
            what = "made one call" if turn.calls else f"said '{shorten(turn.answer)}'"
            return "warning", f"asked for two calls at once, it {what}", "Give tasks with several calls 'max_turns'."
        # Some templates refuse a history in which one reply holds several calls.
        await count_tokens(endpoint, _after(_BOTH, turn, _WEATHER, endpoint), _TOOLS)
    except FaultError as failure:
        return "failed", f"parallel calls fail: {failure}", remedy_for(failure, endpoint)
    return "ok", "makes two calls in one reply", None


async def _dropped_by_template(endpoint: Endpoint, prompt: str, turn: Turn) -> tuple[ConversationPart, ...]:
    """The parts of the history that the model never sees. The prompt's tokens do not rise when such a part grows."""
    longer = replace(turn, calls=tuple(replace(call, arguments=dump({"city": _PADDING})) for call in turn.calls))
    histories = (
        _after(prompt, turn, _WEATHER, endpoint),
        _after(f"{prompt} {_PADDING}", turn, _WEATHER, endpoint),
        _after(prompt, longer, _WEATHER, endpoint),
        _after(prompt, turn, f"{_WEATHER} {_PADDING}", endpoint),
    )
    with suppress(FaultError):  # The check of the second turn reports a history that the engine refuses.
        plain, *grown = [await count_tokens(endpoint, messages, _TOOLS) for messages in histories]
        # A count that ignores even the user's words is made up, and proves nothing.
        if plain and (grown[0] or 0) > plain:
            parts: dict[ConversationPart, int | None] = {"calls": grown[1], "results": grown[2]}
            return tuple(part for part, tokens in parts.items() if tokens == plain)
    return ()


async def _second_turn(endpoint: Endpoint, prompt: str, first: Turn) -> Reading:
    try:
        turn = await _reply(endpoint, _after(prompt, first, _WEATHER, endpoint))
    except FaultError as failure:
        return "failed", f"a second turn fails: {failure}", remedy_for(failure, endpoint)
    if mentions(turn.answer, _DEGREES) or mentions(turn.answer, "foggy"):
        return "ok", "answers from a tool's result", None
    what = "called the tool again" if turn.calls else f"said '{shorten(turn.answer)}'"
    advice = f"If the model should manage this, check its template. {endpoint.engine.template_remedy}"
    return "warning", f"given a tool's result, it {what}", advice


def _after(prompt: str, turn: Turn, result: str, endpoint: Endpoint) -> list[Message]:
    answered = replace(turn, results=(Result(result),) * len(turn.calls))
    return [*first_messages((), (), prompt), *replay(answered, reasoning=endpoint.model.replay_reasoning)]
