"""Every stored record, indexed. Which of the trials count is decided in counting.py."""

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from typing import Protocol

from scorecard.records import Opinion, Tool, Trial
from scorecard.records.prompt_view import PromptView
from scorecard.records.pruning import CellHistory, Point
from scorecard.records.trial import (
    DigestChange,
    EndedEarly,
    FirstTokens,
    Held,
    Record,
    TemplateCheck,
    ToolList,
    WrittenText,
)

Labels = tuple[str, str, str, bool]  # tag, registry, task id and control


def labels_of(trial: Trial) -> Labels:
    return trial.model, trial.registry, trial.task, trial.control


class StoredTrials(Protocol):
    """Stored trials that have not been added to the index. Each costs time only when it is asked for."""

    def with_fingerprint(self, fingerprint: str) -> list[Trial]: ...
    def of_task(self, key: Labels) -> Iterator[Trial]: ...
    def labels_with(self, prompt: str) -> set[Labels]: ...


class TrialIndex:
    """The outcome does not depend on the order in which records are added, or on a record being added twice."""

    def __init__(self, stored: StoredTrials, horizon: str) -> None:
        """A date after `horizon` comes from a wrong clock or a typing error."""
        self._horizon = horizon
        self._stored = stored
        self._by_fingerprint: dict[str, list[Trial]] = {}
        self._by_task: dict[Labels, list[Trial]] = {}
        self._labels: dict[str, set[Labels]] = {}  # by the hash of a prompt
        self._held: dict[str, dict[str, str]] = {}  # by the hash of a prompt and a fingerprint: the latest stamp
        self.experiments: list[Trial] = []
        self.shipped: dict[tuple[str, str], Trial] = {}  # by tool list and skill: the last trial of a sweep
        self.first_seen: dict[str, dict[str, str]] = {}  # by tag and digest: the earliest stamp
        self.tools: dict[str, tuple[Tool, ...]] = {}
        self.opinions: dict[str, Opinion] = {}
        self.written: dict[str, str] = {}  # by question
        self.ended_early: dict[tuple[str, str], list[Trial]] = {}  # by tag and fingerprint
        self.first_tokens: dict[str, FirstTokens] = {}  # by request
        self.tags_measured: set[str] = set()
        self.newest = ""  # the latest stamp on any record
        self.date: str | None = None  # the latest date of a sweep, up to the horizon
        self.pruned = ""  # the stamp of the latest pruning
        self._digests: dict[str, tuple[str, str]] = {}  # by tag: the latest stamp that names a digest, and that digest
        self._views: dict[str, dict[str, PromptView]] = {}  # by the key of a template check and its stamp
        self._histories: dict[tuple[str, str, str], list[CellHistory]] = {}  # by cell
        self._regrade_version = 0  # the number of records so far that could change the grade of any case

    def add(self, record: Record) -> None:
        match record:
            case Trial():
                self._by_fingerprint.setdefault(record.fingerprint, []).append(record)
                self._by_task.setdefault(labels_of(record), []).append(record)
                self._labels.setdefault(record.inputs.prompt, set()).add(labels_of(record))
                self.note(record)
                if record.experiment:
                    self.experiments.append(record)
            case DigestChange():
                self._see(record.model, record.at, record.digest)
            case Held():
                for fingerprint, prompt in record.prompts.items():
                    stamps = self._held.setdefault(prompt, {})
                    stamps[fingerprint] = max(record.at, stamps.get(fingerprint, ""))
                self._regrade_version += 1
            case Opinion():
                rival = self.opinions.get(record.fingerprint, record)
                self.opinions[record.fingerprint] = max(record, rival, key=lambda o: (not o.failure, o.at))
                self._regrade_version += 1
            case TemplateCheck():
                self._views.setdefault(record.key, {})[record.at] = record.view
                self._regrade_version += 1
            case WrittenText():
                self.written[record.question] = max(record.text, self.written.get(record.question, ""))
            case EndedEarly():
                self.ended_early.setdefault((record.trial.model, record.trial.fingerprint), []).append(record.trial)
            case FirstTokens():
                rivals = record, self.first_tokens.get(record.request, record)
                self.first_tokens[record.request] = min(rivals, key=attrgetter("at"))
            case CellHistory():
                self._histories.setdefault(record.cell, []).append(record)
                self.pruned = max(self.pruned, record.at)
            case ToolList():
                self.tools[record.hash] = record.tools
                return
        self.newest = max(self.newest, record.at)

    def note(self, trial: Trial) -> None:
        """Notes what a trial says about the whole project. Stored batches must differ in all that is read here."""
        self._see(trial.model, trial.at, trial.engine.digest)
        self.newest = max(self.newest, trial.at)
        if not trial.experiment:
            shown = trial.inputs.tools, trial.inputs.skill
            self.shipped[shown] = max(trial, self.shipped.get(shown, trial), key=attrgetter("date", "at"))
            self.tags_measured.add(trial.model)
            if trial.date <= self._horizon:
                self.date = max(self.date or "", trial.date)

    def with_fingerprint(self, fingerprint: str) -> list[Trial]:
        return [*self._stored.with_fingerprint(fingerprint), *self._by_fingerprint.get(fingerprint, ())]

    def of_task(self, key: Labels) -> Iterator[Trial]:
        """Newest first. A task may have hundreds of superseded trials, so a caller should stop as soon as it can."""
        added = sorted(self._by_task.get(key, ()), key=attrgetter("at"), reverse=True)
        return merge(self._stored.of_task(key), added, key=attrgetter("at"), reverse=True)

    def labels_with(self, prompt: str) -> set[Labels]:
        """The labels under which the prompt with this hash has been sent."""
        return self._stored.labels_with(prompt) | self._labels.get(prompt, set())

    def held(self, prompt: str) -> list[tuple[str, str]]:
        """When the project returned to each request with this prompt, with its fingerprint, newest first."""
        return sorted(((at, fingerprint) for fingerprint, at in self._held.get(prompt, {}).items()), reverse=True)

    def is_shipped(self, trial: Trial) -> bool:
        """False for an experiment with a text that no sweep has met."""
        is_held = trial.fingerprint in self._held.get(trial.inputs.prompt, ())
        return not trial.experiment or is_held or (trial.inputs.tools, trial.inputs.skill) in self.shipped

    def view(self, key: str, at: str) -> PromptView | None:
        """What a template showed at that time. The first check also stands for the time before it."""
        views = self._views.get(key)
        return views[max((stamp for stamp in views if stamp <= at), default=min(views))] if views else None

    def view_of(self, trial: Trial) -> PromptView | None:
        if not self._views:
            return None
        return self.view(TemplateCheck.key_for(trial.model, trial.inputs, trial.engine), trial.at)

    def digest(self, tag: str) -> str | None:
        """The newest digest recorded for a model, which is taken as current."""
        return self._digests[tag][1] if tag in self._digests else None

    def digest_changes(self) -> list[DigestChange]:
        """Records that say all that the index knows of digests, even once the trials that showed them are gone."""
        firsts = {(at, tag, digest) for tag, digests in self.first_seen.items() for digest, at in digests.items()}
        lasts = {(at, tag, digest) for tag, (at, digest) in self._digests.items()}
        return [DigestChange(*fields) for fields in sorted(firsts | lasts)]

    def points(self, cell: tuple[str, str, str]) -> dict[tuple[str, str], Point]:
        """By their keys, the points of a cell that `prune` has stored. A later pruning has the last word."""
        histories = sorted(self._histories.get(cell, ()), key=attrgetter("at"))
        return {point.key: point for history in histories for point in history.points}

    def revision(self, fingerprint: str) -> tuple[int, int]:
        """A value that changes whenever a case with this fingerprint has to be graded again."""
        return self._regrade_version, len(self.with_fingerprint(fingerprint))

    def _see(self, tag: str, at: str, digest: str | None) -> None:
        if digest:
            self._regrade_version += digest != self.digest(tag)
            self._digests[tag] = max(self._digests.get(tag, ("", "")), (at, digest))
            first = self.first_seen.setdefault(tag, {})
            first[digest] = min(first.get(digest, at), at)
