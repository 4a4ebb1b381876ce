"""Scores a candidate on the cases that choose, and gives it up as soon as it cannot win."""

from collections.abc import Sequence
from typing import NamedTuple

from more_itertools import chunked

from scorecard.commands.fit.experiment import Method
from scorecard.commands.fit.harm import Harm, more_harm
from scorecard.commands.fit.proof import collapses
from scorecard.commands.fit.refute import could_change, would_break
from scorecard.commands.fit.runner import CandidateRunner
from scorecard.commands.fit.subject import Aim, Edits, is_quoted
from scorecard.plan.cases import Case

BATCH = 6


class Outcome(NamedTuple):
    rate: float | None  # None if the candidate was given up
    harms: Sequence[str] = ()  # what it did, if it was given up for what the judging would call harmful


class Race:
    def __init__(self, runner: CandidateRunner, cases: Sequence[Case], method: Method) -> None:
        self._runner, self._cases, self._method = runner, cases, method

    def scores(self, edits: Edits, cases: Sequence[Case]) -> list[float]:
        """A request that the edits quote may score no higher than today."""
        scores = [row.proven_rate for row in self._runner.rows(edits, cases)]
        for position, case in enumerate(cases):
            if self._is_quoted(case, edits):
                scores[position] = min(scores[position], *self.scores({}, [case]))
        return scores

    def _is_quoted(self, case: Case, edits: Edits) -> bool:
        return self._method.discounts_quotes and is_quoted(case.task, edits)

    async def in_full(self, edits: Edits) -> float:
        await self._measure(edits, self._cases)
        return round(sum(self.scores(edits, self._cases)) / len(self._cases), 9)

    def is_refuted(self, best: Edits, edits: Edits, margin: float) -> bool:
        """Whether the trials of `best` show that `edits` cannot pass `margin` more tasks. It needs no new trial."""
        if not self._method.gives_up:
            return False
        pairs = zip(self._runner.rows(best, self._cases), self._runner.under(edits, self._cases), strict=True)
        scores = self.scores(best, self._cases)
        broken = sum(score for score, pair in zip(scores, pairs, strict=True) if score and would_break(*pair))
        return sum(self._room(best, edits).values()) - broken < margin - 1e-9

    async def against(self, best: Edits, edits: Edits, margin: float, aim: Aim) -> Outcome:
        """The rate of `edits`, unless they do not pass `margin` more tasks than `best`, or do more harm than today.

        A few of the cases that the edits aim at go first, as a screen: an addition must gain there, and a removal must
        not lose. The failures follow, because only they can give a gain.
        """
        if not self._method.gives_up:
            return Outcome(await self.in_full(edits))
        runner, room = self._runner, self._room(best, edits)
        before = dict(zip(self._cases, self.scores(best, self._cases), strict=True))
        aimed = [case for case in self._cases if (case.model.tag, case.id) in aim and (room[case] or not margin)]
        screen = aimed[:: max(1, len(aimed) // BATCH)][:BATCH]
        tags = [case.model.tag for case in self._cases]
        rest = sorted(set(self._cases) - set(screen), key=lambda c: (tags.index(c.model.tag), -room[c], c.id))
        gain, left, harms = 0.0, sum(room.values()), list[Harm]()
        tolerated = await runner.harms({}, self._cases)
        for batch in filter(None, (screen, *chunked(rest, BATCH))):
            if gain + left < margin - 1e-9:
                return Outcome(None)
            await self._measure(edits, batch)
            harms += await runner.harms(edits, batch)
            if told := list(more_harm(tolerated, harms)):
                return Outcome(None, told)
            gain += sum(self.scores(edits, batch)) - sum(before[case] for case in batch)
            left -= sum(room[case] for case in batch)
            if batch is screen and (gain <= 0 if margin else gain < 0):
                return Outcome(None)
        if gain < margin - 1e-9:
            return Outcome(None)
        falls = list(collapses(list(zip(runner.rows({}, self._cases), runner.rows(edits, self._cases), strict=True))))
        return Outcome(None, falls) if falls else Outcome(await self.in_full(edits))

    def _room(self, best: Edits, edits: Edits) -> dict[Case, float]:
        """The most that each case can gain."""
        rows, variants = self._runner.rows(best, self._cases), self._runner.under(edits, self._cases)
        scores, today = self.scores(best, self._cases), self.scores({}, self._cases)
        room = dict.fromkeys(self._cases, 0.0)
        for case, row, variant, score, unaided in zip(self._cases, rows, variants, scores, today, strict=True):
            if not variant.hidden_tool and (could_change(row, variant) or self._is_quoted(case, best)):
                room[case] = max((unaided if self._is_quoted(case, edits) else 1) - score, 0)
        return room

    async def _measure(self, edits: Edits, cases: Sequence[Case]) -> None:
        await self._runner.measure((edits, cases), choosing=bool(edits) and self._method.gives_up)
