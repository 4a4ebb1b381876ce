"""Which tasks an edit reaches, and whether it has made their right tool less likely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from more_itertools import map_reduce

from scorecard.commands.diff.chances import is_a_choice_of_tool
from scorecard.compare.pairs import Verdict
from scorecard.compare.partners import find_partners, why_incomparable
from scorecard.plan.cases import Case
from scorecard.plan.jobs import Selection
from scorecard.score.card import Scorecard, suite_of
from scorecard.score.sample import Sample, ties_of
from scorecard.score.statistics import permutation_test, reaches, threshold

# Any edit moves the chances a little. Five of the six harmless edits in the benchmark's tuning set lower them by less.
LEAST_FALL = 0.05

Sides = tuple[Case, Case]  # a task before and after the edit


class Shift(NamedTuple):
    case: Case
    before: float
    after: float

    @property
    def fall(self) -> float:
        return self.before - self.after


@dataclass
class CellShift:
    shifts: list[Shift] = field(default_factory=list)
    problem: str | None = None  # why the model gave no probabilities
    left_out: dict[str, str] = field(default_factory=dict)  # by task: the failure of its request on either side
    verdict: Verdict = "inconclusive"
    p_value: float | None = None

    @property
    def evidence(self) -> list[Shift]:
        """The mean shift of each piece of evidence."""
        return [
            Shift(piece[0].case, fmean(shift.before for shift in piece), fmean(shift.after for shift in piece))
            for piece in Sample.of(self.shifts, lambda shift: ties_of(shift.case)).units
        ]

    @property
    def falls(self) -> list[float]:
        return [shift.fall for shift in self.evidence]


def edited_tasks(base: Scorecard, head: Scorecard, selection: Selection) -> dict[str, list[Sides]]:
    """By cell, the selected tasks that put another request to the same model."""
    partners = find_partners(base, head).rows
    tasks = ((partners[case].case, case) for case in selection.pick(head.plan.cases) if case in partners)
    return map_reduce((sides for sides in tasks if _is_edited(*sides)), lambda sides: suite_of(sides[1]))


def _is_edited(old: Case, new: Case) -> bool:
    return (
        old.inputs.model == new.inputs.model
        and all(is_a_choice_of_tool(case) and case.registry.listed for case in (old, new))
        and (old.messages, old.registry.offered) != (new.messages, new.registry.offered)
        and not why_incomparable(old, new)
    )


def any_regressed(cells: Mapping[str, CellShift]) -> bool:
    return any(cell.verdict == "regressed" for cell in cells.values())


def decide(cells: Sequence[CellShift]) -> None:
    """Gives each cell its p-value and verdict. Only a fall counts, because a gain has to show in real pass rates."""
    tested = [(cell, cell.falls) for cell in cells if cell.shifts]
    level = threshold([0.5 ** len(falls) for _, falls in tested])
    for cell, falls in tested:
        cell.p_value = permutation_test(falls)
        if cell.p_value <= level and reaches(fmean(falls), LEAST_FALL):
            cell.verdict = "regressed"
