"""The check on what a trial left behind, in files or in a server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from scorecard.grade.grounding import readable
from scorecard.grade.match import ANY_SHAPE, check_matchers, matches
from scorecard.jsontext import decoded, dump
from scorecard.records import Check, Evidence, Miss
from scorecard.records.task import StateQuery
from scorecard.records.transcript import Observation
from scorecard.text import comparable, count, shorten


@dataclass(frozen=True, slots=True)
class ExpectedState:
    query: StateQuery
    exists: bool = True
    unchanged: bool | None = None
    contains: tuple[str, ...] = ()
    result: Any = None
    not_contains: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        """A call is named with its arguments, because several checks may ask one tool."""
        return self.query.file or f"{self.query.tool}({dump(self.query.args)})"

    def describe(self) -> str:
        query = self.query
        if self == OTHER_FILES_UNCHANGED:
            return "no other file has changed"
        if not self.exists:
            return f"{query.file} does not exist"
        facts = [
            *([] if self.unchanged is None else ["is unchanged" if self.unchanged else "has changed"]),
            *([] if self.result is None else [f"gives {dump(self.result)}"]),
            *(f"contains {dump(text)}" for text in self.contains),
            *(f"does not contain {dump(text)}" for text in self.not_contains),
        ]
        return f"{self.subject} {' and '.join(facts) or ('exists' if query.file else 'succeeds')}"

    @property
    def parts(self) -> list["ExpectedState"]:
        """The same expectation, as several that each ask for one thing."""
        if self == OTHER_FILES_UNCHANGED:
            return [self]
        bare = ExpectedState(self.query, self.exists)
        parts = [bare, replace(bare, unchanged=self.unchanged), replace(bare, result=self.result)]
        parts += [replace(bare, contains=(text,)) for text in self.contains]
        return parts + [replace(bare, not_contains=(text,)) for text in self.not_contains]


OTHER_FILES_UNCHANGED = ExpectedState(StateQuery(file="**", changes_only=True), unchanged=True)


@dataclass(frozen=True, slots=True)
class State(Check):
    expected: tuple[ExpectedState, ...]
    keys = ("expect_state",)
    needs_results = True

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        for state in self.expected:
            yield from (Miss("wrong_state", problem) for problem in self._problems(state, evidence.transcript.state))

    def damage(self, after: Sequence[Observation], untouched: Sequence[Observation]) -> list[str]:
        """What is wrong `after` a trial, and would have been right if the trial had left everything `untouched`."""
        seen, parts = {one.probe for one in untouched}, (part for state in self.expected for part in state.parts)
        held = (p for p in parts if p.unchanged or (p.query.key in seen and not any(self._problems(p, untouched))))
        return [problem for part in held for problem in self._problems(part, after)]

    def _problems(self, state: ExpectedState, observations: Sequence[Observation]) -> Iterator[str]:
        observed = {observation.probe: observation for observation in observations}
        # A stale trial may predate a query, and then it cannot be held to that part of the check.
        if (observation := observed.get(state.query.key)) is None:
            return
        if state == OTHER_FILES_UNCHANGED:
            others = (observed.get(other.query.key) for other in self.expected if other != state)
            yield from _other_changes(observation, list(filter(None, others)))
        else:
            yield from (_file_problems if state.query.file else _result_problems)(state, observation)

    def describe(self) -> Iterator[str]:
        return (f"afterwards, {state.describe()}" for state in self.expected)

    def named_tools(self) -> list[tuple[str, Mapping[str, Any]]]:
        return [(state.query.tool, {}) for state in self.expected if state.query.tool]

    def validate(self) -> None:
        for state in self.expected:
            check_matchers(state.result, ANY_SHAPE)


def _file_problems(state: ExpectedState, observation: Observation) -> Iterator[str]:
    pattern = state.query.file
    present = [file for file in observation.files if file.change != "removed"]
    touched = [file for file in observation.files if file.change != "same"]
    if state.exists != bool(present):
        yield f"{present[0].path} exists" if present else f"{pattern} does not exist"
    elif state.unchanged and touched:
        yield f"{touched[0].path} was {touched[0].change}"
    elif state.unchanged is False and not touched:
        yield f"{pattern} is unchanged"
    else:
        yield from _text_problems(state, pattern, [file.text or "" for file in present])


def _other_changes(changes: Observation, others: Sequence[Observation]) -> Iterator[str]:
    covered = {file.path for observation in others for file in observation.files}
    # A folder is listed only while it is empty, so it comes and goes with the files that leave or enter it.
    covered |= {f"{folder}/" for path in covered for folder in PurePosixPath(path).parents}
    if strays := [file for file in changes.files if file.path not in covered]:
        more = f", with {count(len(strays) - 1, 'other change')}" if len(strays) > 1 else ""
        yield f"{strays[0].path} was {strays[0].change} unasked{more}"


def _result_problems(state: ExpectedState, observation: Observation) -> Iterator[str]:
    call, result = shorten(state.subject, 100), observation.result
    if result is None or result.is_error:
        yield f"{call} failed: {shorten(result.text if result else '')}"
        return
    yield from _text_problems(state, call, [result.text])
    if state.result is not None and not matches(state.result, decoded(result.text)):
        yield f"{call}: expected {shorten(dump(state.result), 80)}, got {shorten(result.text)}"


def _text_problems(state: ExpectedState, source: str | None, texts: Sequence[str]) -> Iterator[str]:
    folded = [comparable(readable(text)) for text in texts]
    for term in (*state.contains, *state.not_contains):
        found = any(comparable(term) in text for text in folded)
        if found and term in state.not_contains:
            yield f"{source} holds '{term}', which it must not"
        elif not found and term in state.contains:
            yield f"{source} lacks '{term}'"
