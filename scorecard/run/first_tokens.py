"""Asks a model for just the start of its first reply to some cases."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.errors import FaultError, first_cause
from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.plan.cases import Case
from scorecard.plan.request import capped, request
from scorecard.records import Turn
from scorecard.run.access import Access
from scorecard.run.play import Play

TOKENS = 3

Offered = dict[object, list[dict[str, Any]]]  # tool lists with their `enum` values, by all that those depend on


async def ask_for_first_tokens(
    endpoint: Endpoint, cases: Sequence[Case], access: Access, known: Offered
) -> list[Turn | None]:
    """None stands for a request that the engine refuses. An outage raises FaultError."""
    bodies = [request(case.model, case.messages, await _offered(case, access, known)) for case in cases]
    slots = asyncio.Semaphore(endpoint.model.concurrency or endpoint.engine.slots or 1)

    async def ask(body: dict[str, Any]) -> Turn | None:
        try:
            async with slots:
                return await endpoint.reply(capped(body, TOKENS), Retries(endpoint.model))
        except FaultError as failure:
            if failure.code == "outage":
                raise
            # A parser may refuse a call that is cut short, which shows that one had begun.
            return None if failure.code in SETUP_FAULTS else Turn(finish="length")

    try:
        async with asyncio.TaskGroup() as group:
            asked = [group.create_task(ask(body)) for body in bodies]
    except* FaultError as failures:
        raise first_cause(failures) from None
    return [task.result() for task in asked]


async def _offered(case: Case, access: Access, known: Offered) -> list[dict[str, Any]]:
    """Starting a server takes longer than the request, so cases with the same set-up share its values."""
    setup = case.task.setup
    key = case.registry, repr([setup.mocks, setup.fixtures])
    if key not in known:
        async with aclosing(Play(access, case)) as play:
            await play.executor.look_up()
            known[key] = play.offered
    return known[key]
