"""How the checks ask a model, and what they make of a request that fails."""

from typing import Literal

from scorecard.backends.chat import Endpoint
from scorecard.backends.parameters import RefusedParameters
from scorecard.backends.retry import Retries
from scorecard.errors import FaultError
from scorecard.faults.remedies import SETUP_FAULTS, remedy
from scorecard.plan.request import for_one_token, request
from scorecard.records import Message, Registry, Turn

Health = Literal["ok", "warning", "failed", "skipped"]
Reading = tuple[Health, str, str | None]  # with the message and the remedy


async def ask(endpoint: Endpoint, messages: list[Message], registry: Registry, *, one_token: bool = False) -> Turn:
    """The request that a sweep would send, with at most one retry, because a person is waiting."""
    model = endpoint.model
    body = request(model, messages, registry.offered)
    retries = Retries(model.model_copy(update={"retries": min(model.retries, 1)}))
    return await endpoint.reply(for_one_token(body) if one_token else body, retries)


async def count_tokens(endpoint: Endpoint, messages: list[Message], registry: Registry) -> int | None:
    """The size of a prompt, if the engine says. Raises FaultError only for a fault of the set-up."""
    try:
        return (await ask(endpoint, messages, registry, one_token=True)).usage.prompt
    except FaultError as failure:
        if failure.code in SETUP_FAULTS:
            raise
        return None  # The engine has read the prompt, and objects only to a reply of one token.


def remedy_for(failure: FaultError, endpoint: Endpoint, prompt_tokens: int = 0) -> str:
    if isinstance(failure, RefusedParameters):
        return failure.remedy
    if failure.code == "outage":
        return "Look in the engine's log, and try again."
    return remedy(failure.code, endpoint.engine, prompt_tokens, tools_unsupported=failure.tools_unsupported)
