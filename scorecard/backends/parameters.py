"""Finds the line of models.yaml that mends a request whose parameters an endpoint refuses."""

import json
import re
from typing import Any

from scorecard.errors import FaultError
from scorecard.faults.endpoint_errors import EndpointError
from scorecard.faults.remedies import ROOMY_CAP
from scorecard.plan.request import sampling
from scorecard.records import Model

_UNWANTED = re.compile(
    r"unsupported|not support|unknown (?:name|field|parameter)|unrecogni[sz]ed|extra.(?:forbidden|inputs)"
    r"|not (?:permitted|allowed)|deprecated|unavailable|may only be|cannot both",
    re.IGNORECASE,
)
_REPLAYED = re.compile(r"messages.{0,200}\breasoning(?:_content|_details)?\b", re.DOTALL)
_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class RefusedParameters(FaultError):
    def __init__(self, what: str, line: str, rejection: EndpointError, *, always: bool) -> None:
        """`line` belongs in the model's row. Without it, every request fails if `always`."""
        message = f"the endpoint refuses {what}; give the model `{line}` ({rejection})"
        super().__init__(message, retry="hopeless" if always else "no")
        self.remedy = f"Write this in the model's row: {line}"


def name_refused_parameters(failure: FaultError, model: Model) -> FaultError:
    """The failure with its remedy, if the endpoint has named a parameter that it does not take.

    The request is never mended here, because a trial's fingerprint has to describe what was sent.
    """
    if not (isinstance(failure, EndpointError) and failure.code == "outage" and failure.status in (400, 422)):
        return failure
    if not _UNWANTED.search(failure.said):
        return failure
    if model.replay_reasoning and _REPLAYED.search(failure.said):
        return RefusedParameters("earlier reasoning", "replay_reasoning: false", failure, always=False)
    sent = [key for key in (*sampling(model), "stream_options") if key != "model"]
    if not (refused := [key for key in sent if re.search(rf"\b{re.escape(key)}\b", failure.said)]):
        return failure
    line = ", ".join(f"{key}: {json.dumps(value)}" for key, value in _without(refused, model).items())
    return RefusedParameters(" and ".join(refused), f"params: {{{line}}}", failure, always=True)


def _without(refused: list[str], model: Model) -> dict[str, Any]:
    """The model's `params` with these keys turned off. A cap moves to the other key for a cap."""
    params = model.params | dict.fromkeys(refused)
    if cap := next((key for key in _OTHER_CAP if key in refused), None):
        other = _OTHER_CAP[cap]
        params[other] = model.params.get(other) or model.params.get(cap) or ROOMY_CAP
    return params
