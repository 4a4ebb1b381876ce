"""Starts a server with its variables filled in and a fresh fixture, and hides its secrets in what it returns."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from scorecard.adapter.session import Session
from scorecard.errors import BadInput, FaultError, Place
from scorecard.faults.remedies import IF_PUBLIC
from scorecard.jsontext import dump, map_strings, whole_characters
from scorecard.project.files import read_dotenv
from scorecard.project.server_secrets import find_secrets
from scorecard.project.variables import TRIAL_DIR, expand, variables_in
from scorecard.records import Listing, Project, Registry, Result, Server, Tool
from scorecard.records.trial import ServerEvent
from scorecard.secrets import Secrets
from scorecard.servers.fixture import TrialDir
from scorecard.servers.logins import ANY_URL, used_tokens
from scorecard.text import listed, shorten

if TYPE_CHECKING:
    from scorecard.servers.connection import Connection

# Nothing is hidden under these keys of a tool, because that would change what a valid call is.
_GRAMMAR = frozenset({"name", "type", "enum", "const", "required", "$ref"})


def resolve(project: Project, name: str) -> tuple[Server, Secrets]:
    """The server with all its variables but ${TRIAL_DIR} filled in, and its secrets. Raises BadInput if it cannot."""
    server, place = project.settings.servers[name], project.server_places.get(name)
    written = server.reach
    filled = _filled(written, place)
    from_file = read_dotenv(project.root / filled["env_file"], place) if server.env_file else {}
    server = server.model_copy(update=filled | {"env": from_file | filled["env"]})
    sent = list(project.overrides_of(name).sent_values.values())
    secrets = find_secrets(server, from_file | variables_in([written, sent]), place)
    if url := server.url:
        secrets.follow(used_tokens(url), "Authorization")
        try:
            login = urlsplit(url)
            secrets.add(unquote(login.password or login.username or ""))
        except ValueError:
            url = ""
        if not url.lower().startswith(("http://", "https://")):
            raise BadInput(f"the 'url' of '{name}' is not a web address. Start it with https://.", place)
    return server, secrets


def require_override_variables(project: Project, name: str) -> None:
    """Raises BadInput for a variable that the server's overrides would send, and that is not set."""
    for keys, value in project.overrides_of(name).sent_values.items():
        _filled(value, project.locate_override(name, *keys))


def open_session(project: Project, registry: Registry, say: Callable[[str], None], **options: Any) -> Session:
    def warn(tool: Tool, argument: str, why: str) -> None:
        place = project.place_of_override(tool.server, tool.listed_name, "arguments", argument, "enum")
        say(f"{place or 'An override'}: '{argument}' of {tool.listed_name} is offered without values. {why}.")

    def hide(tool: Tool, text: str) -> str:
        return resolve(project, tool.server)[1].hide(text) if tool.server in project.live_servers else text

    return Session(registry, _filled, warn, hide=hide, **options)


def _filled(value: Any, place: Place | None = None) -> Any:
    """${TRIAL_DIR} stays, because only a running server has that folder."""
    return expand(value, place, given={"TRIAL_DIR": TRIAL_DIR})


class Running:
    """One server process with its own ${TRIAL_DIR}.

    The model sees that placeholder instead of the path, which differs in every trial. When the model sends back the
    placeholder, the server gets the path. A secret is never filled in.
    """

    def __init__(self, project: Project, name: str, server: Server, secrets: Secrets, say: Callable[[str], None]):
        self.events: list[ServerEvent] = []
        self._name = name
        self._login_name = name if project.config.exists() else ANY_URL  # `init` lists a server before it writes.
        self._root = project.root
        self._secrets = secrets
        self._say = say
        self._has_answered = False
        self.folder = TrialDir(project.root / server.fixture if server.fixture else None)
        self._server = server.model_copy(update=self._place(server.reach))
        self._mcp_root = self.folder.path if _works_in_trial_dir(server, project.root) else None
        self._connection = self._connect()

    async def list_tools(self) -> Listing:
        try:
            listing = await self._connection.list_tools()
        except FaultError as failure:
            return Listing(error=self._scrub(str(failure)), stderr=await self._stderr_tail())
        tools = tuple(map_strings(listing.tools, self.hide, skip=_GRAMMAR))
        instructions = listing.instructions and self.hide(listing.instructions)
        return replace(listing, tools=tools, instructions=instructions, version=shorten(self.hide(listing.version), 80))

    async def call(self, tool: str, arguments: Any) -> Result:
        if label := next((label for label in self._secrets.labels if label in dump(arguments)), None):
            self.events.append(ServerEvent(self._name, "label_passed_on", label))
        try:
            result = await self._call_in_a_session(tool, self._place(arguments))
        except FaultError as failure:
            if stderr_tail := await self._stderr_tail():
                self._say(f"Server '{self._name}' failed in a call (stderr: {stderr_tail}).")
            raise FaultError(self._scrub(str(failure))) from None
        self._has_answered = True
        return replace(result, text=self.hide(result.text))

    async def aclose(self) -> None:
        try:
            await self._connection.close()
        finally:
            self.folder.remove()

    def hide(self, text: str) -> str:
        text = text.replace(str(self.folder.path), TRIAL_DIR)
        if names := self._secrets.names_in(text):
            self._say(f"Server '{self._name}' repeats {listed(names)}, which is hidden as a secret. {IF_PUBLIC}.")
        return self._secrets.hide(text)

    def _connect(self) -> "Connection":
        from scorecard.servers.connection import Connection  # Importing mcp takes most of a second.

        return Connection(self._login_name, self._server, self._root, self._mcp_root)

    async def _call_in_a_session(self, tool: str, arguments: Any) -> Result:
        """A server that has forgotten the session has not run the call, so it is sent again in a new session."""
        try:
            return await self._connection.call(tool, arguments)
        except FaultError:
            if not self._connection.lost_session:
                raise
        await self._connection.close()
        self._connection = self._connect()
        if self._has_answered:
            self.events.append(ServerEvent(self._name, "session_lost"))
        return await self._connection.call(tool, arguments)

    def _place(self, value: Any) -> Any:
        return map_strings(value, lambda text: text.replace(TRIAL_DIR, str(self.folder.path)))

    async def _stderr_tail(self) -> str:
        """It is only shown and never stored, because stderr may hold secrets that no setting names."""
        return self._scrub(await self._connection.stderr.last_line())

    def _scrub(self, text: str) -> str:
        text = whole_characters(text).replace(str(self.folder.path), TRIAL_DIR)
        return shorten(self._secrets.scrub(text).replace(f"{self._root}/", ""), 400)


def _works_in_trial_dir(server: Server, root: Path) -> bool:
    """Whether to offer the trial's folder as an MCP root, which would replace any folder that a server is given."""
    given = (os.path.expanduser(text.rpartition("=")[2]) for text in (*server.args, *server.env.values()))  # noqa: PTH111
    folder = root / (server.cwd or "")
    return server.execute and bool(server.fixture or not any(text and os.path.isdir(folder / text) for text in given))  # noqa: PTH112
