"""Before an executed trial's miss is charged to the model, asks whether a server is to blame."""

from scorecard.adapter.calls import read_call
from scorecard.adapter.history import shown_call
from scorecard.faults.remedies import IF_PUBLIC
from scorecard.grade import grade
from scorecard.grade.answer import Answer
from scorecard.grade.route import Calls
from scorecard.plan.cases import Case
from scorecard.records import Attempt, Call, Fault, Transcript, Trial
from scorecard.records.trial import ServerFacts
from scorecard.text import shorten

_REFERENCE_FAILS = "the scenario's reference fails too, so the server is at fault: "
_EVENTS = {
    "session_lost": "it answered HTTP 404, so the trial went on in a new session, without the old state",
    "label_passed_on": "the model was shown {} in place of a secret, and passed it on. " + IF_PUBLIC,
}


def server_fault(trial: Trial, case: Case) -> Fault | None:
    """An outage if the trial fails and a server is to blame, and else the fault that the trial met."""
    transcript = trial.transcript
    if trial.server_facts is None:
        return None if _is_false_outage(transcript, case) else transcript.fault
    cause = _cause(trial.server_facts, transcript, case)
    return Fault("outage", cause) if cause and could_be_excused(transcript, case) else transcript.fault


def could_be_excused(transcript: Transcript, case: Case) -> bool:
    """Whether a trial fails, other than by an outage."""
    if transcript.fault:
        return transcript.fault.code != "outage" or transcript.fault.recurred
    return bool(grade(case.task, case.registry, transcript).misses)


def no_source(trial: Trial, case: Case) -> Fault | None:
    """A task with only `expect_answer` may need no tool, so a missing source of results shows only in its trials."""
    if not (case.task.setup.executes and case.task.has(Answer)) or case.task.has(Calls):
        return None
    valid = [call.name for call, _ in trial.transcript.exchanges if not read_call(call, case.registry).flaws]
    if not valid or trial.transcript.served:
        return None
    return Fault("outage", f"{valid[0]} can give no result. Give the task 'mocks', or its server 'execute: true'")


def _cause(facts: ServerFacts, transcript: Transcript, case: Case) -> str | None:
    """Why even a perfect model might have failed with these servers."""
    for event in facts.events:
        return f"server '{event.server}': {_EVENTS[event.kind].format(event.label)}"
    if (reference := case.task.reference) is None:
        return None
    if facts.replay and facts.replay.fault:
        return f"the scenario's reference fails too: {facts.replay.fault.message}"
    # A reference with a call that reached no server has a mistake of its own, and so says nothing of the server.
    if facts.replay and facts.replay.served == facts.replay.exchanges:
        detail = _why_replay_fails(facts.replay, case)
    else:
        detail = _error_of_first_call(case.calls_of(reference), transcript, case)
    return detail and f"{_REFERENCE_FAILS}{detail}. Check its token and its data"


def _why_replay_fails(replay: Transcript, case: Case) -> str | None:
    """None if the reference passes, or fails only by a mistake of its own, which lint reports."""
    misses = grade(case.task, case.without_overrides.registry, replay).misses
    errors = [f"{call.name} gave '{shorten(result.text)}'" for call, result in replay.served if result.is_error]
    if misses and errors:
        return errors[-1]
    return next((miss.detail for miss in misses if miss.code in ("ungrounded", "wrong_state")), None)


def _error_of_first_call(planned: list[Call], transcript: Transcript, case: Case) -> str | None:
    """Without a replay, the model's own try of the reference's first call stands in."""
    # A reference that calls its first tool again may expect an error, and recover from it.
    if not planned or planned[0].name in (call.name for call in planned[1:]) or not _met_only_errors(transcript):
        return None
    same = (result for call, result in transcript.served if _arrives_as(call, planned[0], case))
    return next((f"{planned[0].name} gave '{shorten(result.text)}'" for result in same), None)


def _is_false_outage(transcript: Transcript, case: Case) -> bool:
    """Older trials hold the outcome of a replay that went through the overrides, which may have made it fail."""
    fault, reference = transcript.fault, case.task.reference
    if not (fault and reference and fault.message.startswith(_REFERENCE_FAILS)):
        return False
    # The outage stands if it replaced a fault that cut the trial short, or if the server gave everyone errors.
    if transcript.turns[-1].results or (" gave '" in fault.message and _met_only_errors(transcript)):
        return False
    tools = case.registry.by_name
    return not all(_arrives_as(shown_call(tools[call.name], call), call, case) for call in case.calls_of(reference))


def _met_only_errors(transcript: Transcript) -> bool:
    return all(result.is_error for _, result in transcript.served)


def _arrives_as(sent: Call, planned: Call, case: Case) -> bool:
    """Whether a model's call is valid, and reaches the server as the planned call."""
    return read_call(sent, case.registry) == Attempt(planned.name, planned.parsed(), ())
