"""Says in words what differs between two versions of a case."""

from collections.abc import Sequence
from functools import lru_cache

from scorecard.compare.edits import catalog_edits, description_of, tool_edits
from scorecard.plan.cases import Case
from scorecard.plan.counting import skill_edits
from scorecard.records import Registry
from scorecard.records.catalog import ACTIVATE, READ
from scorecard.records.trial import Inputs
from scorecard.score.row import Graded, Row

_PARTS = {
    "setup": "mocks, fixture or server files",
    "instructions": "server instructions",
    "launch": "server's launch settings",
}


def changes_since(old: Graded, inputs: Inputs, registry: Registry) -> list[str]:
    """What made a trial stale. If none of its inputs changed, the model's digest did."""
    return _describe_parts(old.trial.inputs.changed_in(inputs) or ["model digest"], old.registry, registry)


def stale_since(row: Row) -> list[str]:
    if row.status != "stale" or not row.graded:
        return []
    edits = list(dict.fromkeys(edit for trial in row.trials for edit in skill_edits(trial, row.case)))
    if edits and row.graded[0].trial.fingerprint == row.case.fingerprint:
        return edits
    if row.graded[0].trial.inputs.lacks_launch_of(row.case.inputs):
        return ["what is stored, which now includes the server's launch settings"]
    return changes_since(row.graded[0], row.case.inputs, row.case.registry)


def _describe_parts(parts: Sequence[str], old: Registry, new: Registry) -> list[str]:
    def describe(part: str) -> Sequence[str]:
        if part != "tools":
            return [_PARTS.get(part, part)]
        return tool_changes(old, new) if new.listed else ["the lock, which lacks a server's tools"]

    return [change for part in parts for change in describe(part)]


def changes_between(before: Graded, after: Graded) -> list[str]:
    """What differed between two trials of paired tasks."""
    parts, old, new = before.trial.inputs.changed_in(after.trial.inputs), before.trial.engine, after.trial.engine
    if old.digest != new.digest and "model" not in parts:
        parts.append("model")
    if old.name != new.name:
        parts.append("engine")
    # Paired tasks ask the same, so only the rest of their history can differ.
    return _describe_parts(["history" if p == "prompt" else p for p in parts], before.registry, after.registry)


@lru_cache(maxsize=64)
def tool_changes(old: Registry, new: Registry) -> tuple[str, ...]:
    return tuple(edit.title for edit in tool_edits(old.tools, new.tools)) or ("order of tools",)


def name_skill_edits(changes: Sequence[str], old: Row, new: Case) -> list[str]:
    """A trial knows only a hash of its catalogue, so it takes both cases to say which description changed."""
    edits = catalog_edits(old.case.task.setup.catalog, new.task.setup.catalog)
    if named := [edit.title for edit in edits if edit.title == description_of(edit.skill)]:
        changes = [change for change in changes if change != "skill" and not {ACTIVATE, READ} & set(change.split())]
    return list(dict.fromkeys([*named, *changes, *(edit for trial in old.trials for edit in skill_edits(trial, new))]))
