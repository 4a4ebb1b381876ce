"""What is served, and how each client gets servers of its own."""

import time
from collections.abc import Awaitable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from scorecard.commands.console import say
from scorecard.commands.interrupt import complete
from scorecard.commands.serve import folders
from scorecard.commands.serve.address import Address
from scorecard.commands.serve.launch import as_the_client_would, prepare, variables_for
from scorecard.commands.serve.link import Link
from scorecard.commands.serve.relay import Client, Relay
from scorecard.commands.serve.stdio import Stdio
from scorecard.commands.serve.toolset import Toolset
from scorecard.errors import BadInput
from scorecard.project.load import read_saved_tools
from scorecard.project.variables import TRIAL_DIR
from scorecard.records import Listing, Project
from scorecard.run.launch import open_session
from scorecard.servers.http_listener import listen
from scorecard.servers.http_sessions import Sessions
from scorecard.servers.listening import bind
from scorecard.store.lock import LOCK, read_lock


class Service:
    def __init__(self, project: Project, name: str, members: list[str], folder: Path | None) -> None:
        """`folder` is what ${TRIAL_DIR} stands for, if the user has said."""
        self._project = project
        self._name = name
        self._folder = folder
        self._known = _last_known(project, members)
        self._servers = {server: prepare(project, server) for server in members if server in project.live_servers}
        self._homeless = [server for server in self._servers if not folder and folders.needs_folder(project, server)]
        self._warn = cache(say)  # Each client would bring the same warnings again.

    def on_stdio(self) -> None:
        say(f"Serving '{self._name}' on stdio. --print-config prints the lines for a client.")
        for name, (server, secrets) in self._servers.items():
            variables = variables_for(self._project, name, self._servers)
            self._servers[name] = as_the_client_would(server, self._project.root, variables), secrets
        with ExitStack() as stack:
            copies = {server: stack.enter_context(folders.stand_in(self._project, server)) for server in self._homeless}
            complete(self._relay(Stdio(), self._folder, copies).run())

    def on_http(self, address: Address, hosts: list[str], token: str | None, most: int, idle_seconds: float) -> None:
        def attend(client: Client, headers: Mapping[str, str]) -> Awaitable[None]:
            return self._relay(client, folders.folder_asked_for(headers, self._folder), {}).run()

        if self._homeless:
            problem = f"'{self._homeless[0]}' works in {TRIAL_DIR}. Give the real folder with --trial-dir."
            raise BadInput(problem, self._project.server_places[self._homeless[0]])
        with bind(address.host, address.port, "Give --http another.") as bound:
            say(f"Serving '{self._name}' at {replace(address, port=bound.getsockname()[1]).url}")
            complete(listen(bound, Sessions(attend, most, idle_seconds), [address.name, *hosts], token))

    def _relay(self, client: Client, folder: Path | None, copies: Mapping[str, Path]) -> Relay:
        project = self._project
        links = {
            name: Link(name, server, project.root, copies.get(name, folder), secrets)
            for name, (server, secrets) in self._servers.items()
        }
        toolset = Toolset(project, self._known, self._warn)
        session = open_session(project, toolset.registry, say, clock=time.monotonic, server_judges=True)
        return Relay(client, links, toolset, session)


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
