"""Divides a project's tasks into those that may choose a candidate, and those that are held out to judge it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from more_itertools import always_iterable

from scorecard.jsontext import dig, hash_of
from scorecard.plan.cases import Case
from scorecard.records.task import Task, TaskKey
from scorecard.score.sample import Sample, ties_of
from scorecard.text import fold


@dataclass(frozen=True)
class Split:
    """No unit has tasks in both halves. A task that contains a prompt of the other half is in neither."""

    selection: frozenset[TaskKey]
    held_out: frozenset[TaskKey]

    @staticmethod
    def of(cases: Iterable[Case]) -> "Split":
        selection, held_out = list[Task](), list[Task]()
        for unit in Sample.of(cases, ties_of).units:
            tasks = {case.task.key: case.task for case in unit}.values()
            is_held = all(is_held_out(task.family or task.prompt) for task in tasks)
            (held_out if is_held else selection).extend(tasks)
        selection = _free_of(held_out, selection)
        held_out = _free_of(selection, held_out)
        return Split(frozenset(task.key for task in selection), frozenset(task.key for task in held_out))


def is_held_out(name: str) -> bool:
    """True for half of all families and prompts. It depends on the name alone, so no other edit moves a task."""
    return int(hash_of(fold(name)), 16) % 2 == 1


def _free_of(others: Iterable[Task], tasks: Iterable[Task]) -> list[Task]:
    prompts = {fold(task.prompt) for task in others} - {""}
    return [task for task in tasks if not _contains_any(task, prompts)]


def _contains_any(task: Task, prompts: Collection[str]) -> bool:
    """A prompt must be there in whole words: "task 12" does not contain "task 1"."""
    history = (part for message in task.setup.history for part in always_iterable(message.get("content")))
    texts = [*(str(dig(part, "text") or part) for part in history), *(step.prompt for step in task.steps)]
    said = "\n".join(map(fold, texts))
    found = (re.escape(prompt) for prompt in prompts if prompt in said)
    return any(re.search(rf"(?<![a-z0-9]){prompt}(?![a-z0-9])", said) for prompt in found)
