"""Asks a model for something other than a trial: a judge or a writer for JSON, or any model for one reply."""

from contextlib import suppress
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput, FaultError
from scorecard.faults.endpoint_errors import EndpointError
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.plan.request import CAP_KEYS, cap_of, request
from scorecard.records import Message, Model, Project, Question, Turn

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
    """It learns from each reply: later questions get twice the room after a cut, and drop a format that was refused."""

    def __init__(self, endpoint: Endpoint, *, writes: bool = False) -> None:
        self._endpoint = endpoint
        self._writes = writes
        self.turns: list[Turn] = []  # every reply so far
        self._room = LEAST_TO_WRITE if writes else 0
        self._sends_schema = "response_format" not in endpoint.model.params
        # The engines that we recognise hold a reply to its schema. Any other endpoint may ignore the schema.
        self._trusts_schema = endpoint.engine.name != "openai"

    async def ask(self, question: Question, variation: int | None = None) -> dict[str, Any]:
        """Each `variation` draws another reply. Raises FaultError, or ValueError if it is no whole JSON object."""
        try:
            self.turns.append(turn := await self._reply(question, variation))
            return self._read(turn, question)
        except FaultError as failure:
            if failure.code in SETUP_FAULTS:
                raise
            raise ValueError(str(failure)) from None

    async def send(self, body: dict[str, Any]) -> Turn:
        """The reply to any request, after the retries that the model's row allows. Raises FaultError."""
        return await self._endpoint.reply(body, Retries(self._endpoint.model))

    async def _reply(self, question: Question, variation: int | None) -> Turn:
        if self._sends_schema:
            messages = question.messages if self._trusts_schema else question.with_shape
            body = self._body(messages, variation) | {"response_format": question.response_format}
            try:
                return await self.send(body)
            except EndpointError as rejection:
                if not rejection.may_be_about_format:
                    raise
        turn = await self.send(self._body(question.with_shape, variation))
        self._sends_schema = False
        return turn

    def _body(self, messages: list[Message], variation: int | None) -> dict[str, Any]:
        body = request(self._endpoint.model, messages, repeat=variation or 0)
        if self._writes and variation is not None and body.get("temperature") == 0:
            body["temperature"] = WRITING_TEMPERATURE
        return body | {cap: max(body[cap], self._room) for cap in CAP_KEYS if cap in body}

    def _read(self, turn: Turn, question: Question) -> dict[str, Any]:
        if turn.finish == "length":
            # More room helps a writer that was still thinking, but only slows a writer that rambles.
            if turn.reasoning or not turn.answer or not self._writes:
                self._room = min(2 * max(cap_of(self._endpoint.model) or 0, self._room), MOST_TOKENS)
            raise ValueError("the reply was cut off at the token limit")
        try:
            return question.read(turn.answer)
        except ValueError:
            self._trusts_schema = False
            raise

    async def try_asking(self, question: Question, variation: int | None = None) -> dict[str, Any]:
        """Like `ask`, but an unusable reply gives an empty object."""
        with suppress(ValueError):
            return await self.ask(question, variation)
        return {}
