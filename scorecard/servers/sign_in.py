"""Gets a remote server's tokens through a browser, and gives them up again."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mcp.client.oauth import (
    Discovery,
    OAuthError,
    OAuthSteps,
    PendingAuthorization,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    authorize_in_browser,
)

from scorecard.errors import FaultError
from scorecard.servers.logins import login_folder
from scorecard.servers.oauth import summary, user_auth
from scorecard.text import shorten

# These failures precede any token, so the server's own description of them cannot hold one.
_DESCRIBED = ("access_denied", "authorization_refused", "registration_refused")
_USE_A_HEADER = "If the server issues tokens in another way, give one in its 'headers'"


@dataclass(frozen=True, kw_only=True)
class SignIn:
    url: str
    scopes: Sequence[str]  # if empty, those that the server suggests
    port: int  # of the redirect; 0 takes a free one
    timeout: float
    client_id: str | None  # of an app that the user has registered
    client_secret: str | None = field(repr=False)


@dataclass(frozen=True)
class Addresses:
    authorization: str  # the page on which the user approves
    shortcut: str  # a loopback address that leads there, and is safe to hand to a browser's command line
    redirect: str  # where the browser is sent afterwards


class _Steps(OAuthSteps):
    pending: PendingAuthorization

    def __init__(self, wanted: SignIn) -> None:
        self._wanted = wanted

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        """A client that comes from here is stored with the tokens, so later commands can renew them unaided."""
        if not self._wanted.client_id:
            return await super().get_client(ctx, discovery, scopes)
        issuer = discovery.authorization_server.issuer
        return RegisteredClient(
            issuer=issuer, client_id=self._wanted.client_id, client_secret=self._wanted.client_secret
        )

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        self.pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        return self.pending


async def sign_in(wanted: SignIn, send_user: Callable[[Addresses], None]) -> None:
    """Stores new tokens. Raises FaultError if it gets none, and then leaves the old ones in place."""
    steps = _Steps(wanted)

    async def open_url(shortcut: str) -> None:
        send_user(Addresses(steps.pending.url, shortcut, steps.pending.redirect_uri))

    try:
        auth = user_auth(
            wanted.url,
            steps=steps,
            redirect_uri=f"http://127.0.0.1:{wanted.port}/{{issuer_hash}}/callback",
            server_settings={wanted.url: ServerSettings(scopes=wanted.scopes or None)},
        )
        await authorize_in_browser(auth, open_url=open_url, timeout=wanted.timeout)
    except OAuthError as error:
        raise FaultError(_explain(error, wanted)) from None


async def sign_out(url: str) -> Literal["revoked", "deleted", "absent"]:
    """Deletes the sign-in, even a damaged one, and says what became of its tokens."""
    if not (folder := login_folder(url)).is_dir():
        return "absent"
    try:
        auth = user_auth(url)
        if not await auth.get_tokens():
            return "absent"
        return "revoked" if await auth.delete_tokens() else "deleted"
    except OAuthError:
        return "deleted"
    finally:
        shutil.rmtree(folder)


def _explain(error: OAuthError, wanted: SignIn) -> str:
    if isinstance(error, PreRegistrationRequiredError):
        port = error.redirect_uri.split("/")[2].rpartition(":")[2]
        return (
            f"{error.issuer} takes only apps that are registered with it. Register one with the redirect URI "
            f"{error.redirect_uri} and add `--port {port} --client-id ID`. {_USE_A_HEADER}"
        )
    cause = "access was refused" if error.reason == "access_denied" else summary(error)
    if error.description and error.reason in _DESCRIBED:
        cause += f" ({shorten(error.description, 200)})"
    return {
        "expired": f"no answer to this sign-in came back within {wanted.timeout:g} s. Try again, or raise --timeout",
        "store_failed": f"{login_folder(wanted.url)} is damaged or cannot be written. Correct that, or use --logout",
        "port_unavailable": f"port {wanted.port} is not free. Choose another --port",
        "insecure_server_url": "a token would travel unencrypted. Start the server's 'url' with https://",
        "client_rejected": f"{cause}. Check --client-id and --client-secret-env",
        "metadata_not_found": f"{cause}. Check the server's 'url'. {_USE_A_HEADER}",
        "network_error": f"{cause}. Check the server's 'url' and your network",
    }.get(error.reason, cause)
