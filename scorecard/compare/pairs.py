"""One task on both sides, and a group of such tasks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from scorecard.compare.changes import changes_between, name_skill_edits, stale_since
from scorecard.compare.partners import why_incomparable
from scorecard.compare.rounding import differ_by_rounding
from scorecard.grade.skill import SkillChoice
from scorecard.plan.cases import Case
from scorecard.plan.counting import Status, worst
from scorecard.score.row import Graded, Row
from scorecard.score.sample import Sample, Ties, behind_rates, ties_of, weights_of
from scorecard.score.statistics import mean

Verdict = Literal["regressed", "inconclusive", "improved", "unchanged"]


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    """A task's pass rate on both sides, over the repeats that both have."""

    task: str
    before: float
    after: float
    ties: Ties  # what it shares with pairs of the same request; the first value names the task
    tag: str = ""
    weights: Ties = ("",)  # what it shares with pairs of a related model
    tools: tuple[tuple[str, str], ...] = ()  # the keys of the tools that the task needs
    changed: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    example: tuple[Graded, Graded] | None = None  # for a flip, a repeat that shows it

    @property
    def gain(self) -> float:
        return self.after - self.before


class Whole(NamedTuple):
    """One side's rate over all its tasks, paired or not."""

    rate: float | None
    measured: int  # the tasks that are behind the rate
    tasks: int


@dataclass(frozen=True)
class Change:
    """What happened to a group of tasks, such as a cell. `verdicts.decide` returns it with its last three fields."""

    pairs: Sequence[Pair] = ()
    status: Status = "ok"  # on the new side
    not_comparable: Mapping[str, str] = field(default_factory=dict)  # by task id: why it has no pair
    pending: Sequence[str] = ()  # what the new side has changed and not yet measured
    unpaired: tuple[Sequence[float], Sequence[float]] = ((), ())  # each side's rates of the evidence without a partner
    whole: tuple[Whole, Whole] | None = None  # Without this, the pairs are all that there is.
    broken: str | None = None  # why the set-up, which could run these tasks before, cannot run them any more
    verdict: Verdict = "inconclusive"
    p_value: float = 1.0
    test: str = "paired"  # the test that gave the p-value

    @property
    def worse(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gain < 0]

    @property
    def better(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gain > 0]

    @property
    def before(self) -> float | None:
        return self.whole[0].rate if self.whole else mean(pair.before for pair in self.pairs)

    @property
    def after(self) -> float | None:
        return self.whole[1].rate if self.whole else mean(pair.after for pair in self.pairs)

    @property
    def gain(self) -> float:
        """How far the rate rose: that of the pairs, or that of all the tasks if it rose less."""
        return min(mean(pair.gain for pair in self.pairs) or 0.0, (self.after or 0.0) - (self.before or 0.0))

    @property
    def is_unshipped_gain(self) -> bool:
        """Whether the rate rose with an edit to what the client sends, which no server can ship."""
        return self.gain > 0 and any({"system", "history"} & {*pair.changed} for pair in self.better)


def change_of(old: Sequence[Row], new: Sequence[Row], partners: Mapping[Case, Row], biased: Collection[Case]) -> Change:
    """The rows of the old side are the partners of the new rows, and the tasks that are gone.

    A stale row of the old side counts by its last measured trials. A stale row of the new side does not count, and
    nor does a `biased` case on either side.
    """
    kept = {partners[row.case].case for row in new if row.case in partners}
    lost, gained, pairs = [row for row in old if row.case not in kept], list[Row](), list[Pair]()
    why_not = {row.case.id: "removed" for row in lost}
    for after in new:
        before, id = partners.get(after.case), after.case.id
        if before is None:
            why_not[id] = "new task"
            gained.append(after)
        elif why := why_incomparable(before.case, after.case):
            why_not[id] = why
            # The same reply under a corrected expectation is no fall.
            if before.trials[:1] != after.trials[:1]:
                lost.append(before)
                gained.append(after)
        elif before.status == after.status == "left_out":
            continue
        elif after.status == "left_out":
            why_not[id] = "left out"
        elif not _is_measured(before):
            why_not[id] = "not measured in the base"
        elif before.case in biased or after.case in biased:
            why_not[id] = "chosen by a cross-check"
        elif after.status != "stale" and _is_measured(after) and (pair := pair_rows(before, after)):
            pairs.append(pair)
        elif after.status == "ok":
            why_not[id] = "no repeat is decided on both sides"
    gained = [row for row in gained if row.status != "stale"]
    is_stale = any(row.status == "stale" for row in new)
    return Change(
        pairs,
        worst(row.status for row in new),
        why_not,
        list(dict.fromkeys(change for row in new for change in _pending(partners.get(row.case), row))),
        _unpaired_rates(([row for row in side if row.case not in biased] for side in (lost, gained)), pairs, partners),
        (_whole(old), Whole(None, 0, len(new)) if is_stale else _whole(new)),
        _why_broken(old, new, partners),
    )


