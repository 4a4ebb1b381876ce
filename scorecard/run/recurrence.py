"""Finds out whether a failure belongs to one request, or to the engine. `faults` decides what follows from that."""

import re
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.parameters import RefusedParameters
from scorecard.backends.retry import Retries
from scorecard.backends.stream import IsEnough
from scorecard.errors import FaultError
from scorecard.faults.endpoint_errors import is_parser_failure, may_be_about_request
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.plan.request import GREETING, capped, request
from scorecard.records import Turn

GREETING_TOKENS = 32  # One token would miss an engine that fails in the middle of every reply.


class RecurrenceCheck:
    """Sends the requests of one model's trials."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._no_retries = endpoint.model.model_copy(update={"retries": 0})
        self._last_answered: dict[str, Any] = {}
        self._is_flaky = False  # A retry has succeeded.

    async def reply(
        self, body: dict[str, Any], retries: Retries, previous: Turn | None, is_enough: IsEnough | None = None
    ) -> Turn:
        """A request that has used up its retries is sent once more, if the engine answers another one first.

        That order matters: an outage that ends with the last retry would otherwise look like the request's own fault.
        """
        used = retries.used
        try:
            turn = await self._endpoint.reply(body, retries, previous, is_enough)
        except FaultError as failure:
            if not (self._is_worth_checking(failure) and await self._answers_another(body)):
                raise
            retries.used += 1
            turn = await self._once_more(body, previous, failure)
            retries.succeeded()
        self._last_answered = body
        self._is_flaky |= retries.used > used
        return turn

    def _is_worth_checking(self, failure: FaultError) -> bool:
        """An engine that fails at random would in the end fail one request often enough, by chance alone."""
        could_be_chance = self._is_flaky and failure.retry == "yes"
        return may_be_about_request(failure) and not (could_be_chance or isinstance(failure, RefusedParameters))

    async def _once_more(self, body: dict[str, Any], previous: Turn | None, first: FaultError) -> Turn:
        try:
            return await self._endpoint.reply(body, Retries(self._no_retries), previous)
        except FaultError as second:
            second.recurred = may_be_about_request(second) and _is_same(str(first), str(second))
            raise

    async def _answers_another(self, body: dict[str, Any]) -> bool:
        """The other request has the same tools. One that was answered before shows best that nothing has changed."""
        other = self._last_answered
        if not other or other.get("tools") != body.get("tools"):
            other = capped(request(self._endpoint.model, GREETING, body.get("tools", ())), GREETING_TOKENS)
        try:
            await self._endpoint.reply(other, Retries(self._no_retries))
        except FaultError as failure:
            return failure.code not in SETUP_FAULTS
        return True


def _is_same(first: str, second: str) -> bool:
    """Words with digits are ids, times or addresses. A parser may quote another reply each time."""
    wordings = {re.sub(r"[\w-]*\d[\w-]*", "", message) for message in (first, second)}
    return len(wordings) == 1 or (is_parser_failure(first) and is_parser_failure(second))
