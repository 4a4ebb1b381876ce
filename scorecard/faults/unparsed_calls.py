"""Notices that an engine had no parser for a model's calls, which no single trial can show.

Mending the engine changes no fingerprint. The evidence is therefore read as it stood at the end of each sweep: the
native calls that follow the remedy must not turn the earlier trials into misses.
"""

from collections.abc import Iterator
from functools import cached_property
from heapq import merge
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from more_itertools import map_reduce, spy, take, unique_everseen

from scorecard.grade.calls import calls_in_text
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import TrialIndex
from scorecard.records import Fault, Registry, Trial

ENOUGH_AS_TEXT = 5


class _Serving(NamedTuple):
    """All that is stored of what decides how a model's calls are parsed."""

    tag: str
    model: str
    digest: str | None
    engine: str


class UnparsedCalls:
    def __init__(self, plan: Plan, index: TrialIndex) -> None:
        self._index = index
        self._plan = plan
        self._known: dict[tuple[_Serving, str], tuple[str, Fault | None]] = {}  # each with the index's newest stamp

    @cached_property
    def _cases(self) -> dict[str, list[Case]]:
        return map_reduce(self._plan.fitting_cases, lambda case: case.model.tag)

    def fault(self, trial: Trial, case: Case) -> Fault | None:
        """The fault of a trial that ran while its model returned no native call, and enough calls as text."""
        if trial.experiment or trial.transcript.calls:
            return None
        key = _serving(trial), _sweep(trial)
        if key not in self._known or self._known[key][0] != self._index.newest:
            self._known[key] = self._index.newest, self._find(self._cases.get(case.model.tag, [case]), *key)
        return self._known[key][1]

    def _find(self, cases: list[Case], serving: _Serving, sweep: str) -> Fault | None:
        replies = []
        for trial in (trial for case in cases for trial in self._standing(case, serving, sweep)):
            if trial.transcript.calls:
                return None
            replies.append(trial)
        # Later sweeps add to the evidence until one of them brings a native call.
        later = [t for case in cases for t in takewhile(lambda t: _sweep(t) > sweep, self._trials(case, serving))]
        mended = min((_sweep(trial) for trial in later if trial.transcript.calls), default=None)
        replies += (trial for trial in later if mended is None or _sweep(trial) < mended)
        distinct = unique_everseen(replies, key=lambda trial: (trial.fingerprint, trial.repeat))
        if len(take(ENOUGH_AS_TEXT, filter(self._holds_call_as_text, distinct))) < ENOUGH_AS_TEXT:
            return None
        return Fault("no_parser", "the engine's parser finds none of the model's calls, so they all arrive as text")

    def _trials(self, case: Case, serving: _Serving) -> Iterator[Trial]:
        """The trials with the case's id or its request, newest first."""
        by_id = self._index.of_task(case.labels)
        by_request = sorted(self._index.with_fingerprint(case.fingerprint), key=attrgetter("at"), reverse=True)
        trials = merge(by_id, by_request, key=attrgetter("at"), reverse=True)
        return (t for t in trials if t.transcript.turns and not t.experiment and _serving(t) == serving)

    def _standing(self, case: Case, serving: _Serving, sweep: str) -> Iterator[Trial]:
        """The case's newest trial of each repeat when this sweep ended."""
        newest, trials = spy(trial for trial in self._trials(case, serving) if _sweep(trial) <= sweep)
        for trial in unique_everseen(trials, key=lambda trial: (trial.fingerprint, trial.repeat)):
            if trial.fingerprint != newest[0].fingerprint:
                return
            yield trial

    def _holds_call_as_text(self, trial: Trial) -> bool:
        registry = Registry(trial.registry, self._index.tools.get(trial.inputs.tools, ()))
        return any(calls_in_text(turn, registry) for turn in trial.transcript.turns)


def _serving(trial: Trial) -> _Serving:
    return _Serving(trial.model, trial.inputs.model, trial.engine.digest, trial.engine.label)


def _sweep(trial: Trial) -> str:
    """Where a journal does not name its sweeps, each day stands for one."""
    return trial.sweep or trial.at[: len("YYYY-MM-DD")]
