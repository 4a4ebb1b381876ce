"""What a search may spend: model calls for `improve`, and tokens for `fit`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import ClassVar

from scorecard.grade.answer import RulesOut
from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.records import Transcript, Turn
from scorecard.score.judge import JUDGE_ATTEMPTS

CHARACTERS_A_TOKEN = 4
SHORT_TURN = 60  # tokens, until a model's own turns are known


@dataclass
class Budget:
    """It counts calls."""

    limit: int
    spent: int = 0
    unit: ClassVar[str] = "calls"
    side_question: ClassVar[int] = 1  # what a question to a writer or a judge is taken to cost

    def covers(self, cost: int) -> bool:
        return self.spent + cost <= self.limit

    def price(self, trials: Sequence[Case]) -> int:
        """What a trial of each of these cases can take, apart from retries."""
        judged = sum(case.task.has(RulesOut) for case in trials)
        return self._of_turns(trials) + judged * JUDGE_ATTEMPTS * self.side_question

    def learn(self, case: Case, transcript: Transcript) -> None:
        """Takes note of a trial, which may be a stored one."""

    def cost(self, transcript: Transcript, request: object) -> int:
        return len(transcript.turns) + bool(transcript.fault)

    def _of_turns(self, trials: Sequence[Case]) -> int:
        return sum(case.task.setup.max_turns for case in trials)


@dataclass
class TokenBudget(Budget):
    """It counts the tokens that an engine has to work on, which leaves out those that come from its cache."""

    unit: ClassVar[str] = "tokens"
    side_question: ClassVar[int] = 1000
    _turns: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))  # by tag and fingerprint

    def learn(self, case: Case, transcript: Transcript) -> None:
        if transcript.turns:
            per_turn = self.cost(transcript, request_of(case)) / len(transcript.turns)
            self._turns[case.model.tag][case.fingerprint] = per_turn

    def cost(self, transcript: Transcript, request: object) -> int:
        return sum(_tokens(turn, request) for turn in transcript.turns)

    def _of_turns(self, trials: Sequence[Case]) -> int:
        """An estimate: each model's usual turn, and one reading of each list of tools."""
        usual = {tag: median(turns.values()) for tag, turns in self._turns.items()}
        readings = {(case.model.tag, case.prefix): case for case in trials}.values()
        turns = sum(usual.get(case.model.tag, SHORT_TURN) * case.task.setup.max_turns for case in trials)
        return round(turns + sum(_size(request_of(case)) for case in readings))


def request_of(case: Case) -> object:
    return case.messages, case.registry.offered


def _tokens(turn: Turn, request: object) -> int:
    """Where an engine gives no counts, the length of the text stands in."""
    usage = turn.usage
    written = usage.completion or _size([turn.reasoning, turn.content, *(call.arguments for call in turn.calls)])
    return (usage.prompt or _size(request)) - (usage.cached or 0) + written


def _size(value: object) -> int:
    return len(dump(value)) // CHARACTERS_A_TOKEN
