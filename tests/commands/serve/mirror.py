"""An MCP server on bare stdio that answers with what it was sent. It lists the tools in the file that it is given.

The argument `query` of a call may ask for something else: see `call`.
"""

import json
import os
import sys
import time
from pathlib import Path

seen = []  # every message that it got
held = []  # the calls that wait for a later message


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def reply(request, **extra):
    facts = {"got": request.get("params"), "pid": os.getpid(), "args": sys.argv[2:], "seen": seen[:-1], **extra}
    facts |= {"folder": str(Path.cwd()), "env": {name: os.environ[name] for name in os.environ if "MIRRORED" in name}}
    send(id=request["id"], result={"content": [{"type": "text", "text": "Done."}], "structuredContent": facts})


def call(request):
    arguments = request["params"]["arguments"]
    match arguments.get("query"):
        case "crash":
            sys.exit("Segmentation fault")
        case "answer":
            send(id=request["id"], **arguments["with"])
        case "print":
            print(arguments["text"].replace("ID", json.dumps(request["id"])), flush=True)
        case "hold":
            held.append(request)
            send(method="notifications/progress", params={"progress": 1, **request["params"]["_meta"]})
        case "gather":  # Five calls are open at once, and are answered in reverse.
            held.append(request)
            for _ in range(5 if len(held) == 5 else 0):
                reply(held.pop())
        case "ask":
            held.append(request)
            send(id=0, method="elicitation/create", params={"message": "Go on?"})
        case "write":
            Path(sys.argv[2], "written.txt").write_text(" ".join(path.name for path in Path(sys.argv[2]).iterdir()))
            reply(request)
        case "announce":
            send(method="notifications/tools/list_changed")
            reply(request)
        case _:
            reply(request)


while Path(f"{sys.argv[1]}.wait").exists():
    time.sleep(0.02)

for line in sys.stdin:
    seen.append(message := json.loads(line))
    match message.get("method"):
        case "initialize":
            capabilities = {"tools": {"listChanged": True}, "resources": {}, "prompts": {}}
            about = {"serverInfo": {"name": "mirror", "version": "1"}, "instructions": f"Use {sys.argv[1]}."}
            send(id=message["id"], result={"protocolVersion": "2025-06-18", "capabilities": capabilities, **about})
        case "tools/list":
            tools, page = json.loads(Path(sys.argv[1]).read_text()), int(message.get("params", {}).get("cursor", 0))
            more = {"nextCursor": str(page + 2)} if tools[page + 2 :] else {}
            send(id=message["id"], result={"tools": tools[page : page + 2], **more})
        case "tools/call":
            call(message)
        case "resources/read" | "prompts/get":
            reply(message)
        case "notifications/roots/list_changed":
            send(id="roots", method="roots/list")
        case None:
            reply(held.pop(), answer=message)
        case _ if "id" in message:
            send(id=message["id"], error={"code": -32601, "message": "Method not found"})
