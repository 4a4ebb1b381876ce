"""When to stop sending a model's trials because the set-up keeps failing."""

from collections import Counter

from scorecard.plan.cases import Case
from scorecard.records.trial import Fault

IN_A_ROW = 3


class Breaker:
    def __init__(self) -> None:
        self.gave_up: Fault | None = None
        self._outages: Counter[str] = Counter()  # by fingerprint, since the engine last answered
        self._refusals: dict[tuple[str, ...], list[Fault]] = {}  # by prefix
        self._accepted: set[tuple[str, ...]] = set()

    def blocks(self, case: Case) -> Fault | None:
        """The fault to record for a trial that is not worth sending."""
        refusals = self._refusals.get(case.prefix, [])
        if len(refusals) >= IN_A_ROW and case.prefix not in self._accepted:
            return refusals[-1]
        if self.gave_up is None and self._outages[case.fingerprint] >= IN_A_ROW:
            return Fault("outage", f"not tried after {IN_A_ROW} repeats of this task ended in outages")
        return self.gave_up

    def answered(self, case: Case) -> None:
        self._outages.clear()
        self._accepted.add(case.prefix)

    def failed(self, case: Case, fault: Fault, *, hopeless: bool) -> None:
        """Counts tasks, not trials: one prompt that always breaks the engine says nothing of the others."""
        if fault.code in ("context_overflow", "schema_rejected"):
            self._refusals.setdefault(case.prefix, []).append(fault)
        elif fault.code != "outage":
            self.answered(case)
        elif hopeless:
            self.gave_up = fault
        else:
            self._outages[case.fingerprint] += 1
            if len(self._outages) >= IN_A_ROW:
                self.gave_up = self.gave_up or fault
