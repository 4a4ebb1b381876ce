"""`scorecard serve`."""

import json
import sys
import time
from contextlib import suppress

import click

from scorecard.commands import options
from scorecard.commands.console import say, show
from scorecard.commands.interrupt import complete
from scorecard.commands.serve.launch import link_to
from scorecard.commands.serve.relay import Relay
from scorecard.commands.serve.stdio import Stdio
from scorecard.commands.serve.toolset import Toolset
from scorecard.errors import BadInput, unknown
from scorecard.project.load import load_servers, read_saved_tools
from scorecard.project.variables import variables_in
from scorecard.records import ALL, Listing, Project
from scorecard.run.launch import open_session
from scorecard.store.lock import LOCK, read_lock


@click.command("serve")
@click.argument("name", required=False, metavar="[SERVER|all]")
@click.option("--print-config", is_flag=True, help="Print the lines to paste into a client's config, and exit.")
@options.config
def command(name: str | None, print_config: bool) -> None:
    """Be an MCP server on stdio that offers a server's tools with their overrides, and passes calls on.

    SERVER may be a combination. It needs no model or task, and stores nothing.
    """
    project = load_servers(options.given_config())
    name = name or options.the_only("a server, or `all`", project.server_columns)
    members = _members(project, name)
    live = [server for server in members if server in project.live_servers]
    if not live:
        remedy = "Give a server a 'command' or a 'url'; a saved tool list cannot be called."
        raise BadInput(f"'{name}' has nothing to pass calls on to. {remedy}", project.server_places.get(name))
    if print_config:
        show(json.dumps(_client_config(project, name), indent=2))
        written = [value for server in live for value in project.settings.servers[server].reach.values()]
        written += [value for server in live for value in project.overrides_of(server).sent_values.values()]
        if variables := variables_in(written):
            say(f"A client passes on few variables, so add these to the entry's 'env': {', '.join(variables)}.")
        return
    say(f"Serving '{name}' on stdio. For a client's config: {json.dumps(_client_config(project, name))}")
    toolset = Toolset(project, _last_known(project, members))
    links = {server: link_to(project, server) for server in live}
    session = open_session(project, toolset.registry, say, clock=time.monotonic, server_judges=True)
    complete(Relay(Stdio(), links, toolset, session, joined=len(members) > 1).run())


def _members(project: Project, name: str) -> list[str]:
    if name.lower() == ALL:
        return list(project.settings.servers)
    if name not in project.server_columns:
        raise unknown("server", name, project.server_columns)
    return project.servers_in(name)


def _last_known(project: Project, members: list[str]) -> dict[str, Listing | None]:
    """The tools that were measured. The servers themselves are asked too, so the lock may be missing or broken."""
    locked: dict[str, Listing] = {}
    with suppress(BadInput):
        locked = {name: listing for name, listing in read_lock(project.root / LOCK).items() if not listing.error}
    for name in members:
        if saved := project.settings.servers[name].tools:
            say(f"Server '{name}' is a saved tool list, which cannot be called, so its tools are left out.")
            locked[name] = read_saved_tools(project.root / saved, project.server_places[name])
    return {name: locked.get(name) for name in members}


def _client_config(project: Project, name: str) -> dict[str, object]:
    """Paths are absolute, because a client starts its servers in any folder and with a PATH of its own."""
    args = ["-P", "-m", "scorecard", "serve", name, "--config", str(project.config)]
    return {"mcpServers": {name: {"command": sys.executable, "args": args}}}
