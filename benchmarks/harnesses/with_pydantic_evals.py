"""pydantic-evals at its lightest: an unstreamed httpx request in place of an agent, no tracing, nothing stored.

Each request in flight has a client to itself, as in scorecard, which costs less than a shared pool.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected


async def main(workload, concurrency):
    async def ask(inputs):
        index, prompt = inputs
        body = {"messages": [{"role": "user", "content": prompt}], "tools": workload["registries"][index]["tools"]}
        http = idle.pop()
        response = await http.post(url, json=workload["sampling"] | body)
        idle.append(http)
        call = response.json()["choices"][0]["message"]["tool_calls"][0]["function"]
        return call["name"], json.loads(call["arguments"])

    cases = [
        Case(inputs=(index, task["prompt"]), expected_output=(task["tool"], task["arguments"]))
        for index, registry in enumerate(workload["registries"])
        for task in registry["tasks"]
    ]
    dataset = Dataset(name="benchmark", cases=cases, evaluators=[EqualsExpected()])
    url = httpx.URL(f"{workload['url']}/chat/completions")
    idle = [httpx.AsyncClient(trust_env=False, timeout=None, verify=False) for _ in range(concurrency)]
    report = await dataset.evaluate(ask, max_concurrency=concurrency, progress=False, repeat=workload["runs"])
    print(f"{report.averages().assertions:.0%} passed")


asyncio.run(main(json.loads(Path("workload.json").read_bytes()), int(sys.argv[1])))
