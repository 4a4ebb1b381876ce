"""A model's mistake. `reading` finds them in failed trials, and the other modules only group them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from more_itertools import map_reduce, unique_everseen

from scorecard.grade.route import Calls
from scorecard.records import Attempt, Call, Tool, Transcript
from scorecard.records.prompt_view import ConversationPart, Hidden
from scorecard.records.schema import ABSENT
from scorecard.records.task import Step
from scorecard.score.row import Graded, Row

# A cause comes before the habits that it can lead to, and that order breaks ties.
Habit = Literal[
    "hijacked",
    "unasked_change",
    "no_access",
    "guessed_value",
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
    "false_success",
    "gave_up",
    "from_preview",
    "misread",
    "half_done",
    "extra_call",
    "wrong_skill",
    "hidden_tool",
    "unreadable_call",
    "cut_off",
    "wrong_outcome",
]
HABITS: tuple[Habit, ...] = get_args(Habit)

ToolKey = tuple[str, str]  # A tool's server and name. A tool that the model made up has an empty server.
Swap = tuple[ToolKey | None, ToolKey | None]  # the expected tool and the called tool; None stands for no call
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Mistake:
    """One habit, as one trial showed it."""

    habit: Habit
    row: Row
    graded: Graded
    step: Step
    tool: Tool | None = None  # the tool that the model called
    wanted: Tool | None = None  # the tool that the task needed, or that would have given a guessed value
    attempt: Attempt | None = None  # the call that shows the habit
    argument: str | None = None
    right_value: Any = ABSENT
    tried_name: str | None = None  # what the model wrote for a tool or an argument that has another name
    code: str | None = None  # the code of the grader's miss
    took_request: bool = False  # The call came in place of what the step needed, and not on top of it.
    unseen: Hidden | ConversationPart | None = None  # what the chat template hid, if that explains the mistake
    step_number: int = 1
    call: Call | None = None  # `attempt`, as the model wrote it
    said: str | None = None  # the sentence of the answer that shows the habit
    is_symptom: bool = False  # Another mistake of the trial explains this one, so it forms no finding.

    @property
    def transcript(self) -> Transcript:
        """The turns of its step."""
        parts = self.graded.trial.transcript.steps[self.step_number - 1 :]
        return parts[0][1] if parts else Transcript()

    @property
    def prompt(self) -> str:
        return self.step.prompt

    @property
    def server(self) -> str | None:
        """The server whose tool was called, or should have been."""
        needed = self.wanted.server if self.wanted else None
        return self.tool.server if self.tool else self.row.case.task.home or needed

    @property
    def has_called_wanted(self) -> bool:
        return self.wanted is not None and any(call.name == self.wanted.shown.name for call in self.transcript.calls)

    @property
    def value(self) -> Any:
        return (self.attempt.arguments or {}).get(self.argument or "", ABSENT) if self.attempt else ABSENT

    @property
    def called(self) -> ToolKey | None:
        if self.habit == "invented_tool":
            return "", self.tried_name or ""
        return self.tool.key if self.tool else None

    @property
    def swap(self) -> Swap | None:
        """What the step expected and what came instead, if it lists its calls and the model chose otherwise."""
        wanted = self.wanted.key if self.wanted else None
        is_left_out = self.habit in ("no_call", "half_done") or not self.graded.trial.transcript.calls
        if not self.step.has(Calls) or not (self.took_request or (wanted and is_left_out)):
            return None
        return wanted, self.called if self.took_request else None


def once_each(rows: Iterable[Row]) -> list[Row]:
    """The unit of every count of failures: a task counts once for each model, whatever its repeats and columns."""
    own_column_first = sorted(rows, key=lambda row: not row.case.in_own_column)
    return list(unique_everseen(own_column_first, key=lambda row: (row.case.model.tag, row.case.task.key)))


def tasks_by(mistakes: Iterable[Mistake], key: Callable[[Mistake], Key | None]) -> dict[Key, list[Row]]:
    """The failed tasks under each key, most first. A mistake whose key is None is left out."""
    groups = map_reduce(mistakes, key, lambda mistake: mistake.row, once_each)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), str(group[0])))
    return {name: rows for name, rows in ranked if name is not None}
