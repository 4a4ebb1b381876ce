"""What an endpoint's error means: whose fault it is, and whether asking again can help."""

import json
import re
from typing import Any

from scorecard.errors import FaultError
from scorecard.jsontext import dig

_OVERFLOW = re.compile(
    r"exceed_context|context_length_exceeded|context (?:size|length|window|overflow)|max(?:imum)?.model.len"
    r"|(?:prompt|input) (?:is )?too (?:long|large)|\bn_ctx\b|'?max_tokens'? .{0,40}too large",
    re.IGNORECASE,
)
_MODELS_CALL = re.compile(
    r"(?:error parsing|failed to parse|could not parse|unable to parse) (?:the )?(?:tool|function).call"
    r"|failed to parse input at pos|tool_use_failed|output that does not match the expected"
    r"|malformed_function_call|json_validate_failed",
    re.IGNORECASE,
)
# These errors do not speak of a call, so they count against the model only if they recur.
_PARSER_FAILURE = re.compile(
    r"invalid diff: |unexpected empty grammar stack"  # llama.cpp
    r"|tokens remaining in message header|while expecting start token|waiting for message header"  # gpt-oss's Harmony
    r"|error in the stream: .{0,80}(?:: line \d+ column \d+|json\.exception\.parse_error)",  # JSON decoders
    re.IGNORECASE,
)
_REFUSED = (200, 400, 413, 422, 500)  # the statuses by which an engine objects to what a request holds
# llama.cpp puts a template's own words last, after the place in the template. Python engines name the exception.
_TEMPLATE_REFUSAL = re.compile(r".*(?:Jinja Exception|TemplateError):\s*(.*)", re.DOTALL)
_CUT_OFF = re.compile(r"token repeat limit|model output limit was reached", re.IGNORECASE)
_RATE_LIMIT = re.compile(r"rate.?limit|per (?:minute|hour|day)", re.IGNORECASE)
_BAD_KEY = re.compile(r"API.key.(?:not valid|invalid|expired)|valid API key", re.IGNORECASE)
_NO_QUOTA = re.compile(r"insufficient_quota|credit balance is too low", re.IGNORECASE)
_SCHEMA = re.compile(
    r"schema|grammar|\btools(?:\[\d|\.\d|\.function)|too many tools|'tools'|generate parser", re.IGNORECASE
)
_NO_TOOLS = re.compile(r"not support (?:tools|tool.call|function)|enable-auto-tool-choice|--jinja", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|\bmodel\b.{0,200}(?:not found|does not exist)|invalid model", re.IGNORECASE)


class EndpointError(FaultError):
    """An endpoint's error, with its own words."""

    status: int
    said: str

    @property
    def may_be_about_format(self) -> bool:
        """Whether a request without `response_format` is worth a try. Endpoints word that refusal in many ways."""
        invalid = self.code == "outage" and self.retry == "no" and self.status in (400, 422)
        return invalid or self.code == "schema_rejected" or "response_format" in self.said


class BrokenOff(FaultError):
    """A stream that closed in good order before the reply was finished."""


def is_parser_failure(message: str) -> bool:
    return bool(_PARSER_FAILURE.search(message))


def may_be_about_request(failure: FaultError) -> bool:
    """Whether an outage could be one request's own. Load, time limits and gateways say nothing about a request."""
    refused = not isinstance(failure, EndpointError) or failure.status in _REFUSED
    return failure.code == "outage" and failure.retry in ("yes", "no") and refused


def read_error(status: int, body: str, retry_after: float | None = None) -> EndpointError:
    """`status` is 200 for an error inside a stream."""
    body = body[:20_000]
    error = _unwrap(body)
    words = _words(error).strip() or "no message"
    said = f"HTTP {status}: {words}" if status != 200 else f"error in the stream: {words}"
    # A router that has already answered 200 gives the provider's status as the error's code.
    if status == 200 and dig(error, "error", "code") in (401, 402, 429):
        status = dig(error, "error", "code")
    rejection = _interpret(status, body, words, said)
    rejection.status, rejection.said, rejection.retry_after = status, words, retry_after
    return rejection


def _interpret(status: int, body: str, words: str, said: str) -> EndpointError:
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return EndpointError(f"the endpoint refused the key; check 'api_key_env' ({said})", retry="hopeless")
    if status == 402 or _NO_QUOTA.search(body):
        return EndpointError(f"the account has no quota left ({said})", retry="hopeless")
    if status == 429:
        return EndpointError(said, retry="busy")
    # These errors may quote the model's own text, so they are recognised before any pattern that the text could match.
    if _MODELS_CALL.search(body):
        return EndpointError(f"the engine could not parse the model's call ({said})", "malformed_call")
    if status in _REFUSED and is_parser_failure(said):
        return EndpointError(said)
    if status in (200, 400, 422, 500) and (refusal := _TEMPLATE_REFUSAL.match(words)):
        return EndpointError(f"the chat template refuses its messages ({refusal[1]})", "template_refusal")
    if _CUT_OFF.search(body):
        return EndpointError(f"the engine stopped the reply ({said})", "cut_off")
    # Groq answers 413 to a request that exceeds the account's tokens per minute, whatever the window.
    if _RATE_LIMIT.search(body):
        return EndpointError(said, retry="busy")
    if status == 404 or (status == 400 and _NO_MODEL.search(body)):
        problem = "unknown model or path; check the model's id and that the URL ends in /v1"
        return EndpointError(f"{problem} ({said})", retry="hopeless")
    # llama.cpp's slots share one cache, and it aborts every request when together they overflow that cache.
    if status in (200, 500) and "context size has been exceeded" in body.lower():
        problem = "the engine's cache is full; lower 'concurrency' or raise --ctx-size"
        return EndpointError(f"{problem} ({said})", retry="busy")
    refused = status in _REFUSED
    if refused and (status == 413 or _OVERFLOW.search(body)):
        return EndpointError(said, "context_overflow")
    if refused and _NO_TOOLS.search(body):
        return EndpointError(said, "schema_rejected", tools_unsupported=True)
    if refused and _SCHEMA.search(body):
        return EndpointError(said, "schema_rejected")
    if status == 503 and re.search(r"\bloading\b", body, re.IGNORECASE):
        return EndpointError(said, retry="loading")
    is_temporary = status in (200, 408, 409, 425) or status >= 500
    return EndpointError(said, retry="yes" if is_temporary else "no")


def _unwrap(text: str) -> Any:
    """The JSON that an error's text holds, or else the text. Gemini puts its error in a list."""
    try:
        error = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return error[0] if isinstance(error, list) and len(error) == 1 else error


def _words(error: Any) -> str:
    """OpenRouter's own message is a stock phrase, so the provider's error under `metadata.raw` follows it."""
    raw = dig(error, "error", "metadata", "raw")
    cause = f": {_message(_unwrap(raw) if isinstance(raw, str) else raw)}" if raw else ""
    return _message(error) + cause


def _message(error: Any) -> str:
    for key in ("error", "message", "detail"):
        error = error.get(key, error) if isinstance(error, dict) else error
    return str(error)
