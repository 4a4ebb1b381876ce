"""The floor: stream each reply with httpx, join its call and compare it. Nothing is stored or retried.

Each worker has a client to itself, as in scorecard, which costs less than a shared pool.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx


async def main(workload, concurrency):
    trials = [(r["tools"], task) for r in workload["registries"] for task in r["tasks"]] * workload["runs"]
    queue, passed = iter(trials), []

    async def work():
        http = httpx.AsyncClient(trust_env=False, timeout=None, verify=False)
        for tools, task in queue:
            body = {"messages": [{"role": "user", "content": task["prompt"]}], "tools": tools, "stream": True}
            name = arguments = ""
            async with http.stream("POST", url, json=workload["sampling"] | body) as response:
                async for line in response.aiter_lines():
                    for choice in json.loads(line[6:])["choices"] if line.startswith("data: {") else ():
                        for call in choice["delta"].get("tool_calls", ()):
                            name += call["function"].get("name", "")
                            arguments += call["function"]["arguments"]
            passed.append((name, json.loads(arguments)) == (task["tool"], task["arguments"]))
        await http.aclose()

    url = httpx.URL(f"{workload['url']}/chat/completions")
    await asyncio.gather(*(work() for _ in range(concurrency)))
    print(f"{sum(passed) / len(passed):.0%} passed")


asyncio.run(main(json.loads(Path("workload.json").read_bytes()), int(sys.argv[1])))
