"""Two scorecards, task by task: what flipped, and what had changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from scorecard.compare.changes import describe_parts, stale_since
from scorecard.compare.edits import Edit, edits_between, name_skill_edits
from scorecard.compare.gates import newly_failed_gates
from scorecard.compare.partners import match_cells, match_rows, why_incomparable
from scorecard.compare.verdicts import CellChange, Pair, Verdict, Whole, decide, overall
from scorecard.grade.skill import SkillChoice
from scorecard.plan.cases import Case
from scorecard.plan.counting import shared_repeats, worst
from scorecard.records import Trial
from scorecard.score.card import Scorecard
from scorecard.score.row import Graded, Row
from scorecard.score.sample import Sample, behind_rates, is_representative, ties_of
from scorecard.score.statistics import fewest_flips, mean


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    cells: dict[str, CellChange]
    detectable: int  # the fewest tasks that would have to flip one way in a cell
    failed_gates: list[str] = field(default_factory=list)
    tools: dict[str, CellChange] = field(default_factory=dict)  # each tool whose tasks flipped on several models
    edits: dict[Edit, list[tuple[str, Pair]]] = field(default_factory=dict)  # the flips that met each, with their cells
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # by a cell's key: its former key
    servers_down: Mapping[str, str] = field(default_factory=dict)  # by server: why it did not start


def compare(base: Scorecard, head: Scorecard) -> Comparison:
    old, new = base.suites, head.suites
    former = match_cells(old, new)
    cells: dict[str, CellChange] = {}
    edits: dict[Edit, list[tuple[str, Pair]]] = {}
    for key, rows in new.items():
        before = old[former[key]] if key in former else []
        # A cell that both sides lack figures for says nothing about the change.
        if key not in former or any(row.graded for row in (*rows, *before)):
            partners = match_rows(before, rows)
            cells[key] = compare_cell(before, rows, partners)
            flips = {pair.task: pair for pair in (*cells[key].worse, *cells[key].better)}
            for case, row in partners.items():
                for edit in edits_between(row.case, case):
                    edits.setdefault(edit, []).extend([(key, flips[case.id])] if case.id in flips else [])
    tools = across_models((new[key][0].case.model.tag, pair) for key, cell in cells.items() for pair in cell.pairs)
    level = decide(tested := [*cells.values(), *tools.values()])
    removed = [key for key in old if key not in former.values()]
    return Comparison(
        overall(tested, complete=bool(cells) and not (removed or head.plan.down)),
        cells,
        fewest_flips(level),
        newly_failed_gates(base, head, former, cells),
        tools,
        edits,
        added=[key for key in new if key not in former],
        removed=removed,
        renamed={key: was for key, was in former.items() if key != was},
        servers_down=head.plan.down,
    )


def across_models(pairs: Iterable[tuple[str, Pair]]) -> dict[str, CellChange]:
    """Each pair comes with its model's tag. A tool with few tasks can break everywhere and prove it in no one cell."""
    tools: dict[str, CellChange] = {}
    flipped_on: dict[str, set[str]] = {}
    for tag, pair in pairs:
        for name in [f"{tool} ({server})" for server, tool in pair.tools] or ["(no tool)"]:
            tools.setdefault(name, CellChange("ok")).pairs.append(pair)
            flipped_on.setdefault(name, set()).update([tag] if pair.before != pair.after else [])
    return {name: change for name, change in tools.items() if len(flipped_on[name]) > 1}


def compare_cell(old: Sequence[Row], new: Sequence[Row], partners: Mapping[Case, Row]) -> CellChange:
    """A stale row of the old side counts by its last measured trials. A stale row of the new side does not count."""
    now = _whole(new)._replace(rate=None) if any(row.status == "stale" for row in new) else _whole(new)
    cell = CellChange(worst(row.status for row in new), whole=(_whole(old), now))
    kept, pending = {row.case for row in partners.values()}, list[str]()
    lost, gained = [row for row in old if row.case not in kept], list[Row]()
    cell.not_comparable = {row.case.id: "removed" for row in lost}
    for after in new:
        before, id = partners.get(after.case), after.case.id
        if changes := stale_since(after):
            pending += name_skill_edits(changes, before, after.case) if before else changes
        if after.status == "missing":
            pending.append("new task" if before is None else "unmeasured task")
        if before is None:
            cell.not_comparable[id] = "new task"
            gained.append(after)
        elif why := why_incomparable(before.case, after.case):
            cell.not_comparable[id] = why
            # The same reply under a corrected expectation is no fall.
            if before.trials[:1] != after.trials[:1]:
                lost.append(before)
                gained.append(after)
        elif not _is_measured(before):
            cell.not_comparable[id] = "not measured in the base"
        elif after.status != "stale" and _is_measured(after) and (pair := pair_rows(before, after)):
            cell.pairs.append(pair)
        elif after.status == "ok":
            cell.not_comparable[id] = "no repeat is decided on both sides"
    cell.pending = list(dict.fromkeys(pending))
    cell.broken = _why_broken(old, new, partners)
    if all(is_representative(_trials(rows), complete=all(r.status == "ok" for r in rows)) for rows in (old, new)):
        cell.unpaired = _unpaired_rates(lost, [row for row in gained if row.status != "stale"], cell.pairs)
    return cell


