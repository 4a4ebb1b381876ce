"""An MCP server on the SDK for tests: `vault.py [stdio | streamable-http | sse] [PORT]`."""

import os
import secrets
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("vault", instructions="Keep the vault tidy.")
folder = Path(os.environ.get("VAULT_DIR", "."))


@server.tool(structured_output=False)
def get_code() -> str:
    """A one-time code."""
    return f"code-{secrets.token_hex(8)}"


@server.tool(structured_output=False)
def add_note(text: str) -> str:
    """Append to the notes, and return them all."""
    if not text:
        raise ToolError("the note is empty")
    with (folder / "notes.txt").open("a") as notes:
        notes.write(text + "\n")
    return read_notes()


@server.tool(structured_output=False)
def read_notes() -> str:
    """All notes."""
    return (folder / "notes.txt").read_text()


if __name__ == "__main__":
    transport, *port = sys.argv[1:] or ["stdio"]
    server.run(transport, **({"host": "127.0.0.1", "port": int(port[0])} if port else {}))
