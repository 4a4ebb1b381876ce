"""Asks a judge or a writer for JSON."""

from contextlib import suppress
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput
from scorecard.jsontext import parse
from scorecard.plan.request import request
from scorecard.records import Model, Project, Question

WRITING_TEMPERATURE = 0.8
LEAST_TO_WRITE, MOST_TOKENS = 512, 8192


def choose_writer(project: Project, tag: str | None) -> Model:
    """The named model, or else the likeliest to be strong: the judge, a `judge_only` model, the upper, the first."""
    judge = project.settings.judge
    if tag := tag or (judge.model if judge else None):
        return project.model(tag)
    if not project.models:
        raise BadInput(f"there is no model to write with. Name one in {project.settings.models}.")
    return min(project.models, key=lambda model: (not model.judge_only, model.role != "upper", model.role == "lower"))


class Asker:
    """After a reply that was cut off, its later questions get twice the room."""

    def __init__(self, endpoint: Endpoint, *, writes: bool = False) -> None:
        self._endpoint = endpoint
        self._writes = writes
        self._room = LEAST_TO_WRITE if writes else 0

    async def ask(self, question: Question, variation: int | None = None) -> dict[str, Any]:
        """Each `variation` draws another reply. Raises Failure, or ValueError if the reply is no whole JSON object."""
        model = self._endpoint.model
        body = request(model, question.messages, repeat=variation or 0)
        body["response_format"] = question.response_format
        if self._writes and variation is not None and body.get("temperature") == 0:
            body["temperature"] = WRITING_TEMPERATURE
        caps = {cap: max(body[cap], self._room) for cap in ("max_tokens", "max_completion_tokens") if cap in body}
        turn = await self._endpoint.reply(body | caps, Retries(model))
        if turn.finish == "length":
            # More room helps a writer that was still thinking, but only slows a writer that rambles.
            if turn.reasoning or not turn.answer or not self._writes:
                self._room = min(2 * max(caps.values(), default=self._room), MOST_TOKENS)
            raise ValueError("the reply was cut off at the token limit")
        value = parse(turn.answer.strip("`").removeprefix("json"))
        if not isinstance(value, dict):
            raise ValueError("the reply is not a JSON object")
        return value

    async def try_asking(self, question: Question, variation: int | None = None) -> dict[str, Any]:
        """Like `ask`, but an unusable reply gives an empty object."""
        with suppress(ValueError):
            return await self.ask(question, variation)
        return {}
