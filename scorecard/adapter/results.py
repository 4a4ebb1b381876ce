"""Words a result as the model gets it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from more_itertools import chunked

from scorecard.adapter.further_calls import as_argument, fixed_arguments
from scorecard.jsontext import decoded, stringify
from scorecard.records import Result, Tool
from scorecard.records.overrides import Follow
from scorecard.records.schema import Schema
from scorecard.records.transcript import OverrideCall
from scorecard.text import count


def as_shown(tool: Tool, result: Result, further: Sequence[OverrideCall] = ()) -> Result:
    """The tool's own text, then the results that followed it, and last its note."""
    parts = [cut(tool, result), *(_titled(call) for call in further if call.text), _note(tool, result)]
    text = "\n\n".join(filter(None, parts))
    own_text = None if text == result.text else _kept(tool, result)
    return replace(result, text=text, own_text=own_text, override_calls=tuple(further))


def cut(tool: Tool, result: Result) -> str:
    kept = _kept(tool, result)
    missing = len(result.text) - len(kept)
    return f"{kept}\n[{count(missing, 'more character')} not shown]" if missing else kept


def without_note(tool: Tool, result: Result) -> Result:
    """A recorded result as a task has to hold it, because the note is added again. What was cut is lost."""
    note = _note(tool, result)
    return replace(result, text=result.text.removesuffix(f"\n\n{note}")) if note else result


def split_at_titles(result: Result, follow: Follow, target: Tool) -> Result:
    """Finds the followed results in a log's text, which has lost its note. Only a `pick` gives them titles."""
    title = ", ".join(f"{re.escape(name)}: (.+?)" for name in follow.pick)
    own_text, *parts = re.split(rf"\n\n\[{title}\]\n", result.text)
    shape, calls = Schema(target.parameters).shape, []
    for *values, text in chunked(parts, len(follow.pick) + 1):
        arguments = fixed_arguments(follow, target)
        for name, value in zip(follow.pick, values, strict=True):
            inner = shape.child(name)
            arguments[name] = as_argument(value if "string" in inner.types else decoded(value), inner)
        calls.append(OverrideCall("follow", target.name, arguments, picked=tuple(follow.pick), text=text))
    return replace(result, own_text=own_text, override_calls=tuple(calls))


def refuse(*reasons: str) -> Result:
    """The result of a call that reached no server."""
    return Result(f"Error: {'; '.join(dict.fromkeys(reasons))}", is_error=True, refused=True)


# The grader knows a refused repeat by these words, in stored trials too.
REPEATED = refuse(
    "this is the same call as the last one, so it was not run again. Use the result that the first one gave."
)


def flag_error(result: Result) -> Result:
    """A chat message has no error flag, so the text has to say that the call failed."""
    if result.is_error and not result.text.lower().startswith("error"):
        return replace(result, text=f"Error: {result.text or 'the tool failed and gave no reason'}")
    return result


def _kept(tool: Tool, result: Result) -> str:
    """A refusal is short, and of no use unless it is whole."""
    override = tool.override.result
    return result.text[: override.max_chars] if override and not result.refused else result.text


def _note(tool: Tool, result: Result) -> str:
    override = tool.override.error if result.is_error else tool.override.result
    return (override.note or "").strip() if override else ""


def _titled(call: OverrideCall) -> str:
    """The title says which of the picked values a text is for. It names no tool, as that one may be hidden."""
    title = ", ".join(f"{name}: {stringify(call.arguments[name])}" for name in call.picked)
    return f"[{title}]\n{call.text}" if title else call.text
