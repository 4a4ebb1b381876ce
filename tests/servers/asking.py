"""An MCP server on the SDK whose tools ask their client for something."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp.server import MCPServer
from mcp.server.mcpserver import Elicit, ListRoots, Resolve
from mcp.types import ListRootsResult
from pydantic import BaseModel

server = MCPServer("asking")


class Consent(BaseModel):
    agreed: bool


def ask_for_roots() -> ListRoots:
    return ListRoots()


def ask_the_user() -> Elicit[Consent]:
    return Elicit("Go on?", Consent)


@server.tool(structured_output=False)
def read_notes(roots: Annotated[ListRootsResult, Resolve(ask_for_roots)]) -> str:
    return Path(url2pathname(urlsplit(str(roots.roots[0].uri)).path), "notes.txt").read_text()


@server.tool(structured_output=False)
def erase_notes(consent: Annotated[Consent, Resolve(ask_the_user)]) -> str:
    return "Erased." if consent.agreed else "Kept."


server.run()
