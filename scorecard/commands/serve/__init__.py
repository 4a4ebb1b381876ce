"""`scorecard serve`."""

import click

from scorecard import limits
from scorecard.commands import options
from scorecard.commands.serve import pasting
from scorecard.commands.serve.address import read_address, read_host, read_token
from scorecard.commands.serve.clients import FORMATS
from scorecard.commands.serve.folders import read_folder
from scorecard.commands.serve.service import Service
from scorecard.errors import BadInput, unknown
from scorecard.project.load import load_servers
from scorecard.records import ALL, Project


@click.command("serve")
@click.argument("name", required=False, metavar="[SERVER|all]")
@click.option("--print-config", is_flag=True, help="Print the lines to paste into a client's config, and exit.")
@click.option(
    "--client", type=click.Choice(list(FORMATS), case_sensitive=False), help="Whose config to print. Default: claude."
)
@click.option("--trial-dir", metavar="FOLDER", envvar="TRIAL_DIR", help="The real folder for ${TRIAL_DIR}.")
@click.option("--http", metavar="[HOST:]PORT", help="Serve streamable HTTP at /mcp, by default on 127.0.0.1.")
@click.option("--token-env", metavar="NAME", help="The variable that holds the bearer token which clients must send.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A further name to accept in Host and Origin.")
@click.option(
    "--max-sessions",
    metavar="N",
    type=click.IntRange(1),
    help=f"How many clients may be connected at once. Default: {limits.SESSIONS}.",
)
@click.option(
    "--idle-timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 10**9),
    help=f"End a session that is idle for so long. Default: {limits.IDLE_SECONDS}.",
)
@options.config
def command(
    name: str | None,
    print_config: bool,
    client: str | None,
    trial_dir: str | None,
    http: str | None,
    token_env: str | None,
    allow_host: tuple[str, ...],
    max_sessions: int | None,
    idle_timeout: int | None,
) -> None:
    """Be an MCP server, on stdio or HTTP, that offers a server's tools with their overrides, and passes calls on.

    SERVER may be a combination. It needs no model or task, and stores nothing.
    """
    if http is None and (token_env is not None or allow_host or max_sessions or idle_timeout):
        raise BadInput("--token-env, --allow-host, --max-sessions and --idle-timeout need --http.")
    if client and not print_config:
        raise BadInput("--client needs --print-config.")
    address = None if http is None else read_address(http, token_env)
    project = load_servers(options.given_config())
    name = name or options.the_only("a server, or `all`", project.server_columns)
    members = _members(project, name)
    live = [server for server in members if server in project.live_servers]
    if not live:
        remedy = "Give a server a 'command' or a 'url'; a saved tool list cannot be called."
        raise BadInput(f"'{name}' has nothing to pass calls on to. {remedy}", project.server_places.get(name))
    folder = read_folder(trial_dir) if trial_dir else None
    token = None if token_env is None else read_token(token_env)
    if print_config and address:
        pasting.print_address(project, name, live, FORMATS[client or "claude"], address, token_env)
    elif print_config:
        pasting.print_command(project, name, live, FORMATS[client or "claude"], folder)
    elif address:
        hosts = list(map(read_host, allow_host))
        bounds = max_sessions or limits.SESSIONS, idle_timeout or limits.IDLE_SECONDS
        Service(project, name, members, folder).on_http(address, hosts, token, *bounds)
    else:
        Service(project, name, members, folder).on_stdio()


def _members(project: Project, name: str) -> list[str]:
    if name.lower() == ALL:
        return list(project.settings.servers)
    if name not in project.server_columns:
        raise unknown("server", name, project.server_columns)
    return project.servers_in(name)
