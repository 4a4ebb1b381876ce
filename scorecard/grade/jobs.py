"""Which tasks are whole jobs."""

from scorecard.grade.answer import Answer, Keywords
from scorecard.grade.route import RequiredTools
from scorecard.grade.state import State
from scorecard.records import Task


def is_job(task: Task) -> bool:
    """A scenario, or a task in which the model gets its results, goes on, and is judged by how it ends."""
    return task.scenario or (task.setup.max_turns > 1 and task.has(Keywords, Answer, State, RequiredTools))
