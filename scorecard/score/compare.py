"""Two scorecards, task by task: what flipped, what had changed, and whether it proves anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from scorecard.plan.counting import Status, shared_repeats, worst
from scorecard.records import Task
from scorecard.score.card import Graded, Row, Scorecard
from scorecard.score.changes import describe_parts, stale_since
from scorecard.score.statistics import ALPHA, fewest_flips, mean, sign_test, threshold

Outcome = Literal["regressed", "inconclusive", "improved", "unchanged"]
_GRAVITY: tuple[Outcome, ...] = ("regressed", "inconclusive", "improved", "unchanged")


@dataclass(frozen=True, slots=True)
class Pair:
    """A task's pass rate on both sides, over the repeats that both have."""

    task: str
    before: float
    after: float
    changed: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()


@dataclass
class CellChange:
    status: Status  # in the working tree
    pairs: list[Pair] = field(default_factory=list)
    not_comparable: dict[str, str] = field(default_factory=dict)  # by task id: why
    pending: list[str] = field(default_factory=list)  # what the working tree has changed and not yet measured
    verdict: Outcome = "unchanged"
    p_value: float = 1.0

    @property
    def worse(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.after < pair.before]

    @property
    def better(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.after > pair.before]

    @property
    def before(self) -> float | None:
        return mean(pair.before for pair in self.pairs)

    @property
    def after(self) -> float | None:
        return mean(pair.after for pair in self.pairs)


@dataclass(frozen=True)
class Comparison:
    verdict: Outcome
    cells: dict[str, CellChange]
    detectable: int  # the fewest tasks that would have to flip one way in a cell
    failed_gates: list[str]


def compare(base: Scorecard, head: Scorecard) -> Comparison:
    old, new = ({key: {row.case.id: row for row in rows} for key, rows in card.suites.items()} for card in (base, head))
    cells = {}
    for key, rows in new.items():
        # A cell that neither side has measured says nothing about the change.
        if any(row.graded for row in (*rows.values(), *old.get(key, {}).values())):
            cells[key] = _compare_cell(old.get(key, {}), rows)
    level = decide(list(cells.values()))
    cap = head.project.settings.gates.max_newly_failing
    newly_failing = {key: sum(p.before >= 0.5 > p.after for p in cell.pairs) for key, cell in cells.items()}
    gates = [
        f"max_newly_failing: {key} has {number} newly failing, more than {cap}"
        for key, number in newly_failing.items()
        if cap is not None and number > cap
    ]
    return Comparison(overall(list(cells.values())), cells, fewest_flips(level), gates)


def decide(cells: Sequence[CellChange]) -> float:
    """Gives each cell its verdict and p-value, and returns the level that they were tested at."""
    counts = [(len(cell.worse), len(cell.better)) for cell in cells]
    level = threshold([worse + better for worse, better in counts]) if cells else ALPHA
    for cell, (worse, better) in zip(cells, counts, strict=True):
        cell.p_value = sign_test(max(worse, better), min(worse, better))
        if cell.status != "ok":
            cell.verdict = "inconclusive"
        elif cell.p_value <= level:
            cell.verdict = "regressed" if worse > better else "improved"
        else:
            cell.verdict = "inconclusive" if worse or better else "unchanged"
    return level


def overall(cells: Sequence[CellChange]) -> Outcome:
    """A proven regression outranks every other verdict. A proven gain outranks noise only if every cell is measured."""
    verdicts = {cell.verdict for cell in cells}
    if "improved" in verdicts and all(cell.status == "ok" for cell in cells):
        verdicts.discard("inconclusive")
    if cells and not any(cell.pairs for cell in cells):
        verdicts.add("inconclusive")
    return min(verdicts, key=_GRAVITY.index, default="unchanged")


def _compare_cell(old: dict[str, Row], new: dict[str, Row]) -> CellChange:
    cell = CellChange(worst(row.status for row in new.values()))
    pending: dict[str, None] = {}
    for id, after in new.items():
        before = old.get(id)
        pending |= dict.fromkeys(stale_since(after))
        if after.status == "missing":
            pending["new task" if before is None else "unmeasured task"] = None
        if before is None or not before.graded:
            cell.not_comparable[id] = "new task" if before is None else "not measured in the base"
        elif before.graded[0].trial.inputs.prompt != after.case.inputs.prompt:
            cell.not_comparable[id] = "prompt changed"
        elif _expectations(before.case.task) != _expectations(after.case.task):
            cell.not_comparable[id] = "expectation changed"
        elif after.status == "ok" and (pair := pair_rows(before, after)):
            cell.pairs.append(pair)
    cell.not_comparable |= {id: "removed" for id in old if id not in new}
    cell.pending = list(pending)
    return cell


def pair_rows(before: Row, after: Row) -> Pair | None:
    """None if the two rows have no decided repeat in common."""
    sides = [[graded for graded in row.graded if not graded.verdict.undecided] for row in (before, after)]
    repeats = shared_repeats(*([graded.trial for graded in side] for side in sides))
    if not repeats:
        return None
    old, new = ([graded for graded in side if graded.trial.repeat in repeats] for side in sides)
    was, now = (sum(graded.verdict.passed for graded in side) / len(repeats) for side in (old, new))
    return Pair(after.case.id, was, now, _changes(old[0], new[0]) if was != now else (), tuple(after.codes))


def _expectations(task: Task) -> list[object]:
    return [check.meaning for check in task.checks if check.meaning is not None]


def _changes(before: Graded, after: Graded) -> tuple[str, ...]:
    parts, old, new = before.trial.inputs.changed_in(after.trial.inputs), before.trial.engine, after.trial.engine
    if old.digest != new.digest and "model" not in parts:
        parts.append("model")
    if old.name != new.name:
        parts.append("engine")
    return tuple(describe_parts(parts, before.registry, after.registry))
