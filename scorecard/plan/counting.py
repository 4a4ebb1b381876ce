"""Decides which trials count: for a case, for its history, and for `prune`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Protocol

from scorecard.plan import Plan
from scorecard.plan.cases import Case, without_request
from scorecard.plan.trial_index import TrialIndex
from scorecard.plan.versions import Versions, age, newest_by_repeat
from scorecard.records import Fault, Registry, Trial
from scorecard.records.trial import Held

Status = Literal["unusable", "error", "missing", "stale", "ok", "left_out"]
STATUSES: tuple[Status, ...] = ("unusable", "error", "missing", "stale", "ok", "left_out")


def worst(statuses: Iterable[Status]) -> Status:
    """The status of a group of cases. One that is left out does not affect it, unless all of them are."""
    status: Status = min(statuses, key=STATUSES.index, default="missing")
    return "unusable" if status == "left_out" else status


@dataclass(frozen=True, slots=True)
class CaseStatus:
    """How far a case has been measured."""

    status: Status
    planned: int
    scored: dict[int, Trial]  # by repeat; for a stale case, the trials of its last measured version
    failed: dict[int, Trial]  # by repeat: the newest attempt at each repeat that has no score
    retries: int = 0
    kept: frozenset[int] = frozenset()  # of a stale case, the repeats that need not be measured again


class Classifier(Protocol):
    """Says whose fault it was that a trial ended badly, as `faults.Faults` does."""

    def classify(self, trial: Trial, case: Case, shown: Registry) -> Trial: ...
    def revision(self, case: Case) -> object: ...


class Counting:
    """The rules that pick a case's trials from the index. Each trial that they return is classified."""

    def __init__(self, plan: Plan, index: TrialIndex, faults: Classifier) -> None:
        self.index = index
        self._faults = faults
        self._runs = plan.project.settings.runs
        self.versions = Versions(plan, index, self.classify)

    def classify(self, trial: Trial, case: Case) -> Trial:
        return self._faults.classify(trial, case, self.versions.shown(trial, case))

    def revision(self, case: Case) -> object:
        """A value that changes whenever the case has to be graded again."""
        return self.index.revision(case.fingerprint), self._faults.revision(case)

    def attempts(self, case: Case) -> list[Trial]:
        """Every attempt that today's case could have made: it read nothing of a skill that has been edited since."""
        return [trial for trial in self._same_request(case) if not skill_edits(trial, case)]

    def _same_request(self, case: Case) -> list[Trial]:
        """Every attempt with the case's current fingerprint and the model's current weights.

        Two tags may send the same request to different engines, so each tag keeps its own trials. The trials of a
        tag that has left models.yaml count too, so that renaming a model costs nothing.
        """
        tag, digest = case.model.tag, self.index.digest(case.model.tag)
        current = [self.classify(trial, case) for trial in self.index.with_fingerprint(case.fingerprint)]
        if digest:
            # A trial without a digest is assumed to have run on the weights that were current at its time.
            digests = self.index.first_seen[tag]
            since = digests[digest] if len(digests) > 1 else ""
            current = [t for t in current if t.engine.digest == digest or (not t.engine.digest and t.at > since)]
        tags = {tag, *(other for other in {trial.model for trial in current} if self.versions.is_former(other, case))}
        return [trial for trial in current if trial.model in tags]

    def status_of(self, case: Case, runs: int | None = None) -> CaseStatus:
        """`runs` replaces the project's number of repeats."""
        if hidden := case.hidden_tool:
            repeats = range(case.task.runs or runs or self._runs)
            return CaseStatus("ok", len(repeats), {n: without_request(case, hidden, n) for n in repeats}, {})
        attempts = self.attempts(case) if case.registry.listed else []
        scored = newest_by_repeat(trial for trial in attempts if trial.scored)
        failed = newest_by_repeat(trial for trial in attempts if trial.repeat not in scored)
        planned = max([case.task.runs or runs or self._runs, *(trial.repeat + 1 for trial in attempts)])
        status: Status = "ok" if len(scored) == planned else "missing"
        if failed or case.registry.error:
            status = _status_after([fault for trial in failed.values() if (fault := trial.transcript.fault)])
        elif case.task.setup.catalog and (edited := self._edited(case, set(range(planned)) - scored.keys())):
            return CaseStatus("stale", planned, edited | scored, {}, kept=frozenset(scored))
        elif not attempts and (earlier := self.versions.last(case)):
            status, scored = "stale", earlier
        retries = sum(trial.retries for trial in (*scored.values(), *failed.values()))
        return CaseStatus(status, planned, scored, failed, retries)

    def _edited(self, case: Case, repeats: set[int]) -> dict[int, Trial]:
        """The trials of these repeats that would count, but for an edit to a skill."""
        return newest_by_repeat(trial for trial in self._same_request(case) if trial.scored and trial.repeat in repeats)

    def held_again(self, cases: Iterable[Case], at: str) -> Held | None:
        """A record of the measured cases that the project has returned to, after measuring other versions of them."""
        again = (c for c in cases if not self.versions.is_latest(c) and any(t.scored for t in self.attempts(c)))
        prompts = {case.fingerprint: case.inputs.prompt for case in again}
        return Held(at, prompts) if prompts else None

    def by_sweep(self, case: Case) -> Iterator[tuple[tuple[str, str], list[Trial]]]:
        """For the date and start of each sweep of the case, the repeats of the version that was measured last."""
        known = *self.attempts(case), *self.versions.history(case)
        usable = (trial for trial in known if trial.scored and self.versions.is_fair(trial, case))
        versions: dict[tuple[str, str | None], dict[int, Trial]] = {}
        in_order = sorted(usable, key=lambda t: (t.date, t.sweep, age(t), t.repeat))
        for sweep, trials in groupby(in_order, lambda t: (t.date, t.sweep)):
            for trial in trials:
                repeats = versions.setdefault(trial.version, {})
                repeats[trial.repeat] = trial
            yield sweep, list(repeats.values())

    def needed(self, case: Case) -> list[Trial]:
        """What `prune` must keep for a case: the trials of its status, and those of its last sweep in `by_sweep`."""
        state = self.status_of(case)
        scored = [trial for trial in (*self.attempts(case), *self.versions.history(case)) if trial.scored]
        scored.sort(key=lambda trial: (trial.date, age(trial)), reverse=True)
        last = next((trial.version for trial in scored if self.versions.is_fair(trial, case)), None)
        charted = newest_by_repeat(trial for trial in scored if trial.version == last)
        return [*(state.scored or self.versions.last(case)).values(), *state.failed.values(), *charted.values()]

    def needed_by_project(self) -> list[Trial]:
        """What else `prune` must keep: `improve`'s tries, the proof that a text shipped, and the reports' date."""
        shipped, tries = self.index.shipped, [trial for trial in self.index.experiments if trial.scored]
        texts = {(trial.inputs.tools, trial.inputs.skill) for trial in tries}
        latest = sorted(shipped.values(), key=lambda trial: (trial.date, age(trial)))[-1:]
        return [*tries, *(shipped[text] for text in texts if text in shipped), *latest]


def _status_after(faults: list[Fault]) -> Status:
    """One repeat is enough to leave a task out, because the other repeats would be a sample chosen by outcome."""
    if any(fault.leaves_task_out for fault in faults):
        return "left_out"
    return "error" if all(fault.code == "outage" for fault in faults) else "unusable"


def skill_edits(trial: Trial, case: Case) -> list[str]:
    """The parts of skills that a trial read, and that the case would show otherwise."""
    catalog = case.task.setup.catalog
    return catalog.edits_since(trial.transcript) if catalog else []
