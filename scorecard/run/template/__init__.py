"""Finds what a chat template leaves out, by reading the prompts that the engine renders for made-up requests."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.errors import FaultError
from scorecard.jsontext import dump
from scorecard.plan.request import first_messages, replay, request
from scorecard.records import Call, Message, Registry, Result, Tool, Turn
from scorecard.records.prompt_view import ConversationPart, PromptView
from scorecard.run.template.schemas import SchemaReader

# No template holds these words of its own accord.
_TOOL, _ABOUT = "find_quokka", "Finds a quokka."
_FIRST, _SECOND, _RESULT = "Rottnest", "Bald Island", "It sleeps under a wattle."
_PLACE = {"type": "object", "properties": {"place": {"type": "string"}}, "required": ["place"]}
_TOOLS = Registry("", (Tool(_TOOL, "", _TOOL, _ABOUT, _PLACE),)).offered

_DATE_FORMATS = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d, %Y", "%Y/%m/%d", "%Y年%m月%d日")


class TemplateReader:
    def __init__(self, endpoint: Endpoint, *, with_system: bool) -> None:
        """Some templates show the tools only inside a system message, or only in place of one."""
        self._endpoint = endpoint
        self._opening = first_messages(["Be brief."] if with_system else [], (), "Where is it?")
        self._schemas = SchemaReader(lambda tools: self._render(self._opening, tools))
        self._general: PromptView | None = None

    async def view(self, registry: Registry) -> PromptView | None:
        """None if the engine shows no prompt, or stopped on the way: what was not seen must not pass for sound."""
        view = self._general = self._general or await self._whatever_the_tools()
        if not (view and view.shows_tools):
            return view
        hidden = await self._schemas.hidden_in(registry.shown.tools) if registry.offered else ()
        return None if self._endpoint.has_stopped_rendering else replace(view, hidden=hidden)

    async def _whatever_the_tools(self) -> PromptView | None:
        try:
            prompt = await self._endpoint.render(request(self._endpoint.model, self._opening, _TOOLS))
        except FaultError as failure:
            # Ollama refuses tools if the template has no place for them.
            lacks_tools = failure.tools_unsupported and self._endpoint.engine.name == "ollama"
            return PromptView(shows_tools=False) if lacks_tools else None
        if prompt is None:
            return None
        if _TOOL not in prompt:
            return PromptView(shows_tools=False)
        dated = self._endpoint.engine.name != "embedded" and _holds_today(prompt)
        return PromptView(dropped=await self._dropped(shows_descriptions=_ABOUT in prompt), dated=dated)

    async def _dropped(self, *, shows_descriptions: bool) -> tuple[ConversationPart, ...]:
        """A conversation that the template refuses drops nothing, because a task that has one is left out."""
        if (after_one := await self._after_calls(_FIRST)) is None:
            return ()
        after_two = await self._after_calls(_FIRST, _SECOND)
        lacks: dict[ConversationPart, bool] = {
            "calls": _FIRST not in after_one,
            "second_call": _FIRST in after_one and after_two is not None and _SECOND not in after_two,
            "results": _RESULT not in after_one,
            "later_tools": shows_descriptions and _ABOUT not in after_one,
        }
        return tuple(part for part, is_lacking in lacks.items() if is_lacking)

    async def _after_calls(self, *places: str) -> str | None:
        # Mistral's templates take only ids of nine characters.
        calls = tuple(Call(f"call{n:05}", _TOOL, dump({"place": place})) for n, place in enumerate(places))
        turn = Turn(calls=calls, results=(Result(_RESULT),) * len(calls))
        return await self._render([*self._opening, *replay(turn, reasoning=False)], _TOOLS)

    async def _render(self, messages: Sequence[Message], tools: Sequence[Any]) -> str | None:
        try:
            return await self._endpoint.render(request(self._endpoint.model, messages, tools))
        except FaultError:
            return None


def _holds_today(prompt: str) -> bool:
    """The engine may be in another time zone."""
    days = (date.today() + timedelta(days=shift) for shift in (-1, 0, 1))
    return any(day.strftime(format) in prompt for day in days for format in _DATE_FORMATS)
