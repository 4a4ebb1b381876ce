"""Decides whose fault it was that a trial ended badly: the set-up's, if a perfect model could have met it too.

Journals hold only what happened, so a corrected expectation or a better rule applies at once. An engine's error is
given its code as it arrives, by `endpoint_errors` and `ollama_errors`, because retries depend on that code.
"""

from dataclasses import replace

from scorecard.adapter.calls import read_call
from scorecard.faults.engine_failures import engine_failure
from scorecard.faults.remedies import SETUP_FAULTS, TOOLS_NOT_SHOWN
from scorecard.faults.server_faults import no_source, server_fault
from scorecard.faults.token_limits import default_cap, overflow
from scorecard.faults.unparsed_calls import UnparsedCalls
from scorecard.grade.route import ForbiddenTools
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import TrialIndex
from scorecard.records import Fault, Registry, Trial


class Faults:
    """Classifies the trials of a project. Some faults show only across many trials, so it reads the index too."""

    def __init__(self, plan: Plan, index: TrialIndex) -> None:
        self._index = index
        self._unparsed = UnparsedCalls(plan, index)

    def classify(self, trial: Trial, case: Case, shown: Registry) -> Trial:
        """The trial with the fault that it is graded by. `shown` is the registry that the trial saw."""
        if self._never_saw_tools(trial, shown):
            return _with_fault(trial, TOOLS_NOT_SHOWN)
        trial = _with_fault(trial, engine_failure(trial))
        if case.task.setup.executes:
            trial = _with_fault(trial, server_fault(trial, replace(case, registry=shown)))
        transcript = trial.transcript
        fault = overflow(trial, case) or default_cap(trial, case) or transcript.fault
        fault = fault or self._unparsed.fault(trial, case) or no_source(trial, case)
        return _with_fault(trial, _as_miss(fault, trial, case) if fault else None)

    def revision(self, case: Case) -> object:
        """A value that changes whenever the trials of other cases change the faults of this one."""
        return [self._unparsed.fault(trial, case) for trial in self._index.with_fingerprint(case.fingerprint)]

    def _never_saw_tools(self, trial: Trial, shown: Registry) -> bool:
        """This finds the trials that were stored before anything looked at their template."""
        view = self._index.view_of(trial)
        return bool(view and not view.shows_tools and shown.offered and not trial.transcript.calls)


def _with_fault(trial: Trial, fault: Fault | None) -> Trial:
    transcript = trial.transcript
    return trial if fault == transcript.fault else replace(trial, transcript=replace(transcript, fault=fault))


def _as_miss(fault: Fault, trial: Trial, case: Case) -> Fault:
    """The fault under the code of a miss, if the model brought it about."""
    if fault.code == "cut_off" or (fault.code == "context_overflow" and trial.transcript.repeated_call):
        return replace(fault, code="token_limit")
    if fault.code in SETUP_FAULTS and (name := _forbidden_call(trial, case)):
        # Nothing that followed could have saved the trial, and the call itself may have caused the fault.
        return Fault("forbidden_call", f"called {name}, and then the trial broke off ({fault.message})")
    return fault


def _forbidden_call(trial: Trial, case: Case) -> str | None:
    for step, (_, part) in zip(case.task.steps, trial.transcript.steps, strict=False):
        forbidden = {tool.name for check in step.checks_of(ForbiddenTools) for tool in case.tools(*check.tools)}
        called = (read_call(call, case.registry).name for call in part.calls)
        if name := next((name for name in called if name in forbidden), None):
            return name
    return None
