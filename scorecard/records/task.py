"""A task is labels, a set-up, and steps with checks. A scenario is a task with a file and a result of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from scorecard.errors import Place
from scorecard.jsontext import hash_of
from scorecard.records.catalog import Catalog
from scorecard.records.check import Check
from scorecard.records.registry import Listing
from scorecard.records.skill import SkillMode
from scorecard.records.transcript import Message

Kind = TypeVar("Kind", bound=Check)

UNREVIEWED = "unreviewed"  # the tag of a task that was made from a recording, until a person has read it


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)
    others: tuple["ExpectedCall", ...] = ()  # calls that would do just as well

    @property
    def options(self) -> tuple["ExpectedCall", ...]:
        return self, *self.others


@dataclass(frozen=True, slots=True)
class MockCase:
    """What a mocked tool returns for calls whose arguments match `when`."""

    when: Mapping[str, Any]
    text: str
    is_error: bool = False


@dataclass(frozen=True, slots=True)
class StateQuery:
    """Something to observe after a trial: the files that match a pattern, or the result of a call."""

    file: str | None = None
    read: bool = False  # Keep the text of the files, and not only whether they changed.
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    step: int = 0  # the step of a conversation after which it runs
    changes_only: bool = False  # Leave out the files that are as they were.

    @property
    def key(self) -> str:
        parts = {"file": self.file, "read": self.read, "tool": self.tool, "args": self.args}
        return hash_of([parts, "changes only"] if self.changes_only else parts)


@dataclass(frozen=True, slots=True)
class Fixture:
    """A scenario's own folder, which replaces a server's fixture."""

    path: str
    hash: str


@dataclass(frozen=True, slots=True)
class Reference:
    """Calls and an answer that are known to pass."""

    calls: tuple[ExpectedCall, ...]
    answer: str
    steps: tuple["Reference", ...] = ()  # for a conversation, the part of the calls and the answer of each step


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """What the model meets besides the prompts. All of it enters the fingerprint."""

    system: str | None = None  # None leaves the choice to the model's row, and then to the project.
    history: tuple[Message, ...] = ()
    images: tuple[str, ...] = ()  # URLs
    tools: Listing | None = None  # inline tools, which replace a server's
    skill_mode: SkillMode = "procedure"
    procedure: str | None = None  # a skill's text for the system message
    catalog: Catalog | None = None  # Its files are not fingerprinted, because a trial notes which of them it read.
    free_loading: bool = False  # A turn that only loads skills does not count towards `max_turns`.
    max_turns: int = 1  # for each step
    mocks: Mapping[str, tuple[MockCase, ...]] = field(default_factory=dict)
    queries: tuple[StateQuery, ...] = ()
    fixtures: Mapping[str, Fixture] = field(default_factory=dict)  # by server

    @property
    def executes(self) -> bool:
        """Whether calls may reach real servers."""
        return self.max_turns > 1 and not self.mocks and self.tools is None

    @property
    def queried_tools(self) -> list[str]:
        return [query.tool for query in self.queries if query.tool]


@dataclass(frozen=True, slots=True)
class Step:
    """A user's turn. Its checks stay out of the fingerprint, so correcting one costs no request."""

    prompt: str
    checks: tuple[Check, ...]
    place: Place
    lines: Mapping[str, int]  # the line of each key, as the author spelt it

    def has(self, *kinds: type[Check]) -> bool:
        return any(isinstance(check, kinds) for check in self.checks)

    def checks_of(self, kind: type[Kind]) -> list[Kind]:
        return [check for check in self.checks if isinstance(check, kind)]

    @property
    def needed_tools(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.checks if c.needs_calls for name, _ in c.named_tools()))

    def at(self, *keys: str) -> Place:
        """The line of the first of these keys that the step has."""
        return Place(self.place.file, next((self.lines[k] for k in keys if k in self.lines), self.place.line))


class TaskKey(NamedTuple):
    """Names a task in its project, whatever model, column or candidate it meets."""

    server: str | None  # empty for a scenario, whose id is unique in the whole project
    id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    id: str
    scenario: bool
    server: str | None  # its own column; for a task without a server, the name of its file or folder
    combination: str | None = None  # for a task without a server, its own column if that is not `all`
    origin: str | None
    in_all: bool
    category: str | None
    tags: tuple[str, ...]
    family: str | None  # Tasks of one family are variants of one request, so together they are one piece of evidence.
    runs: int | None
    drafted_by: str | None
    skill: str | None
    control: bool  # The scenario also runs without its skill.

    setup: Setup
    steps: tuple[Step, ...]
    reference: Reference | None

    @property
    def key(self) -> TaskKey:
        return TaskKey("" if self.scenario else self.server, self.id)

    @property
    def prompt(self) -> str:
        return self.steps[0].prompt

    @property
    def source(self) -> str:
        """Starter and drafted tasks are easier than what people write, so reports keep the three apart."""
        return "starter" if self.category == "starter" else "drafted" if self.drafted_by else "written"

    @property
    def place(self) -> Place:
        return self.steps[0].place

    @property
    def home(self) -> str | None:
        """The server that should answer."""
        return self.server or self.origin

    @property
    def checks(self) -> list[Check]:
        return [check for step in self.steps for check in step.checks]

    def has(self, *kinds: type[Check]) -> bool:
        return any(step.has(*kinds) for step in self.steps)

    def checks_of(self, kind: type[Kind]) -> list[Kind]:
        return [check for step in self.steps for check in step.checks_of(kind)]

    @property
    def expectations(self) -> list[str]:
        return [
            phrase if len(self.steps) == 1 else f"at step {number}, {phrase}"
            for number, step in enumerate(self.steps, 1)
            for check in step.checks
            for phrase in check.describe()
        ]

    @property
    def needed_tools(self) -> list[str]:
        """The tools that a good trial calls or chooses among, as the author named them."""
        return list(dict.fromkeys(name for step in self.steps for name in step.needed_tools))

    def reference_of(self, step: int) -> Reference | None:
        """The part of the reference for a step, counting from 1."""
        return self.reference.steps[step - 1] if self.reference and self.reference.steps else self.reference

    def at(self, *keys: str) -> Place:
        """The line of the first of these keys, in the first step that has one of them."""
        return next((step for step in self.steps if step.lines.keys() & keys), self.steps[0]).at(*keys)
