"""When a trial that only helps to choose is not worth the rest of its time. No held-out trial is ended early."""

import math
from collections import Counter
from collections.abc import Sequence

from scorecard.adapter.further_calls import looked_up_tools
from scorecard.grade import grade
from scorecard.plan.cases import Case
from scorecard.records import Transcript, Turn
from scorecard.score.row import Row

LEAST_PATIENCE = 160  # characters
ENDLESS = 3  # A model that has made the same call this often goes on making it.
_FINAL = {"forbidden_call", "unexpected_call", "extra_call"}  # No later turn can take these misses back.


def patience_with(rows: Sequence[Row]) -> float:
    """How much a model may write before its call: as much as it ever did in a trial that passed."""
    turns = (turn for row in rows for trial in row.trials for turn in trial.transcript.turns)
    if any(turn.answer != turn.content.strip() for turn in turns):
        return math.inf  # Its thinking comes in the text, where the start of it cannot be told from an answer.
    passed = (graded.trial.transcript for row in rows for graded in row.graded if graded.grade.passed)
    return max([LEAST_PATIENCE, *(len(turn.answer) for one in passed for turn in one.turns if turn.calls)])


def is_lost(case: Case, patience: float, turns: Sequence[Turn]) -> bool:
    """The last turn has calls with their results, or is the start of a reply that has made no call."""
    if len(case.task.steps) > 1 or not turns:
        return False
    transcript = Transcript(tuple(turns))
    if not turns[-1].calls:
        return len(turns[-1].content) > patience and _owes_a_call(case, transcript) and len(turns[-1].answer) > patience
    if max(Counter((call.identity, result.text) for call, result in transcript.exchanges).values()) >= ENDLESS:
        return True
    return any(miss.code in _FINAL for miss in grade(case.task, case.registry, transcript).misses)


def _owes_a_call(case: Case, transcript: Transcript) -> bool:
    """Whether the model has yet to make its first call or, for a job that writes, its first call that may write."""
    needed = [tool for tool in case.route if tool not in looked_up_tools(case.registry)]
    called = [tool for call in transcript.calls if (tool := case.registry.by_shown_name.get(call.name))]
    if all(tool.read_only for tool in needed):
        return bool(needed) and not transcript.calls
    return all(tool.read_only for tool in called)
