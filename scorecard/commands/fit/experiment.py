"""How a search is set up, which cases choose a candidate and which judge it, and what it has found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from more_itertools import unique_everseen

from scorecard.commands.fit.budget import Budget, Unit
from scorecard.commands.fit.clock import Clock
from scorecard.commands.fit.proof import HeldOutTest, Verdict
from scorecard.commands.fit.subject import Edits, Proposal, Subject
from scorecard.commands.fit.turn_off import TurnOff
from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.score.sample import Sample, ties_of
from scorecard.score.split import Split
from scorecard.score.statistics import fewest_flips
from scorecard.text import count

PRUNED = "leaving out edits"  # the source of a candidate that is the best one less some of its edits


@dataclass(frozen=True)
class Method:
    """How a search chooses. The defaults suit many cheap candidates, of which most lose."""

    noun: str = "interface"  # what messages call a candidate
    unit: Unit = "tokens"
    margin: int = 2  # the tasks that a candidate must gain, because any edit flips one or so by chance
    gives_up: bool = True  # A candidate gets no rate if it cannot gain the margin.
    discounts_quotes: bool = True  # Passing a request that the candidate quotes is no gain.
    follows_rules: bool = True  # Rules make candidates too, once the user's own have been judged alone.
    guards: int = 0  # the most neighbours that help to choose, so that no candidate wins by claiming every request
    fewest_tasks: int = 0
    ranks_competitors: bool = False


# Texts for one place are few, so each is measured in full and any gain counts.
ONE_TEXT = Method("text", "calls", margin=0, gives_up=False, discounts_quotes=False, follows_rules=False, guards=6)


@dataclass(frozen=True)
class Parts:
    """Cases as they ship today. A task is in each part once for each model."""

    selection: list[Case]
    held_out: list[Case]
    neighbours: list[Case]
    choosing: list[Case]  # the selection, and the neighbours that help to choose

    @property
    def ids(self) -> dict[str, list[str]]:
        parts = {"selection": self.selection, "held_out": self.held_out, "neighbours": self.neighbours}
        return {part: list(dict.fromkeys(case.id for case in cases)) for part, cases in parts.items()}

    @property
    def judging(self) -> list[Case]:
        return self.held_out + self.neighbours


@dataclass(frozen=True, slots=True)
class Candidate:
    edits: Edits
    proposal: Proposal  # the last step that led to it
    rate: float | None  # on the cases that choose; None if it was given up on the way
    harms: Sequence[str] = ()  # what it did, if it was given up for that
    is_refuted: bool = False  # The stored calls showed that it could not win, so it cost no trial.

    @property
    def size(self) -> int:
        return sum(len(str(value)) for value in self.edits.values())


@dataclass
class Experiment:
    """All that a search has found so far."""

    subject: Subject
    method: Method
    parts: Parts
    budget: Budget
    clock: Clock
    shipped: Plan  # the project as it is. The search starts from another plan if the engine cannot take this one.
    today: float | None = None  # the rate of what ships today, on the cases that choose
    candidates: list[Candidate] = field(default_factory=list)
    turn_off: list[TurnOff] = field(default_factory=list)
    test: HeldOutTest | None = None
    failure: str | None = None  # what stopped the search early
    notes: list[str] = field(default_factory=list)

    @property
    def best(self) -> Candidate | None:
        """The candidate that beats today by most. Where candidates tie, the shortest wins."""
        better = [candidate for candidate in self.candidates if (candidate.rate or 0) > (self.today or 0)]
        return min(better, key=lambda candidate: (-(candidate.rate or 0), candidate.size), default=None)

    @property
    def verdict(self) -> Verdict:
        return "incomplete" if self.failure else self.test.verdict if self.test else "unproven"

    @property
    def proven(self) -> Candidate | None:
        return self.best if self.verdict == "improved" else None


def divide(subject: Subject, cases: Iterable[Case], split: Split, method: Method) -> Parts:
    """Raises BadInput for too few tasks. Cases that send the same request share their trials, so one of them is run."""
    shown = list(unique_everseen(filter(subject.is_shown_in, cases), key=lambda case: case.request))
    selection, held_out = (
        [case for case in shown if case.task.key in half and subject.is_tested_by(case)]
        for half in (split.selection, split.held_out)
    )
    _require_evidence(subject, selection, held_out, method.fewest_tasks)
    chosen_on = {case.task.key for case in selection}
    neighbours = [case for case in shown if case.task.key not in chosen_on and case not in held_out]
    near = [c for c in neighbours if c.task.key in split.selection and not (c.registry.is_joined or c.task.scenario)]
    guards = list(dict.fromkeys(case.id for case in near))[: method.guards]
    return Parts(selection, held_out, neighbours, selection + [case for case in near if case.id in guards])


def _require_evidence(subject: Subject, selection: list[Case], held_out: list[Case], least: int) -> None:
    choose, judge = len(Sample.of(selection, ties_of)), len(Sample.of(held_out, ties_of))
    if choose + judge < least or min(choose, judge) < fewest_flips():
        wanted = least if choose + judge < least else choose + judge + 2 * fewest_flips()
        remedy = f"Write more that use it, up to {wanted}."
        if (options := subject.draft_options(wanted)) is not None:
            remedy = f"Write more, or run `{f'scorecard draft {options}'.strip()}`."
        found = f"{subject.name} has {count(choose + judge, 'task')}, {judge} of them held out"
        if any(case.task.family for case in selection + held_out):
            found += " (a family counts as one)"
        raise BadInput(f"{found}: too few to prove a gain. {remedy}")


def tasks_in(cases: Iterable[Case]) -> int:
    return len({case.task.key for case in cases})
