"""Decides whose fault it was that a trial ended badly: the set-up's, if a perfect model could have met it too.

Journals hold only what happened, so a corrected expectation or a better rule applies at once. An engine's error is
given its code as it arrives, by `endpoint_errors` and `ollama_errors`, because retries depend on that code.
"""

from dataclasses import replace

from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.faults.token_limits import default_cap, overflow
from scorecard.faults.unparsed_calls import UnparsedCalls
from scorecard.grade.answer import Answer
from scorecard.grade.calls import read_call
from scorecard.grade.route import Calls, ForbiddenTools
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import TrialIndex
from scorecard.records import Fault, Trial


class Faults:
    """Classifies the trials of a project. Some faults show only across many trials, so it reads the index too."""

    def __init__(self, plan: Plan, index: TrialIndex) -> None:
        self._index = index
        self._unparsed = UnparsedCalls(plan, index)

    def classify(self, trial: Trial, case: Case) -> Trial:
        """The trial with the fault that it is graded by."""
        return _classify(trial, case, self._unparsed.fault(trial, case))

    def revision(self, case: Case) -> object:
        """A value that changes whenever the trials of other cases change the faults of this one."""
        return [self._unparsed.fault(trial, case) for trial in self._index.with_fingerprint(case.fingerprint)]


def _classify(trial: Trial, case: Case, unparsed: Fault | None) -> Trial:
    transcript = trial.transcript
    fault = overflow(trial, case) or default_cap(trial, case) or transcript.fault or unparsed or _no_source(trial, case)
    if fault is None:
        return trial
    if fault.code == "cut_off" or (fault.code == "context_overflow" and transcript.repeated_call):
        fault = replace(fault, code="token_limit")
    elif fault.code in SETUP_FAULTS and (name := _forbidden_call(trial, case)):
        # Nothing that followed could have saved the trial, and the call itself may have caused the fault.
        fault = Fault("forbidden_call", f"called {name}, and then the trial broke off ({fault.message})")
    return trial if fault == transcript.fault else replace(trial, transcript=replace(transcript, fault=fault))


def _no_source(trial: Trial, case: Case) -> Fault | None:
    """A task with only `expect_answer` may need no tool, so a missing source of results shows only in its trials."""
    exchanges = trial.transcript.exchanges
    if not (case.task.setup.executes and case.task.has(Answer)) or case.task.has(Calls):
        return None
    valid = [call.name for call, _ in exchanges if not read_call(call, case.registry).flaws]
    if not valid or not all(result.refused for _, result in exchanges):
        return None
    return Fault("outage", f"{valid[0]} can give no result. Give the task 'mocks', or its server 'execute: true'")


def _forbidden_call(trial: Trial, case: Case) -> str | None:
    for step, (_, part) in zip(case.task.steps, trial.transcript.steps, strict=False):
        forbidden = {tool.name for check in step.checks_of(ForbiddenTools) for tool in case.tools(*check.tools)}
        called = (read_call(call, case.registry).name for call in part.calls)
        if name := next((name for name in called if name in forbidden), None):
            return name
    return None