def pair_rows(before: Row, after: Row) -> Pair | None:
    """None if the two rows have no decided repeat in common."""
    sides, case = [_decided(before), _decided(after)], after.case
    repeats = shared_repeats(*([graded.trial for graded in side] for side in sides))
    if not repeats:
        return None
    old, new = ([graded for graded in side if graded.trial.repeat in repeats] for side in sides)
    was, now = (sum(graded.grade.passed for graded in side) / len(repeats) for side in (old, new))
    ties, tools = (*ties_of(case), old[0].trial.fingerprint), tuple(t.key for t in case.tools(*case.task.needed_tools))
    tools += tuple(("skill", check.name) for check in case.task.checks_of(SkillChoice) if check.name)
    if was == now:
        return Pair(case.id, was, now, ties=ties, tools=tools)
    shown = (
        next(graded for graded in old if graded.grade.passed == (was > now)),
        next(graded for graded in new if graded.grade.passed == (now > was)),
    )
    changes = tuple(name_skill_edits(_changes(*shown), before, case))
    return Pair(case.id, was, now, changes, tuple(after.codes), ties, tools, shown)


def _unpaired_rates(lost: list[Row], gained: list[Row], pairs: list[Pair]) -> tuple[list[float], list[float]]:
    """Every task gives equally many repeats, and evidence that a pair already holds is left out."""
    held = {tie for pair in pairs for tie in pair.ties} if lost and gained else set()
    sides = [[r for r in side if _is_measured(r) and held.isdisjoint(ties_of(r.case))] for side in (lost, gained)]
    repeats = min((row.decided for side in sides for row in side), default=0)
    old, new = (
        [
            mean(graded.grade.passed for row in piece for graded in _decided(row)[:repeats]) or 0.0
            for piece in Sample.of(side, lambda row: ties_of(row.case)).units
        ]
        for side in sides
    )
    return old, new


def _why_broken(old: Sequence[Row], new: Sequence[Row], partners: Mapping[Case, Row]) -> str | None:
    was_usable = _whole(old).rate is not None
    for row in new:
        if row.status == "unusable" and (was_usable or (row.case in partners and _is_measured(partners[row.case]))):
            return next((fault.message for fault in row.faults), "the set-up cannot run it")
    return None


def _is_measured(row: Row) -> bool:
    """A stale row may hold replies to another prompt, which say nothing about its task."""
    return row.status != "unusable" and any(g.trial.inputs.prompt == row.case.inputs.prompt for g in _decided(row))


def _decided(row: Row) -> list[Graded]:
    return [graded for graded in row.graded if not graded.grade.undecided]


def _trials(rows: Sequence[Row]) -> Iterable[Trial]:
    return (trial for row in rows for trial in row.trials)


def _whole(rows: Sequence[Row]) -> Whole:
    counted = behind_rates(rows) if all(row.status != "unusable" for row in rows) else []
    rates = [row.pass_rate for row in counted if row.pass_rate is not None]
    return Whole(mean(rates), len(rates), len(rows))


def _changes(before: Graded, after: Graded) -> tuple[str, ...]:
    parts, old, new = before.trial.inputs.changed_in(after.trial.inputs), before.trial.engine, after.trial.engine
    if old.digest != new.digest and "model" not in parts:
        parts.append("model")
    if old.name != new.name:
        parts.append("engine")
    # Paired tasks ask the same, so only the rest of their history can differ.
    return tuple(describe_parts(["history" if p == "prompt" else p for p in parts], before.registry, after.registry))
