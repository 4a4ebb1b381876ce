"""Starts `scorecard serve --http`, and makes 5 calls at once in each of 10 sessions. It prints what each session saw.

The client is the Python SDK's. Arguments are the command of another, which gets the address as its last one.
"""

import asyncio
import json
import subprocess
import sys

from mcp import Client


async def session(url, number, everyone):
    async with Client(url) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        await everyone.wait()
        calls = (client.call_tool("recall", {"words": "gather", "mark": f"{number}.{n}"}) for n in range(5))
        return {"names": names, "facts": [result.structured_content for result in await asyncio.gather(*calls)]}


async def crowd(url):
    everyone = asyncio.Barrier(10)
    return await asyncio.gather(*(session(url, number, everyone) for number in range(10)))


with subprocess.Popen([sys.executable, "-m", "scorecard", "serve", "--http", "0"], stderr=subprocess.PIPE) as served:
    try:
        address = served.stderr.readline().split()[-1].decode()
        if sys.argv[1:]:
            subprocess.run([*sys.argv[1:], address], check=True, timeout=120)
        else:
            print(json.dumps(asyncio.run(asyncio.wait_for(crowd(address), 120))))
    finally:
        served.terminate()
