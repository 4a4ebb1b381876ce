"""A recorded conversation as exchanges, whichever API its messages were written for."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from scorecard.errors import BadInput, Place
from scorecard.jsontext import dig, dump, list_at, mapping_at
from scorecard.project.messages import as_chat
from scorecard.project.recorded import Exchange
from scorecard.records import Call, Listing, Message, Result, Turn
from scorecard.records.registry import read_listing

ATTACHMENT = "[attachment]"  # It stands for an image, a document or anything else that is not text.
_ROLES = {"developer": "system", "human": "user", "model": "assistant", "ai": "assistant", "function": "tool"}
_FAILED = re.compile(r"(?i)error(:| executing| calling)")


@dataclass(frozen=True, slots=True)
class Chat:
    exchanges: tuple[Exchange, ...]
    system: str = ""
    tools: Listing | None = None
    prefixed: bool = False  # The client marks each MCP tool with a prefix, so any other tool is the client's own.


def read_chat(messages: Iterable[Any], place: Place, system: Any = None, tools: Any = None) -> Chat:
    """`system` and `tools` are as a request holds them. Raises BadInput for something that is no message."""
    given = [{"role": "system", "content": system}, *filter(None, messages)]
    try:
        chat = [converted for message in given for converted in as_chat(_normalised(message))]
        listing = _listing(tools)
    except ValueError as error:
        raise BadInput(f"in this conversation, {error}.", place) from None
    system = "\n\n".join(text for message in chat if message["role"] == "system" and (text := _text(message)))
    return Chat(tuple(_exchanges(chat)), system, listing)


def decoded(value: Any) -> Any:
    """The list or object that a text holds as JSON, and any other value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value
    except ValueError:
        return value


def _normalised(message: Any) -> Message:
    """A message whose content is Anthropic's blocks, and of those only text, calls and results."""
    kind, role = dig(message, "type"), str(dig(message, "role")).strip().lower()
    if kind in ("function_call", "reasoning", "function_call_output"):  # OpenAI's Responses API has these items.
        return {"role": "user" if kind == "function_call_output" else "assistant", "content": list(_blocks([message]))}
    if (role := _ROLES.get(role, role)) not in ("system", "user", "assistant", "tool"):
        raise ValueError("each message needs a 'role': system, user, assistant or tool")
    content = message.get("parts") or message.get("content")
    if role == "tool" and "parts" not in message:
        content = {"type": "tool_result", "id": message.get("tool_call_id"), "content": content}
    calls = [*list_at(message, "tool_calls"), *filter(None, [message.get("function_call")])]
    uses = [
        {"id": dig(c, "id"), **(mapping_at(c, "function") or c), "type": "tool_use"}
        for c in calls
        if isinstance(c, dict)
    ]
    return {"role": role, "content": [*_blocks(content), *_blocks(uses)]}


def _blocks(content: Any) -> Iterator[dict[str, Any]]:
    """It reads the blocks of Anthropic, the parts of OpenAI and the parts of OpenTelemetry."""
    for block in filter(None, content if isinstance(content, list) else [content]):
        kind = str(dig(block, "type"))
        id = str(next(filter(None, (dig(block, key) for key in ("tool_use_id", "call_id", "id"))), ""))
        if not isinstance(block, dict):
            yield {"type": "text", "text": str(block)}
        elif kind.endswith(("tool_use", "tool_call", "function_call")):
            prefix = f"mcp__{block['server_name']}__" if "server_name" in block else ""
            name = f"{prefix}{block.get('name') or ''}".strip()
            arguments = decoded(block.get("input") or block.get("arguments"))
            yield {"type": "tool_use", "id": id, "name": name, "input": arguments}
        elif kind.endswith(("tool_result", "tool_call_response", "function_call_output")):
            returned = next((block[key] for key in ("content", "response", "result", "output") if key in block), "")
            failed = block.get("is_error") or dig(returned, "isError")
            yield {"type": "tool_result", "tool_use_id": id, "content": _result(returned), "is_error": failed}
        elif kind.endswith("text") or kind == "refusal":
            yield {"type": "text", "text": str(block.get("text") or block.get("content") or block.get(kind) or "")}
        elif not kind.endswith(("thinking", "reasoning")):
            yield {"type": "text", "text": ATTACHMENT}


def _result(returned: Any) -> str:
    """The text of a result, which may be plain, blocks, an MCP result or any JSON."""
    blocks = list_at(returned, "content") or returned
    if isinstance(blocks, list) and any(dig(block, "type") in ("text", "input_text", "image") for block in blocks):
        return "\n".join(block.get("text", "") for block in _blocks(blocks))
    return returned if isinstance(returned, str) else "" if returned is None else dump(returned)


def _text(message: Message) -> str:
    content = message["content"]
    return (content if isinstance(content, str) else "\n\n".join(part["text"] for part in content)).strip()


def _exchanges(messages: list[Message]) -> Iterator[Exchange]:
    prompt = ""
    replies: list[Message] = []
    for message in messages:
        if message["role"] == "user" and (text := _text(message)):
            if prompt and replies:
                yield Exchange(prompt, tuple(_turns(replies)))
            # Messages that the user sent with no reply between them are one request.
            prompt, replies = text if replies else f"{prompt}\n\n{text}".strip(), []
        elif message["role"] in ("assistant", "tool"):
            replies.append(message)
    if prompt:
        yield Exchange(prompt, tuple(_turns(replies)))


def _turns(replies: list[Message]) -> Iterator[Turn]:
    """A log may split one reply over several messages, so a turn lasts until its calls have their results."""
    turn = Turn()
    results: dict[int, Result] = {}
    for message in replies:
        if message["role"] == "assistant":
            functions = ((call["id"], call["function"]) for call in message.get("tool_calls", ()))
            calls = tuple(Call(id, function["name"], function["arguments"]) for id, function in functions)
            turn = Turn(f"{turn.content}\n\n{_text(message)}".strip(), turn.calls + calls)
            continue
        waiting = [i for i in range(len(turn.calls)) if i not in results]
        if answered := [i for i in waiting if message["tool_call_id"] in ("", turn.calls[i].id)]:
            results[answered[0]] = Result(message["content"], is_error=bool(_FAILED.match(message["content"])))
            if len(waiting) == 1:
                yield replace(turn, results=tuple(results[i] for i in sorted(results)))
                turn, results = Turn(), {}
    if turn.content or turn.calls:
        yield turn


def _listing(tools: Any) -> Listing | None:
    """A list that gives no tool's schema was recorded without its details, and no model can be measured on it."""
    entries = []
    for tool in tools if isinstance(tools, list) else ():
        tool = mapping_at(tool, "function") or tool
        schemas = (decoded(dig(tool, key)) for key in ("parameters", "input_schema", "inputSchema"))
        entries.append((dig(tool, "name"), dig(tool, "description"), next(filter(None, schemas), None)))
    if not any(schema for *_, schema in entries):
        return None
    listed = [{"name": n, "description": d, "inputSchema": schema or {"type": "object"}} for n, d, schema in entries]
    return read_listing(listed)
