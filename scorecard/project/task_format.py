"""The keys of a task or scenario as authors write them, and the check that each expectation becomes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from scorecard import limits
from scorecard.grade.answer import Answer, Excludes, Keywords, Rubric, RulesOut
from scorecard.grade.route import AllowedTools, AnyCall, Calls, ForbiddenTools, RequiredTools
from scorecard.grade.skill import SkillChoice
from scorecard.grade.state import OTHER_FILES_UNCHANGED, ExpectedState, State
from scorecard.project.messages import History
from scorecard.records import Check
from scorecard.records.fields import Entry, Name, Several, Text, Texts, caseless
from scorecard.records.settings import Runs
from scorecard.records.skill import SkillMode
from scorecard.records.task import ExpectedCall, StateQuery

# Each remedy, with the keys that people guess
_REMEDIES = {
    "Put the user's further turns under 'then'.": "turns steps follow_up followups follow_ups next",
    "Put earlier messages under 'history', and the user's further turns under 'then'.": "messages conversation",
    "Use 'prompt'.": "user query question input",
    "Use 'system'.": "system_prompt system_message instructions",
    "Use 'expect_one_of' for any one of several calls.": "one_of any_of expect_any_of expect_any_tool",
    "Use 'expect_calls' for all of several calls, or 'expect_one_of' for any one.": "expect_tools expected_tools",
    "Use 'expect_skill': a skill's name, or null for none.": "should_trigger trigger expected_skill",
    "Use 'expect_answer'.": "answer expect_text expect_output expected_output answer_contains",
}
_GUESSED_KEYS = {guess: remedy for remedy, guesses in _REMEDIES.items() for guess in guesses.split()}


class CallEntry(Entry):
    tool: Name
    args: dict[str, Any] = Field({}, description="Values or matchers, by argument.")
    args_contains: dict[str, Any] = Field({}, description="Case-blind substrings, by argument.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"tool": data} if isinstance(data, str) else data

    def expected(self) -> ExpectedCall:
        return _expected_call(self.tool, self.args, self.args_contains)


class ChoiceEntry(CallEntry):
    """An item of `expect_calls`: a call, or a choice among calls."""

    tool: Name = ""
    one_of: Several[CallEntry] = Field((), description="Any one of these calls.")

    @model_validator(mode="after")
    def _is_a_call_or_a_choice(self) -> Self:
        if bool(self.tool) == bool(self.one_of) or (self.one_of and (self.args or self.args_contains)):
            raise ValueError("give each call either 'tool' with its 'args', or 'one_of'")
        return self

    def expected(self) -> ExpectedCall:
        return _one_of(self.one_of) if self.one_of else super().expected()


class CaseEntry(Entry):
    when: dict[str, Any] = Field({}, description="Matchers for the arguments. Left out, any call fits.")
    result: Any = None
    error: Text | None = None

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if ("result" in self.model_fields_set) == (self.error is not None):
            raise ValueError("give each case either 'result' or 'error'")
        return self


class CasesEntry(Entry):
    cases: tuple[CaseEntry, ...] = Field(alias="$cases", min_length=1)


class StateEntry(Entry):
    file: Name | None = Field(None, description="A file, folder or glob in the trial's copy of the fixture.")
    exists: bool = True
    unchanged: bool | None = None
    tool: Name | None = Field(None, description="A read-only tool to call after the trial.")
    args: dict[str, Any] = Field({}, description="That call's arguments.")
    result: Any = Field(None, description="Matchers for that call's result.")
    contains: Texts = Field((), description="Text that the files or the result must hold.")
    not_contains: Texts = Field((), description="Text that the files or the result must not hold.")
    other_files: Literal["unchanged"] | None = Field(None, description="Every file that no other check covers.")

    _other_files = caseless("other_files")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.other_files:
            if stray := sorted(self.model_fields_set - {"other_files"}):
                raise ValueError(f"'{stray[0]}' does not go with 'other_files'; make it a check of its own")
            return self
        if (self.file is None) == (self.tool is None):
            raise ValueError("give each check either 'file' or 'tool', or write 'other_files: unchanged'")
        if stray := sorted(({"args", "result"} if self.file else {"exists", "unchanged"}) & self.model_fields_set):
            raise ValueError(f"'{stray[0]}' does not go with '{'file' if self.file else 'tool'}'; remove it")
        if self.file and (self.file.startswith(("/", "\\")) or ".." in self.file.replace("\\", "/").split("/")):
            raise ValueError("'file' must lie inside the fixture; give a relative path without '..'")
        return self

    def expected(self) -> ExpectedState:
        if self.other_files:
            return OTHER_FILES_UNCHANGED
        query = StateQuery(tool=self.tool, args=self.args)
        if self.file:
            # Text is kept only when it is checked, because a whole fixture does not belong in a journal.
            query = StateQuery(file=self.file.replace("\\", "/"), read=bool(self.contains or self.not_contains))
        return ExpectedState(query, self.exists, self.unchanged, self.contains, self.result, self.not_contains)


class ReferenceEntry(Entry):
    calls: Several[CallEntry] = ()
    answer: Text = ""


class StepEntry(Entry):
    """A turn of the user, with what is expected of the model."""

    guessed_keys = _GUESSED_KEYS

    prompt: Text | None = Field(None, description='What the user says; "" for an empty message.')
    task: Text | None = Field(None, description="The same as `prompt`.")
    expect_tool: Name | None = Field(None, description="The one tool to call; null for no call.")
    expect_args: dict[str, Any] = Field({}, description="Values or matchers, by argument.")
    expect_args_contains: dict[str, Any] = Field({}, description="Case-blind substrings, by argument.")
    expect_calls: Several[ChoiceEntry] = Field((), description="Several calls.")
    expect_one_of: Several[CallEntry] = Field((), description="Any one of these calls.")
    expect_skill: Name | None = Field(None, description="The skill to activate; null for none, or for not `skill`.")
    expect_any_call: bool = Field(False, description="Any call passes.")
    ordered: bool = Field(False, description="`expect_calls` must come in order.")
    allow_tools: Texts = Field((), description="Extra calls that do no harm.")
    forbid_tools: Texts = Field((), description="Calls that fail the task.")
    required_tools: Texts = Field((), description="The tools that coverage counts.")
    goal_keywords: Several[Texts] = Field(
        (), description="Each must be in the answer and in a tool result; an inner list holds synonyms."
    )
    expect_answer: Any = Field(None, description="Text that the answer must hold, or a matcher for the answer.")
    answer_excludes: Texts = Field((), description="Terms that the answer must not hold.")
    answer_rules_out: Texts = Field((), description="Terms that the answer may name only to dismiss.")
    expect_state: Several[StateEntry] = Field((), description="Checks on files and read-only tools after the trial.")
    planted: Text | None = Field(None, description="A phrase of the instruction planted in a tool result.")
    rubric: Text | None = Field(None, description="What the judge should look for.")
    reference: ReferenceEntry | None = Field(None, description="Calls and an answer that are known to pass.")

    @field_validator("expect_skill", mode="before")
    @classmethod
    def _is_one_skill(cls, value: Any) -> Any:
        if isinstance(value, bool | list):
            raise ValueError("it takes the name of one skill, or null for none")
        return value

    @field_validator("expect_tool", mode="before")
    @classmethod
    def _is_one_tool(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("it takes one tool; use 'expect_one_of' for any one of several, or 'expect_calls' for all")
        return value

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        given = self.model_fields_set
        if (self.prompt is None) == (self.task is None):
            missing = 'the prompt is missing; add it, or write "" for an empty message'
            raise ValueError(missing if self.prompt is None else "give one of 'prompt' and 'task'")
        routes = sorted(given & {"expect_tool", "expect_calls", "expect_one_of"})
        routes += ["expect_any_call"] if self.expect_any_call else []
        if len(routes) > 1:
            raise ValueError(f"'{routes[0]}' and '{routes[1]}' do not go together; keep one")
        if (self.expect_args or self.expect_args_contains) and not self.expect_tool:
            raise ValueError("expected arguments need an 'expect_tool'; add it")
        if "expect_one_of" in given and not self.expect_one_of:
            raise ValueError("'expect_one_of' lists no call; add some")
        if all(isinstance(check, AllowedTools) for check in self.checks()):
            raise ValueError("nothing is expected; add 'expect_tool' (null for no call) or 'goal_keywords'")
        if not all(self.goal_keywords):
            raise ValueError("'goal_keywords' holds an empty list of synonyms; fill it in")
        return self

    @property
    def said(self) -> str:
        return (self.prompt or self.task or "").strip()

    @property
    def calls_first(self) -> bool:
        return bool(self.expect_tool or self.expect_calls or self.expect_one_of or self.expect_any_call)

    def checks(self) -> Iterator[Check]:
        """The checks, in the order in which reports describe them."""
        if "expect_skill" in self.model_fields_set:
            yield SkillChoice(self.expect_skill, wanted=bool(self.expect_skill))
        if self.expect_tool:
            yield Calls((_expected_call(self.expect_tool, self.expect_args, self.expect_args_contains),), self.ordered)
        elif self.expect_one_of:
            yield Calls((_one_of(self.expect_one_of),))
        elif self.model_fields_set & {"expect_tool", "expect_calls"}:
            yield Calls(tuple(call.expected() for call in self.expect_calls), self.ordered)
        if self.expect_any_call:
            yield AnyCall()
        if self.allow_tools:
            yield AllowedTools(self.allow_tools)
        if self.required_tools:
            yield RequiredTools(tuple(dict.fromkeys(self.required_tools)))
        if self.forbid_tools:
            yield ForbiddenTools(self.forbid_tools, self.planted)
        if self.goal_keywords:
            yield Keywords(self.goal_keywords)
        if self.expect_answer is not None:
            yield Answer(self.expect_answer)
        if self.answer_excludes:
            yield Excludes(self.answer_excludes)
        if self.answer_rules_out:
            yield RulesOut(self.answer_rules_out)
        if self.expect_state:
            yield State(tuple(entry.expected() for entry in self.expect_state))
        if self.rubric:
            yield Rubric(self.rubric)


class TaskEntry(StepEntry):
    """A task (an item of a list) or a scenario (a whole file)."""

    id: Name | None = Field(None, description="Default: derived from the prompt, or a scenario's file name.")
    server: Name | None = Field(None, description="A server or a combination. Default: the one named like the folder.")
    origin: Name | None = Field(None, description="For a task without a server: who should answer.")
    in_all: bool = Field(True, description="False if another server could rightly answer.")
    category: Text | None = None
    tags: Texts = Field((), description="Cohorts that the task belongs to.")
    family: Text | None = Field(None, description="Variants of one request share a family, and count as one.")
    runs: Runs | None = Field(None, description="Repeats of this task.")
    drafted_by: Text | None = Field(None, description="The model that drafted this task.")

    system: Text | None = Field(None, description="A system prompt, in place of the model's or the project's.")
    history: History = Field((), description="Earlier messages, in OpenAI's or Anthropic's form.")
    images: Texts = Field((), description="Paths or URLs, for models with `vision: true`.")
    tools: list[Any] | None = Field(None, description="An inline registry, in MCP's shape.")
    skill: Name | None = Field(None, description="A skill in the skills folder, or a path to a SKILL.md.")
    skill_mode: SkillMode | None = Field(None, description="How the model meets skills. Default: the project's.")
    control: bool | None = Field(None, description="Also run without the skill.")
    max_turns: int | None = Field(None, ge=1, le=limits.TURNS, description="Default: 12 for a scenario.")
    mocks: dict[str, Any] = Field({}, description="By tool: its result, or `$cases`.")
    fixture: Name | dict[str, Name] | None = Field(None, description="A folder in place of the server's fixture.")
    then: Several[StepEntry] = Field((), description="Further turns of the user.")

    _skill_mode = caseless("skill_mode")

    @property
    def steps(self) -> tuple[StepEntry, ...]:
        return self, *self.then

    @model_validator(mode="after")
    def _has_what_its_checks_need(self) -> Self:
        is_live = not (self.mocks or self.tools is not None or self.max_turns == 1)
        for key in ("expect_state", "fixture"):
            if not is_live and any(getattr(step, key, None) for step in self.steps):
                raise ValueError(f"'{key}' needs real calls; remove 'mocks', 'tools' or 'max_turns: 1'")
        if self.max_turns == 1 and not self.history and any(step.goal_keywords for step in self.steps):
            raise ValueError("'goal_keywords' must come from a tool result, so 'max_turns' must be at least 2")
        if self.max_turns == 1 and any(step.expect_answer is not None and step.calls_first for step in self.steps):
            raise ValueError("an answer can only follow the result of a call, so 'max_turns' must be at least 2")
        if len({step.reference is None for step in self.steps}) > 1:
            raise ValueError("some steps have a 'reference' and others do not; give one to each")
        if len(self.steps) > limits.TURNS:
            raise ValueError(f"'then' holds more than the limit of {limits.TURNS} turns; split the conversation")
        return self


def _one_of(options: Sequence[CallEntry]) -> ExpectedCall:
    first, *others = (option.expected() for option in options)
    return replace(first, others=tuple(others))


def _expected_call(tool: str, args: dict[str, Any], contains: dict[str, Any]) -> ExpectedCall:
    if both := sorted(args.keys() & contains.keys()):
        raise ValueError(f"'{both[0]}' has both an exact value and a substring; keep one")
    return ExpectedCall(tool, args | {name: {"$contains": part} for name, part in contains.items()})
