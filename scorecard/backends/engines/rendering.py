"""Asks an engine for the prompt that it would give the model. Nothing is generated."""

from typing import Any

import httpx

from scorecard.backends.engines.native import ask
from scorecard.faults.endpoint_errors import read_error
from scorecard.jsontext import dig, dump, list_at
from scorecard.plan.request import for_one_token
from scorecard.records import Engine


async def can_render(http: httpx.AsyncClient, base_url: str, model_id: str, engine: Engine) -> bool:
    if engine.name != "ollama":
        return engine.is_llama_cpp
    # Ollama passes a request for a cloud model on to a service that charges for it.
    _, facts = await ask(http, base_url, "/api/show", {"model": model_id})
    return bool(list_at(facts, "capabilities")) and not dig(facts, "remote_host")


async def render(
    http: httpx.AsyncClient, base_url: str, engine: Engine, body: dict[str, Any], timeout: float
) -> str | None:
    """None if the engine gives no prompt. Raises FaultError if it refuses the request. Ollama loads the model first."""
    body = {key: value for key, value in body.items() if key != "stream_options"} | {"stream": False}
    if engine.name == "ollama":
        # A version that does not know this key answers the request instead.
        body = for_one_token(body) | {"_debug_render_only": True}
        status, answer = await ask(http, base_url, "chat/completions", body, timeout=timeout)
        prompt = dig(answer, "_debug_info", "rendered_template")
    else:
        status, answer = await ask(http, base_url, "/apply-template", body, timeout=timeout)
        prompt = dig(answer, "prompt")
    if status in (400, 500):
        raise read_error(status, dump(answer))
    return prompt if isinstance(prompt, str) else None
