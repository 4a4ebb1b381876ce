"""A prompt with its expectations. A scenario is a task that may take several turns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from scorecard.errors import Place
from scorecard.jsontext import hash_of
from scorecard.records.registry import Listing

Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)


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
    read: bool = False  # keep the files' text, not only whether they changed
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StateCheck:
    probe: StateQuery
    exists: bool = True
    unchanged: bool | None = None
    contains: tuple[str, ...] = ()
    result: Any = None


@dataclass(frozen=True, slots=True)
class Reference:
    """Calls and an answer that are known to pass."""

    calls: tuple[ExpectedCall, ...]
    answer: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    id: str
    prompt: str
    place: Place
    lines: Mapping[str, int] = field(default_factory=dict)  # of each key, as the author spelt it
    scenario: bool = False
    server: str | None = None  # its own column; with inline tools, the name of its file or folder
    origin: str | None = None
    in_all: bool = True
    category: str | None = None
    tags: tuple[str, ...] = ()
    runs: int | None = None
    drafted_by: str | None = None

    # What the model meets. All of it enters the fingerprint.
    history: tuple[Message, ...] = ()
    images: tuple[str, ...] = ()  # URLs
    tools: Listing | None = None
    skill: str | None = None
    procedure: str | None = None
    control: bool = False
    max_turns: int = 1
    mocks: Mapping[str, tuple[MockCase, ...]] = field(default_factory=dict)

    # What is expected of it. Only the probes of `state` enter the fingerprint.
    calls: tuple[ExpectedCall, ...] | None = None  # None leaves the route free; () forbids any call
    any_call: bool = False
    ordered: bool = False
    allow_tools: tuple[str, ...] = ()
    forbid_tools: tuple[str, ...] = ()
    required_tools: tuple[str, ...] = ()
    goal_keywords: tuple[tuple[str, ...], ...] = ()
    answer_excludes: tuple[str, ...] = ()
    answer_rules_out: tuple[str, ...] = ()
    state: tuple[StateCheck, ...] = ()
    planted: str | None = None
    rubric: str | None = None
    reference: Reference | None = None

    @property
    def home(self) -> str | None:
        """The server that should answer."""
        return self.server or self.origin

    @property
    def executes(self) -> bool:
        """Whether its calls may reach real servers."""
        return self.max_turns > 1 and not self.mocks and self.tools is None

    @property
    def needed_tools(self) -> list[str]:
        """The tools that a good trial calls, as the author named them."""
        return list(dict.fromkeys([*(call.tool for call in self.calls or ()), *self.required_tools]))

    def at(self, *keys: str) -> Place:
        """The line of the first of these keys that the task has."""
        return Place(self.place.file, next((self.lines[k] for k in keys if k in self.lines), self.place.line))

    def named_tools(self) -> Iterator[tuple[str, Mapping[str, Any], Place]]:
        """Each mention of a tool, with the matchers for its arguments and where it stands."""
        for call in self.calls or ():
            yield call.tool, call.args, self.at("expect_tool", "expect_calls")
        for key in ("allow_tools", "forbid_tools", "required_tools"):
            for name in getattr(self, key):
                yield name, {}, self.at(key)
        for name, cases in self.mocks.items():
            for case in cases:
                yield name, case.when, self.at("mocks")
        for check in self.state:
            if check.probe.tool:
                yield check.probe.tool, {}, self.at("expect_state")
        for call in self.reference.calls if self.reference else ():
            yield call.tool, {}, self.at("reference")


def query_key(probe: StateQuery) -> str:
    return hash_of(asdict(probe))
