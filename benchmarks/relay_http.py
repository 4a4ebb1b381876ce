"""What `scorecard serve --http` adds to a call, and what its sessions leave behind."""

import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.commands import SCORECARD
from benchmarks.relay import ECHO, GREETING, OWN_CALL, SETTINGS, SHOWN_CALL, resident, start, time_call

BATCHES, SESSIONS, CALLS = 5, 200, 400  # The last two are for each batch.


def serve_http() -> Iterator[tuple[str, ...]]:
    """Milliseconds per call, straight to a server and through `serve --http` in turn, as sessions come and go."""
    yield (
        "Sessions",
        "Direct, median",
        "Served, median",
        "Added",
        "Served, 99th percentile",
        "50 at once",
        "Resident MB",
    )
    with TemporaryDirectory() as folder:
        Path(folder, "scorecard.yaml").write_text(json.dumps(SETTINGS))
        command = [*SCORECARD, "serve", "--http", "0", "--config", folder]
        with start(ECHO) as direct, subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as served:
            try:
                address = urlsplit(served.stderr.readline().split()[-1]).netloc
                for batch in range(1, BATCHES + 1):
                    for number in range(SESSIONS - 10):
                        _Session(address).leave(politely=number % 2 == 0)
                    sessions = [_Session(address) for _ in range(10)]
                    pairs = [(time_call(direct, id, OWN_CALL), sessions[0].time_call(str(id))) for id in range(CALLS)]
                    near, far = zip(*pairs, strict=True)
                    times = median(near), median(far), median(far) - median(near), quantiles(far, n=100)[-1]
                    shown = [f"{1000 * seconds:.2f}" for seconds in (*times, _time_crowd(sessions))]
                    for session in sessions:
                        session.leave(politely=True)
                    yield f"{batch * SESSIONS:,}", *shown, resident(served)
            finally:
                served.terminate()


def _time_crowd(sessions: list["_Session"]) -> float:
    """Seconds until the last of 5 calls in each session is answered, each on a connection of its own."""

    def call(number: int) -> None:
        session = sessions[number % len(sessions)]
        connection = HTTPConnection(session.address)
        session.time_call(f"crowd {number}", connection)
        connection.close()

    with ThreadPoolExecutor(calls := 5 * len(sessions)) as pool:
        started = time.perf_counter()
        list(pool.map(call, range(calls)))
        return time.perf_counter() - started


class _Session:
    def __init__(self, address: str) -> None:
        self.address = address
        self._connection = HTTPConnection(address)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._post(self._connection, id="hello", method="initialize", params=GREETING)
        self._post(self._connection, method="notifications/initialized")
        self.time_call("first")  # The first call lists the tools.

    def time_call(self, words: str, connection: HTTPConnection | None = None) -> float:
        """Raises RuntimeError unless the answer is to this very call, and the server got it in its own terms."""
        params = SHOWN_CALL | {"arguments": SHOWN_CALL["arguments"] | {"words": words}}
        started = time.perf_counter()
        body = self._post(connection or self._connection, id=words, method="tools/call", params=params)
        seconds = time.perf_counter() - started
        got = json.loads(body.partition("data:")[2] or body).get("result", {}).get("structuredContent")
        if got != OWN_CALL | {"arguments": OWN_CALL["arguments"] | {"query": words}}:
            raise RuntimeError(f"the call '{words}' was answered with {body}")
        return seconds

    def leave(self, *, politely: bool) -> None:
        """Many clients just go away, and their sessions end only when others need the room."""
        self._connection.close()
        if politely:
            self._connection.request("DELETE", "/mcp", headers=self._headers)
            self._connection.getresponse().read()
            self._connection.close()

    def _post(self, connection: HTTPConnection, **message: object) -> str:
        connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}).encode(), self._headers)
        response = connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        return response.read().decode()
