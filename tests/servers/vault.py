"""An MCP server with state for tests: `vault.py [stdio | streamable-http | sse] [PORT]`.

Given a transport, it runs on the SDK. Given none, it speaks bare stdio, because importing the SDK takes a second.
"""

import inspect
import json
import os
import secrets
import sys
from pathlib import Path

INSTRUCTIONS = "Keep the vault tidy."
folder = Path(os.environ.get("VAULT_DIR", "."))


def get_code() -> str:
    """A one-time code."""
    return f"code-{secrets.token_hex(8)}"


def add_note(text: str) -> str:
    """Append to the notes, and return them all."""
    if not text:
        raise ValueError("the note is empty")
    with (folder / "notes.txt").open("a") as notes:
        notes.write(text + "\n")
    return read_notes()


def read_notes() -> str:
    """All notes."""
    return (folder / "notes.txt").read_text()


TOOLS = {function.__name__: function for function in (get_code, add_note, read_notes)}


def serve_on_the_sdk(transport, port=None):
    from mcp.server import MCPServer

    server = MCPServer("vault", instructions=INSTRUCTIONS)
    for function in TOOLS.values():
        server.add_tool(function, structured_output=False)
    server.run(transport, **({"host": "127.0.0.1", "port": int(port)} if port else {}))


def describe(function):
    names = list(inspect.signature(function).parameters)
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
    return {"name": function.__name__, "description": function.__doc__, "inputSchema": schema}


def call(name, arguments):
    try:
        return {"content": [{"type": "text", "text": TOOLS[name](**arguments)}]}
    except (KeyError, TypeError, ValueError, OSError) as error:
        return {"content": [{"type": "text", "text": f"Error executing tool {name}: {error}"}], "isError": True}


def answer(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "vault", "version": "1"}, "instructions": INSTRUCTIONS}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, **about}}
    if method == "tools/list":
        return {"result": {"tools": [describe(function) for function in TOOLS.values()]}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "Method not found"}}


def serve_bare():
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            outcome = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_on_the_sdk(*sys.argv[1:])
    else:
        serve_bare()
