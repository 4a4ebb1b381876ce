"""A scripted model behind real HTTP on loopback."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.loopback import Loopback


@dataclass
class Reply:
    """Each event is a chunk, sent as SSE data, or bytes, sent as they are."""

    events: list
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False  # drop the connection instead of ending the body


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def usage(prompt=100, completion=10):
    return {"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": completion}}


def stream(*chunks):
    return Reply([*chunks, b"data: [DONE]\n\n"])


def say(text, finish="stop"):
    return stream(chunk(role="assistant", content=text), chunk(finish), usage())


def calls(*pairs, finish="tool_calls"):
    """Each pair is a tool's name and its arguments, as a value or as raw text."""
    parts = [
        {"index": i, "id": f"c{i}", "function": {"name": n, "arguments": a if isinstance(a, str) else json.dumps(a)}}
        for i, (n, a) in enumerate(pairs)
    ]
    return stream(*(chunk(tool_calls=[part]) for part in parts), chunk(finish), usage())


def call(tool, /, **arguments):
    return calls((tool, arguments))


def whole(value):
    """A JSON body that is not streamed."""
    return Reply([json.dumps(value).encode()], headers={"Content-Type": "application/json"})


def error(status, message, **headers):
    body = json.dumps({"error": {"message": message}}).encode()
    return Reply([body], status, {"Content-Type": "application/json", **headers})


def prompt_of(body):
    content = [message for message in body["messages"] if message["role"] == "user"][-1]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def results_in(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def turns(*replies):
    """A script that gives these replies on successive turns, and then keeps to the last."""
    return lambda body: replies[min(sum(m["role"] == "assistant" for m in body["messages"]), len(replies) - 1)]


class ScriptedModel(Loopback):
    """Set `script` to a Reply or a function from request body to Reply, and `routes` to serve other paths."""

    def __init__(self):
        self.script = say("Hello.")
        self.routes = {}  # path -> JSON value, or a function of the request body
        self.requests = []  # the bodies of chat completions
        self.seen = []  # method, path and headers of every request
        super().__init__(_Handler, "/v1")

    def take(self):
        """The chat requests since the last take."""
        taken, self.requests = self.requests, []
        return taken

    def respond(self, path, body):
        if path.endswith("/chat/completions"):
            self.requests.append(body)
            return self.script(body) if callable(self.script) else self.script
        if path not in self.routes:
            return error(404, "no such path")
        value = self.routes[path](body) if callable(self.routes[path]) else self.routes[path]
        return whole(value)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # A reply goes out in one piece, which is quicker to read.

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # tests kill clients at any moment
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.owner.seen.append((self.command, self.path, dict(self.headers)))
        body = json.loads(sent) if self.command == "POST" else None
        reply = self.server.owner.respond(self.path.partition("?")[0], body)
        time.sleep(reply.delay)
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "text/event-stream",
            "Transfer-Encoding": "chunked",
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for event in reply.events:
            data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data) if data else b"")
        self.close_connection = reply.hang_up
        self.wfile.write(b"" if reply.hang_up else b"0\r\n\r\n")

    do_GET = do_POST

    def log_message(self, *_):
        pass
