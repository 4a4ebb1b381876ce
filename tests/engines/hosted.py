"""Mocks of hosted endpoints, built from their documentation and from public reports. None was checked for real.

Each mock takes a scripted model, refuses what its service refuses, and wraps replies in that service's dialect.
"""

import json
from dataclasses import replace

from tests.scripted import Reply, chunk

THOUGHT = "Let me see."
SIGNED = {"type": "reasoning.text", "index": 0, "text": THOUGHT, "signature": "c2lnbmVk"}
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}


def refusal(status, body):
    return Reply([json.dumps(body).encode()], status, {"Content-Type": "application/json"})


def invalid(message):
    return refusal(400, {"error": {"message": message, "type": "invalid_request_error"}})


def after(reply, *chunks):
    return replace(reply, events=[*chunks, *reply.events])


def earlier_calls(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


def format_of(body):
    return body.get("response_format", {}).get("type")


def openai(body, script):
    if "max_tokens" in body:
        return invalid(
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        )
    if body.get("temperature", 1) != 1:
        return invalid("Unsupported value: 'temperature' does not support 0 with this model.")
    if body.get("max_completion_tokens") == 1:
        return invalid("Could not finish the message because max_tokens or model output limit was reached.")
    return script(body)


def anthropic(body, script):
    reply = script({key: value for key, value in body.items() if key != "response_format"})
    if "tools" in body:
        return reply
    events = [chunk(content="Here it is:\n```json\n"), reply.events[0], chunk(content="\n```\nAnything else?")]
    return replace(reply, events=[*events, *reply.events[1:]])


def gemini(body, script):
    if "seed" in body:
        message = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
        return refusal(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])
    if any(message["tool_calls"][0].get("extra_content") != SIGNATURE for message in earlier_calls(body)):
        return refusal(400, [{"error": {"code": 400, "message": "Function call is missing a thought_signature."}}])
    reply = script(body)
    deltas = (choice["delta"] for event in reply.events[:-1] for choice in event["choices"])
    calls = [call for delta in deltas for call in delta.get("tool_calls", ())]
    signed = [{"id": call["id"], "function": call["function"], "extra_content": SIGNATURE} for call in calls]
    return Reply([chunk("stop", tool_calls=signed)]) if calls else reply


def openrouter(body, script):
    if any(message.get("reasoning_details") != [SIGNED] for message in earlier_calls(body)):
        raw = json.dumps({"type": "error", "error": {"message": "Invalid `signature` in `thinking` block"}})
        return refusal(400, {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}})
    fragments = [{"text": THOUGHT[:3]}, {"text": THOUGHT[3:]}, {"signature": SIGNED["signature"]}]
    thinking = (
        chunk(reasoning=part.get("text"), reasoning_details=[{"type": "reasoning.text", "index": 0, **part}])
        for part in fragments
    )
    return after(script(body), b": OPENROUTER PROCESSING\n\n", *thinking)


def groq(body, script):
    if any({"reasoning", "reasoning_content"} & message.keys() for message in body["messages"]):
        return invalid("'messages.1' : for 'role:assistant' ('messages.1' : property 'reasoning' is unsupported)")
    if format_of(body):
        return invalid("`response_format` does not support streaming")
    return after(script(body), chunk(reasoning=THOUGHT))


def deepseek(body, script):
    if format_of(body) == "json_schema":
        return invalid("This response_format type is unavailable now")
    if any("reasoning_content" not in message for message in earlier_calls(body)):
        return invalid("The `reasoning_content` in the thinking mode must be passed back to the API.")
    return after(script(body), chunk(reasoning_content=THOUGHT))


def mistral(body, script):
    extra = [["body", key] for key in ("seed", "max_completion_tokens") if key in body]
    extra += [["body", "messages", key] for message in body["messages"] for key in message if "reasoning" in key]
    if extra:
        detail = [{"type": "extra_forbidden", "loc": place, "msg": "Extra inputs are not permitted"} for place in extra]
        return refusal(422, {"object": "error", "message": {"detail": detail}, "type": "invalid_request_error"})
    return after(script(body), chunk(content=[{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]))


SERVICES = {service.__name__: service for service in (openai, anthropic, gemini, openrouter, groq, deepseek, mistral)}
