"""Frees a model's memory before the next one loads."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import httpx

from scorecard.backends.engines.native import ask, entries, get, lmstudio_instances, ollama_entry
from scorecard.jsontext import dig
from scorecard.records import Engine

PATIENCE = 20.0  # seconds for the model to go
POLL_INTERVAL = 0.1


async def unload(http: httpx.AsyncClient, base_url: str, model_id: str, engine: Engine) -> bool:
    """Whether the engine shows that it has unloaded the model. Some engines cannot unload.

    vLLM is left alone, because it would not answer the next sweep if it were put to sleep.
    """
    read = partial(get, http, base_url)

    async def post(path: str, **body: Any) -> bool:
        status, _ = await ask(http, base_url, path, body, timeout=PATIENCE)
        return status == 200

    match engine.name:
        case "ollama":
            accepted = await post("/api/chat", model=model_id, messages=[], keep_alive=0)
            return accepted and await _wait(partial(read, "/api/ps"), ollama_entry, model_id)
        case "llama.cpp" if dig(await read("/props"), "role") == "router":
            accepted = await post("/models/unload", model=model_id)
            return accepted and await _wait(partial(read, "/models"), _router_holds, model_id)
        case "lmstudio":
            listing = partial(read, "/api/v1/models")
            for instance in lmstudio_instances(await listing(), model_id)[:16]:
                if not await post("/api/v1/models/unload", instance_id=instance.get("id")):
                    return False
            return await _wait(listing, lmstudio_instances, model_id)
    return False


def _router_holds(listing: Any, model_id: str) -> bool:
    own = (entry for entry in entries(listing, "data") if entry.get("id") == model_id)
    return any(dig(entry, "status", "value") != "unloaded" for entry in own)


async def _wait(listing: Callable[[], Awaitable[Any]], holds: Callable[[Any, str], object], model_id: str) -> bool:
    try:
        async with asyncio.timeout(PATIENCE):
            while holds(answer := await listing(), model_id):
                await asyncio.sleep(POLL_INTERVAL)
    except TimeoutError:
        return False
    return any(isinstance(dig(answer, key), list) for key in ("models", "data"))
