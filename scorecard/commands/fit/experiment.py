"""Which cases choose a candidate and which judge it, and what their trials prove."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scorecard.commands.fit.budget import Budget
from scorecard.commands.fit.subject import Edits, Proposal, Subject
from scorecard.commands.fit.texts import is_held_out
from scorecard.commands.fit.turn_off import TurnOff
from scorecard.compare.pairs import Change, pair_rows
from scorecard.compare.verdicts import decide
from scorecard.errors import BadInput
from scorecard.grade.skill import SkillChoice
from scorecard.plan.cases import Case
from scorecard.plan.counting import distinct_requests, worst
from scorecard.records import ALL
from scorecard.score.row import Row
from scorecard.score.sample import Sample
from scorecard.score.statistics import ALPHA, fewest_flips
from scorecard.text import count

PRUNED = "leaving out edits"  # the source of a candidate that is the best one less some of its edits

Verdict = Literal["improved", "unproven", "harmful", "incomplete"]
Rows = Sequence[tuple[Row, Row]]  # each case as it ships today, and with a candidate


@dataclass(frozen=True)
class Method:
    """How a search chooses. The defaults suit many cheap candidates, of which most lose."""

    noun: str = "interface"  # what messages call a candidate
    margin: int = 2  # the tasks that a candidate must gain, because any edit flips one or so by chance
    gives_up: bool = True  # A candidate gets no rate if it cannot gain the margin.
    discounts_quotes: bool = True  # Passing a request that the candidate quotes is no gain.
    guards: int = 0  # the most neighbours that help to choose, so that no candidate wins by claiming every request
    fewest_tasks: int = 0
    ranks_competitors: bool = False


@dataclass(frozen=True)
class Parts:
    """Cases as they ship today. A task is in each part once for each model."""

    selection: list[Case]
    held_out: list[Case]
    neighbours: list[Case]
    guards: list[Case]  # the neighbours that help to choose

    @property
    def ids(self) -> dict[str, list[str]]:
        parts = {"selection": self.selection, "held_out": self.held_out, "neighbours": self.neighbours}
        return {part: list(dict.fromkeys(case.id for case in cases)) for part, cases in parts.items()}

    @property
    def choosing(self) -> list[Case]:
        return self.selection + self.guards

    @property
    def judging(self) -> list[Case]:
        return self.held_out + self.neighbours


@dataclass(frozen=True, slots=True)
class Candidate:
    edits: Edits
    proposal: Proposal  # the last step that led to it
    rate: float | None  # on the cases that choose; None if it was given up on the way

    @property
    def size(self) -> int:
        return sum(len(str(value)) for value in self.edits.values())


@dataclass(frozen=True)
class HeldOutTest:
    """By model tag, what ships today against the chosen candidate."""

    held_out: Mapping[str, Change]
    neighbours: Mapping[str, Change]
    level: float  # the p-value that a gain had to reach
    looks: int  # candidates that these held-out tasks have judged, this one included
    harms: list[str]

    @property
    def verdict(self) -> Verdict:
        if any(cell.status != "ok" for cell in (*self.held_out.values(), *self.neighbours.values())):
            return "incomplete"
        if self.harms:
            return "harmful"
        return "improved" if any(cell.verdict == "improved" for cell in self.held_out.values()) else "unproven"


@dataclass
class Experiment:
    """All that a search has found so far."""

    subject: Subject
    method: Method
    parts: Parts
    budget: Budget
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


def split(subject: Subject, cases: Iterable[Case], method: Method) -> Parts:
    """Raises BadInput for too few tasks. A task is evidence once, so its case in another column is a neighbour."""
    parts, seen = Parts([], [], [], []), set[tuple[str, object]]()
    least = method.fewest_tasks
    for case in distinct_requests(filter(subject.is_shown_in, cases)):
        if subject.is_tested_by(case) and _task_of(case) not in seen:
            (parts.held_out if _is_held_out(case) else parts.selection).append(case)
            seen.add(_task_of(case))
        else:
            parts.neighbours.append(case)
    chosen_on = set(map(_task_of, parts.selection))
    parts.neighbours[:] = [case for case in parts.neighbours if _task_of(case) not in chosen_on]
    near = [c for c in parts.neighbours if c.registry.name != ALL and not c.task.scenario]
    guards = list(dict.fromkeys(c.id for c in near if not _is_held_out(c)))[: method.guards]
    parts.guards.extend(case for case in near if case.id in guards)
    choose, judge = (len({c.task.family or c.task.key for c in part}) for part in (parts.selection, parts.held_out))
    if choose + judge < least or min(choose, judge) < fewest_flips():
        wanted = least if choose + judge < least else choose + judge + 2 * fewest_flips()
        remedy = f"Write more that use it, up to {wanted}."
        if (options := subject.draft_options(wanted)) is not None:
            remedy = f"Write more, or run `{f'scorecard draft {options}'.strip()}`."
        found = f"{subject.name} has {count(choose + judge, 'task')}, {judge} of them held out"
        if any(case.task.family for case in (*parts.selection, *parts.held_out)):
            found += " (a family counts as one)"
        raise BadInput(f"{found}: too few to prove a gain. {remedy}")
    return parts


def _task_of(case: Case) -> tuple[str, object]:
    return case.model.tag, case.task.key


def _is_held_out(case: Case) -> bool:
    """A family stays together, because a text that was chosen on one variant would have seen the others."""
    return is_held_out(case.task.family or case.task.prompt)


def tasks_in(cases: Iterable[Case]) -> int:
    return len({case.task.key for case in cases})


def prove(held_out: Rows, neighbours: Rows, looks: int) -> HeldOutTest:
    """Each candidate that the same tasks judge is one more chance for luck, so the candidates share the level."""
    gains = decide(_by_model(held_out), alpha=ALPHA / looks)
    others = decide(_by_model(neighbours, all_apart=True)).cells
    # Harm is tested at the full level, however many candidates have been judged.
    falls = {tag: cell for tag, cell in decide(_by_model(held_out)).cells.items() if cell.verdict == "regressed"}
    own, level = {**gains.cells, **falls}, gains.level
    harms = [
        f"{tag} does worse on the {part} than noise explains"
        for part, cells in (("held-out tasks", own), ("neighbours", others))
        for tag, cell in cells.items()
        if cell.verdict == "regressed"
    ]
    return HeldOutTest(own, others, level, looks, harms or list(_collapses([*held_out, *neighbours])))


def _by_model(rows: Rows, *, all_apart: bool = False) -> dict[str, Change]:
    """With `all_apart`, `all` is a cell of its own, so that a gain on one server cannot hide a loss there."""
    cells: dict[str, list[tuple[Row, Row]]] = {}
    for before, after in rows:
        tag = before.case.model.tag
        key = f"{tag}::{ALL}" if all_apart and before.case.registry.name == ALL else tag
        cells.setdefault(key, []).append((before, after))
    return {key: _change(own) for key, own in cells.items()}


def _change(rows: Rows) -> Change:
    pairs = (pair_rows(before, after) for before, after in rows if before.status == after.status == "ok")
    return Change(list(filter(None, pairs)), worst(row.status for sides in rows for row in sides))


def _collapses(rows: Rows) -> Iterator[str]:
    """Most tools have too few tasks for any test, but a tool that loses most of its passes must be noticed."""
    by_tool: dict[str, list[tuple[Row, Row]]] = {}
    for before, after in rows:
        task = before.case.task
        skills = [f"requests that expect {text}" for check in task.checks_of(SkillChoice) for text in check.describe()]
        for name in [*task.needed_tools, *skills] or ["requests that need no tool"]:
            by_tool.setdefault(name, []).append((before, after))
    for name, some in by_tool.items():
        for tag, cell in _by_model(some, all_apart=True).items():
            evidence = [Change(unit) for unit in Sample.of(cell.pairs, lambda p: p.ties).units]
            was, now = sum(piece.before or 0 for piece in evidence), sum(piece.after or 0 for piece in evidence)
            if was - now >= 2 and now < was / 2:
                yield f"{tag} falls from {was:.3g} passes to {now:.3g} on {name}"
