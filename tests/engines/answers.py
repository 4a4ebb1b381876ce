"""A loopback server that gives set answers by path."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.loopback import Loopback


@contextmanager
def answering(routes, otherwise=(404, b"", {})):
    """Yield its address and the (method, path, body) of each request.

    An answer is JSON, a (status, bytes, headers) tuple, or a function from the request's body to either.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = json.loads(sent) if sent else None
            requests.append((self.command, self.path, body))
            answer = routes.get(self.path, routes.get(self.path.partition("?")[0], otherwise))
            answer = answer(body) if callable(answer) else answer
            if not isinstance(answer, tuple):
                answer = (200, json.dumps(answer).encode(), {})
            status, content, headers = answer
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with Loopback(Handler) as server:
        yield server.url, requests
