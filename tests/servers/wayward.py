"""An MCP server on bare stdio that misbehaves as its first argument, a JSON object, says. It starts quickly."""

import json
import os
import subprocess
import sys
import time

plan = json.loads(sys.argv[1])
if "plan_file" in plan:  # A file keeps the plan out of the server's settings.
    with open(plan["plan_file"]) as file:  # noqa: PTH123
        plan = json.load(file)
if "pids" in plan:
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"], stdout=subprocess.DEVNULL)
    with open(plan["pids"], "a") as pids:  # noqa: PTH123
        pids.write(f"{os.getpid()}\n{helper.pid}\n")
if "crash" in plan:
    sys.exit(plan["crash"])
if plan.get("hang") == "start":
    time.sleep(120)
print("Starting up, on the wrong stream.", flush=True)


def answer(method, params):
    if method == "initialize":
        info = {"name": "wayward", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        # The cursor of the second page is the empty string, which is a cursor like any other.
        page = 0 if plan.get("loop") or params.get("cursor") is None else len(params["cursor"]) + 1
        more = {"nextCursor": "x" * page} if plan.get("loop") or page + 1 < len(plan["pages"]) else {}
        return {"tools": plan["pages"][page], **more}
    if method == "tools/call":
        if plan.get("hang") == "call":
            time.sleep(120)
        if "ask" in plan:
            print(json.dumps({"jsonrpc": "2.0", "id": "ask", **plan["ask"]}), flush=True)
            reply = json.loads(next(sys.stdin))
            return {"content": [{"type": "text", "text": json.dumps(reply.get("result"))}], "isError": "error" in reply}
        if "results" in plan:
            return plan["results"].pop(0)
        result = plan.get("result") or sys.exit(plan.get("crash_in_call", "Segmentation fault"))
        return {"content": [{"type": "text", "text": "x" * result}]} if isinstance(result, int) else result
    if plan.get("legacy"):
        sys.exit(f"unexpected {method}")
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        outcome = result if result and "error" in result else outcome
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
if "pids" in plan:
    time.sleep(120)  # ignores the end of its input
