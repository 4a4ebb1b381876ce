"""Says in words what differs between two versions of a case."""

from collections.abc import Sequence
from functools import lru_cache

from scorecard.jsontext import dump
from scorecard.plan.counting import skill_edits
from scorecard.records import Registry
from scorecard.records.trial import Inputs
from scorecard.score.row import Graded, Row

_PARTS = {
    "setup": "mocks, fixture or server files",
    "instructions": "server instructions",
    "launch": "server's launch settings",
}


def changes_since(old: Graded, inputs: Inputs, registry: Registry) -> list[str]:
    """What made a trial stale. If none of its inputs changed, the model's digest did."""
    return describe_parts(old.trial.inputs.changed_in(inputs) or ["model digest"], old.registry, registry)


def stale_since(row: Row) -> list[str]:
    if row.status != "stale" or not row.graded:
        return []
    edits = list(dict.fromkeys(edit for trial in row.trials for edit in skill_edits(trial, row.case)))
    if edits and row.graded[0].trial.fingerprint == row.case.fingerprint:
        return edits
    if row.graded[0].trial.inputs.lacks_launch_of(row.case.inputs):
        return ["what is stored, which now includes the server's launch settings"]
    return changes_since(row.graded[0], row.case.inputs, row.case.registry)


def describe_parts(parts: Sequence[str], old: Registry, new: Registry) -> list[str]:
    def describe(part: str) -> Sequence[str]:
        if part != "tools":
            return [_PARTS.get(part, part)]
        return tool_changes(old, new) if new.listed else ["the lock, which lacks a server's tools"]

    return [change for part in parts for change in describe(part)]


@lru_cache(maxsize=64)
def tool_changes(old: Registry, new: Registry) -> tuple[str, ...]:
    changes = [f"tool {name} removed" for name in old.by_name if name not in new.by_name]
    for name, tool in new.by_name.items():
        if (was := old.by_name.get(name)) is None:
            changes.append(f"tool {name} added")
            continue
        if was.is_hidden != tool.is_hidden:
            changes.append(f"tool {name} {'hidden' if tool.is_hidden else 'no longer hidden'}")
        if was.shown.name != tool.shown.name:
            changes.append(f"name of {name}")
        if was.shown.description != tool.shown.description:
            changes.append(f"description of {name}")
        if dump(was.shown.parameters) != dump(tool.shown.parameters):
            changes.append(f"schema of {name}")
    return tuple(changes) or ("order of tools",)
