"""Ranks the wordings of bundles by the first few tokens of each reply, which show whether the model sets out to call.

That takes a tenth of the time of a trial. It only decides which bundles get trials, and proves nothing.
"""

from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import Literal

from more_itertools import chunked, map_reduce

from scorecard.adapter.further_calls import looked_up_tools, reachable_tools
from scorecard.commands.fit.runner import CandidateRunner
from scorecard.commands.fit.subject import Bundle, Edits, Proposal, is_quoted
from scorecard.grade.route import expects_no_call
from scorecard.plan.cases import Case
from scorecard.records import Turn

MOST_ASKED, MOST_WITHOUT_CALL, BATCH = 12, 4, 4  # for each model
NO_CALL_WEIGHT = 2  # Tasks that need no tool are few, and a candidate that loses most of them is harmful.
GOOD_ENOUGH = 0.9
FINALISTS = 2


class FirstTokenScreen:
    def __init__(self, runner: CandidateRunner, cases: Sequence[Case], has_room: Callable[[Edits], bool]) -> None:
        self._runner, self._cases, self._has_room = runner, cases, has_room

    async def ranked(self, bundles: Sequence[Bundle], base: Edits) -> list[Proposal]:
        """The best wording of each bundle, best first, and then the next best. Among equals, more tools win.

        The first bundle is the quickest to read, so it tries every wording, and the others only the best of those.
        """
        if all(len(bundle) == 1 for bundle in bundles):
            return [bundle[0] for bundle in bundles[::-1]]
        places, scores = list(range(len(bundles[0]))), []
        for bundle in bundles:
            scores.append(await self._score_each(bundle, [place for place in places if place < len(bundle)], base))
            places = [place for place, _ in scores[-1][:FINALISTS]]
        firsts = [(own[0][1], bundle[own[0][0]]) for bundle, own in zip(bundles, scores, strict=True) if own]
        seconds = [bundles[0][place] for place, _ in scores[0][1:FINALISTS]]
        return [proposal for _, proposal in sorted(firsts, key=lambda entry: entry[0])[::-1]] + seconds

    async def _score_each(self, bundle: Bundle, places: Sequence[int], base: Edits) -> list[tuple[int, float]]:
        """Each wording's place with its score, best first."""
        scores: dict[int, float] = {}
        for place in places:
            edits = {**base, **bundle[place].edits}
            if not self._runner.allows(edits):
                continue
            if scores and not self._has_room(edits):
                break
            weights = self._weights(edits)
            # A wording is asked only for as long as it can still be a finalist.
            bar = min(nlargest(FINALISTS, scores.values())) if len(scores) >= FINALISTS else 0.0
            scores[place] = await self._score(weights, bar)
            self._runner.access.say(f"{bundle[place].source}: {self._in_words(scores[place], weights, bar)}")
            if scores[place] >= GOOD_ENOUGH * sum(weights.values()):
                break
        return sorted(scores.items(), key=lambda entry: -entry[1])

    async def _score(self, weights: dict[Case, float], bar: float) -> float:
        """The weight of the cases whose reply starts as it should, or a bound on it that is no more than `bar`."""
        most = sum(weights.values())
        for batch in chunked(weights, BATCH):
            if most <= bar:
                break
            for case, turn in zip(batch, await self._runner.first_tokens(batch), strict=True):
                wanted = "words" if expects_no_call(case.task) else "call"
                most -= 0 if turn and _start_of(turn) in (wanted, "thought") else weights[case]
        return most

    def _weights(self, edits: Edits) -> dict[Case, float]:
        """The cases to ask, each with the number of tasks that it stands for. None has a tool that is hidden."""
        weights: dict[Case, float] = {}
        groups = map_reduce(self._runner.under(edits, self._cases), lambda c: (c.model.tag, expects_no_call(c.task)))
        for (_, needs_none), cases in sorted(groups.items(), key=lambda group: (group[0][0], not group[0][1])):
            possible = [case for case in cases if needs_none or _needs_a_shown_tool(case)]
            fair = [case for case in possible if not is_quoted(case.task, edits)]
            most = MOST_WITHOUT_CALL if needs_none else MOST_ASKED
            asked = [fair[n * len(fair) // most] for n in range(most)] if len(fair) > most else fair
            weights |= {case: len(possible) / len(asked) * (NO_CALL_WEIGHT if needs_none else 1) for case in asked}
        return weights

    def _in_words(self, score: float, weights: dict[Case, float], bar: float) -> str:
        share = score / (sum(weights.values()) or 1)
        return f"{'at most ' * (score <= bar)}{share:.0%} of the replies start as they should."


def _needs_a_shown_tool(case: Case) -> bool:
    reachable, asked = reachable_tools(case.registry), looked_up_tools(case.registry)
    return all(tool in reachable for tool in case.route) and any(tool not in asked for tool in case.route)


def _start_of(turn: Turn) -> Literal["call", "words", "markup", "thought"]:
    """An engine holds back the start of a call until it is whole, so a reply that shows nothing has begun one."""
    if turn.calls or not (turn.content.strip() or turn.reasoning):
        return "call"
    if not turn.answer:
        return "thought"
    return "markup" if turn.answer[0] in "{[<`" else "words"
