"""The earlier versions of a case: which of them stands in for it while it is stale, and what they still show."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from heapq import merge
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce, take, unique_everseen

from scorecard.grade.route import expected_calls
from scorecard.grade.skill import SkillChoice
from scorecard.plan import Plan
from scorecard.plan.cases import Case, hash_setup
from scorecard.plan.trial_index import Labels, TrialIndex, labels_of
from scorecard.records import ALL, Registry, Trial
from scorecard.records.catalog import SKILLS, skills_in
from scorecard.records.schema import Schema, read_as
from scorecard.records.trial import Inputs

LOOK_BACK = 5  # A task may have hundreds of versions, and reading them is slow.


class Versions:
    def __init__(self, plan: Plan, index: TrialIndex, classify: Callable[[Trial, Case], Trial]) -> None:
        self._plan = plan
        self._index = index
        self._classify = classify
        self._tags = {model.tag for model in plan.project.models}
        self._registries: dict[str, Registry] = {}

    def last(self, case: Case) -> dict[int, Trial]:
        """By repeat, the scored trials of the version that the project held last, passing over edits since undone."""
        if not (recent := self.recent(case)):
            return {}
        last, today = recent[0], _parts(case.inputs, case.registry, same_setup=True)
        for older in recent[1:]:
            was, edited = (_parts(t.inputs, self.shown(t, case), self._has_same_setup(t, case)) for t in (older, last))
            changed = [part for part in was | edited if was.get(part) != edited.get(part)]
            if changed and all(was.get(part) == today.get(part) for part in changed):
                last = older
        alike = (t for t in self._scored(last.fingerprint, case) if t.version == last.version)
        return newest_by_repeat(trial for trial in alike if labels_of(trial) == labels_of(last))

    def recent(self, case: Case, most: int = LOOK_BACK) -> list[Trial]:
        """A scored trial of each of the versions that the project held last, wherever the task stood then."""
        prompt = case.inputs.prompt
        moved = (labels for labels in self._index.labels_with(prompt) - {case.labels} if self._was_own(labels, case))
        earlier = ((t for t in self._history(labels, case) if t.inputs.prompt == prompt) for labels in sorted(moved))
        measured = (((t.at, t) for t in trials if t.scored) for trials in (self.history(case), *earlier))
        held = (
            (at, trial)
            for at, fingerprint in self._index.held(prompt)
            for trial in self._scored(fingerprint, case)
            if self._was_own(labels_of(trial), case)
        )
        newest_first = (trial for _, trial in merge(held, *measured, key=itemgetter(0), reverse=True))
        return take(most, unique_everseen(newest_first, key=lambda trial: trial.version))

    def is_latest(self, case: Case) -> bool:
        return [trial.fingerprint for trial in self.recent(case, 1)] == [case.fingerprint]

    def is_former(self, tag: str, case: Case) -> bool:
        """Whether a tag may be an earlier name of the case's model. One that sent the same request was another row."""
        if tag in self._tags:
            return False
        own = [trial for trial in self._scored(case.fingerprint, case) if trial.model == case.model.tag]
        sent = own or take(1, (trial for trial in self.history(case) if trial.scored))
        return not any(
            (other.model, other.repeat) == (tag, trial.repeat)
            for trial in sent
            for other in self._index.with_fingerprint(trial.fingerprint)
        )

    def history(self, case: Case) -> Iterator[Trial]:
        """The attempts for this model, registry and task id, newest first. Reading all of them is slow."""
        return (trial for trial in self._history(case.labels, case) if self._is_own(trial, case))

    def shown(self, trial: Trial, case: Case) -> Registry:
        """The registry that a trial saw. For a stale trial, this may differ from the case's registry."""
        return case.registry if trial.inputs.tools == case.registry.hash else self._stored_registry(trial, case)

    def is_fair(self, trial: Trial, case: Case) -> bool:
        """A model cannot be faulted for missing a tool, an argument or a value that was added after its trial."""
        task, shown = case.task, self.shown(trial, case)
        # Today's checks say nothing about the reply to another prompt, or to other mocked results.
        if trial.inputs.prompt != case.inputs.prompt or not (task.setup.executes or self._has_same_setup(trial, case)):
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

    def _history(self, labels: Labels, case: Case) -> Iterator[Trial]:
        return (self._classify(trial, case) for trial in self._index.of_task(labels) if self._index.is_shipped(trial))

    def _scored(self, fingerprint: str, case: Case) -> list[Trial]:
        shipped = sorted(filter(self._index.is_shipped, self._index.with_fingerprint(fingerprint)), key=age)
        return [trial for stored in reversed(shipped) if (trial := self._classify(stored, case)).scored]

    def _was_own(self, labels: Labels, case: Case) -> bool:
        """Whether trials of the case's prompt under these labels are its own, from before a move or a renaming."""
        tag, _, _, control = labels
        owners = [other for other in self._namesakes.get(labels, ()) if other.inputs.prompt == case.inputs.prompt]
        if control != case.control or any(owner.fingerprint != case.fingerprint for owner in owners):
            return False
        if self.is_former(tag, case):
            is_same_model = any(t.inputs.model == case.inputs.model for t in take(1, self._index.of_task(labels)))
        else:
            is_same_model = tag == case.model.tag
        return is_same_model and (bool(owners) or self._was_in_like_column(labels, case))

    def _was_in_like_column(self, labels: Labels, case: Case) -> bool:
        """One server's column, a combination and `all` never stand in for each other."""
        if ALL in (labels[1], case.registry.name):
            return labels[1] == case.registry.name
        # A combination that is gone is known only by the tools that its trials saw.
        seen = (self._stored_registry(trial, case) for trial in take(1, self._index.of_task(labels)))
        return all((len({tool.server for tool in r.tools} - {SKILLS}) > 1) == case.registry.is_joined for r in seen)

    @cached_property
    def _namesakes(self) -> Mapping[Labels, list[Case]]:
        return map_reduce(self._plan.fitting_cases, lambda case: case.labels)

    def _is_own(self, trial: Trial, case: Case) -> bool:
        """A task and a scenario may share an id, and a trial then belongs to the one whose request is more like it."""

        def likeness(other: Case) -> tuple[bool, bool]:
            return trial.inputs.prompt == other.inputs.prompt, trial.inputs.setup == other.inputs.setup

        rivals = self._namesakes.get(case.labels, ())
        return all(likeness(case) >= likeness(rival) for rival in rivals if rival.task.scenario != case.task.scenario)

    def _has_same_setup(self, trial: Trial, case: Case) -> bool:
        """The hash of a set-up takes in the overrides, so it is worked out again with those that the trial met."""
        if (stored := trial.inputs.setup) == case.inputs.setup:
            return True
        return stored == hash_setup(case, self._stored_registry(trial, case), self._plan.project)

    def _stored_registry(self, trial: Trial, case: Case) -> Registry:
        if (hash := trial.inputs.tools) not in self._registries and hash in self._index.tools:
            self._registries[hash] = Registry(trial.registry, self._index.tools[hash])
        return self._registries.get(hash, case.registry)


def age(trial: Trial) -> tuple[str, float, str]:
    """The rest breaks a tie between machines, so that the order in which journals are read never matters."""
    return trial.at, trial.transcript.seconds, trial.fingerprint


def newest_by_repeat(trials: Iterable[Trial]) -> dict[int, Trial]:
    return {trial.repeat: trial for trial in sorted(trials, key=lambda trial: (trial.repeat, age(trial)))}


def _parts(inputs: Inputs, registry: Registry, same_setup: bool) -> dict[str, object]:
    """What can be edited on its own: each tool, and each other input."""
    tools = {f"tool {tool['function']['name']}": tool for tool in registry.offered}
    return {**asdict(inputs), "tools": None, "launch": None, "setup": same_setup, **tools}


def _refused(expected: Mapping[str, Any], schema: Schema) -> set[str | None]:
    """The expected arguments that a schema does not know, or whose plain values it does not take."""
    plain = {key: read_as(v, schema.shape.child(key)) for key, v in expected.items() if not isinstance(v, dict | list)}
    invalid = {violation.argument for violation in schema.violations(plain) if not violation.missing}
    return invalid | {key for key in expected if key not in schema.shape.properties}
