"""Two scorecards, task by task: what flipped, what had changed, and whether it proves anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from scorecard.jsontext import dump
from scorecard.plan.trial_index import Status, changed_inputs, worst
from scorecard.records.registry import Registry
from scorecard.records.task import Task
from scorecard.score.card import Graded, Row, Scorecard
from scorecard.score.statistics import ALPHA, fewest_flips, mean, sign_test, threshold

Outcome = Literal["regressed", "inconclusive", "improved", "unchanged"]
_GRAVITY: tuple[Outcome, ...] = ("regressed", "inconclusive", "improved", "unchanged")
SCENARIOS = "(scenarios)"  # a model's scenarios are tested together, as one more cell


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
    old, new = _by_cell(base), _by_cell(head)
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
    """A proven regression outranks everything; a proven gain outranks noise, but not a cell left unmeasured."""
    verdicts = {cell.verdict for cell in cells}
    if "improved" in verdicts and all(cell.status == "ok" for cell in cells):
        verdicts.discard("inconclusive")
    if cells and not any(cell.pairs for cell in cells):
        verdicts.add("inconclusive")
    return min(verdicts, key=_GRAVITY.index, default="unchanged")


def pair_rows(before: Row, after: Row) -> Pair | None:
    """Only shared repeats count: against one repeat, five would show a flaky task as a steady loss."""
    old = {graded.trial.repeat: graded for graded in before.graded if not graded.verdict.undecided}
    shared = [(old[g.trial.repeat], g) for g in after.graded if g.trial.repeat in old and not g.verdict.undecided]
    if not shared:
        return None
    was, now = (sum(graded.verdict.passed for graded in side) / len(shared) for side in zip(*shared, strict=True))
    changed = tuple(_changes(*shared[0])) if was != now else ()
    return Pair(after.case.id, was, now, changed, tuple(after.codes))


def _by_cell(card: Scorecard) -> dict[str, dict[str, Row]]:
    cells = {cell.key: {row.case.id: row for row in cell.rows} for cell in card.cells.values()}
    for (tag, id), row in card.scenarios.items():
        cells.setdefault(f"{tag}::{SCENARIOS}", {})[id] = row
    return cells


def _compare_cell(old: dict[str, Row], new: dict[str, Row]) -> CellChange:
    cell = CellChange(worst(row.status for row in new.values()))
    pending: dict[str, None] = {}
    for id, after in new.items():
        before = old.get(id)
        if after.status == "stale" and after.graded:
            last, case = after.graded[0], after.case
            parts = changed_inputs(last.trial.inputs, case.inputs)
            pending |= dict.fromkeys(describe_changes(parts, last.registry, case.registry))
        elif after.status == "missing":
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


def _expectations(task: Task) -> object:
    # As JSON, because Python takes true for 1.
    route = [(call.tool, dump(dict(sorted(call.args.items())))) for call in task.calls or ()]
    limits = (task.calls is None, task.any_call, task.ordered, set(task.allow_tools), set(task.forbid_tools))
    outcome = (
        set(task.required_tools),
        task.goal_keywords,
        task.answer_excludes,
        task.answer_rules_out,
        task.state,
    )
    return route, limits, outcome


def _changes(before: Graded, after: Graded) -> Iterator[str]:
    parts = changed_inputs(before.trial.inputs, after.trial.inputs)
    if before.trial.engine.digest != after.trial.engine.digest and "model" not in parts:
        parts.append("model")
    yield from describe_changes(parts, before.registry, after.registry) if parts else ()
    if before.trial.engine.name != after.trial.engine.name:
        yield "engine"


def describe_changes(parts: Sequence[str], old: Registry, new: Registry) -> Iterator[str]:
    """Names what made a trial stale. Where no input changed, it was the model's digest."""
    for part in parts or ["model digest"]:
        if part == "tools":
            yield from tool_changes(old, new) if new.listed else ["the lock, which lacks a server's tools"]
        else:
            yield {"setup": "mocks, fixture or server files", "instructions": "server instructions"}.get(part, part)


@lru_cache(maxsize=64)
def tool_changes(old: Registry, new: Registry) -> tuple[str, ...]:
    changes = [f"tool {name} removed" for name in old.by_name if name not in new.by_name]
    for name, tool in new.by_name.items():
        if (was := old.by_name.get(name)) is None:
            changes.append(f"tool {name} added")
            continue
        changes += [f"description of {name}"] if was.description != tool.description else []
        changes += [f"schema of {name}"] if dump(was.parameters) != dump(tool.parameters) else []
    return tuple(changes) or ("order of tools",)
