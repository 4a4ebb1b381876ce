"""An HTTP server on a free loopback port, for the stand-ins of models, servers and GitHub."""

import socket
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
        self._closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        """A last connection wakes the thread, which `shutdown` would leave waiting until its next poll."""
        self._closing = True
        socket.create_connection(self._server.server_address).close()
        self._thread.join()
        self._server.server_close()

    def _serve(self):
        while not self._closing:
            self._server.handle_request()
