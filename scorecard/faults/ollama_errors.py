"""Tells a model's miss from an outage on Ollama, which reports both in the same ways.

A parser that cannot read the model's call ends the request with HTTP 500. Once the stream has begun, /v1 drops the
error and just closes the stream, as it also does when the model's process dies. Only /api/chat keeps the error.
"""

import re
from typing import Any

from scorecard.errors import FaultError
from scorecard.faults.endpoint_errors import EndpointError, read_error
from scorecard.jsontext import dig, dump
from scorecard.records import Turn
from scorecard.records.engine import END_TOKENS

# How the errors of Ollama's parsers begin. Several parsers pass on the bare error of Go's XML or JSON decoder.
_PARSER_ERROR = re.compile(
    r"XML syntax error|expected element|invalid XML name|EOF$|invalid character|unexpected end of JSON|json: cannot"
    r"|failed to parse (?:JSON|XML|arguments|value for|(?:\w+ ){0,2}(?:tool|function) call)"
    r"|invalid (?:tool|function) call|invalid format$|empty function name|mismatched arg_key|tool '.*' not found"
    r"|expected '.{1,8}' (?:prefix|in tool call)|harmony parser"
)


def read_ollama_error(failure: FaultError, status: int = 0, answer: Any = None) -> FaultError:
    """The failure as the model's own, where Ollama shows that it is. `answer` is what /api/chat said, if asked."""
    if dig(answer, "error"):
        failure = read_error(status, dump(answer))
    elif status == 200 and dig(answer, "done") is False:
        return FaultError("Ollama stopped the model for repeating one token", "cut_off")
    if isinstance(failure, EndpointError) and failure.status in (200, 500) and _PARSER_ERROR.match(failure.said):
        return FaultError(f"Ollama could not parse the model's call ({failure.said})", "malformed_call")
    return failure


def dropped_call(turn: Turn) -> FaultError | None:
    """A reply to a request with tools that took tokens, and yet holds nothing, was a call that Ollama dropped."""
    is_silent = not (turn.content or turn.reasoning or turn.calls) and turn.finish == "stop"
    if is_silent and (turn.usage.completion or 0) > END_TOKENS:
        return FaultError("Ollama dropped a call that it could not parse or match to a tool", "malformed_call")
    return None
