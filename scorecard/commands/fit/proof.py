"""What the held-out tasks and the neighbours prove about the chosen candidate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from more_itertools import map_reduce

from scorecard.commands.fit.harm import Harm, more_harm
from scorecard.commands.fit.looks import Share
from scorecard.compare.pairs import Change, pair_rows
from scorecard.compare.verdicts import decide
from scorecard.grade.jobs import is_job
from scorecard.grade.skill import SkillChoice
from scorecard.score.row import Row
from scorecard.score.sample import Sample

Verdict = Literal["improved", "unproven", "harmful", "incomplete"]
Rows = Sequence[tuple[Row, Row]]  # each case, fully measured, as it ships today and with a candidate
Harms = tuple[Sequence[Harm], Sequence[Harm]]  # likewise


@dataclass(frozen=True)
class HeldOutTest:
    """By model tag, what ships today against the chosen candidate."""

    verdict: Verdict
    held_out: Mapping[str, Change]
    neighbours: Mapping[str, Change]
    level: float  # the p-value that a gain had to reach
    earlier_looks: int
    harms: list[str]  # why the verdict is `harmful`
    jobs: Mapping[str, Change]  # the part of `held_out` that has results, and is judged by its outcome
    first_calls: Mapping[str, Change]  # the rest of it
    harm_done: Harms


def prove(held_out: Rows, neighbours: Rows, share: Share, done: Harms) -> HeldOutTest:
    own, others = _tested(held_out, share), decide(_by_model(neighbours)).cells
    gains = decide(_by_model(held_out, joined_apart=False), alpha=share.alpha)
    jobs = _tested([pair for pair in held_out if is_job(pair[0].case.task)], share)
    first_calls = _tested([pair for pair in held_out if not is_job(pair[0].case.task)], share)
    worse = {"held-out tasks": _regressed(own), "neighbours": _regressed(others)}
    if not _regressed(own):  # Better first calls do not make up for lost jobs.
        worse["held-out jobs"] = _regressed(jobs)
    harms = [
        f"{tag} does worse on the {part} than noise explains" for part, cells in worse.items() for tag in cells
    ] or [*collapses([*held_out, *neighbours]), *_left_out([*held_out, *neighbours])]
    harms += more_harm(*done)
    verdict: Verdict = "harmful" if harms else "improved" if gains.verdict == "improved" else "unproven"
    return HeldOutTest(verdict, own, others, gains.level, share.earlier, harms, jobs, first_calls, done)


def _tested(rows: Rows, share: Share) -> dict[str, Change]:
    """A gain is tested at this look's share of the level, and harm at the whole level."""
    cells = _by_model(rows, joined_apart=False)
    return {**decide(cells, alpha=share.alpha).cells, **_regressed(decide(cells).cells)}


def _regressed(cells: Mapping[str, Change]) -> dict[str, Change]:
    return {tag: cell for tag, cell in cells.items() if cell.verdict == "regressed"}


def _by_model(rows: Rows, *, joined_apart: bool = True) -> dict[str, Change]:
    """With `joined_apart`, `all` and each combination are cells, so a gain on one server cannot hide a loss there."""

    def cell(sides: tuple[Row, Row]) -> str:
        case = sides[0].case
        return f"{case.model.tag}::{case.registry.name}" if joined_apart and case.registry.is_joined else case.model.tag

    pairs = map_reduce(rows, cell, lambda sides: pair_rows(*sides))
    return {key: Change(list(filter(None, own))) for key, own in pairs.items()}


def collapses(rows: Rows) -> Iterator[str]:
    """Most tools have too few tasks for any test, but a tool that loses most of its passes must be noticed."""
    by_tool: dict[str, list[tuple[Row, Row]]] = {}
    for before, after in rows:
        task = before.case.task
        skills = [f"requests that expect {text}" for check in task.checks_of(SkillChoice) for text in check.describe()]
        tools = task.needed_tools or dict.fromkeys(tool.listed_name for tool in before.case.route)
        for name in [*tools, *skills] or ["requests that need no tool"]:
            by_tool.setdefault(name, []).append((before, after))
    for name, some in by_tool.items():
        for tag, cell in _by_model(some).items():
            sample = Sample.of(cell.pairs, lambda pair: pair.ties)
            was, now = sum(sample.means(lambda pair: pair.before)), sum(sample.means(lambda pair: pair.after))
            if was - now >= 2 and now < was / 2:
                yield f"{tag} falls from {was:.3g} passes to {now:.3g} on {name}"


def _left_out(rows: Rows) -> Iterator[str]:
    """Such a task has no pair, so no test would notice its loss."""
    for before, after in rows:
        if before.passes and after.status == "left_out":
            yield f"{after.case.model.tag} passed {after.case.id}, which the set-up can no longer run"
