"""One conversation, as each kind of log records it."""

import json

from tests.projects import WEATHER

SYSTEM, PROMPT, RESULT, ANSWER = "Be brief.", "Is it raining in Oslo?", "Sleet, 2 degrees.", "No, there is sleet."
ARGUMENTS = {"city": "Oslo", "unit": "C"}
FUNCTIONS = [{"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]} for t in WEATHER]


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def used(name, result="Done.", /, *, failed=False, **arguments):
    """A call and its result, in Anthropic's form."""
    return [
        assistant([{"type": "tool_use", "id": "t1", "name": name, "input": arguments}]),
        user([{"type": "tool_result", "tool_use_id": "t1", "content": result, "is_error": failed}]),
    ]


def lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def entry(message, **flags):
    return {"type": message["role"], "sessionId": "s", "message": message, **flags}


def session(*messages):
    return lines([{"type": "summary", "summary": "A chat"}, *(m if "type" in m else entry(m) for m in messages)])


_CALL = {"id": "t1", "type": "function", "function": {"name": "get_weather", "arguments": json.dumps(ARGUMENTS)}}
OPENAI = [
    {"role": "system", "content": SYSTEM},
    user(PROMPT),
    {"role": "assistant", "content": None, "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": "t1", "content": RESULT},
    assistant(ANSWER),
]
RESPONSES = [
    {"role": "developer", "content": SYSTEM},
    user([{"type": "input_text", "text": PROMPT}]),
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "id": "fc1", "call_id": "t1", **_CALL["function"]},
    {"type": "function_call_output", "call_id": "t1", "output": RESULT},
    assistant([{"type": "output_text", "text": ANSWER}]),
]
ANTHROPIC = {
    "system": [{"type": "text", "text": SYSTEM}],
    "tools": [{"name": t["name"], "description": t["description"], "input_schema": t["inputSchema"]} for t in WEATHER],
    "messages": [
        user(PROMPT),
        *used("get_weather", [{"type": "text", "text": RESULT}], **ARGUMENTS),
        assistant(ANSWER),
    ],
}
_PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": PROMPT}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "t1", "name": "get_weather", "arguments": ARGUMENTS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "t1", "response": RESULT}]},
    {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]},
]


def current_span(replied):
    return {
        "gen_ai.system_instructions": [{"type": "text", "content": SYSTEM}],
        "gen_ai.input.messages": _PARTS[:replied],
        "gen_ai.output.messages": [_PARTS[replied]],
        "gen_ai.tool.definitions": FUNCTIONS,
    }


def older_span(replied):
    def flat(prefix, items):
        for number, item in enumerate(items):
            yield from ((f"{prefix}.{number}.{k}", v) for k, v in item.items() if v and k != "tool_calls")
            yield from flat(
                f"{prefix}.{number}.tool_calls", [{"id": "t1", **c["function"]} for c in item.get("tool_calls", ())]
            )

    lists = {
        "gen_ai.prompt": OPENAI[:replied],
        "gen_ai.completion": [OPENAI[replied]],
        "llm.request.functions": FUNCTIONS,
    }
    return dict(pair for prefix, items in lists.items() for pair in flat(prefix, items))


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _structured(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": k, "value": _structured(v)} for k, v in value.items()]}}
    return (
        {"arrayValue": {"values": list(map(_structured, value))}} if isinstance(value, list) else {"stringValue": value}
    )


def otlp(*spans, structured=False):
    spans = [span if structured else {key: _as_text(value) for key, value in span.items()} for span in spans]
    written = [{"attributes": _structured(span)["kvlistValue"]["values"]} for span in spans]
    return {"resourceSpans": [{"scopeSpans": [{"spans": written}]}]}


def jaeger(*spans):
    written = [{"tags": [{"key": key, "value": _as_text(value)} for key, value in span.items()]} for span in spans]
    return {"data": [{"spans": written}]}


WITH_TOOLS = {
    "openai request": {"messages": OPENAI, "tools": [{"type": "function", "function": f} for f in FUNCTIONS]},
    "anthropic request": ANTHROPIC,
    "growing requests": lines({"messages": OPENAI[:length], "tools": FUNCTIONS} for length in (2, 4, 5)),
    "otlp": otlp({"http.method": "POST"}, current_span(3), current_span(1)),
    "structured otlp": otlp(current_span(1), current_span(3), structured=True),
    "otlp lines": lines([otlp(older_span(2)), otlp(older_span(4))]),
    "jaeger": jaeger(older_span(2), older_span(4)),
}
WITHOUT_TOOLS = {
    "openai": OPENAI,
    "responses": RESPONSES,
    "a message a line": lines(OPENAI),
    "saved on windows": b"\xef\xbb\xbf" + json.dumps([None, *OPENAI], indent=1).replace("\n", "\r\n").encode(),
}
