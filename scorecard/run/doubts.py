"""Before an executed trial's miss is charged to the model, asks whether a perfect model could have passed."""

from dataclasses import replace

from scorecard.grade import grade
from scorecard.plan.cases import Case
from scorecard.records import Fault, Transcript
from scorecard.records.task import Reference
from scorecard.run.access import Access
from scorecard.run.references import play_script, risk_of, script_turns
from scorecard.text import shorten


async def with_server_fault(transcript: Transcript, doubts: list[str], case: Case, access: Access) -> Transcript:
    """The transcript, ending in an outage if it fails and a server is to blame. `doubts` are the servers' own."""
    was_served = case.task.setup.executes and any(not result.refused for _, result in transcript.exchanges)
    if not was_served or (transcript.fault and transcript.fault.code == "outage"):
        return transcript
    if not (transcript.fault or grade(case.task, case.registry, transcript).misses):
        return transcript
    reference = case.task.reference
    cause = doubts[0] if doubts else reference and await _why_it_fails(reference, transcript, case, access)
    return replace(transcript, fault=Fault("outage", cause)) if cause else transcript


async def _why_it_fails(reference: Reference, trial: Transcript, case: Case, access: Access) -> str | None:
    """None if the reference passes now, or fails only by a mistake of its own, which lint reports."""
    if risk_of(reference, case, access.project):
        return _same_error(reference, trial, case)
    replayed = await play_script(reference, case, access)
    if replayed.fault:
        return f"the scenario's reference fails too: {replayed.fault.message}"
    misses = grade(case.task, case.registry, replayed).misses
    errors = [(call, result) for call, result in replayed.exchanges if result.is_error and not result.refused]
    if misses and errors:
        return _blame(f"{errors[-1][0].name} gave '{shorten(errors[-1][1].text)}'")
    return next((_blame(miss.detail) for miss in misses if miss.code in ("ungrounded", "wrong_state")), None)


def _same_error(reference: Reference, trial: Transcript, case: Case) -> str | None:
    """A reference that could change real data is not replayed. The model may have made its first call, though."""
    planned = [call for turn in script_turns(reference, case) for call in turn.calls]
    served = [(call, result) for call, result in trial.exchanges if not result.refused]
    # A reference that calls its first tool again may expect an error, and recover from it.
    if not planned or planned[0].name in (call.name for call in planned[1:]) or not all(r.is_error for _, r in served):
        return None
    same = (result for call, result in served if (call.name, call.parsed()) == (planned[0].name, planned[0].parsed()))
    return next((_blame(f"{planned[0].name} gave '{shorten(result.text)}'") for result in same), None)


def _blame(detail: str) -> str:
    return f"the scenario's reference fails too, so the server is at fault: {detail}. Check its token and its data"
