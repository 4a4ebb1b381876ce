"""An HTTP server on a free loopback port, for the stand-ins of models, servers and GitHub."""

import threading
from http.server import ThreadingHTTPServer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Loopback:
    """It serves inside a `with` block. A handler finds this object as `self.server.owner`."""

    def __init__(self, handler, path=""):
        self._server = _Server(("127.0.0.1", 0), handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
