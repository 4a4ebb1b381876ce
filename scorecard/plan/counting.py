"""Decides which trials count: for a case, for its history, and for `prune`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, Protocol

from more_itertools import map_reduce

from scorecard.grade.match import read_as
from scorecard.grade.route import expected_calls
from scorecard.grade.skill import SkillChoice
from scorecard.plan import Plan
from scorecard.plan.cases import Case, without_request
from scorecard.plan.trial_index import Labels, TrialIndex, labels_of
from scorecard.records import Registry, Trial
from scorecard.records.catalog import skills_in
from scorecard.records.schema import Schema

Status = Literal["unusable", "error", "missing", "stale", "ok"]
STATUSES: tuple[Status, ...] = ("unusable", "error", "missing", "stale", "ok")


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=STATUSES.index, default="missing")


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
        self._plan = plan
        self._runs = plan.project.settings.runs
        self._tags = {model.tag for model in plan.project.models}
        self._old_registries: dict[str, Registry] = {}

    def classify(self, trial: Trial, case: Case) -> Trial:
        return self._faults.classify(trial, case, self.shown(trial, case))

    def revision(self, case: Case) -> object:
        """A value that changes whenever the case has to be graded again."""
        return self.index.revision(case.fingerprint), self._faults.revision(case)

    def attempts(self, case: Case) -> list[Trial]:
        """Every attempt that today's case could have made: it read nothing of a skill that has been edited since."""
        return [trial for trial in self._same_request(case) if not skill_edits(trial, case)]

    def _same_request(self, case: Case) -> list[Trial]:
        """Every attempt with the case's current fingerprint and the model's current weights.

        Two tags may send the same request to different engines, so each tag keeps its own trials. The trials of a
        tag that is no longer in models.yaml fill the repeats that this tag lacks, so renaming a model costs nothing.
        """
        tag, digest = case.model.tag, self.index.digest(case.model.tag)
        current = [self.classify(trial, case) for trial in self.index.with_fingerprint(case.fingerprint)]
        if digest:
            # A trial without a digest is assumed to have run on the weights that were current at its time.
            digests = self.index.first_seen[tag]
            since = digests[digest] if len(digests) > 1 else ""
            current = [t for t in current if t.engine.digest == digest or (not t.engine.digest and t.at > since)]
        own = {trial.repeat for trial in current if trial.model == tag and trial.scored}
        return [t for t in current if t.model == tag or (t.model not in self._tags and t.repeat not in own)]

    def history(self, case: Case) -> Iterator[Trial]:
        """The attempts for this model, registry and task id, newest first. Reading all of them is slow."""
        trials = self.index.of_task(case.labels)
        return (self.classify(t, case) for t in trials if self._is_shipped(t, case) and self._is_own(t, case))

    @cached_property
    def _namesakes(self) -> Mapping[Labels, list[Case]]:
        return map_reduce(self._plan.fitting_cases, lambda case: case.labels)

    def _is_own(self, trial: Trial, case: Case) -> bool:
        """A task and a scenario may share an id, and a trial then belongs to the one whose request is more like it."""

        def likeness(other: Case) -> tuple[bool, bool]:
            return trial.inputs.prompt == other.inputs.prompt, trial.inputs.setup == other.inputs.setup

        rivals = self._namesakes.get(case.labels, ())
        return all(likeness(case) >= likeness(rival) for rival in rivals if rival.task.scenario != case.task.scenario)

    def last_version(self, case: Case) -> dict[int, Trial]:
        """By repeat, the scored trials of whatever was measured last under the case's id."""
        by_stamp = groupby((trial for trial in self.history(case) if trial.scored), lambda trial: trial.at)
        if (last := next((max(newest, key=_age) for _, newest in by_stamp), None)) is None:
            return {}
        stored = (self.classify(trial, case) for trial in self.index.with_fingerprint(last.fingerprint))
        alike = (t for t in stored if t.scored and t.version == last.version)
        return _newest(
            trial for trial in alike if labels_of(trial) == labels_of(last) and self._is_shipped(trial, case)
        )

    def _is_shipped(self, trial: Trial, case: Case) -> bool:
        """False for an experiment with a text that no sweep has met."""
        shown = trial.inputs.tools, trial.inputs.skill
        return not trial.experiment or trial.fingerprint == case.fingerprint or shown in self.index.shipped

    def status_of(self, case: Case, runs: int | None = None) -> CaseStatus:
        """`runs` replaces the project's number of repeats."""
        if hidden := case.hidden_tool:
            repeats = range(case.task.runs or runs or self._runs)
            return CaseStatus("ok", len(repeats), {n: without_request(case, hidden, n) for n in repeats}, {})
        attempts = self.attempts(case) if case.registry.listed else []
        scored = _newest(trial for trial in attempts if trial.scored)
        failed = _newest(trial for trial in attempts if trial.repeat not in scored)
        planned = max([case.task.runs or runs or self._runs, *(trial.repeat + 1 for trial in attempts)])
        status: Status = "ok" if len(scored) == planned else "missing"
        if failed or case.registry.error:
            faults = {trial.transcript.fault.code for trial in failed.values() if trial.transcript.fault}
            status = "error" if faults <= {"outage"} else "unusable"
        elif case.task.setup.catalog and (edited := self._edited(case, set(range(planned)) - scored.keys())):
            return CaseStatus("stale", planned, edited | scored, {}, kept=frozenset(scored))
        elif not attempts and (earlier := self.last_version(case)):
            status, scored = "stale", earlier
        retries = sum(trial.retries for trial in (*scored.values(), *failed.values()))
        return CaseStatus(status, planned, scored, failed, retries)

    def _edited(self, case: Case, repeats: set[int]) -> dict[int, Trial]:
        """The trials of these repeats that would count, but for an edit to a skill."""
        return _newest(trial for trial in self._same_request(case) if trial.scored and trial.repeat in repeats)

    def by_sweep(self, case: Case) -> Iterator[tuple[tuple[str, str], list[Trial]]]:
        """For the date and start of each sweep of the case, the repeats of the version that was measured last."""
        usable = (t for t in (*self.attempts(case), *self.history(case)) if t.scored and self.is_fair(t, case))
        versions: dict[tuple[str, str | None], dict[int, Trial]] = {}
        in_order = sorted(usable, key=lambda t: (t.date, t.sweep, _age(t), t.repeat))
        for sweep, trials in groupby(in_order, lambda t: (t.date, t.sweep)):
            for trial in trials:
                repeats = versions.setdefault(trial.version, {})
                repeats[trial.repeat] = trial
            yield sweep, list(repeats.values())

    def needed(self, case: Case) -> list[Trial]:
        """What `prune` must keep for a case: the trials of its status, and those of its last sweep in `by_sweep`."""
        state = self.status_of(case)
        scored = [trial for trial in (*self.attempts(case), *self.history(case)) if trial.scored]
        scored.sort(key=lambda trial: (trial.date, _age(trial)), reverse=True)
        last = next((trial.version for trial in scored if self.is_fair(trial, case)), None)
        charted = _newest(trial for trial in scored if trial.version == last)
        return [*state.scored.values(), *state.failed.values(), *charted.values()]

    def needed_by_project(self) -> list[Trial]:
        """What else `prune` must keep: `improve`'s tries, the proof that a text shipped, and the reports' date."""
        shipped, tries = self.index.shipped, [trial for trial in self.index.experiments if trial.scored]
        texts = {(trial.inputs.tools, trial.inputs.skill) for trial in tries}
        latest = sorted(shipped.values(), key=lambda trial: (trial.date, _age(trial)))[-1:]
        return [*tries, *(shipped[text] for text in texts if text in shipped), *latest]

    def shown(self, trial: Trial, case: Case) -> Registry:
        """The registry that a trial saw. For a stale trial, this may differ from the case's registry."""
        hash = trial.inputs.tools
        if hash == case.registry.hash or hash not in self.index.tools:
            return case.registry
        if hash not in self._old_registries:
            self._old_registries[hash] = Registry(trial.registry, self.index.tools[hash])
        return self._old_registries[hash]

    def is_fair(self, trial: Trial, case: Case) -> bool:
        """A model cannot be faulted for missing a tool, an argument or a value that was added after its trial."""
        task, shown = case.task, self.shown(trial, case)
        # Today's checks say nothing about the reply to another prompt, or to other mocked results.
        other_mocks = trial.inputs.setup != case.inputs.setup and not task.setup.executes
        if trial.inputs.prompt != case.inputs.prompt or other_mocks:
            return False
        if shown is case.registry:
            return True
        added = set(skills_in(case.registry)) - set(skills_in(shown))
        if any(check.name in added for check in task.checks_of(SkillChoice)):
            return False
        return all(shown.find(name, task.home) for name in task.needed_tools) and all(
            _refused(call.args, shown.schema(old.name)) <= _refused(call.args, case.registry.schema(new.name))
            for call in expected_calls(task)
            for old, new in zip(shown.find(call.tool, task.home), case.tools(call.tool), strict=False)
            if old.parameters != new.parameters
        )


def skill_edits(trial: Trial, case: Case) -> list[str]:
    """The parts of skills that a trial read, and that the case would show otherwise."""
    catalog = case.task.setup.catalog
    return catalog.edits_since(trial.transcript) if catalog else []


def _refused(expected: Mapping[str, Any], schema: Schema) -> set[str | None]:
    """The expected arguments that a schema does not know, or whose plain values it does not take."""
    plain = {key: read_as(v, schema.shape.child(key)) for key, v in expected.items() if not isinstance(v, dict | list)}
    invalid = {violation.argument for violation in schema.violations(plain) if not violation.missing}
    return invalid | {key for key in expected if key not in schema.shape.properties}


def _age(trial: Trial) -> tuple[str, float, str]:
    """The rest breaks a tie between machines, so that the order in which journals are read never matters."""
    return trial.at, trial.transcript.seconds, trial.fingerprint


def _newest(trials: Iterable[Trial]) -> dict[int, Trial]:
    return {trial.repeat: trial for trial in sorted(trials, key=lambda trial: (trial.repeat, _age(trial)))}
