"""The client's end: a JSON-RPC message on each line of stdin and of stdout."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress

from scorecard.jsontext import dump
from scorecard.servers.wire import Json


class Stdio:
    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()  # An empty entry ends them.

    async def lines(self) -> AsyncIterator[bytes]:
        """Ends when the client has closed either stream."""
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()
        while line := await self._lines.get():
            if line.strip():
                yield line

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
