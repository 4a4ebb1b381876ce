"""The model that writes for `draft` and `improve`."""

from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput
from scorecard.plan.request import request
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.question import Question
from scorecard.score.judge import read_json_reply

TEMPERATURE = 0.8
LEAST_TOKENS, MOST_TOKENS = 512, 8192


def choose_writer(project: Project, tag: str | None) -> Model:
    """The one named, else the likeliest to be strong: the judge, one that only writes, the upper one, the first."""
    judge = project.settings.judge
    if tag := tag or (judge.model if judge else None):
        return project.model(tag)
    if not project.models:
        raise BadInput(f"there is no model to write with. Name one in {project.settings.models}.")
    return min(project.models, key=lambda model: (not model.judge_only, model.role != "upper", model.role == "lower"))


class Writer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._room = LEAST_TOKENS

    async def ask(self, question: Question, *, variation: int | None = None) -> dict[str, Any]:
        """The reply, which is empty if it is no JSON object. Each `variation` draws another. Raises Failure."""
        model = self._endpoint.model
        body = request(model, question.messages, repeat=variation or 0)
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": question.schema}}
        if variation is not None and body.get("temperature") == 0:
            body["temperature"] = TEMPERATURE
        caps = {cap: max(body[cap], self._room) for cap in ("max_tokens", "max_completion_tokens") if cap in body}
        turn = await self._endpoint.reply(body | caps, Retries(model))
        # More room helps a model that was still thinking, and only slows one that rambles.
        if turn.finish == "length" and (turn.reasoning or not turn.answer):
            self._room = min(2 * max(caps.values(), default=self._room), MOST_TOKENS)
        try:
            return read_json_reply(turn)
        except ValueError:
            return {}
