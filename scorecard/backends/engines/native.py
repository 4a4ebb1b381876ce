"""Requests to an engine's own API. The answers are read warily, because an unknown endpoint may say anything."""

import asyncio
import json
from typing import Any

import httpx

from scorecard.jsontext import dig, list_at

TIMEOUT = 5.0  # seconds for a whole answer
MAX_ANSWER_BYTES = 8_000_000

_OLLAMA_OPTIONS = ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")


async def ask(
    http: httpx.AsyncClient,
    base_url: str,
    path: str,
    body: dict[str, Any] | None = None,
    *,
    params: dict[str, str] | None = None,
    timeout: float = TIMEOUT,
) -> tuple[int, Any]:
    """GET `path`, or POST `body` to it. Returns the status and the JSON, or (0, None) if either is lacking.

    A path with a leading slash lies beside the base URL's /v1, and any other path lies under the base URL.
    """
    try:
        base = httpx.URL(base_url)
        prefix = base.path.rstrip("/")
        url = base.copy_with(path=prefix.removesuffix("/v1") + path if path[0] == "/" else f"{prefix}/{path}")
        request = http.stream(
            "GET" if body is None else "POST",
            url.copy_merge_params(params) if params else url,
            content=None if body is None else json.dumps(body),
            headers=None if body is None else {"Content-Type": "application/json"},
            timeout=timeout,
            follow_redirects=False,
        )
        async with asyncio.timeout(timeout), request as response:
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_ANSWER_BYTES:
                    return 0, None
        return response.status_code, json.loads(content) if content else None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, RecursionError):
        return 0, None


async def get(http: httpx.AsyncClient, base_url: str, path: str, **params: str) -> Any:
    status, answer = await ask(http, base_url, path, params=params)
    return answer if status == 200 else None


def entries(value: Any, key: str) -> list[dict[str, Any]]:
    return [entry for entry in list_at(value, key) if isinstance(entry, dict)]


def count(value: Any) -> int | None:
    return value if type(value) is int and 0 < value < 2**53 else None


def label(value: Any) -> str | None:
    """A version or a digest, if it is fit to be stored and shown."""
    return value if isinstance(value, str) and 0 < len(value) <= 100 and value.isprintable() else None


def ollama_entry(listing: Any, model_id: str) -> dict[str, Any] | None:
    """The model in /api/tags or /api/ps. Ollama ignores letter case and reads a missing tag as `latest`."""

    def spell(name: Any) -> str:
        return name.lower().removesuffix(":latest") if isinstance(name, str) else ""

    for entry in entries(listing, "models"):
        if spell(model_id) in (spell(entry.get("name")), spell(entry.get("model"))):
            return entry
    return None


def lmstudio_instances(listing: Any, model_id: str) -> list[dict[str, Any]]:
    """The loaded instance with this id or, if there is none, every loaded instance of the model with this key."""
    loaded = [
        (model.get("key"), instance)
        for model in entries(listing, "models")
        for instance in entries(model, "loaded_instances")
    ]
    named = [instance for _, instance in loaded if instance.get("id") == model_id]
    return named or [instance for key, instance in loaded if key == model_id]


def native_request(body: dict[str, Any]) -> dict[str, Any]:
    """A chat completion as Ollama's /v1 passes it on to /api/chat, so that it draws the same reply."""
    options = {"temperature": 1.0, "top_p": 1.0} | {key: body[key] for key in _OLLAMA_OPTIONS if key in body}
    effort = body.get("reasoning_effort")
    return {
        "model": body.get("model"),
        "messages": [_native_message(message) for message in entries(body, "messages")],
        "tools": body.get("tools"),
        "format": dig(body, "response_format", "json_schema", "schema"),
        "think": False if effort == "none" else effort,
        "stream": False,
        "options": options | {"num_predict": body.get("max_tokens", -1)},
    }


def _native_message(message: dict[str, Any]) -> dict[str, Any]:
    images = [dig(part, "image_url", "url") for part in entries(message, "content")]
    return {
        "role": message.get("role"),
        "content": message_text(message),
        "thinking": message.get("reasoning") or "",
        "images": [url.partition(",")[2] for url in images if isinstance(url, str)],
        "tool_calls": [
            {"function": {"name": dig(call, "function", "name"), "arguments": _arguments(call)}}
            for call in entries(message, "tool_calls")
        ],
    }


def _arguments(call: dict[str, Any]) -> Any:
    try:
        return json.loads(dig(call, "function", "arguments"))
    except (TypeError, ValueError, RecursionError):
        return {}


def message_text(message: dict[str, Any]) -> str:
    if isinstance(content := message.get("content"), str):
        return content
    return "".join(str(part.get("text", "")) for part in entries(message, "content"))
