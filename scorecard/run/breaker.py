"""Decides when to stop sending requests because the set-up keeps failing."""

import time
from collections import Counter
from datetime import UTC, datetime

from scorecard.errors import FaultError, SoundRun
from scorecard.plan.cases import Case

IN_A_ROW = 3


class Breaker:
    """Gives up after outages on several pieces of work in a row. One prompt that breaks the engine is not enough."""

    def __init__(self) -> None:
        self.gave_up: FaultError | None = None
        self.outages: Counter[object] = Counter()  # by piece of work, since the engine last answered

    def answered(self) -> None:
        self.outages.clear()

    def failed(self, work: object, failure: FaultError) -> None:
        self.outages[work] += 1
        if failure.retry == "hopeless" or len(self.outages) >= IN_A_ROW:
            self.gave_up = self.gave_up or failure


class TrialBreaker:
    """Also skips the repeats of a task that always meets an outage, and tool lists that the engine always refuses."""

    def __init__(self) -> None:
        self.engine = Breaker()
        self._rejections: dict[tuple[str, ...], list[FaultError]] = {}  # by prefix
        self._accepted: set[tuple[str, ...]] = set()
        self._runs = _SoundRuns()

    def blocks(self, case: Case) -> FaultError | None:
        """The failure to record for a trial that is not worth sending."""
        rejections = self._rejections.get(case.prefix, [])
        if len(rejections) >= IN_A_ROW and case.prefix not in self._accepted:
            return rejections[-1]
        if self.engine.gave_up is None and self.engine.outages[case.fingerprint] >= IN_A_ROW:
            return FaultError(f"not tried after {IN_A_ROW} repeats of this task ended in outages")
        return self.engine.gave_up

    def answered(self, case: Case) -> None:
        self.engine.answered()
        self._accepted.add(case.prefix)
        self._runs.extend()

    def failed(self, case: Case, failure: FaultError) -> None:
        if failure.code in ("context_overflow", "schema_rejected"):
            self._rejections.setdefault(case.prefix, []).append(failure)
        elif failure.code == "outage" and not failure.recurred:
            if failure.retry not in ("busy", "hopeless"):  # These have remedies of their own.
                failure.sound_run = self._runs.end()
            self.engine.failed(case.fingerprint, failure)
        else:
            self.answered(case)


class _SoundRuns:
    """Times the runs of replies between outages, since some engines begin to fail only after hours."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._longest: SoundRun | None = None

    def extend(self) -> None:
        now = time.monotonic()
        self._began = self._began or now
        seconds = int(now - self._began)
        if seconds > (self._longest.seconds if self._longest else 0):
            self._longest = SoundRun(seconds, datetime.now(UTC).replace(microsecond=0))

    def end(self) -> SoundRun | None:
        """The longest run so far."""
        self._began = None
        return self._longest
