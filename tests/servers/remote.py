"""A remote MCP server on loopback, with sessions, whose answer to each call a test decides."""

import json
import queue
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.loopback import Loopback
from tests.projects import NOTES


def text_result(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


class Remote(Loopback):
    """Serves streamable HTTP at /mcp and SSE at /sse.

    Each entry of `answers` serves one call, and the last serves the rest. An entry is a result, an HTTP status, or
    a status with a content type and a body. `gate` is a status for every request.
    """

    def __init__(self, handler=None):
        self.tools = [entry | {"annotations": {"readOnlyHint": True}} for entry in NOTES]
        self.answers = [text_result("The rye recipe is on page 41.")]
        self.gate = None
        self.sessions = 0
        self.calls = []  # the session of each
        self.arguments = []  # of each call
        self.streams = []
        super().__init__(handler or Handler)

    def __exit__(self, *_):
        for events in self.streams:
            events.put(None)
        super().__exit__()

    def answer(self, request, session):
        method = request["method"]
        if method == "initialize":
            self.sessions += 1
            info = {"name": "remote", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        if method == "tools/call":
            self.calls.append(session)
            self.arguments.append(request["params"].get("arguments", {}))
            return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        return {"tools": self.tools} if method == "tools/list" else 400


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        remote = self.server.owner
        if remote.gate or self.path != "/sse":
            self._send(remote.gate or 405)
            return
        remote.streams.append(events := queue.Queue())
        self._send(200, "text/event-stream", f"event: endpoint\ndata: /messages/{len(remote.streams) - 1}\n\n")
        with suppress(ConnectionError):
            for message in iter(events.get, None):
                self.wfile.write(f"data: {message}\n\n".encode())

    def do_POST(self):
        self.respond_to(self.read_request())

    def read_request(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def respond_to(self, request):
        remote = self.server.owner
        if remote.gate or self.path == "/sse" or "id" not in request:
            return self._send(405 if self.path == "/sse" else remote.gate or 202)
        answer = remote.answer(request, self.headers["Mcp-Session-Id"])
        if not isinstance(answer, dict):
            return self._send(*answer) if isinstance(answer, tuple) else self._send(answer)
        message = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer})
        if self.path == "/mcp":
            return self._send(200, "application/json", message)
        remote.streams[int(self.path.rpartition("/")[2])].put(message)
        return self._send(202)

    def do_DELETE(self):
        self._send(200)

    def _send(self, status, kind="text/plain", body=""):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Mcp-Session-Id", str(self.server.owner.sessions))
        if status == 401:
            self.send_header("WWW-Authenticate", 'Bearer realm="notes"')
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
