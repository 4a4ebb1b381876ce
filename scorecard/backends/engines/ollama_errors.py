"""Tells a model's slip from an outage on Ollama, which reports both in the same ways.

A parser that cannot read the model's call ends the request with HTTP 500. Once the stream has begun, /v1 drops the
error and just closes the stream, as it also does when the model's process dies. Only /api/chat keeps the error.
"""

import re
from typing import Any

import httpx

from scorecard.backends.endpoint_errors import BrokenOff, EndpointError, read_error
from scorecard.backends.engines.native import ask, native_request
from scorecard.errors import FaultError
from scorecard.jsontext import dig, dump

# How the errors of Ollama's parsers begin. Several parsers pass on the bare error of Go's XML or JSON decoder.
_PARSER_ERROR = re.compile(
    r"XML syntax error|expected element|invalid XML name|EOF$|invalid character|unexpected end of JSON|json: cannot"
    r"|failed to parse (?:JSON|XML|arguments|value for|(?:\w+ ){0,2}(?:tool|function) call)"
    r"|invalid (?:tool|function) call|invalid format$|empty function name|mismatched arg_key|tool '.*' not found"
    r"|expected '.{1,8}' (?:prefix|in tool call)|harmony parser"
)


async def blame_on_ollama(
    http: httpx.AsyncClient, base_url: str, body: dict[str, Any], failure: FaultError, timeout: float
) -> FaultError:
    """The failure as the model's own, where Ollama shows that it is. A stream that broke off costs a second request."""
    if isinstance(failure, BrokenOff):
        status, answer = await ask(http, base_url, "/api/chat", native_request(body), timeout=timeout)
        if dig(answer, "error"):
            failure = read_error(status, dump(answer))
        elif status == 200 and dig(answer, "done") is False:
            return FaultError("Ollama stopped the model for repeating one token", "cut_off")
    if isinstance(failure, EndpointError) and failure.status in (200, 500) and _PARSER_ERROR.match(failure.said):
        return FaultError(f"Ollama could not parse the model's call ({failure.said})", "malformed_call")
    return failure
