"""Keeps the end of a server's stderr in memory and not in a file, because it may hold private data or be endless."""

import asyncio
import os
import threading

_KEPT = 8192


class Stderr:
    def __init__(self) -> None:
        source, sink = os.pipe()
        self.file = os.fdopen(sink, "w")
        self._tail = b""
        threading.Thread(target=self._drain, args=(source,), daemon=True).start()

    async def last_line(self) -> str:
        await asyncio.sleep(0.1)  # A server's last output may arrive after its connection has closed.
        lines = self._tail.decode(errors="replace").splitlines()
        return next((line.strip() for line in reversed(lines) if line.strip()), "")

    def _drain(self, source: int) -> None:
        with os.fdopen(source, "rb", buffering=0) as pipe:
            while data := pipe.read(_KEPT):
                self._tail = (self._tail + data)[-_KEPT:]
