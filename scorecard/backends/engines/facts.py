"""Recognises an engine by the shape of its answers, and reads what it says of one model."""

import asyncio
from functools import partial
from typing import Any

import httpx

from scorecard.backends.engines.native import count, entries, get, label, lmstudio_instances, ollama_entry
from scorecard.jsontext import dig
from scorecard.records import Engine


async def inspect_engine(http: httpx.AsyncClient, base_url: str, model_id: str) -> Engine:
    """Sends only GET requests, and loads no model. Ollama and LM Studio tell more once it is loaded."""
    read = partial(get, http, base_url)
    models, props, tags, running, version, studio = await asyncio.gather(
        *map(read, ("models", "/props", "/api/tags", "/api/ps", "/api/version", "/api/v1/models"))
    )
    served = entries(models, "data")
    owners = [entry.get("owned_by") for entry in served]

    # llama.cpp goes first, because some of its builds imitate Ollama's /api/tags.
    if dig(props, "role") == "router":
        loaded = await read("/props", model=model_id, autoload="false")
        return _llama_cpp(loaded or {"build_info": props.get("build_info")})
    if isinstance(dig(props, "default_generation_settings"), dict) or "llamacpp" in owners:
        return _llama_cpp(props)
    if any("loaded_instances" in model for model in entries(studio, "models")):
        config = dig(next(iter(lmstudio_instances(studio, model_id)), None), "config")
        return Engine("lmstudio", window=count(dig(config, "context_length")), slots=count(dig(config, "parallel")))
    if _is_ollama(tags, running, version):
        loaded = ollama_entry(running, model_id)
        return Engine(
            "ollama",
            version=label(dig(version, "version")),
            digest=label(dig(ollama_entry(tags, model_id) or loaded, "digest")),
            window=count(dig(loaded, "context_length")),
            memory=count(dig(loaded, "size")) or count(dig(loaded, "size_vram")),
        )
    window = count(dig(next((entry for entry in served if entry.get("id") == model_id), None), "max_model_len"))
    if "vllm" in owners:
        return Engine("vllm", version=label(dig(await read("/version"), "version")), window=window)
    return Engine("openai", window=window)


def _llama_cpp(props: Any) -> Engine:
    return Engine(
        "llama.cpp",
        version=label(dig(props, "build_info")),
        window=count(dig(props, "default_generation_settings", "n_ctx")),
        slots=count(dig(props, "total_slots")),
    )


def _is_ollama(tags: Any, running: Any, version: Any) -> bool:
    """A list named `models` is too common to prove it alone."""
    listed = entries(tags, "models") + entries(running, "models")
    if any("digest" in entry or "size_vram" in entry or "context_length" in entry for entry in listed):
        return True
    return isinstance(dig(tags, "models"), list) and bool(label(dig(version, "version"))) and tags != version
