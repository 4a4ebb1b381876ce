"""What `scorecard serve` adds to a call."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.commands import SCORECARD

ECHO = [sys.executable, str(Path(__file__).with_name("echo.py"))]
ARGUMENTS = {"query": {"name": "words"}, "scope": {"enum": ["all", "people"]}, "limit": {"hide": True, "value": 10}}
SETTINGS = {
    "servers": {"echo": {"command": ECHO[0], "args": ECHO[1:]}},
    "overrides": {"echo": {"search": {"name": "recall", "arguments": ARGUMENTS}}},
}
OWN_CALL = {"name": "search", "arguments": {"query": "rye", "scope": "all", "limit": 10}}
SHOWN_CALL = {"name": "recall", "arguments": {"words": "rye", "scope": "all"}}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}}
BATCHES, BATCH = 5, 2000


def serve() -> Iterator[tuple[str, ...]]:
    """Milliseconds per call, straight to a server and through `serve` in turn, and the memory that `serve` holds."""
    yield "Calls", "Direct, median", "Served, median", "Added", "Served, 99th percentile", "Resident MB"
    with TemporaryDirectory() as folder:
        Path(folder, "scorecard.yaml").write_text(json.dumps(SETTINGS))
        with start(ECHO) as direct, start([*SCORECARD, "serve", "--config", folder]) as served:
            time_call(served, 0, SHOWN_CALL)  # The first call lists the tools.
            yield "1", "", "", "", "", resident(served)
            for first in range(1, BATCHES * BATCH, BATCH):
                ids = range(first, first + BATCH)
                pairs = [(time_call(direct, id, OWN_CALL), time_call(served, id, SHOWN_CALL)) for id in ids]
                near, far = zip(*pairs, strict=True)
                times = median(near), median(far), median(far) - median(near), quantiles(far, n=100)[-1]
                yield f"{ids[-1]:,}", *(f"{1000 * seconds:.2f}" for seconds in times), resident(served)


def start(command: list[str]) -> subprocess.Popen[str]:
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    _send(server, id="hello", method="initialize", params=GREETING)
    server.stdout.readline()
    _send(server, method="notifications/initialized")
    return server


def _send(server: subprocess.Popen[str], **message: object) -> None:
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    server.stdin.flush()


def time_call(server: subprocess.Popen[str], id: int, params: dict[str, object]) -> float:
    """Raises RuntimeError unless the server got the call in its own terms."""
    started = time.perf_counter()
    _send(server, id=id, method="tools/call", params=params)
    line = server.stdout.readline()
    seconds = time.perf_counter() - started
    if json.loads(line).get("result", {}).get("structuredContent") != OWN_CALL:
        raise RuntimeError(f"call {id} was answered with {line}")
    return seconds


def resident(process: subprocess.Popen[str]) -> str:
    kilobytes = subprocess.run(["ps", "-o", "rss=", "-p", str(process.pid)], capture_output=True, check=True).stdout
    return f"{int(kilobytes) * 1024 / 1e6:.1f}"
