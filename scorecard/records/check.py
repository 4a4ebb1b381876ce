"""What every check has in common: the evidence that it reads, and the misses that it reports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from scorecard.records.registry import Registry
from scorecard.records.transcript import Message, Transcript


@dataclass(frozen=True, slots=True)
class Miss:
    """One reason for a failure, with the names that "What to fix" counts."""

    code: str
    detail: str
    tool: str | None = None  # the tool that was expected or misused, as the model saw it
    argument: str | None = None
    called: str | None = None  # the name that the model used instead
    step: int | None = None  # in a conversation, the number of the user's turn, counting from 1


@dataclass(frozen=True, slots=True)
class Attempt:
    """A call, read against the registry that the model saw."""

    name: str
    arguments: dict[str, Any] | None  # None when they cannot be parsed
    flaws: tuple[Miss, ...]  # what is wrong with the call, whatever the task expects
    made_by: Literal["model", "follow", "enum"] = "model"
    is_void: bool = False  # It was refused as a repeat, or was asked for values and gave none, so it meets no need.


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the model met and did in one step of a trial."""

    checks: tuple["Check", ...]  # all checks of the step, because some take the others into account
    registry: Registry
    home: str | None  # the server that should answer
    history: tuple[Message, ...]  # as the model saw it, but without the notes of overrides, which ground no answer
    earlier: Transcript  # the turns of a conversation's earlier steps
    transcript: Transcript
    route: Sequence[Attempt]  # the model's calls and those that overrides made, in order
    dismissed: bool | None  # the judge's ruling on `answer_rules_out`, if there is one
    prompts: tuple[str, ...]  # what the user has said so far
    is_scenario: bool
    is_bfcl: bool  # The task is one of BFCL's relevance cases, which ask only whether any call was made.

    @property
    def attempts(self) -> list[Attempt]:
        """The model's own calls."""
        return [attempt for attempt in self.route if attempt.made_by == "model"]

    def names(self, written: Iterable[str]) -> set[str]:
        """The author's names for tools, as the model saw them."""
        return {tool.name for name in written for tool in self.registry.find(name, self.home)}

    def tools_in(self, *kinds: type["Check"]) -> list[str]:
        """The tools that checks of these kinds name, as the author wrote them."""
        return [name for check in self.checks if isinstance(check, kinds) for name, _ in check.named_tools()]

    def called_validly(self, written: str) -> bool:
        names = self.names([written])
        return any(not (attempt.flaws or attempt.is_void) for attempt in self.route if attempt.name in names)


class Check:
    """One expectation of a task. Each kind is a small frozen value that grades a trial and describes itself."""

    __slots__ = ()
    keys: ClassVar[tuple[str, ...]]  # the keys of a task file that give this check
    needs_calls: ClassVar[bool] = False  # A good trial calls every tool that the check names.
    needs_results: ClassVar[bool] = False  # The check cannot pass unless calls get results.
    needs_ending: ClassVar[bool] = False  # The check is skipped when the model was stopped before it could finish.

    def grade(self, evidence: Evidence) -> Iterable[Miss]:
        return ()

    def awaits_judge(self, evidence: Evidence) -> bool:
        return False

    def describe(self) -> Iterable[str]:
        """Phrases that complete "expected: ..."."""
        return ()

    def named_tools(self) -> Iterable[tuple[str, Mapping[str, Any]]]:
        """Each tool that the check names, with the matchers for its arguments."""
        return ()

    def validate(self) -> None:
        """Raises ValueError if the check cannot be evaluated."""

    @property
    def meaning(self) -> object:
        """A value that is equal for two checks that pass the same trials, or None if the check decides no pass."""
        return self
