"""Scores a candidate on the cases that choose, and gives it up as soon as it cannot win."""

from collections.abc import Sequence

from more_itertools import chunked

from scorecard.commands.fit.experiment import Method
from scorecard.commands.fit.runner import CandidateRunner
from scorecard.commands.fit.subject import Aim, Edits
from scorecard.jsontext import dump
from scorecard.plan.cases import Case

BATCH = 6


class Race:
    def __init__(self, runner: CandidateRunner, cases: Sequence[Case], method: Method) -> None:
        self._runner, self._cases, self._method = runner, cases, method

    def scores(self, edits: Edits, cases: Sequence[Case]) -> list[float]:
        """A request that the edits quote may score no higher than today."""
        scores = [row.proven_rate for row in self._runner.rows(edits, cases)]
        texts = [value for value in edits.values() if isinstance(value, str)] if self._method.discounts_quotes else []
        for position, case in enumerate(cases):
            if any(case.task.prompt in text or dump(case.task.prompt) in text for text in texts):
                scores[position] = min(scores[position], *self.scores({}, [case]))
        return scores

    async def in_full(self, edits: Edits) -> float:
        await self._runner.measure((edits, self._cases))
        return round(sum(self.scores(edits, self._cases)) / len(self._cases), 9)

    async def against(self, best: Edits, edits: Edits, margin: float, aim: Aim) -> float | None:
        """The rate of `edits`, or None if they do not pass `margin` more tasks than `best`.

        A few of the cases that the edits aim at go first, as a screen: an addition must gain there, and a removal must
        not lose. The failures follow, because only they can give a gain.
        """
        if not self._method.gives_up:
            return await self.in_full(edits)
        before = dict(zip(self._cases, self.scores(best, self._cases), strict=True))
        aimed = [case for case in self._cases if (case.model.tag, case.id) in aim]
        screen = aimed[:: max(1, len(aimed) // BATCH)][:BATCH]
        tags = [case.model.tag for case in self._cases]
        rest = sorted(set(self._cases) - set(screen), key=lambda c: (tags.index(c.model.tag), before[c], c.id))
        gain, room = 0.0, sum(1 - score for score in before.values())
        for batch in filter(None, (screen, *chunked(rest, BATCH))):
            if gain + room < margin - 1e-9:
                return None
            await self._runner.measure((edits, batch))
            gain += sum(self.scores(edits, batch)) - sum(before[case] for case in batch)
            room -= sum(1 - before[case] for case in batch)
            if batch is screen and (gain <= 0 if margin else gain < 0):
                return None
        return await self.in_full(edits) if gain >= margin - 1e-9 else None
