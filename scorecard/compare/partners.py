"""Finds each task's earlier self in the whole project, wherever it has moved and whatever was renamed."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from more_itertools import map_reduce

from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.records import ALL
from scorecard.score.card import Scorecard, suite_of
from scorecard.score.row import Row

Key = Callable[[Case], Hashable]

# The ways to know a task again, the surest first.
_SAME_TASK: tuple[Key, ...] = (
    lambda case: (case.id, asked(case)),
    lambda case: (asked(case), case.task.home, case.inputs.setup, case.inputs.skill, *case.task.expectations),
    lambda case: (asked(case), *case.task.expectations),
    lambda case: (asked(case), case.task.home),
    lambda case: asked(case),
)


@dataclass(frozen=True)
class Partners:
    """Cells go by their keys on the new side, and a model's scenarios are one cell."""

    rows: Mapping[Case, Row]  # the old row of each new case that has one
    cells: Mapping[str, str]  # the old key of each cell that has one
    lost: Mapping[str, Sequence[Row]]  # by cell: its old rows that have no partner anywhere
    earlier: Mapping[str, Sequence[Row]]  # by cell: the partners of its rows, and the rows that it has lost


def find_partners(base: Scorecard, head: Scorecard) -> Partners:
    old, new = (map_reduce(card.suite_rows, lambda row: row.case.model.tag) for card in (base, head))
    rows: dict[Case, Row] = {}
    for tag, was in _match_models(old, new).items():
        rows |= _match_rows(old[was], [row.case for row in new[tag]])
    cells = {key: key for key in head.suites if key in base.suites}
    # A cell with a new name is the successor of the vanished cell from which it has the most tasks.
    for (key, was), _ in Counter((suite_of(case), suite_of(row.case)) for case, row in rows.items()).most_common():
        if key not in cells and was not in cells.values():
            cells[key] = was
    taken, lost, earlier = {row.case for row in rows.values()}, {}, {}
    for key, own in head.suites.items():
        lost[key] = [row for row in base.suites.get(cells.get(key, ""), ()) if row.case not in taken]
        earlier[key] = [*(rows[row.case] for row in own if row.case in rows), *lost[key]]
    return Partners(rows, cells, lost, earlier)


def _match_models(old: Mapping[str, Sequence[Row]], new: Mapping[str, Sequence[Row]]) -> dict[str, str]:
    """The old tag of each new one. A model with another tag is known by its settings, or else by its weights."""
    found = {tag: tag for tag in new if tag in old}
    keys: tuple[Key, ...] = (lambda case: case.inputs.model, lambda case: case.model.local or case.model.id)
    for key, tag, was in product(keys, new, old):
        if tag not in found and was not in found.values() and key(old[was][0].case) == key(new[tag][0].case):
            found[tag] = was
    return found


def _match_rows(old: Sequence[Row], new: Sequence[Case]) -> dict[Case, Row]:
    """A task is sought in its own cell first, then in columns of the same kind, and then anywhere."""
    kept = {_column(row.case) for row in old} & set(map(_column, new))
    places: tuple[Key, ...] = (_column, _kind_of_column, lambda case: None)
    # Only its id is left of a task that was reworded, and an id means something only in a cell or its successor.
    reworded: tuple[Key, Key] = (
        lambda c: _column(c) if _column(c) in kept else _kind_of_column(c),
        lambda case: case.id,
    )
    found: dict[Case, Row] = {}
    for place, key in (*product(places, _SAME_TASK), reworded):
        taken = {row.case for row in found.values()}
        free = map_reduce((r for r in old if r.case not in taken), lambda r: (place(r.case), key(r.case)))  # noqa: B023
        for case in new if free else ():
            if case not in found and (candidates := free.get((place(case), key(case)))):
                found[case] = candidates.pop(0)
    return found


def _column(case: Case) -> str | None:
    return None if case.task.scenario else case.registry.name


def _kind_of_column(case: Case) -> tuple[bool, bool]:
    """A value that tells apart one server's column, a combination and `all`."""
    return case.registry.is_joined, case.registry.name == ALL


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
