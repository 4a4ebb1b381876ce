"""An MCP server on bare stdio that does next to nothing, so that a call's time is that of the way to it."""

import json
import sys

PROPERTIES = {"query": {"type": "string"}, "scope": {"type": "string"}, "limit": {"type": "integer"}}
ANSWERS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "echo"}},
    "tools/list": {"tools": [{"name": "search", "inputSchema": {"type": "object", "properties": PROPERTIES}}]},
}

for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = ANSWERS.get(request["method"]) or {
            "content": [{"type": "text", "text": "x" * 1000}],
            "structuredContent": request["params"],
        }
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
