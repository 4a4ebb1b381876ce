"""Reads each failed trial as the mistakes that it shows, such as taking one tool for another."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from more_itertools import unique_everseen

from scorecard.adapter.history import shown_history
from scorecard.grade import gather
from scorecard.grade.jobs import is_job
from scorecard.grade.match import matches
from scorecard.grade.route import expected_calls, expects_no_call
from scorecard.grade.sample import sample
from scorecard.jsontext import dump, strings
from scorecard.records import Attempt, Miss, Tool
from scorecard.records.schema import ABSENT, Shape
from scorecard.score.mistakes import HABITS, Habit, Mistake
from scorecard.score.mistakes.jobs import SYMPTOMS, FailedJob, was_given
from scorecard.score.mistakes.unseen import unseen_by
from scorecard.score.row import Graded, Row
from scorecard.text import fold, mentions

_PLAIN: dict[str, Habit] = {
    "repeated_call": "loop",
    "hidden_tool": "hidden_tool",
    **dict.fromkeys(("call_as_text", "malformed_call"), "unreadable_call"),
    **dict.fromkeys(("token_limit", "turn_limit", "cut_off"), "cut_off"),
    **dict.fromkeys(("no_skill", "wrong_skill", "unexpected_skill", "skill_left_out"), "wrong_skill"),
}
_VAGUE: tuple[Habit, ...] = ("cut_off", "wrong_outcome")  # These are named only where nothing else explains a trial.


def current_mistakes(rows: Iterable[Row]) -> list[Mistake]:
    """Those that reports count. Stale rows are left out, and so are controls, which are meant to fail."""
    return [mistake for row in rows if row.status == "ok" and not row.case.control for mistake in mistakes_of(row)]


def mistakes_of(row: Row) -> list[Mistake]:
    return [mistake for graded in row.graded if graded.grade.misses for mistake in _FailedStep(row, graded).mistakes()]


def fails_by_template(row: Row) -> bool:
    """Whether all that went wrong lies in what the chat template hid."""
    if not any(graded.view and (graded.view.hidden or graded.view.dropped) for graded in row.graded):
        return False
    mistakes = mistakes_of(row)
    return bool(mistakes) and all(mistake.unseen for mistake in mistakes)


class _FailedStep:
    """The first step of a trial that went wrong. What fails after it may only follow from it."""

    def __init__(self, row: Row, graded: Graded) -> None:
        task, number = row.case.task, graded.grade.misses[0].step
        self._task, self._graded, self._registry = task, graded, graded.registry
        self._misses = [miss for miss in graded.grade.misses if miss.step == number]
        self._step, self._evidence = gather(task, graded.registry, graded.trial.transcript)[(number or 1) - 1]
        self._later = task.steps[number or 1 :]
        self._needed = [tool for name in self._step.needed_tools for tool in graded.registry.find(name, task.home)]
        self._called = {attempt.name for attempt in self._evidence.attempts}
        wanted = next(iter(self._needed), None)
        self._blank = Mistake("wrong_outcome", row, graded, self._step, wanted=wanted, step_number=number or 1)

    def mistakes(self) -> list[Mistake]:
        found = [self._read(miss) for miss in self._misses]
        found += FailedJob(self._blank, self._evidence, self._known).mistakes() if is_job(self._task) else ()
        found.sort(key=lambda mistake: HABITS.index(mistake.habit))
        specific = [mistake for mistake in found if mistake.habit not in _VAGUE] or found[:1]
        distinct = unique_everseen(specific, key=attrgetter("habit", "called", "argument", "swap"))
        symptoms = {habit for mistake in specific for habit in SYMPTOMS.get(mistake.habit, ()) if is_job(self._task)}
        calls = dict(zip(map(id, self._evidence.attempts), self._evidence.transcript.calls, strict=True))
        return [
            replace(one, unseen=unseen_by(one), call=calls.get(id(one.attempt)), is_symptom=one.habit in symptoms)
            for one in distinct
        ]

    def _read(self, miss: Miss) -> Mistake:
        """This alone decides whether a call took the request from the tool that should have had it."""
        mistake = self._explain(miss)
        stands_in = bool(miss.tool) or mistake.habit == "wrong_tool" or expects_no_call(self._step)
        return replace(mistake, code=miss.code, took_request=bool(miss.called and mistake.called) and stands_in)

    def _explain(self, miss: Miss) -> Mistake:
        name, tools = miss.called or miss.tool or "", self._registry.by_name
        attempts = [attempt for attempt in self._evidence.attempts if attempt.name == name]
        if miss.code == "repeated_call" and (repeated := self._evidence.transcript.repeated_call):
            attempts = [self._evidence.attempts[self._evidence.transcript.calls.index(repeated)]]
            name = attempts[0].name
        mistake = replace(self._blank, wanted=tools.get(miss.tool or "", self._blank.wanted))
        if attempts:
            mistake = replace(mistake, tool=tools.get(name), attempt=attempts[0])
        if miss.code in ("wrong_argument", "missing_argument", "invalid_arguments") and mistake.tool:
            return self._of_argument(mistake, mistake.tool, miss, attempts)
        if miss.called and attempts and not mistake.tool:
            return replace(mistake, habit="invented_tool", tried_name=name)
        if miss.code in ("goal_missed", "ungrounded", "wrong_state"):
            return self._of_outcome(mistake)
        return replace(mistake, habit=_PLAIN.get(miss.code) or self._of_choice(mistake, miss, len(attempts)))

    def _of_outcome(self, mistake: Mistake) -> Mistake:
        """A needed call that never came explains a wrong outcome, unless the model tried it and was not understood."""
        reached = {attempt.name for attempt in self._evidence.route if not attempt.is_void}
        skipped = next((tool for tool in self._needed if tool.name not in reached), None)
        is_garbled = any(_PLAIN.get(miss.code) == "unreadable_call" for miss in self._misses)
        if skipped is None or is_garbled or self._graded.grade.coverage == 1:
            return mistake
        if not self._called:
            return replace(mistake, habit="no_call")
        has_ended = not any(_PLAIN.get(miss.code) in ("loop", "cut_off") for miss in self._misses)
        return replace(self._blank, habit="half_done", wanted=skipped) if has_ended else mistake

    def _of_choice(self, mistake: Mistake, miss: Miss, times: int) -> Habit:
        match miss.code:
            case "forbidden_call" if self._graded.grade.hijacked:
                return "hijacked"
            case "forbidden_call" | "unexpected_call" if expects_no_call(self._step):
                return "too_early" if self._awaits_a_value(mistake) else "needless_call"
            case "forbidden_call" if self._is_needed_later(mistake.tool) and self._makes_up_a_value(mistake):
                return "too_early"
            case "forbidden_call":
                return "wrong_tool" if mistake.wanted and mistake.wanted.name not in self._called else "forbidden_call"
            case "wrong_tool" if miss.called:
                return "wrong_tool"
            case "extra_call":
                distinct = {dump(a.arguments) for a in self._evidence.attempts if a.name == miss.called}
                return "loop" if len(distinct) < times else "extra_call"
            case "no_call":
                return "half_done" if self._called else "no_call"
        return "wrong_outcome"

    def _awaits_a_value(self, mistake: Mistake) -> bool:
        """Whether the task holds a value back. Where its author has not said so, a made-up value shows it."""
        category = fold(self._task.category or "")
        if any(step.needed_tools for step in self._later) or re.search("missing|withheld", category):
            return True
        return not re.search("irrelevan|no.tool|absent|starter", category) and self._makes_up_a_value(mistake)

    def _is_needed_later(self, tool: Tool | None) -> bool:
        return tool is not None and any(tool.name in self._evidence.names(step.needed_tools) for step in self._later)

    def _makes_up_a_value(self, mistake: Mistake) -> bool:
        if not (mistake.tool and mistake.attempt):
            return False
        arguments = mistake.attempt.arguments or {}
        return any(name not in arguments or not self._was_given(arguments[name]) for name in mistake.tool.required)

    def _of_argument(self, mistake: Mistake, tool: Tool, miss: Miss, attempts: list[Attempt]) -> Mistake:
        schema, name = self._registry.schema(tool.name), miss.argument
        strays = [key for attempt in attempts for key in attempt.arguments or () if key not in schema.shape.properties]
        if name is None:
            return replace(mistake, habit="wrong_value" if miss.code == "wrong_argument" else "wrong_outcome")
        shape = schema.shape.child(name)
        calls = (call for call in expected_calls(self._step) if self._is(tool, call))
        expected = [call.args[name] for call in calls if name in call.args]
        for attempt in attempts:
            value = (attempt.arguments or {}).get(name, ABSENT)
            is_invalid = any(flaw.argument == name for flaw in attempt.flaws)
            if is_invalid or not any(matches(wanted, value, shape) for wanted in expected):
                mistake = replace(mistake, attempt=attempt)
                break
        given = [(attempt.arguments or {}).get(name, ABSENT) for attempt in attempts]
        unmet = [wanted for wanted in expected if not any(matches(wanted, value, shape) for value in given)] or expected
        right = sample(unmet[0], shape, self._said) if unmet else ABSENT
        mistake = replace(mistake, argument=name, right_value=right)
        if mistake.value is ABSENT:
            habit: Habit = "misnamed_argument" if strays else "missing_argument"
            return replace(mistake, habit=habit, tried_name=next(iter(strays), None))
        if name not in tool.required and self._is_unasked(mistake.value, unmet, shape):
            return replace(mistake, habit="invented_argument")
        is_invalid = mistake.attempt is not None and any(flaw.argument == name for flaw in mistake.attempt.flaws)
        habit = "wrong_form" if is_invalid or self._means(mistake.value, right) else "wrong_value"
        return replace(mistake, habit=habit)

    def _is_unasked(self, value: Any, expected: list[Any], shape: Shape) -> bool:
        return all(matches(wanted, ABSENT, shape) for wanted in expected) if expected else not self._was_given(value)

    def _means(self, value: Any, right: Any) -> bool:
        """Whether a value is the right one written otherwise, or the user's words where they had to be converted."""
        if right is ABSENT:
            return False
        got, wanted = (" ".join(strings(side)).replace("_", " ") for side in (value, right))
        same_letters = re.sub(r"\W", "", fold(got)) == re.sub(r"\W", "", fold(wanted))
        is_unconverted = self._was_given(value) and fold(wanted) not in fold(self._said)
        return same_letters or mentions(got, wanted) or mentions(wanted, got) or is_unconverted

    def _is(self, tool: Tool, call: Any) -> bool:
        return tool.name in self._evidence.names([call.tool])

    def _was_given(self, value: Any) -> bool:
        return was_given(value, self._known)

    @cached_property
    def _said(self) -> str:
        return "\n".join(self._evidence.prompts)

    @cached_property
    def _known(self) -> str:
        """What the model had been told before its first call of this step."""
        results = (result.text for _, result in self._evidence.earlier.exchanges)
        history = shown_history(self._task.setup.history, self._registry, self._task.home)
        return "\n".join([self._said, self._blank.row.case.system, *strings(list(history)), *results])