def pair_rows(before: Row, after: Row) -> Pair | None:
    """Only the repeats that both have count, since five repeats against one would show a flaky task as a loss."""
    sides, case = [{graded.trial.repeat: graded for graded in _decided(row)} for row in (before, after)], after.case
    if not (repeats := sorted(sides[0].keys() & sides[1].keys())):
        return None
    old, new = ([side[repeat] for repeat in repeats] for side in sides)
    old = [b if differ_by_rounding(a.trial, b.trial) else a for a, b in zip(old, new, strict=True)]
    was, now = (sum(graded.grade.passed for graded in side) / len(repeats) for side in (old, new))
    # The base's families decide, so that a change cannot label its own damage as one piece of evidence.
    ties = *ties_of(before.case), old[0].trial.fingerprint, case.fingerprint
    tools = [tool.key for tool in case.tools(*case.task.needed_tools)]
    tools += [("skill", check.name) for check in case.task.checks_of(SkillChoice) if check.name]
    pair = Pair(case.id, was, now, ties, case.model.tag, weights_of(case.model, after.trials), tuple(tools))
    if was == now:
        return pair
    example = (
        next(graded for graded in old if graded.grade.passed == (was > now)),
        next(graded for graded in new if graded.grade.passed == (now > was)),
    )
    changed = name_skill_edits(changes_between(*example), before, case)
    return replace(pair, changed=tuple(changed), codes=tuple(after.codes), example=example)


def _pending(before: Row | None, after: Row) -> list[str]:
    if after.status == "missing":
        return ["unmeasured task" if before else "new task"]
    changes = stale_since(after)
    return name_skill_edits(changes, before, after.case) if before and changes else changes


def _unpaired_rates(
    rows: Iterable[list[Row]], pairs: list[Pair], partners: Mapping[Case, Row]
) -> tuple[list[float], list[float]]:
    """Every task gives equally many repeats, and evidence that a pair already holds is left out."""

    def ties(row: Row) -> Ties:
        return *ties_of(partners.get(row.case, row).case), row.case.fingerprint

    def rate(row: Row) -> float | None:
        return mean(graded.grade.passed for graded in _decided(row)[:repeats])

    held = {tie for pair in pairs for tie in pair.ties}
    sides = [[row for row in side if _is_measured(row) and held.isdisjoint(ties(row))] for side in rows]
    repeats = min((row.decided for side in sides for row in side), default=0)
    old, new = (Sample.of(side, ties).means(rate) for side in sides)
    return old, new


def _why_broken(old: Sequence[Row], new: Sequence[Row], partners: Mapping[Case, Row]) -> str | None:
    was_usable = _whole(old).rate is not None
    for row in new:
        before = partners.get(row.case)
        if row.status == "unusable" and (was_usable or (before and _is_measured(before))):
            return next((fault.message for fault in row.faults), "the set-up cannot run it")
        if row.left_out_by and before and _is_measured(before) and before.passes:
            return f"{row.case.id} passed in the base and is left out: {row.left_out_by.message}"
    return None


def _is_measured(row: Row) -> bool:
    return row.status not in ("unusable", "left_out") and row.decided > 0


def _decided(row: Row) -> list[Graded]:
    return [graded for graded in row.graded if not graded.grade.undecided]


def _whole(rows: Sequence[Row]) -> Whole:
    counted = behind_rates(rows) if all(row.status != "unusable" for row in rows) else []
    rates = [row.pass_rate for row in counted if row.pass_rate is not None]
    return Whole(mean(rates), len(rates), len(rows))
