"""Notices when a remote server refuses a request over HTTP. The SDK reports that as if a tool had failed."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx2
from mcp.client.oauth import Challenge

from scorecard.errors import FaultError, first_cause
from scorecard.jsontext import dig, parse

SIGNED_IN = "scorecard.signed_in"  # marks, among its extensions, a request whose token comes from a stored sign-in


class HttpError(FaultError):
    def __init__(self, status: int, message: str, *, in_session: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.in_session = in_session  # whether the request named a session


class HttpErrorWatch:
    """Its methods are hooks of an HTTP client."""

    def __init__(self, name: str) -> None:
        """`name` is the server's, as `scorecard login` takes it."""
        self.login_command = f"scorecard login {shlex.quote(name)}"
        self.latest: HttpError | None = None  # set if the latest request was refused
        self.refused: dict[Any, HttpError] = {}  # by a request's id, for a caller with several open at once
        self.deadline: asyncio.Timeout | None = None  # of whoever waits for the answer

    @property
    def how_to_sign_in(self) -> str:
        return f'Run `{self.login_command}`, or give it one with `headers: {{Authorization: "Bearer ${{TOKEN}}"}}`'

    def refusal_behind(self, error: BaseException) -> HttpError | None:
        """The refusal that made a connection fail, if there was one."""
        cause = first_cause(error)
        return cause if isinstance(cause, HttpError) else self.latest

    async def see_http(self, response: httpx2.Response) -> None:
        if (id := _id_of(response.request)) is not None and not _is_left_to_the_sign_in(response):
            kind = response.headers.get("content-type", "").lower()
            answered = response.status_code == 200 and kind.startswith(("application/json", "text/event-stream"))
            self.latest = None if answered else self._error(response)
            self.refused |= {id: self.latest} if self.latest else {}

    async def see_sse(self, response: httpx2.Response) -> None:
        """Over SSE the SDK would wait for ever for the answer to a refused request, so the wait is cut short."""
        if _is_left_to_the_sign_in(response):
            return
        self.latest = self._error(response) if response.is_error else None
        if self.latest and self.deadline and response.request.method == "POST":
            with suppress(RuntimeError):  # Nobody is waiting.
                self.deadline.reschedule(0)

    def _error(self, response: httpx2.Response) -> HttpError:
        message = f"it answered HTTP {response.status_code}{self._meaning(response)}"
        return HttpError(response.status_code, message, in_session="mcp-session-id" in response.request.headers)

    def _meaning(self, response: httpx2.Response) -> str:
        status, sent_token = response.status_code, "authorization" in response.request.headers
        if status == 403 and sent_token and SIGNED_IN in response.request.extensions:
            return f", so the account that is signed in may not do this. For another, run `{self.login_command}`"
        if status in (401, 403) and sent_token:
            return ", so it does not accept its token. Renew the token in its 'headers', or widen its scope"
        if status == 401 or (status == 403 and "www-authenticate" in response.headers):
            return f", so it needs a token. {self.how_to_sign_in}"
        if status < 400:
            return " with no MCP message, as a redirect or a sign-in page does. Check its 'url'"
        return f" {httpx2.codes.get_reason_phrase(status)}".rstrip()


def most_telling(causes: Sequence[BaseException]) -> BaseException:
    """A server refuses the transports that it does not speak, so a refusal that asks for a token says the most."""
    return next((cause for cause in causes if isinstance(cause, HttpError) and cause.status in (401, 403)), causes[0])


def _id_of(request: httpx2.Request) -> Any:
    """None for a message that awaits no answer, such as a notification or our own answer to the server."""
    try:
        message = parse(request.content)
    except (ValueError, httpx2.RequestNotRead):
        return None
    return None if dig(message, "method") is None else dig(message, "id")


def _is_left_to_the_sign_in(response: httpx2.Response) -> bool:
    """A stored sign-in answers a challenge with a renewed token, or else reports why it cannot."""
    return SIGNED_IN in response.request.extensions and bool(Challenge.from_response(response, str(response.url)))
