"""How much of the engine's time a search has taken, and how much further trials would take.

It goes by the seconds that are stored with each trial, whenever that ran. So a search that is run again makes the same
choices, and its candidate is no new look at the held-out tasks.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import mean

from scorecard.plan.cases import Case
from scorecard.score.row import Row

ENOUGH_TRIALS = 6  # A candidate that works makes trials longer, so once it has this many, they set the pace.
TRIALS_A_QUESTION = 3  # A writer reads and writes about as much as this many trials.


@dataclass
class Clock:
    limit: float  # seconds
    _candidates: dict[tuple[str, str], float] = field(default_factory=dict)  # seconds by request
    _whole: dict[tuple[str, bool], dict[str, float]] = field(default_factory=dict)  # by tag, candidate and fingerprint
    _questions: int = 0

    @property
    def spent(self) -> float:
        """The trials of today's tools belong to the first sweep, so they do not count."""
        return sum(self._candidates.values()) + self.writing(self._questions)

    def note(self, row: Row, *, is_candidate: bool, is_whole: bool) -> None:
        case, trials = row.case, (*row.trials, *row.failed)
        seconds = sum(trial.transcript.seconds / _together(case, trial.engine.slots) for trial in trials)
        if is_candidate:
            self._candidates[case.request] = seconds
        if is_whole and seconds:
            self._whole.setdefault((case.model.tag, is_candidate), {})[case.fingerprint] = seconds

    def note_reply(self, key: str, case: Case, seconds: float) -> None:
        self._candidates[case.model.tag, key] = seconds / _together(case, None)

    def note_questions(self, number: int) -> None:
        self._questions += number

    def price(self, cases: Iterable[Case]) -> float:
        """What those of the cases would take that the search has not met yet."""
        return sum(self._pace(case.model.tag) for case in cases if case.request not in self._candidates)

    def writing(self, questions: int) -> float:
        return questions * TRIALS_A_QUESTION * max((self._pace(tag) for tag, _ in self._whole), default=0)

    def _pace(self, tag: str) -> float:
        """Until a model has trials of its own, it is taken to be like the others."""
        today, tried = (list(self._whole.get((tag, kind), {}).values()) for kind in (False, True))
        others = [seconds for known in self._whole.values() for seconds in known.values()]
        return mean(tried if len(tried) >= ENOUGH_TRIALS else today or others or [0])


def _together(case: Case, slots: int | None) -> int:
    """The embedded engine stores a request's share of its time. Elsewhere, requests that run together overlap."""
    return 1 if case.model.local else case.model.concurrency or slots or 1
