"""What a search varies: one text, or the whole interface of a server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from more_itertools import map_reduce

from scorecard.jsontext import dump
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import Task, Tool, Transcript
from scorecard.records.catalog import SKILLS
from scorecard.score.row import Row

Slot = tuple[str, ...]  # the keys that lead to a value in `overrides`: the server, the tool, and so on
Edits = Mapping[Slot, Any]  # What ships today has no edits.
Aim = frozenset[tuple[str, str]]  # model tags with task ids


@dataclass(frozen=True)
class Proposal:
    """Edits to lay over the best candidate so far."""

    edits: Edits
    source: str  # a file and line, a writer and round, or the kind of rule that made it
    aim: Aim = frozenset()  # the failures that it was made to mend

    def and_each_tool(self) -> Iterator["Proposal"]:
        """The whole comes first. If it loses, the edits of one tool may still win."""
        yield self
        by_tool = map_reduce(self.edits, lambda slot: slot[:2])
        for slots in by_tool.values() if len(by_tool) > 1 else ():
            yield replace(self, edits={slot: self.edits[slot] for slot in slots})


Bundle = Sequence[Proposal]  # a whole interface, in each of the wordings that may suit it


class Replay(NamedTuple):
    """A task's reference, as it played out in the servers' own terms."""

    case: Case
    transcript: Transcript


@dataclass(frozen=True)
class Text:
    """A tool's description or, without a tool, a text of a skill."""

    name: str
    text: str
    tool: Tool | None = None
    part: Literal["description", "procedure", "body"] = "description"

    @property
    def slot(self) -> Slot:
        return self.tool.server if self.tool else SKILLS, self.name, self.part

    @property
    def describes_skill(self) -> bool:
        return not self.tool and self.part == "description"


class Subject(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str: ...

    def draft_options(self, tasks: int) -> str | None:
        """The options with which `draft` would write this many tasks for it."""

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        """The plan as it would be if the edits shipped, so that a later sweep can reuse the experiment's trials."""

    def allows(self, edits: Edits) -> bool: ...

    def is_shown_in(self, case: Case) -> bool: ...

    def is_tested_by(self, case: Case) -> bool: ...

    def owns(self, tool: Tool) -> bool:
        """Whether an edit to this tool is an edit to the subject."""

    def bundles(self, rows: Sequence[Row], replays: Sequence[Replay]) -> list[Bundle]:
        """The whole interfaces that these rows and references point to, boldest first."""

    def proposals(self, rows: Sequence[Row]) -> list[Proposal]:
        """What rules make of the failures in these rows, the most promising first."""

    def to_rewrite(self, edits: Edits, rows: Sequence[Row]) -> list[tuple[Text, Sequence[Row]]]:
        """The texts for a writer to work on, as they stand under `edits`, each with the rows that bear on it."""


def aim_of(rows: Iterable[Row]) -> Aim:
    return frozenset((row.case.model.tag, row.case.id) for row in rows)


def is_quoted(task: Task, edits: Edits) -> bool:
    texts = (value for value in edits.values() if isinstance(value, str))
    return bool(task.prompt) and any(task.prompt in text or dump(task.prompt) in text for text in texts)
