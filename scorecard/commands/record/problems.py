"""What is printed for a chat: one line, and what is wrong with it by the rules of a sweep."""

from collections.abc import Iterator
from typing import NamedTuple

from scorecard.commands.record.chats import Chat
from scorecard.faults.remedies import remedy
from scorecard.grade.calls import wrote_call_as_text
from scorecard.jsontext import dig
from scorecard.lint.tools import token_cost
from scorecard.text import count, listed, shorten

_NO_TOOLS = (
    "Turn the server on for this chat, and the client's native tool calling for this model. "
    "A client's own requests, such as for a title, need no tools."
)
_IN_THE_PROMPT = "The engine parses calls only to tools that it is sent, so the client has to read this one itself."
_FEWER_TOOLS = "Turn off the tools that this chat does not need, or have `scorecard trim` make them smaller."


class Problem(NamedTuple):
    fact: str
    remedy: str


def headline(chat: Chat) -> str:
    names = [tool.listed_name for tool in chat.tools.tools]
    tools = f"{count(len(names), 'tool')} ({listed(names, 3)})" if names else "no tools"
    counted = chat.turn and chat.turn.usage.prompt
    size = f"{counted:,}" if counted else f"about {chat.estimated_tokens:,}"
    tokens = f"{size} of {chat.engine.window:,} tokens" if chat.engine.window else f"{size} tokens"
    return " | ".join(shorten(part, 400) for part in (chat.model, tools, tokens, _outcome(chat)))


def _outcome(chat: Chat) -> str:
    if (turn := chat.turn) is None:
        return f"failed: {chat.failure}"
    if turn.calls:
        reply = f"called {listed([shorten(f'{call.name} {call.arguments}', 80) for call in turn.calls], 3)}"
    else:
        reply = f'said "{shorten(turn.answer, 80)}"' if turn.answer else "gave no answer"
    return f"{reply} in {turn.seconds:.1f} s"


def problems(chat: Chat) -> Iterator[Problem]:
    turn, failure, engine = chat.turn, chat.failure, chat.engine
    if not chat.tools.tools:
        yield Problem("No tools arrived.", _NO_TOOLS)
    elif chat.request.get("tool_choice") == "none":
        yield Problem("The client sent tool_choice: none, which forbids any call.", "Have it send 'auto'.")
    yield from _window_problems(chat)
    if turn and not turn.calls and wrote_call_as_text(turn, chat.tools):
        yield Problem("A call came as text.", engine.parser_hint if chat.tools.tools else _IN_THE_PROMPT)
    if turn and turn.finish == "length":
        yield Problem("The reply was cut short.", "Raise the client's limit on tokens or, if it is full, the window.")
    if failure and failure.code == "schema_rejected":
        yield Problem(
            "The engine rejects the tools.", remedy(failure.code, engine, tools_unsupported=failure.tools_unsupported)
        )
    if failure and failure.code == "template_refusal":
        yield Problem("The chat template refuses these messages.", engine.template_remedy)


def _window_problems(chat: Chat) -> Iterator[Problem]:
    if chat.was_cut:
        fact = f"The prompt was cut: about {chat.estimated_tokens:,} tokens were sent, and the model saw only a part."
        yield Problem(fact, _window_remedy(chat))
    elif chat.failure and chat.failure.code == "context_overflow":
        yield Problem("The prompt does not fit the window.", _window_remedy(chat))
    if window := chat.engine.window:
        yield from (Problem(fact, _FEWER_TOOLS) for _, fact in token_cost(chat.tools, {chat.model: window}))
        if (tokens := chat.system_tokens) > window / 2:
            fact = f"The client's system prompt takes about {tokens:,} tokens, {tokens / window:.0%} of the window."
            yield Problem(fact, "Shorten it in the client, or give the model a larger window.")


def _window_remedy(chat: Chat) -> str:
    larger = chat.engine.window_remedy(chat.estimated_tokens)
    if chat.engine.name != "ollama" or not (dig(chat.request, "options", "num_ctx") or chat.request.get("num_ctx")):
        return larger
    if chat.is_native:
        return "The client sets num_ctx, which overrides Ollama's own setting. Raise it in the client."
    return f"The client sets num_ctx, which Ollama's /v1 ignores. {larger}"
