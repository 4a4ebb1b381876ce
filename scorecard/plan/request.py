"""What is sent to a model: the tools as listed, the prompt, the skill's text, and nothing else."""

from collections.abc import Iterable, Sequence
from typing import Any

from scorecard.records import Call, Message, Model, Turn

MAX_TOKENS = 2048
CAP_KEYS = ("max_completion_tokens", "max_tokens")
GREETING: list[Message] = [{"role": "user", "content": "Hello."}]  # shows that a model answers, and is never scored


def sampling(model: Model) -> dict[str, Any]:
    """The model's id and parameters, with the seed of the first repeat."""
    cap = {} if "max_completion_tokens" in model.params else {"max_tokens": MAX_TOKENS}
    merged = {"model": model.id, "temperature": 0, **cap, "seed": 1, **model.params}
    return {key: value for key, value in merged.items() if value is not None}


def request(model: Model, messages: Sequence[Message], tools: Sequence[Any] = (), repeat: int = 0) -> dict[str, Any]:
    """The body of a chat completion."""
    body = sampling(model)
    if "seed" in body:
        body["seed"] += repeat
    body["messages"] = list(messages)
    if tools:
        body["tools"] = tools
    body["stream"] = True
    if "stream_options" not in model.params:
        body["stream_options"] = {"include_usage": True}
    return body


def cap_of(model: Model) -> int | None:
    """The most tokens that a reply may take, or None if the model's `params` lift the cap."""
    params = sampling(model)
    return next((params[key] for key in CAP_KEYS if isinstance(params.get(key), int)), None)


def for_one_token(body: dict[str, Any]) -> dict[str, Any]:
    """The request cut down to show only whether it is accepted."""
    return capped(body, 1)


def capped(body: dict[str, Any], tokens: int) -> dict[str, Any]:
    """The request with another cap. It gains no key, which the endpoint might refuse."""
    return body | {key: tokens for key in CAP_KEYS if key in body}


def for_chances(body: dict[str, Any], tokens: int) -> dict[str, Any]:
    """The request for the likeliest reply's first tokens, with their probabilities. Engines lose these in a stream."""
    kept = {key: 0 if key == "temperature" else value for key, value in body.items() if key != "stream_options"}
    caps = dict.fromkeys([key for key in CAP_KEYS if key in body] or ["max_tokens"], tokens)
    return kept | caps | {"stream": False, "logprobs": True, "top_logprobs": 20}


def first_messages(
    system: Iterable[str | None], history: Iterable[Message], prompt: str, images: Iterable[str] = ()
) -> list[Message]:
    """The messages of a first request. The system texts are joined, because many templates take only one."""
    texts, history = [text for text in system if text], list(history)
    if texts and history and history[0]["role"] == "system" and isinstance(history[0]["content"], str):
        texts.append(history.pop(0)["content"])
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    content = [{"type": "text", "text": prompt}, *pictures] if pictures else prompt
    head = [{"role": "system", "content": "\n\n".join(texts)}] if texts else []
    return [*head, *history, {"role": "user", "content": content}]


def replay(turn: Turn, *, reasoning: bool) -> list[Message]:
    """A finished turn as the next request carries it: the reply, then a result for each call."""
    reply: Message = {"role": "assistant", "content": turn.content}
    if reasoning and turn.reasoning and turn.reasoning_key:
        reply[turn.reasoning_key] = turn.reasoning
    if reasoning and turn.reasoning_details:
        reply["reasoning_details"] = list(turn.reasoning_details)
    if turn.calls:
        reply["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name or "unnamed", "arguments": _replayable(call)},
                **({"extra_content": turn.extras[call.id]} if call.id in turn.extras else {}),
            }
            for call in turn.calls
        ]
    results = zip(turn.calls, turn.results, strict=True)
    return [reply, *({"role": "tool", "tool_call_id": c.id, "content": r.text} for c, r in results)]


def _replayable(call: Call) -> str:
    """Broken arguments become `{}`, because engines refuse a history that holds them. The result names the fault."""
    try:
        return call.arguments if call.parsed() else "{}"
    except ValueError:
        return "{}"
