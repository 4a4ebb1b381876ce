"""What a search may spend, in model calls or in tokens."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from scorecard.grade.answer import RulesOut
from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.records import Transcript, Turn
from scorecard.run.loop import FREE_TURNS
from scorecard.score.judge import JUDGE_ATTEMPTS

CHARACTERS_A_TOKEN = 4
SHORT_TURN = 60  # tokens, until a model's own turns are known
Unit = Literal["calls", "tokens"]
_QUESTION = {"calls": 1, "tokens": 1000}


@dataclass
class Budget:
    """Tokens that come from an engine's cache are free. A price in calls is a bound, and one in tokens an estimate."""

    limit: int
    unit: Unit
    spent: int = 0
    _turn_costs: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))  # by tag and request

    @property
    def question(self) -> int:
        """What a question to a writer or a judge is taken to cost."""
        return _QUESTION[self.unit]

    def covers(self, cost: int) -> bool:
        return self.spent + cost <= self.limit

    def cost(self, transcript: Transcript, request: object) -> int:
        if self.unit == "calls":
            return len(transcript.turns) + bool(transcript.fault)
        return sum(_tokens(turn, request) for turn in transcript.turns)

    def learn(self, case: Case, transcript: Transcript) -> None:
        """Notes what a turn of this trial cost, for later prices. The trial may be a stored one."""
        if turns := len(transcript.turns):
            self._turn_costs[case.model.tag][case.fingerprint] = self.cost(transcript, request_of(case)) / turns

    def price(self, trials: Sequence[Case]) -> int:
        """What a trial of each of these cases can take, apart from retries."""
        judging = sum(case.task.has(RulesOut) for case in trials) * JUDGE_ATTEMPTS * self.question
        if self.unit == "calls":
            return judging + sum(_turns(case) + FREE_TURNS * case.task.setup.free_loading for case in trials)
        usual = {tag: median(costs.values()) for tag, costs in self._turn_costs.items()}
        turns = sum(usual.get(case.model.tag, SHORT_TURN) * _turns(case) for case in trials)
        read_once = {(case.model.tag, case.prefix): case for case in trials}.values()
        return judging + round(turns + sum(_size(request_of(case)) for case in read_once))


def request_of(case: Case) -> object:
    return case.messages, case.registry.offered


def _turns(case: Case) -> int:
    return case.task.setup.max_turns * len(case.task.steps)


def _tokens(turn: Turn, request: object) -> int:
    """Where an engine gives no counts, they are estimated from the length of the text."""
    usage = turn.usage
    written = usage.completion or _size([turn.reasoning, turn.content, *(call.arguments for call in turn.calls)])
    return (usage.prompt or _size(request)) - (usage.cached or 0) + written


def _size(value: object) -> int:
    return len(dump(value)) // CHARACTERS_A_TOKEN
