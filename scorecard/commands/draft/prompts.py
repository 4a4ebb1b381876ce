"""What a writer is asked when it drafts a task or reads one back. What varies comes last, for the prompt cache."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scorecard.jsontext import dump
from scorecard.records import Question, Tool
from scorecard.text import shorten, spoken

LONGEST_REQUEST = 300
NO_TOOL = "no tool"  # This cannot be a tool's name, because the names that a model sees hold no space.

_REQUEST = {"type": "string", "maxLength": LONGEST_REQUEST}
_CALL_BRIEF = """\
You write test requests for a tool. Invent realistic arguments, then write what a user would type to get that done. \
The request must state every value and must not name the tool. Reply in JSON."""
_EXAMPLE = """\
Tool: book table. Reserves a table at a restaurant.
Arguments: {"restaurant":{"type":"string"},"guests":{"type":"integer"}}"""
_EXAMPLE_REPLY = {
    "arguments": {"restaurant": "Casa Lupe", "guests": 6},
    "request": "Can you get 6 of us in at Casa Lupe?",
}
_VOICES = ("a short question", "a short command", "a polite request", "a casual message", "a request with its reason")
_SMALL_TALK = (
    "thanks the assistant for its help",
    "asks for a short poem",
    "asks for a joke",
    "asks what a common saying means",
    "asks for a riddle",
    "greets the assistant",
)


def ask_for_call(tool: Tool, rival: Tool | None, attempt: int) -> Question:
    """Asks for a request for `tool`. With a `rival`, the request should sound like a job for the rival."""
    near = f" It should sound like, but not be, a job for this other tool: {_purpose(rival)}" if rival else ""
    task = f"{_sheet(tool)}\nWrite {_VOICES[attempt % len(_VOICES)]}.{near}"
    example = f"{_EXAMPLE}\nWrite {_VOICES[0]}."
    return _about(tool, _CALL_BRIEF, example, dump(_EXAMPLE_REPLY), task, request=_REQUEST)


def ask_for_no_call(attempt: int) -> Question:
    return Question.of(
        "You write one message that a user would type to a chat assistant. Reply in JSON.",
        "The user asks for a rhyme.",
        dump({"request": "What rhymes with lantern?"}),
        f"The user {_SMALL_TALK[attempt % len(_SMALL_TALK)]}.",
        request=_REQUEST,
    )


def ask_which_tool(request: str, tools: Sequence[Tool]) -> Question:
    """The writer meets the request afresh, and is not told what it was written for."""
    menu = "\n".join(f"- {tool.name}: {shorten(tool.description or '', 160)}" for tool in tools)
    return Question.of(
        f"Say which tool does what the user asks. Reply in JSON.\n{menu}\n- {NO_TOOL}: anything else",
        "Tell me a story about a fox.",
        dump({"tool": NO_TOOL}),
        request,
        tool={"type": "string", "enum": [*(tool.name for tool in tools), NO_TOOL]},
    )


def ask_for_arguments(request: str, tool: Tool) -> Question:
    system = f"Give the arguments that the user's request needs. Reply in JSON.\n{_sheet(tool)}"
    return _about(tool, system, request)


def _purpose(tool: Tool) -> str:
    """The name is given as words, which a writer is less tempted to copy into its request."""
    return f"{spoken(tool.listed_name)}. {shorten(tool.description or '', 600)}"


def _sheet(tool: Tool) -> str:
    definitions = f"\nDefinitions: {dump(_definitions(tool))}" if _definitions(tool) else ""
    return f"Tool: {_purpose(tool)}\nArguments: {dump(tool.parameters['properties'])}{definitions}"


def _definitions(tool: Tool) -> dict[str, Any]:
    """A `$ref` is read from the root of the reply's schema, so the definitions have to stand there."""
    return {key: tool.parameters[key] for key in ("$defs", "definitions") if key in tool.parameters}


def _about(tool: Tool, system: str, *turns: str, **others: Any) -> Question:
    """A question whose reply holds arguments for `tool`, and then the `others`."""
    arguments = {key: tool.parameters[key] for key in ("type", "properties", "required") if key in tool.parameters}
    question = Question.of(system, *turns, arguments=arguments, **others)
    return replace(question, schema=question.schema | _definitions(tool))
