"""A small MCP server on bare stdio, whose books can be searched, read and added to. It notes each call in `calls`."""

import json
import sys
from pathlib import Path

BOOKS = {"b1": "Rye needs a long rest.", "b2": "Rye and caraway go together.", "b3": "Oats cook fast."}


def tool(name, *required, read_only=True, **types):
    properties = {key: {"type": "string"} for key in required} | types
    schema = {"type": "object", "properties": properties, "required": list(required)}
    about = {"annotations": {"readOnlyHint": read_only}, "outputSchema": {"type": "object"}}
    return {"name": name, "inputSchema": schema, **about}


TOOLS = [
    tool("search", "query", key={"type": "string"}, limit={"type": "integer"}),
    tool("read", "id"),
    tool("read_many", ids={"type": "array", "items": {"type": "string"}}),
    tool("shelf"),
    tool("add", "id", "text", read_only=False),
]


def text_of(name, arguments):
    match name:
        case "search":
            hits = [f"{id} | a book" for id, text in BOOKS.items() if arguments["query"] in text.lower()]
            return "\n".join([*hits, *(f"{k}={arguments[k]!r}" for k in ("key", "limit") if k in arguments)]) or "None."
        case "read":
            return BOOKS[arguments["id"]]
        case "read_many":
            return "\n".join(BOOKS[id] for id in arguments["ids"])
        case "add":
            BOOKS[arguments["id"]] = arguments["text"]
            return "Added."
    return json.dumps({"books": [{"id": id} for id in BOOKS]})


def answer(method, params, tools, text_of):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "library", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        return {"result": {"tools": tools}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    with Path("calls").open("a") as calls:
        print(params["name"], file=calls)
    try:
        text = text_of(params["name"], params["arguments"])
    except KeyError as missing:
        if params["name"] == "read_many":
            return {"error": {"code": -32602, "message": f"No book {missing}."}}
        return {"result": {"content": [{"type": "text", "text": f"No book {missing}."}], "isError": True}}
    return {"result": {"content": [{"type": "text", "text": text}], "structuredContent": {"result": text}}}


def serve(tools, text_of):
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params"), tools, text_of)
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    serve(TOOLS, text_of)
