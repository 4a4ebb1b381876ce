"""Graded trials as plain, frozen values, for `show --json` and for programs."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

from scorecard.adapter.calls import read_call
from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.records import Registry, Transcript, Trial
from scorecard.records.transcript import OverrideCall
from scorecard.records.trial import FORMAT
from scorecard.score.row import Row
from scorecard.text import count


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | None  # None if the model sent something other than a JSON object
    result: str | None  # None if the call was not run


@dataclass(frozen=True, slots=True)
class TrialResult:
    model: str
    registry: str
    task: str
    repeat: int  # counting from 0
    passed: bool | None  # None if the trial has no score, or awaits a judge
    codes: tuple[str, ...]
    answer: str
    calls: tuple[ToolCall, ...]


def trial_results(row: Row) -> list[TrialResult]:
    """The row's graded trials, and then its attempts that ended in a fault of the set-up."""
    graded = [
        _result(row.case, one.trial, one.registry, None if one.grade.undecided else one.grade.passed, one.grade.codes)
        for one in row.graded
    ]
    faults = ((trial, fault) for trial in row.failed if (fault := trial.transcript.fault))
    return graded + [_result(row.case, trial, row.case.registry, None, [fault.code]) for trial, fault in faults]


def _result(case: Case, trial: Trial, registry: Registry, passed: bool | None, codes: Iterable[str]) -> TrialResult:
    answer, calls = trial.transcript.answer, tuple(_calls(trial.transcript, registry))
    return TrialResult(case.model.tag, case.registry.name, case.id, trial.repeat, passed, tuple(codes), answer, calls)


def trials_json(rows: Iterable[Row], *, passing: bool) -> dict[str, Any]:
    """Without `passing`, only the trials that did not pass."""
    trials = [
        asdict(result) | {"status": row.status, "control": row.case.control} | _override_calls(trial.transcript)
        for row in rows
        for result, trial in zip(trial_results(row), _trials_of(row), strict=True)
        if passing or not result.passed
    ]
    return {"format": FORMAT, "trials": trials}


def _trials_of(row: Row) -> list[Trial]:
    return [*(one.trial for one in row.graded), *(trial for trial in row.failed if trial.transcript.fault)]


def _override_calls(transcript: Transcript) -> dict[str, Any]:
    made = (call for call in transcript.route if isinstance(call, OverrideCall) and call.sent)
    calls = [asdict(ToolCall(call.name, call.arguments, call.failure or call.gave)) for call in made]
    return {"override_calls": calls} if calls else {}


def describe_override_call(call: OverrideCall) -> str:
    if not call.sent:
        return f"an override did not call {call.name}: {call.failure}"
    gave = f"it gave {count(len(call.values), 'value')}: {dump(call.values)}" if call.values else "its result was added"
    return f"an override called {call.name}({dump(call.arguments)}); {call.failure or gave}"


def _calls(transcript: Transcript, registry: Registry) -> Iterator[ToolCall]:
    """The calls in the servers' own terms, whatever names the overrides showed to the model."""
    for turn in transcript.turns:
        for call, result in zip_longest(turn.calls, turn.results):
            attempt = read_call(call, registry)
            name = attempt.name if call.name in registry.by_shown_name else call.name
            yield ToolCall(name, attempt.arguments, result.text if result else None)
