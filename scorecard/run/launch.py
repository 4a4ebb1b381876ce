"""Starts a server with its variables filled in and a fresh fixture, and hides secrets in what it returns."""

import os
from dataclasses import replace
from typing import Any

from scorecard.errors import BadInput, Failure
from scorecard.jsontext import map_strings, whole_characters
from scorecard.project.files import read_dotenv
from scorecard.project.variables import TRIAL_DIR, expand
from scorecard.records import Listing, Project, Result, Server
from scorecard.records.settings import REACH
from scorecard.secrets import Secrets, labelled_secrets
from scorecard.servers.fixture import TrialDir
from scorecard.text import shorten

# Nothing is hidden under these keys of a tool, because that would change what a valid call is.
_GRAMMAR = frozenset({"name", "type", "enum", "const", "required", "$ref"})


def resolve(project: Project, name: str, secrets: Secrets) -> Server:
    """The server with its variables filled in, all but ${TRIAL_DIR}. Raises BadInput for an unset variable."""
    server, place = project.settings.servers[name], project.server_places.get(name)
    filled = expand({key: getattr(server, key) for key in REACH}, place, secrets, {"TRIAL_DIR": TRIAL_DIR})
    if server.env_file:
        filled["env"] = read_dotenv(project.root / filled["env_file"], place) | filled["env"]
    for value in labelled_secrets(filled["args"], [*filled["env"].items(), *filled["headers"].items()]):
        if TRIAL_DIR not in value:
            secrets.add(value)
    for text in (*filled["args"], *filled["env"].values()):
        secrets.add_found_in(text)
    if url := filled["url"]:
        try:
            secrets.add_url(url)
        except ValueError:
            url = ""
        if not url.lower().startswith(("http://", "https://")):
            raise BadInput(f"the 'url' of '{name}' is not a web address. Start it with https://.", place)
    return server.model_copy(update=filled)


class Running:
    """One server process with its own ${TRIAL_DIR}.

    The model sees that placeholder instead of the path, which differs in every trial. When the model sends back the
    placeholder, or another ${VARIABLE} that stands for a path, the server gets the path. A key is never filled in.
    """

    def __init__(self, project: Project, name: str, secrets: Secrets) -> None:
        from scorecard.servers.connection import Connection  # Importing mcp takes most of a second.

        server = resolve(project, name, secrets)
        self._root = project.root
        self._secrets = secrets
        self.folder = TrialDir(project.root / server.fixture if server.fixture else None)
        placed = server.model_copy(update=self._place({key: getattr(server, key) for key in REACH}))
        self._connection: Connection = Connection(placed, project.root)

    async def list_tools(self) -> Listing:
        try:
            listing = await self._connection.list_tools()
        except Failure as failure:
            return Listing(error=self._scrub(failure))
        tools = tuple(map_strings(listing.tools, self.hide, skip=_GRAMMAR))
        return replace(listing, tools=tools, instructions=listing.instructions and self.hide(listing.instructions))

    async def call(self, tool: str, arguments: Any) -> Result:
        try:
            result = await self._connection.call(tool, self._place(map_strings(arguments, self._restore_paths)))
        except Failure as failure:
            raise Failure(self._scrub(failure)) from None
        return replace(result, text=self.hide(result.text))

    async def aclose(self) -> None:
        try:
            await self._connection.close()
        finally:
            self.folder.remove()

    def hide(self, text: str) -> str:
        return self._secrets.hide(text.replace(str(self.folder.path), TRIAL_DIR))

    def _place(self, value: Any) -> Any:
        return map_strings(value, lambda text: text.replace(TRIAL_DIR, str(self.folder.path)))

    def _restore_paths(self, text: str) -> str:
        for label, value in self._secrets.values.items():
            if label.startswith("${") and label in text and os.path.lexists(value):
                text = text.replace(label, value)
        return text

    def _scrub(self, failure: Failure) -> str:
        message = self.hide(whole_characters(str(failure))).replace(f"{self._root}/", "")
        return shorten(self._secrets.scrub(message), 400)
