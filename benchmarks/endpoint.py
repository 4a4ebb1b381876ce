"""A scripted endpoint on loopback that costs next to nothing. It searches for the last word of each prompt."""

import asyncio
import json
import re
import threading
import time
from contextlib import suppress
from typing import Any, Self

HEAD = {"id": "reply", "created": 1, "model": "scripted"}
USAGE = {"prompt_tokens": 600, "completion_tokens": 25, "total_tokens": 625}


class Endpoint:
    def __init__(self, delay: float = 0.0) -> None:
        self.spans: list[tuple[float, float]] = []  # when each chat request arrived, and when it was answered
        self._delay = delay
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.run_until_complete(asyncio.sleep(0.1))  # lets the handlers see their connections close
        self._loop.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"(?i)content-length: (\d+)", head)
                if not (length and b"/chat/completions" in head):
                    writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                    continue
                body = json.loads(await reader.readexactly(int(length[1])))
                arrived = time.perf_counter()
                if self._delay:
                    await asyncio.sleep(self._delay)
                self.spans.append((arrived, time.perf_counter()))
                writer.write(_answer(body))
        writer.close()


def _answer(body: dict[str, Any]) -> bytes:
    arguments = json.dumps({"query": body["messages"][-1]["content"].split()[-1]})
    call = {"id": "call1", "type": "function", "function": {"name": "search_sessions", "arguments": arguments}}
    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        whole = HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE}
        return _response("application/json", [json.dumps(whole)])
    parts = [call | {"function": {"name": "search_sessions", "arguments": ""}}]
    parts += [{"function": {"arguments": piece}} for piece in arguments.partition(" ")]
    deltas = [{"role": "assistant"}, *({"tool_calls": [{"index": 0} | part]} for part in parts), {}]
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None if d else "tool_calls"}]} for d in deltas]
    chunks.append({"choices": [], "usage": USAGE})
    events = [json.dumps(HEAD | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return _response("text/event-stream", [f"data: {event}\n\n" for event in [*events, "[DONE]"]])


def _response(kind: str, pieces: list[str]) -> bytes:
    body = "".join(f"{len(piece):x}\r\n{piece}\r\n" for piece in [*pieces, ""])
    return f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nTransfer-Encoding: chunked\r\n\r\n{body}".encode()
