"""Every stored record, indexed. Which of the trials count is decided in counting.py."""

from scorecard.records import Opinion, Tool, Trial
from scorecard.records.trial import DigestChange, Record, ToolList


class TrialIndex:
    """The outcome does not depend on the order in which records are added, or on a record being added twice."""

    def __init__(self) -> None:
        self.by_fingerprint: dict[str, list[Trial]] = {}
        self.by_task: dict[tuple[str, str, str, bool], list[Trial]] = {}  # by tag, registry, task id and control
        self.experiments: list[Trial] = []
        self.shipped: set[tuple[str, str]] = set()  # the hashes of each tool list and skill that a sweep has met
        self.first_seen: dict[str, dict[str, str]] = {}  # by tag and digest: the earliest stamp
        self.tools: dict[str, tuple[Tool, ...]] = {}
        self.opinions: dict[str, Opinion] = {}
        self.tags_measured: set[str] = set()
        self.newest = ""  # the latest stamp on any record
        self.date: str | None = None  # the latest date of a sweep
        self._digests: dict[str, tuple[str, str]] = {}  # by tag: the latest stamp that names a digest, and that digest
        self._upheavals = 0  # the number of records so far that could change the grade of any case

    def add(self, record: Record) -> None:
        match record:
            case Trial():
                self.by_fingerprint.setdefault(record.fingerprint, []).append(record)
                self.by_task.setdefault((record.model, record.registry, record.task, record.control), []).append(record)
                self._see(record.model, record.at, record.engine.digest)
                if record.experiment:
                    self.experiments.append(record)
                else:
                    self.shipped.add((record.inputs.tools, record.inputs.skill))
                    self.tags_measured.add(record.model)
                    self.date = max(self.date or "", record.date)
            case DigestChange():
                self._see(record.model, record.at, record.digest)
            case Opinion():
                rival = self.opinions.get(record.fingerprint, record)
                self.opinions[record.fingerprint] = max(record, rival, key=lambda o: (not o.failure, o.at))
                self._upheavals += 1
            case ToolList():
                self.tools[record.hash] = record.tools
                return
        self.newest = max(self.newest, record.at)

    def digest(self, tag: str) -> str | None:
        """The newest digest recorded for a model, which is taken as current."""
        return self._digests[tag][1] if tag in self._digests else None

    def revision(self, fingerprint: str) -> tuple[int, int]:
        """A value that changes whenever a case with this fingerprint has to be graded again."""
        return self._upheavals, len(self.by_fingerprint.get(fingerprint, ()))

    def _see(self, tag: str, at: str, digest: str | None) -> None:
        if digest:
            self._upheavals += digest != self.digest(tag)
            self._digests[tag] = max(self._digests.get(tag, ("", "")), (at, digest))
            first = self.first_seen.setdefault(tag, {})
            first[digest] = min(first.get(digest, at), at)
