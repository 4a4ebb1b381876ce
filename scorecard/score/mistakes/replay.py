"""Tries the edit that a finding suggests on the stored calls, so that only an edit that gains is ever printed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from more_itertools import map_reduce

from scorecard.adapter.calls import read_call
from scorecard.grade import grade
from scorecard.jsontext import dump
from scorecard.plan.cases import registry_for
from scorecard.records import Call, Registry
from scorecard.records.overrides import as_overrides
from scorecard.records.registry import ENGINE_SAFE_NAME
from scorecard.records.schema import ABSENT
from scorecard.score.card import Scorecard, suite_of
from scorecard.score.mistakes import once_each
from scorecard.score.mistakes.findings import Finding
from scorecard.score.row import Graded, Row
from scorecard.secrets import without_private

Edit = dict[str, Any]  # overrides as a user writes them: by server, and then by tool


@dataclass(frozen=True, slots=True)
class Replay:
    """What an edit would do if each model made the same calls again. A task counts once for each model."""

    edit: Edit
    mends: list[Row]
    breaks: list[Row]  # A task that passed, and whose calls would now get other results, is taken to break.


def checked_edit(finding: Finding, card: Scorecard) -> Replay | None:
    """The edit that gains the most. It has to mend more tasks than it breaks, and to lower no model's figure."""
    replays = (replay for edit in _edits(finding, card) if (replay := _replay(edit, card)))
    return max(replays, key=lambda replay: len(replay.mends) - len(replay.breaks), default=None)


def _edits(finding: Finding, card: Scorecard) -> Iterator[Edit]:
    """Only these habits have an edit whose effect does not depend on what the model makes of new words."""
    example, mistakes = finding.example, finding.mistakes
    tools, tried = finding.tools, _commonest([mistake.tried_name for mistake in mistakes])
    is_name = isinstance(tried, str) and ENGINE_SAFE_NAME.fullmatch(tried)
    if example.unseen or finding.is_of_jobs:
        return
    if finding.habit == "invented_tool" and is_name:
        change, tools = {"name": tried}, finding.wanted[:1]
    elif finding.habit == "invented_argument":
        change = {"arguments": {example.argument: {"hide": True}}}
    elif finding.habit == "misnamed_argument" and is_name:
        change = {"arguments": {example.argument: {"name": tried}}}
    elif finding.habit == "missing_argument" and (usual := _commonest([m.right_value for m in mistakes])) is not None:
        # Overrides are shipped to others, and a default that one task alone expects would only fit that task.
        tasks = {mistake.row.case.task.key for mistake in mistakes if mistake.right_value == usual}
        if len(tasks) < 2 or without_private(dump(usual)) != dump(usual):
            return
        change = {"arguments": {example.argument: {"default": usual}}}
    else:
        return
    # No override reaches the tools that a task brings along itself.
    listed = {tool.key for tool in card.plan.tools}
    tools = [tool for tool in tools if tool.key in listed]
    for some in [tools, *([tool] for tool in tools if tools[1:])] if tools else ():
        yield {some[0].server: {tool.listed_name: change for tool in some}}


def _commonest(values: list[Any]) -> Any:
    known = {dump(value): value for value in values if value is not None and value is not ABSENT}
    times = Counter(dump(value) for value in values if value is not None and value is not ABSENT)
    return known[times.most_common(1)[0][0]] if times else None


def _replay(edit: Edit, card: Scorecard) -> Replay | None:
    """None unless the edit fits, and gains."""
    ((server, entries),) = edit.items()
    try:
        edited = as_overrides({server: _merged(card.project.overrides_of(server).written, entries)})
    except ValueError:
        return None
    plan = card.plan.with_overrides({**card.project.overrides, **edited})
    if plan.unfit_overrides:
        return None
    changes: list[tuple[Row, float]] = []
    touched = {column: _touched(card.plan.registries[column], new) for column, new in plan.registries.items()}
    for row in card.suite_rows:
        case = row.case
        if row.status != "ok" or case.task.setup.tools is not None:
            continue
        names = touched.get(case.registry.name, set())
        if trials := [g for g in row.graded if any(call.name in names for call in g.trial.transcript.calls)]:
            registry = registry_for(case.task, case.registry.name, plan.registries)
            if change := sum(replayed_change(graded, row, registry) for graded in trials):
                changes.append((row, change / len(row.graded)))
    mends, breaks = (once_each(row for row, change in changes if change * sign > 0) for sign in (1, -1))
    by_figure = map_reduce(changes, lambda entry: suite_of(entry[0].case), lambda entry: entry[1], sum)
    return Replay(edit, mends, breaks) if len(mends) > len(breaks) and min(by_figure.values()) > -1e-9 else None


def _touched(old: Registry, new: Registry) -> set[str]:
    """The names under which a call would no longer do the same. Only trials with such a call are graded again."""
    before, after = old.by_shown_name, new.by_shown_name
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def _merged(written: dict[str, Any], edit: dict[str, Any]) -> dict[str, Any]:
    inner = {key: _merged(written[key], edit[key]) for key in edit if isinstance(written.get(key), dict)}
    return written | edit | inner


def replayed_change(graded: Graded, row: Row, registry: Registry) -> int:
    """1 if the trial would now pass, -1 if it would no longer pass or might not, and else 0."""
    transcript = graded.trial.transcript
    turns = [replace(turn, calls=tuple(_as_offered(c, registry) for c in turn.calls)) for turn in transcript.turns]
    altered = [
        turn
        for old, turn in zip(transcript.turns, turns, strict=True)
        if [read_call(c, graded.registry) for c in old.calls] != [read_call(c, registry) for c in turn.calls]
    ]
    if not altered:
        return 0
    if row.case.task.setup.max_turns > 1 and any(turn.results for turn in altered):
        return -graded.grade.passed
    dismissed = graded.opinion.dismissed if graded.opinion else None
    return (
        grade(row.case.task, registry, replace(transcript, turns=tuple(turns)), dismissed).passed - graded.grade.passed
    )


def _as_offered(call: Call, registry: Registry) -> Call:
    """A model does not send an argument that it no longer sees."""
    tool = registry.by_shown_name.get(call.name)
    try:
        given = call.parsed()
    except ValueError:
        return call
    hidden = tool.face.withheld if tool and tool.face else ()
    return (
        replace(call, arguments=dump({name: given[name] for name in given if name not in hidden})) if hidden else call
    )
