"""Every stored record, indexed to answer one question: where does this case stand?"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Literal

from scorecard.plan.cases import Case
from scorecard.records.registry import Registry, Tool
from scorecard.records.trial import DigestChange, Inputs, Opinion, Record, ToolList, Trial

Status = Literal["unusable", "error", "missing", "stale", "ok"]
STATUSES: tuple[Status, ...] = ("unusable", "error", "missing", "stale", "ok")


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=STATUSES.index, default="missing")


@dataclass(frozen=True, slots=True)
class Standing:
    """The trials that count for a case."""

    status: Status
    planned: int
    scored: dict[int, Trial]  # by repeat; when the case is stale, its last measured trials
    failed: dict[int, Trial]  # by repeat: the newest attempt, where none was scored
    retries: int = 0


class TrialIndex:
    """Records may be added in any order, and twice: the outcome is the same."""

    def __init__(self, tags: Collection[str]) -> None:
        self._tags = frozenset(tags)
        self._by_fingerprint: dict[str, list[Trial]] = {}
        self._by_task: dict[tuple[str, str, str, bool], list[Trial]] = {}
        self._shipped: set[tuple[str, str]] = set()  # hashes of the tools and the skill that a sweep has met
        self._digests: dict[str, tuple[str, str]] = {}
        self._first_seen: dict[str, dict[str, str]] = {}  # by tag and digest
        self._registries: dict[str, Registry] = {}
        self.tools: dict[str, tuple[Tool, ...]] = {}
        self.opinions: dict[str, Opinion] = {}
        self.tags_measured: set[str] = set()
        self.newest = ""  # the latest stamp on any record
        self.date: str | None = None  # the latest date of a sweep

    def add(self, record: Record) -> None:
        match record:
            case Trial():
                self._by_fingerprint.setdefault(record.fingerprint, []).append(record)
                self._by_task.setdefault((record.model, record.registry, record.task, record.control), []).append(
                    record
                )
                self._see(record.model, record.at, record.engine.digest)
                if not record.experiment:
                    self._shipped.add((record.inputs.tools, record.inputs.skill))
                    self.tags_measured.add(record.model)
                    self.date = max(self.date or "", record.date)
            case DigestChange():
                self._see(record.model, record.at, record.digest)
            case Opinion():
                rival = self.opinions.get(record.fingerprint, record)
                self.opinions[record.fingerprint] = max(record, rival, key=lambda o: (not o.failure, o.at))
            case ToolList():
                self.tools[record.hash] = record.tools
                return
        self.newest = max(self.newest, record.at)

    def _see(self, tag: str, at: str, digest: str | None) -> None:
        if digest:
            self._digests[tag] = max(self._digests.get(tag, ("", "")), (at, digest))
            first = self._first_seen.setdefault(tag, {})
            first[digest] = min(first.get(digest, at), at)

    def digest(self, tag: str) -> str | None:
        """The newest digest recorded for a model, which is taken as current."""
        return self._digests[tag][1] if tag in self._digests else None

    def attempts(self, case: Case) -> list[Trial]:
        """Every attempt under the case's current fingerprint and digest.

        Two tags may send the same request to different engines, so each keeps its own trials.
        Those of a tag that has gone fill another's gaps, which makes renaming free.
        """
        tag, digest = case.model.tag, self.digest(case.model.tag)
        trials = self._by_fingerprint.get(case.fingerprint, ())
        # A trial whose engine gave no digest ran on the weights of its time.
        since = self._first_seen[tag][digest] if digest and len(self._first_seen[tag]) > 1 else ""
        current = [
            t for t in trials if not digest or t.engine.digest == digest or (not t.engine.digest and t.at > since)
        ]
        own = {trial.repeat for trial in current if trial.model == tag and trial.scored}
        return [t for t in current if t.model == tag or (t.model not in self._tags and t.repeat not in own)]

    def history(self, case: Case) -> list[Trial]:
        """Every attempt for this model, registry and task id, but for experiments whose text never shipped."""
        return [
            trial
            for trial in self._by_task.get((case.model.tag, case.registry.name, case.id, case.control), ())
            if not trial.experiment
            or trial.fingerprint == case.fingerprint
            or (trial.inputs.tools, trial.inputs.skill) in self._shipped
        ]

    def standing(self, case: Case, default_runs: int) -> Standing:
        attempts = self.attempts(case) if case.registry.listed else []
        scored = _newest(trial for trial in attempts if trial.scored)
        failed = _newest(trial for trial in attempts if trial.repeat not in scored)
        planned = max([case.task.runs or default_runs, *(trial.repeat + 1 for trial in attempts)])
        status: Status = "ok" if len(scored) == planned else "missing"
        if failed or case.registry.error:
            faults = {trial.transcript.fault.code for trial in failed.values() if trial.transcript.fault}
            status = "unusable" if faults - {"outage"} else "error"
        elif not attempts and (scored := self.last_measured(case)):
            status = "stale"
        retries = sum(trial.retries for trial in (*scored.values(), *failed.values()))
        return Standing(status, planned, scored, failed, retries)

    def last_measured(self, case: Case) -> dict[int, Trial]:
        """The scored trials of the most recent version of a case, by repeat."""
        earlier = [trial for trial in self.history(case) if trial.scored]
        if not earlier:
            return {}
        last = max(earlier, key=_age)
        version = (last.fingerprint, last.engine.digest)
        return _newest(trial for trial in earlier if (trial.fingerprint, trial.engine.digest) == version)

    def shown(self, trial: Trial, case: Case) -> Registry:
        """The registry that a trial saw, which for a stale one is not the case's."""
        hash = trial.inputs.tools
        if hash == case.registry.hash or hash not in self.tools:
            return case.registry
        if hash not in self._registries:
            self._registries[hash] = Registry(trial.registry, self.tools[hash])
        return self._registries[hash]


def changed_inputs(old: Inputs, new: Inputs) -> list[str]:
    return [part.name for part in fields(Inputs) if getattr(old, part.name) != getattr(new, part.name)]


def _age(trial: Trial) -> tuple[str, float]:
    """Seconds break a tie between machines, so that the order in which journals are read never matters."""
    return trial.at, trial.transcript.seconds


def _newest(trials: Iterable[Trial]) -> dict[int, Trial]:
    by_repeat: dict[int, Trial] = {}
    for trial in trials:
        if trial.repeat not in by_repeat or _age(trial) > _age(by_repeat[trial.repeat]):
            by_repeat[trial.repeat] = trial
    return dict(sorted(by_repeat.items())) if len(by_repeat) > 1 else by_repeat
