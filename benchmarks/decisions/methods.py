"""Ways to decide whether an edit did harm. Each asks for no more replies than it needs.

`stopping_early` and `names_only` are cheaper than `diff --probabilities`, but find too few defects to be offered.
"""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.decisions.replies import OPENING, Replies
from benchmarks.decisions.workload import Edit, Suite
from scorecard.commands.diff.chances import chance_of_right_tool, chosen
from scorecard.commands.diff.falls import CellShift, Shift, decide
from scorecard.score.statistics import ALPHA, sign_test

HARM = 4  # A defect is harmful if the full suite passes this many tasks fewer, which is 10 points.


@dataclass(frozen=True)
class Decision:
    alarm: bool
    paid_for: Suite
    whole: bool  # whether it pays for whole replies, or only up to the tool's name


async def is_harmful(edit: Edit, replies: Replies) -> bool:
    return (await _until_certain(edit.full_suite, replies, lambda worse, better: worse - better >= HARM)).alarm


async def baseline(edit: Edit, replies: Replies) -> Decision:
    """It pays for every task, although those that cannot change the verdict are not run here."""
    return Decision((await stopping_early(edit, replies)).alarm, edit.small_suite, whole=True)


async def baseline_on_full_suite(edit: Edit, replies: Replies) -> Decision:
    return Decision((await _until_certain(edit.full_suite, replies, _proves)).alarm, edit.full_suite, whole=True)


async def stopping_early(edit: Edit, replies: Replies) -> Decision:
    return await _until_certain(edit.small_suite, replies, _proves)


async def names_only(edit: Edit, replies: Replies) -> Decision:
    """The sign test on whether the model chose the right tool."""
    flips = (await shift(edit.small_suite, replies, chosen_only=True)).falls
    return Decision(_proves(flips.count(1), flips.count(-1)), edit.small_suite, whole=False)


async def probabilities(edit: Edit, replies: Replies) -> Decision:
    """The test of `diff --probabilities`."""
    decide([cell := await shift(edit.small_suite, replies)])
    return Decision(cell.verdict == "regressed", edit.small_suite, whole=False)


async def shift(suite: Suite, replies: Replies, *, chosen_only: bool = False) -> CellShift:
    """Each task's chance of the right tool on both sides. One side goes first, so its tools are read once."""
    sides: list[list[float]] = [[], []]
    for chances, cases in zip(sides, zip(*suite, strict=True), strict=True):
        for case in cases:
            tokens = (await replies.start_of(case)).tokens
            tokens = [{chosen(token): 1.0} for token in tokens] if chosen_only else tokens
            chances.append(chance_of_right_tool(case, OPENING, tokens))
    return CellShift([Shift(case, *chances) for (_, case), *chances in zip(suite, *sides, strict=True)])


def _proves(worse: int, better: int) -> bool:
    return sign_test(worse, better) <= ALPHA


async def _until_certain(suite: Suite, replies: Replies, rule: Callable[[int, int], bool]) -> Decision:
    """The rule's verdict on how many tasks got worse and better. Only one that passed can fall, so those go first."""
    passing = [pair for pair in suite if (await replies.whole(pair[0])).passed]
    failing = [pair for pair in suite if pair not in passing]
    worse, better, asked = 0, 0, []
    while rule(worse + len(passing), better) != rule(worse, better + len(failing)):
        could_fall = bool(passing)
        asked.append((passing or failing).pop(0))
        passed = (await replies.whole(asked[-1][1])).passed
        worse, better = worse + (could_fall and not passed), better + bool(passed and not could_fall)
    return Decision(rule(worse + len(passing), better), asked, whole=True)
