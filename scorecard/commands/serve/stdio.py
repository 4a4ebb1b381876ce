"""The client's end: a JSON-RPC message on each line of stdin and of stdout."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from scorecard.jsontext import dump
from scorecard.servers.wire import Json

PARSE_ERROR = -32700


class Stdio:
    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()  # An empty entry ends them.

    async def messages(self) -> AsyncIterator[Any]:
        """Ends when the client has closed either stream."""
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()
        while line := await self._lines.get():
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                if line.strip():
                    self.send({"id": None, "error": {"code": PARSE_ERROR, "message": "The line is not JSON."}})
            else:
                yield message

    def send(self, message: Json) -> None:
        # Half a character becomes the escape that JSON has for it.
        data = memoryview(f"{dump({'jsonrpc': '2.0'} | message)}\n".encode(errors="backslashreplace"))
        try:
            while data:
                data = data[os.write(sys.stdout.fileno(), data) :]
        except OSError:
            self._lines.put_nowait(b"")

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """A thread can read any kind of stdin. It has its own reader, as Python cannot exit while sys.stdin is read."""
        with suppress(RuntimeError):  # The loop has ended first.
            with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                for line in stream:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, b"")
