"""Notices when a remote server refuses a request over HTTP. The SDK reports that as if a tool had failed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import httpx2

from scorecard.errors import FaultError
from scorecard.jsontext import dig, parse

_HOW_TO_SIGN_IN = 'Give it one with `headers: {Authorization: "Bearer ${TOKEN}"}`; scorecard cannot sign in with OAuth'


class HttpError(FaultError):
    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        super().__init__(f"it answered HTTP {self.status}{_meaning(response)}")


class HttpErrorWatch:
    """Its methods are hooks of an HTTP client."""

    def __init__(self) -> None:
        self.latest: HttpError | None = None  # set if the latest request was refused
        self.deadline: asyncio.Timeout | None = None  # of whoever waits for the answer

    async def see_http(self, response: httpx2.Response) -> None:
        if _is_request(response.request):
            kind = response.headers.get("content-type", "").lower()
            answered = response.status_code == 200 and kind.startswith(("application/json", "text/event-stream"))
            self.latest = None if answered else HttpError(response)

    async def see_sse(self, response: httpx2.Response) -> None:
        """Over SSE the SDK would wait for ever for the answer to a refused request, so the wait is cut short."""
        self.latest = HttpError(response) if response.is_error else None
        if self.latest and self.deadline and response.request.method == "POST":
            with suppress(RuntimeError):  # Nobody is waiting.
                self.deadline.reschedule(0)


def most_telling(causes: Sequence[BaseException]) -> BaseException:
    """A server refuses the transports that it does not speak, so a refusal that asks for a token says the most."""
    return next((cause for cause in causes if isinstance(cause, HttpError) and cause.status in (401, 403)), causes[0])


def _is_request(request: httpx2.Request) -> bool:
    """Whether the message awaits an answer, unlike a notification or our own answer to the server."""
    try:
        message = parse(request.content)
    except (ValueError, httpx2.RequestNotRead):
        return False
    return dig(message, "method") is not None and dig(message, "id") is not None


def _meaning(response: httpx2.Response) -> str:
    status, sent_token = response.status_code, "authorization" in response.request.headers
    if status in (401, 403) and sent_token:
        return ", so it does not accept its token. Renew the token in its 'headers', or widen its scope"
    if status == 401 or (status == 403 and "www-authenticate" in response.headers):
        return f", so it needs a token. {_HOW_TO_SIGN_IN}"
    if status < 400:
        return " with no MCP message, as a redirect or a sign-in page does. Check its 'url'"
    return f" {httpx2.codes.get_reason_phrase(status)}".rstrip()
