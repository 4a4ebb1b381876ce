"""Whose fault it is that a reply was cut short: the window's, the default cap's, or the model's."""

from dataclasses import replace

from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.plan.request import CAP_KEYS, MAX_TOKENS, cap_of
from scorecard.records import Fault, Tool, Trial, Turn
from scorecard.records.engine import END_TOKENS


def filled_window(trial: Trial) -> bool:
    """Whether a classified trial is a miss that a larger window might have let the model avoid."""
    fault = trial.transcript.fault
    return fault.code == "token_limit" if fault else _ends_at_window(trial)


def overflow(trial: Trial, case: Case) -> Fault | None:
    transcript = trial.transcript
    if transcript.fault:
        # Only the oldest journals hold a `token_limit`. It stands for an overflow on a later turn.
        is_late_overflow = transcript.fault.code == "token_limit" and transcript.turns
        return replace(transcript.fault, code="context_overflow") if is_late_overflow else None
    if not _ends_at_window(trial):
        return None
    last, cap = transcript.turns[-1], cap_of(case.model)
    written = last.usage.completion or 0
    # A reply without a cap can end only at the window, so there the model is at fault once it has begun its answer.
    if written < cap if cap else written < MAX_TOKENS or _is_reasoning(last):
        return Fault("context_overflow", f"the window leaves {written:,} tokens for the reply, which is too few")
    return None


def oversized_result(trial: Trial, case: Case) -> tuple[Tool, int] | None:
    """The tool whose result took more of a full window than the tools and the first messages, and its characters."""
    fault, registry = trial.transcript.fault, case.registry
    if fault is None or fault.code != "context_overflow" or not (sources := trial.transcript.sources):
        return None
    call, result = max(sources, key=lambda source: len(source[1].text))
    tool = registry.by_shown_name.get(call.name) or registry.by_name.get(call.name)
    is_largest = len(result.text) > len(dump([registry.offered, case.messages]))
    return (tool, len(result.text)) if tool and is_largest else None


def _ends_at_window(trial: Trial) -> bool:
    turns, window = trial.transcript.turns, trial.engine.window
    if not (turns and window and turns[-1].finish == "length"):
        return False
    usage = turns[-1].usage
    return bool(usage.prompt and usage.completion and usage.prompt + usage.completion >= window - END_TOKENS)


def default_cap(trial: Trial, case: Case) -> Fault | None:
    turns = trial.transcript.turns
    if not (turns and turns[-1].finish == "length" and _is_reasoning(turns[-1])):
        return None
    # A stale trial ran with other parameters, so a cap that the user has chosen since says nothing about that trial.
    if any(key in case.model.params for key in CAP_KEYS) and trial.inputs.model == case.inputs.model:
        return None
    return Fault("default_cap", f"the default cap of {MAX_TOKENS:,} tokens cut a reply that was still reasoning")


def _is_reasoning(turn: Turn) -> bool:
    """Reasoning comes in a field of its own or as markup in the content. Hosted models often send only its length."""
    return bool(turn.reasoning or turn.content.strip() or turn.usage.reasoning) and not (turn.answer or turn.calls)
