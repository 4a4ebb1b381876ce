"""Starting the project's servers: variables filled in, a fresh fixture, and no secret on the way back."""

import asyncio
import os
import re
from dataclasses import replace
from typing import Any

from scorecard.errors import BadInput, Failure
from scorecard.jsontext import map_strings, whole_characters
from scorecard.project.files import read_dotenv
from scorecard.project.variables import TRIAL_DIR, expand
from scorecard.records.project import Project
from scorecard.records.registry import Listing
from scorecard.records.settings import REACH, Server
from scorecard.records.trial import Result
from scorecard.secrets import SECRET_NAME, Secrets
from scorecard.servers.fixture import TrialDir
from scorecard.text import shorten

# A variable's value may well equal one of these, and hiding it there would change what a valid call is.
_GRAMMAR = frozenset({"name", "type", "enum", "const", "required", "$ref"})
# Narrower than SECRET_NAME: hiding the value of --author or --sort-key would change what the model sees.
_SECRET_ARGUMENT = re.compile(
    r"(?:api[-_]?key|token|secret|password|authorization|^--key|[-_](?:pass|pwd|pat))"
    r"(?:=|: ?|\n(?!-))(?:Bearer |Basic )?(.+)",
    re.IGNORECASE,
)


def resolve(project: Project, name: str, secrets: Secrets) -> Server:
    """The server with its variables filled in, all but ${TRIAL_DIR}. Raises BadInput for one that is unset."""
    server, place = project.settings.servers[name], project.server_places.get(name)
    filled = expand({key: getattr(server, key) for key in REACH}, place, secrets, {"TRIAL_DIR": TRIAL_DIR})
    if server.env_file:
        filled["env"] = read_dotenv(project.root / filled["env_file"], place) | filled["env"]
    for key, value in (*filled["env"].items(), *filled["headers"].items()):
        if SECRET_NAME.search(key) and TRIAL_DIR not in value:
            secrets.add(value.removeprefix("Bearer ").removeprefix("Basic "))
    for before, argument in zip(["", *filled["args"]], filled["args"], strict=False):
        flagged = f"{before}\n{argument}" if re.fullmatch(r"-[\w-]+", before) else argument
        if (found := _SECRET_ARGUMENT.search(flagged)) and TRIAL_DIR not in found[1]:
            secrets.add(found[1])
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

    The model sees that placeholder in place of the path, which differs in every trial, and may send it back.
    So it may any other ${VARIABLE} that stands for a path, but never one that stands for a key.
    """

    def __init__(self, project: Project, name: str, secrets: Secrets) -> None:
        from scorecard.servers.connection import Connection  # importing mcp takes most of a second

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

    async def close(self) -> None:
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


async def list_servers(project: Project, names: list[str], secrets: Secrets) -> dict[str, Listing]:
    """Lists these servers side by side. One that fails gives a Listing with an `error`."""
    for name in names:
        resolve(project, name, secrets)
    room = asyncio.Semaphore(8)

    async def list_one(name: str) -> Listing:
        async with room:
            running = Running(project, name, secrets)
            try:
                return await running.list_tools()
            finally:
                await running.close()

    return dict(zip(names, await asyncio.gather(*map(list_one, names)), strict=True))
