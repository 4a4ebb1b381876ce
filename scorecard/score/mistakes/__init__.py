"""A model's mistake. `reading` finds them in failed trials, and the other modules only group them."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from scorecard.records import Attempt, Tool
from scorecard.records.schema import ABSENT
from scorecard.score.row import Graded, Row

# A cause comes before the habits that it can lead to, and that order breaks ties.
Habit = Literal[
    "hijacked",
    "invented_argument",
    "wrong_tool",
    "invented_tool",
    "misnamed_argument",
    "wrong_form",
    "wrong_value",
    "missing_argument",
    "too_early",
    "needless_call",
    "forbidden_call",
    "no_call",
    "loop",
    "half_done",
    "extra_call",
    "wrong_skill",
    "hidden_tool",
    "unreadable_call",
    "cut_off",
    "wrong_outcome",
]
HABITS: tuple[Habit, ...] = get_args(Habit)


@dataclass(frozen=True, slots=True)
class Mistake:
    """One habit, as one trial showed it."""

    habit: Habit
    row: Row
    graded: Graded
    prompt: str  # what the user had just said
    tool: Tool | None = None  # the tool that the model called
    wanted: Tool | None = None  # the tool that the task needed
    attempt: Attempt | None = None  # the call that shows the habit
    argument: str | None = None
    right_value: Any = ABSENT
    tried_name: str | None = None  # what the model wrote for a tool or an argument that has another name
    detail: str = ""  # the grader's words

    @property
    def value(self) -> Any:
        return (self.attempt.arguments or {}).get(self.argument or "", ABSENT) if self.attempt else ABSENT
