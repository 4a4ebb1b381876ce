"""Sends a remote server the token that `scorecard login` stored for it. Nothing here waits for a person.

The SDK renews a token under a lock in the store, so that sessions and processes never spend a refresh token twice.
"""

import logging
import shlex
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthUnavailableError,
    Tokens,
    UserAuth,
)

from scorecard.servers.http_errors import SIGNED_IN, HttpError, HttpErrorWatch
from scorecard.servers.logins import login_folder, used_tokens

# The SDK logs the failures that we report anyway.
logging.getLogger("mcp.client.oauth").addHandler(logging.NullHandler())


class LoginError(HttpError, OAuthError):
    """As an OAuthError, it fails one request and leaves the SDK's transport open."""


def user_auth(url: str, **options: Any) -> UserAuth:
    """The SDK's view of the user's sign-in. A key beside the store would protect nothing, so there is none."""
    store = FileOAuthStore(login_folder(url), encryption_key=None)
    return OAuthApp("scorecard", store=store, **options).auth(url, user_id="local")


def summary(error: OAuthError) -> str:
    """The SDK's first sentence. The others advise a programmer, and a server's own description may hold a token."""
    sentence = str(error).partition(". ")[0]
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]


class StoredLogin(httpx2.Auth):
    """Looks for a sign-in at each request, so that a new one reaches a `serve` that is already running."""

    def __init__(self, url: str, watch: HttpErrorWatch) -> None:
        self._url = url
        self._watch = watch
        self._folder = login_folder(url)
        self._auth: UserAuth | None = None

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if not self._folder.is_dir():
            yield request
            return
        auth = self._auth = self._auth or user_auth(self._url)
        request.extensions[SIGNED_IN] = True
        try:
            async with aclosing(auth.async_auth_flow(request)) as attempts:
                attempt = await anext(attempts)
                while True:
                    await self._note_tokens(auth, attempt)
                    attempt = await attempts.asend((yield attempt))
        except StopAsyncIteration:
            return
        except OAuthError as error:
            lacks_scope = isinstance(error, AuthorizationRequiredError) and error.reason == "insufficient_scope"
            raise LoginError(401, self._explain(error, await auth.get_tokens() if lacks_scope else None)) from None

    async def _note_tokens(self, auth: UserAuth, request: httpx2.Request) -> None:
        used, sent = used_tokens(self._url), request.headers.get("authorization", "").removeprefix("Bearer ")
        if sent and sent not in used:
            used.add(sent)
            if (tokens := await auth.get_tokens()) and tokens.refresh_token:
                used.add(tokens.refresh_token)

    def _explain(self, error: OAuthError, too_narrow: Tokens | None) -> str:
        login = self._watch.login_command
        if error.reason == "store_failed":
            return f"its stored sign-in cannot be used. Run `{login} --logout`, and then `{login}`"
        if isinstance(error, OAuthUnavailableError):
            return f"its sign-in cannot be renewed just now: {summary(error)}. Try again in a minute"
        if error.reason == "no_tokens":
            return f"it answered HTTP 401, so it needs a token. {self._watch.how_to_sign_in}"
        if too_narrow and isinstance(error, AuthorizationRequiredError) and error.challenge and error.challenge.scopes:
            scopes = ",".join(dict.fromkeys([*too_narrow.requested_scopes, *error.challenge.scopes]))
            return f"its sign-in lacks a scope. Run `{login} --scope {shlex.quote(scopes)}`"
        if error.reason == "no_refresh_token":
            return f"its sign-in has expired. Run `{login}`"
        return f"its sign-in has expired or was withdrawn ({summary(error)}). Run `{login}`"
