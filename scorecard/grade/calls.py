"""Reads a model's calls, whatever the task expects: whether each is well formed, and whether one came as text."""

import re

from scorecard.records import Attempt, Call, Miss, Registry, Turn
from scorecard.text import shorten

# The openings of a call in the chat formats of Hermes and Qwen, Mistral, Llama, Gemma, DeepSeek and GPT-OSS.
_MARKUP = re.compile(
    r"</?tool_call|\[TOOL_(?:CALLS|REQUEST)\]|<\|python_tag\|>|<function[=_]|<\|tool_call|<start_function_call>"
    r"|```tool_code|tool▁call|\bto=functions\."
)


def read_call(call: Call, registry: Registry) -> Attempt:
    name = call.name
    try:
        arguments = call.parsed()
    except ValueError as error:
        detail = f"the arguments of {shorten(name, 64)} cannot be read ({error}): {shorten(call.arguments, 80)}"
        return Attempt(name, None, (Miss("malformed_call", detail, name),))
    if not name:
        return Attempt(name, None, (Miss("malformed_call", "a call names no tool"),))
    if name not in registry.by_name:
        return Attempt(name, arguments, (Miss("unknown_tool", f"there is no tool {shorten(name, 64)}", called=name),))
    flaws = []
    for violation in registry.schema(name).violations(arguments):
        codes = ["missing_argument", "invalid_arguments"] if violation.missing else ["invalid_arguments"]
        flaws += [Miss(code, f"{name}: {violation.message}", name, violation.argument) for code in codes]
    return Attempt(name, arguments, tuple(flaws))


def wrote_call_as_text(turn: Turn, registry: Registry) -> bool:
    """Whether the text of a reply holds a call that the engine did not parse."""
    answer = turn.answer
    if _MARKUP.search(answer or turn.content + turn.reasoning):
        return True
    as_json = re.findall(r'"(?:name|tool|function)"\s*:\s*"([^"]{1,128})"', answer)
    if as_json and re.search(r'"(?:arguments|parameters|args)"\s*:', answer):
        return answer.lstrip("`json\n ").startswith(("{", "[")) or any(n in registry.by_name for n in as_json)
    as_python = re.match(r"(?:```\w*\s*)?\[?(\w+)\(", answer)
    return as_python is not None and as_python[1] in registry.by_name
