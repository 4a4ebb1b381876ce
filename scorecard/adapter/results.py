"""Words a result as the model gets it."""

from collections.abc import Sequence
from dataclasses import replace

from scorecard.jsontext import stringify
from scorecard.records import Result, Tool
from scorecard.records.trial import OverrideCall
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
    """A recorded result as a mock has to give it, because the note is added again. What was cut is lost."""
    note = _note(tool, result)
    return replace(result, text=result.text.removesuffix(f"\n\n{note}")) if note else result


def refuse(*reasons: str) -> Result:
    """The result of a call that reached no server."""
    return Result(f"Error: {'; '.join(dict.fromkeys(reasons))}", is_error=True, refused=True)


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
