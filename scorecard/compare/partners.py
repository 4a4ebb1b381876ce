"""Finds each cell's and each task's counterpart on the other side of a comparison, whatever was renamed."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from more_itertools import map_reduce

from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.score.row import Row

Suites = Mapping[str, Sequence[Row]]


def match_cells(old: Suites, new: Suites) -> dict[str, str]:
    """The old key of each new cell. A renamed model, server or file is known by the tasks that its cell has kept."""
    found = {key: key for key in new if key in old}
    gone = {key: _names(rows) for key, rows in old.items() if key not in new}
    come = {key: _names(rows) for key, rows in new.items() if key not in old}
    candidates = [
        (len(come[key] & gone[was]), _likeness(old[was][0].case, new[key][0].case), key, was)
        for key in come
        for was in gone
    ]
    for shared, likeness, key, was in sorted(candidates, reverse=True):
        if shared and any(likeness[:2]) and key not in found and was not in found.values():
            found[key] = was
    return found


def _names(rows: Sequence[Row]) -> set[Hashable]:
    return {name for row in rows for name in (row.case.id, asked(row.case))}


def _likeness(old: Case, new: Case) -> tuple[bool, ...]:
    """The first two values say whether the model is the same."""
    same_weights = (old.model.local or old.model.id) == (new.model.local or new.model.id)
    same_column = old.registry.name == new.registry.name
    return old.model.tag == new.model.tag, same_weights, old.inputs.model == new.inputs.model, same_column


def match_rows(old: Sequence[Row], new: Sequence[Row]) -> dict[Case, Row]:
    """The old row of each new case that has one. The surest kind of match is made first."""
    keys: tuple[Callable[[Case], Hashable], ...] = (
        lambda case: (case.id, asked(case)),
        lambda case: (asked(case), case.task.home, case.inputs.setup, case.inputs.skill, *case.task.expectations),
        lambda case: (asked(case), *case.task.expectations),
        lambda case: (asked(case), case.task.home),
        asked,
        lambda case: case.id,
    )
    found: dict[Case, Row] = {}
    for key in keys:
        taken = {row.case for row in found.values()}
        free = map_reduce((row for row in old if row.case not in taken), lambda row: key(row.case))  # noqa: B023
        for row in new if free else ():
            if row.case not in found and (candidates := free.get(key(row.case))):
                found[row.case] = candidates.pop(0)
    return found


def asked(case: Case) -> Hashable:
    """What the user says. A system message or an earlier call in the history is part of the set-up under test."""
    setup = case.task.setup
    earlier = (dump(message.get("content")) for message in setup.history if message["role"] == "user")
    return *earlier, setup.images, *(step.prompt for step in case.task.steps)


def why_incomparable(old: Case, new: Case) -> str | None:
    """An expectation has to follow a tool that is renamed or gets another schema, and is then still the same task."""
    if asked(old) != asked(new):
        return "prompt changed"
    if _meaning(old) == _meaning(new):
        return None
    named = old.tools(*(name for check in old.task.checks for name, _ in check.named_tools()))
    now = {(tool.name, dump(tool.parameters)) for tool in new.tools(*(tool.listed_name for tool in named))}
    return "expectation changed" if all((tool.name, dump(tool.parameters)) in now for tool in named) else None


def _meaning(case: Case) -> list[list[object]]:
    return [[check.meaning for check in step.checks if check.meaning is not None] for step in case.task.steps]
