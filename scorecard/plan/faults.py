"""Asks whose fault it was that a trial ended badly. Journals hold only what happened, so a better rule applies at once.

A fault goes to the set-up if a perfect model could have met it too.
"""

from dataclasses import replace

from scorecard.grade.answer import Answer
from scorecard.grade.calls import read_call
from scorecard.grade.route import Calls, ForbiddenTools
from scorecard.plan.cases import Case
from scorecard.plan.request import CAP_KEYS, MAX_TOKENS, cap_of
from scorecard.records import Fault, Transcript, Trial, Turn
from scorecard.records.engine import END_TOKENS
from scorecard.records.faults import SETUP_FAULTS


def classify(trial: Trial, case: Case, unparsed: Fault | None = None) -> Trial:
    """The trial with the fault that it is graded by. `unparsed` is given if its engine was parsing no calls."""
    transcript = trial.transcript
    fault = (
        _overflow(trial, case) or _default_cap(trial, case) or transcript.fault or unparsed or _no_source(trial, case)
    )
    if fault is None:
        return trial
    if fault.code == "cut_off" or (fault.code == "context_overflow" and transcript.repeated_call):
        fault = replace(fault, code="token_limit")
    elif fault.code in SETUP_FAULTS and (name := _forbidden_call(trial, case)):
        # Nothing that followed could have saved the trial, and the call itself may have caused the fault.
        fault = Fault("forbidden_call", f"called {name}, and then the trial broke off ({fault.message})")
    return trial if fault == transcript.fault else replace(trial, transcript=replace(transcript, fault=fault))


def filled_window(trial: Trial) -> bool:
    """Whether a classified trial is a miss that a larger window might have let the model avoid."""
    fault = trial.transcript.fault
    return fault.code == "token_limit" if fault else _ends_at_window(trial)


def _overflow(trial: Trial, case: Case) -> Fault | None:
    transcript = trial.transcript
    if transcript.fault:
        # Only journals from before this module hold a `token_limit`. It stands for an overflow on a later turn.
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


def _ends_at_window(trial: Trial) -> bool:
    turns, window = trial.transcript.turns, trial.engine.window
    if not (turns and window and turns[-1].finish == "length"):
        return False
    usage = turns[-1].usage
    return bool(usage.prompt and usage.completion and usage.prompt + usage.completion >= window - END_TOKENS)


def _default_cap(trial: Trial, case: Case) -> Fault | None:
    turns = trial.transcript.turns
    if not (turns and turns[-1].finish == "length" and _is_reasoning(turns[-1])):
        return None
    # A stale trial ran with other parameters, so a cap that the user has chosen since says nothing about that trial.
    if any(key in case.model.params for key in CAP_KEYS) and trial.inputs.model == case.inputs.model:
        return None
    return Fault("default_cap", f"the default cap of {MAX_TOKENS:,} tokens cut a reply that was still reasoning")


def _no_source(trial: Trial, case: Case) -> Fault | None:
    """A task with only `expect_answer` may need no tool, so a missing source of results shows only in its trials."""
    exchanges = trial.transcript.exchanges
    if not (case.task.setup.executes and case.task.has(Answer)) or case.task.has(Calls):
        return None
    valid = [call.name for call, _ in exchanges if not read_call(call, case.registry).flaws]
    if not valid or not all(result.refused for _, result in exchanges):
        return None
    return Fault("outage", f"{valid[0]} can give no result. Give the task 'mocks', or its server 'execute: true'")


def _is_reasoning(turn: Turn) -> bool:
    """Reasoning comes in a field of its own or as markup in the content. Hosted models often send only its length."""
    return bool(turn.reasoning or turn.content.strip() or turn.usage.reasoning) and not (turn.answer or turn.calls)


def _forbidden_call(trial: Trial, case: Case) -> str | None:
    for step, (_, part) in zip(case.task.steps, trial.transcript.steps, strict=False):
        forbidden = {tool.name for check in step.checks_of(ForbiddenTools) for tool in case.tools(*check.tools)}
        called = (read_call(call, case.registry).name for call in part.calls)
        if name := next((name for name in called if name in forbidden), None):
            return name
    return None


def without_request(case: Case, hidden_tool: str, repeat: int) -> Trial:
    """The trial of a task that needs a hidden tool. It is never stored, because it depends on the task's checks."""
    return Trial(
        fingerprint=case.fingerprint,
        repeat=repeat,
        at="",
        date="",
        model=case.model.tag,
        registry=case.registry.name,
        task=case.id,
        control=case.control,
        prompt=case.task.prompt,
        inputs=case.inputs,
        skipped=True,
        transcript=Transcript(fault=Fault("hidden_tool", f"the task needs {hidden_tool}, which an override hides")),
    )
