"""What an endpoint's error means: whose fault it is, and whether asking again can help."""

import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from scorecard.errors import Failure

_OVERFLOW = re.compile(
    r"exceed_context|context_length_exceeded|context (?:size|length|window|overflow)|max(?:imum)?.model.len"
    r"|(?:prompt|input) (?:is )?too (?:long|large)|\bn_ctx\b|'?max_tokens'? .{0,40}too large",
    re.IGNORECASE,
)
_MODELS_CALL = re.compile(
    r"(?:error parsing|failed to parse|could not parse|unable to parse) (?:the )?(?:tool|function).call"
    r"|failed to parse input at pos|tool_use_failed|output that does not match the expected",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"schema|grammar|\btools(?:\[\d|\.\d|\.function)|too many tools|'tools'|generate parser", re.IGNORECASE
)
_NO_TOOLS = re.compile(r"not support (?:tools|tool.call|function)|enable-auto-tool-choice|--jinja", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|\bmodel\b.{0,200}(?:not found|does not exist)|invalid model", re.IGNORECASE)


def classify(status: int, body: str, retry_after: str | None = None) -> Failure:
    """`status` is 200 for an error inside a stream."""
    body = body[:20_000]
    said = f"HTTP {status}: {_message(body)}" if status != 200 else f"error in the stream: {_message(body)}"
    if status in (401, 403):
        return Failure(f"the endpoint refused the key; check 'api_key_env' ({said})", retry="hopeless")
    if status == 402 or "insufficient_quota" in body:
        return Failure(f"the account has no quota left ({said})", retry="hopeless")
    if status == 429:
        return Failure(said, retry="yes", retry_after=_seconds(retry_after))
    # This error may quote the model's own text, so it is recognised before any pattern that the text could match.
    if _MODELS_CALL.search(body):
        return Failure(f"the engine could not parse the model's call ({said})", "malformed_call")
    if status == 404 or (status == 400 and _NO_MODEL.search(body)):
        return Failure(
            f"unknown model or path; check the model's id and that the URL ends in /v1 ({said})",
            retry="hopeless",
        )
    # llama.cpp's slots share one cache, and it aborts every request when together they overflow that cache.
    if status in (200, 500) and "context size has been exceeded" in body.lower():
        return Failure(f"the engine's cache is full; lower 'concurrency' or raise --ctx-size ({said})", retry="yes")
    refused = status in (200, 400, 413, 422, 500)
    if refused and (status == 413 or _OVERFLOW.search(body)):
        return Failure(said, "context_overflow")
    if refused and _NO_TOOLS.search(body):
        return Failure(said, "schema_rejected", tools_unsupported=True)
    if refused and _SCHEMA.search(body):
        return Failure(said, "schema_rejected")
    if status == 503 and re.search(r"\bloading\b", body, re.IGNORECASE):
        return Failure(said, retry="loading", retry_after=_seconds(retry_after))
    passing = status in (200, 408, 409, 425) or status >= 500
    return Failure(said, retry="yes" if passing else "no", retry_after=_seconds(retry_after))


def _message(body: str) -> str:
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        return body.strip() or "no message"
    for key in ("error", "message", "detail"):
        error = error.get(key, error) if isinstance(error, dict) else error
    return str(error)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After holds seconds or a date."""
    if retry_after and re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
