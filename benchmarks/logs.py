"""What `scorecard import log` takes for a long conversation and for large files."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.commands import SCORECARD, run

PROSE = "the ferry left berth number seven at dawn with 41 crates of rye, and token: none was due"
SCHEMA = {"type": "object", "properties": {"query": {"type": "string", "description": "What to look for."}}}
TOOLS = [{"name": f"search_{n}", "description": f"{PROSE}. " * 8, "inputSchema": SCHEMA} for n in range(12)]


def logs() -> Iterator[tuple[str, ...]]:
    """Each request has one call and its result. A recording repeats the tools and the chat so far on every line."""
    yield "Log", "MB", "Tasks", "MB of tasks", "CPU seconds", "Peak MB"
    cases = {
        "A session of 300 requests": _session(300, 100),
        "A session of 1,500 requests, with long results of the client's own tools": _session(1500, 200, 33_000),
        "A recording of 200 chats of 8 requests": _recording(200, 8),
    }
    for name, lines in cases.items():
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "shelves.json").write_text(json.dumps({"tools": TOOLS}))
            (folder / "scorecard.yaml").write_text("servers: {shelves: {tools: shelves.json}}")
            (folder / "models.yaml").write_text("[{tag: unused}]")
            with (log := folder / "log.jsonl").open("w") as file:
                file.writelines(f"{json.dumps(line, separators=(',', ':'))}\n" for line in lines)
            cost = run([*SCORECARD, "import", "log", log, "--out", "tasks.yaml"], folder)
            sizes = [f"{path.stat().st_size / 1e6:.2f}" for path in (log, folder / "tasks.yaml")]
            tasks = re.search(r"Wrote (\S+)", cost.output)[1]
            yield name, sizes[0], tasks, sizes[1], f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}"


def _prose(seed: int, length: int) -> str:
    return " ".join(random.Random(seed).choices(PROSE.split(), k=length // 4))[:length]


def _exchange(number: int, tool: str, result: int) -> list[dict[str, Any]]:
    function = {"name": tool, "arguments": json.dumps({"query": f"crate-{number}"})}
    return [
        {"role": "user", "content": f"Where is crate-{number}?"},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": _prose(number, result)},
        {"role": "assistant", "content": "At berth seven."},
    ]


def _session(requests: int, result: int, own_result: int = 0) -> Iterator[dict[str, Any]]:
    def entry(role: str, content: Any) -> dict[str, Any]:
        return {"type": role, "message": {"role": role, "content": content}}

    for number in range(requests):
        yield entry("user", f"Where is crate-{number}?")
        for tool, length in ("Read", own_result), ("mcp__shelves__search_1", result):
            if length:
                yield entry(
                    "assistant", [{"type": "tool_use", "id": "c", "name": tool, "input": {"query": f"crate-{number}"}}]
                )
                yield entry("user", [{"type": "tool_result", "tool_use_id": "c", "content": _prose(number, length)}])
        yield entry("assistant", "At berth seven.")


def _recording(chats: int, requests: int) -> Iterator[dict[str, Any]]:
    functions = [{"name": t["name"], "description": t["description"], "parameters": SCHEMA} for t in TOOLS]
    tools = [{"type": "function", "function": function} for function in functions]
    for chat in range(chats):
        messages = [{"role": "system", "content": _prose(0, 1000)}]
        for number in range(chat * requests, (chat + 1) * requests):
            for message in _exchange(number, "search_1", 900):
                if message["role"] == "assistant":
                    yield {
                        "recorded": "2026-01-01",
                        "request": {"messages": messages, "tools": tools},
                        "reply": message,
                    }
                messages = [*messages, message]
