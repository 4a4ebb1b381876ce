"""`scorecard login`."""

import os
import threading
import webbrowser
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, say, show
from scorecard.commands.interrupt import complete
from scorecard.errors import BadInput, FaultError, unknown
from scorecard.project.load import CONFIG, load_servers
from scorecard.records import Project, Server, Settings
from scorecard.report.escape import line
from scorecard.run.access import Access
from scorecard.run.launch import resolve
from scorecard.servers.logins import ANY_URL, has_own_credentials, login_folder
from scorecard.servers.sign_in import Addresses, SignIn, sign_in, sign_out
from scorecard.text import count

SIGNED_OUT = {
    "revoked": "Signed out of {}. Its tokens are revoked and deleted.",
    "deleted": "Signed out of {}. Its tokens are deleted, but their issuer did not revoke them.",
    "absent": "No sign-in to {} is stored.",
}


@click.command("login")
@click.argument("target", required=False, metavar="[SERVER|URL]")
@options.names("--scope", "A,B", "Ask for these scopes. Default: those that the server suggests.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The redirect's loopback port.")
@click.option("--client-id", metavar="ID", help="An app of your own, for a server that registers none.")
@click.option("--client-secret-env", metavar="NAME", help="The variable that holds that app's secret.")
@click.option("--timeout", type=click.IntRange(1, 1800), default=300, metavar="S", help="Seconds to wait. Default 300.")
@click.option("--logout", is_flag=True, help="Revoke and delete the stored tokens.")
@options.config
def command(
    target: str | None,
    scope: tuple[str, ...],
    no_browser: bool,
    port: int,
    client_id: str | None,
    client_secret_env: str | None,
    timeout: int,
    logout: bool,
) -> None:
    """Sign in to a remote server with OAuth. Every other command then uses the token, and renews it.

    A URL needs no project, so it can come before `init`.
    """
    project, name = _find_server(target and target.strip())
    server, secrets = resolve(project, name)
    if not server.url:
        raise BadInput(f"'{name}' has no 'url', so there is nothing to sign in to.", project.server_places.get(name))
    label = "the server" if name == ANY_URL else f"'{name}'"
    if logout:
        show(line(SIGNED_OUT[complete(sign_out(server.url))].format(label)))
        return
    if has_own_credentials(server):
        remedy = "Remove its Authorization header, or the password in its 'url'."
        raise BadInput(f"{label} has credentials, which win over a sign-in. {remedy}", project.server_places.get(name))
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        remedy = 'Give the server a token with `headers: {Authorization: "Bearer ${TOKEN}"}`.'
        raise BadInput(f"signing in needs a person, and the variable CI says that there is none. {remedy}")
    wanted = SignIn(
        url=server.url,
        scopes=" ".join(scope).split(),
        port=port,
        timeout=timeout,
        client_id=client_id and client_id.strip(),
        client_secret=_client_secret(client_id, client_secret_env),
    )
    try:
        complete(sign_in(wanted, partial(_send_user, browser=not no_browser)))
    except FaultError as failure:
        say(line(f"Could not sign in to {label}: {secrets.hide(str(failure))}."))
        raise SystemExit(CHECK_FAILED) from None
    listing = complete(Access(project, say).list_servers([name]), "the server")[name]
    if listing.error:
        say(line(f"Signed in to {label}, but it could not be listed: {listing.error_to_show}."))
        raise SystemExit(CHECK_FAILED)
    show(line(f"Signed in to {label}, which lists {count(len(listing.tools), 'tool')}."))
    show(f"The tokens are kept in {login_folder(server.url)}.")


def _find_server(target: str | None) -> tuple[Project, str]:
    if target and "://" in target:
        settings = Settings(servers={ANY_URL: Server(url=target)})
        return Project(config=Path(CONFIG).absolute(), settings=settings, models=(), tasks=()), ANY_URL
    project = load_servers(options.given_config())
    remote = [name for name, server in project.settings.servers.items() if server.url]
    if target and target not in project.settings.servers:
        raise unknown("server", target, remote)
    return project, target or options.the_only("a remote server, or its URL", remote)


def _client_secret(client_id: str | None, variable: str | None) -> str | None:
    if not variable:
        return None
    if not client_id:
        raise BadInput("a client's secret needs its id. Add --client-id.")
    if not (secret := os.environ.get(variable, "").strip()):
        # The name is not repeated, because the user may have given the secret itself.
        raise BadInput("--client-secret-env names no variable that is set. Export the secret, and give its name.")
    return secret


def _send_user(addresses: Addresses, *, browser: bool) -> None:
    port = urlsplit(addresses.redirect).port
    say(f"To sign in, open this address:\n\n  {addresses.authorization}\n")
    say(f"For a browser on another machine, first forward the port: ssh -L {port}:127.0.0.1:{port} THIS-HOST")
    if browser:  # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(addresses.shortcut,), daemon=True).start()
