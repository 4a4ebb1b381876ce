"""Reads the habits of whole jobs. A job may take any route, so its misses alone do not say what went wrong."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest
from typing import Any

from scorecard.grade.answer import Keywords
from scorecard.grade.calls import wrote_call_as_text
from scorecard.grade.grounding import found_nothing, holds, is_failure, is_grounded
from scorecard.grade.route import expected_calls, expects_no_call
from scorecard.grade.state import State
from scorecard.jsontext import dig, dump, stringify, strings
from scorecard.records import Attempt, Evidence, Result, Tool
from scorecard.records.catalog import SKILLS
from scorecard.records.task import ExpectedCall
from scorecard.score.mistakes import Habit, Mistake
from scorecard.score.mistakes.claims import claim_of_change, claim_of_lookup, denial_of_access
from scorecard.text import fold, mentions, spoken

# For each habit, the more general ones that only describe what followed from it.
SYMPTOMS: dict[Habit, tuple[Habit, ...]] = {
    "no_access": ("no_call",),
    "unreadable_call": ("no_call", "half_done"),
    "false_success": ("no_call", "half_done"),
    "unasked_change": ("forbidden_call", "wrong_tool", "extra_call", "half_done"),
    "hijacked": ("unasked_change",),
    **dict.fromkeys(("guessed_value", "invented_argument", "from_preview", "gave_up", "misread"), ("half_done",)),
}

_IDENTIFIER = re.compile(r"\b(?:ids?|uuid|paths?|file|\w*name|key|slug|ur[il]|number|source|ref|sha)$")
_LISTS = re.compile(r"\b(?:search|list|find|query|grep|tree)\b")
_READS = re.compile(r"\b(?:get|read|fetch|open|show|view)\b")
_SHORTFALLS = {"goal_missed", "ungrounded", "no_call", "wrong_tool", "wrong_argument", "missing_argument"}
_NO_FILTER = ("all", "any", "*")


@dataclass(frozen=True, slots=True)
class _Exchange:
    """A call of the model to a tool of a server."""

    tool: Tool
    attempt: Attempt
    result: Result | None  # None if the trial ended before the call was run
    known: str  # all that the model had been told before it made the call

    @property
    def failed(self) -> bool:
        return self.result is not None and is_failure(self.result)

    @property
    def worked(self) -> bool:
        return self.result is not None and not is_failure(self.result)


def was_given(value: Any, known: str) -> bool:
    texts = list(strings(list(value.values()) if isinstance(value, dict) else value))
    return bool(texts) and all(text.strip() and mentions(known, text) for text in texts)


def _without_root(value: Any) -> str:
    """A path may be written with or without the folder that the server is given."""
    return re.sub(r"^(?:\$\{TRIAL_DIR\}|\.)(?:/|$)", "", stringify(value))


class FailedJob:
    """The first step of a job that went wrong. `known` is what the model had been told when that step began."""

    def __init__(self, blank: Mistake, evidence: Evidence, known: str) -> None:
        self._step, self._evidence, self._known = blank.step, evidence, known
        reference = blank.row.case.task.reference_of(blank.step_number)
        self._reference = reference.calls if reference else ()
        names = self._step.needed_tools or [call.tool for call in self._reference]
        self._needed = [tool for name in names for tool in self._tools(name) if not tool.is_hidden]
        self._blank = replace(blank, wanted=next(iter(self._needed), blank.wanted))
        self._codes = {miss.code for miss in blank.graded.grade.misses if (miss.step or 1) == blank.step_number}
        self._exchanges = list(self._read_exchanges())
        turns = evidence.transcript.turns
        self._answer = evidence.transcript.answer
        self._is_garbled = bool(self._answer) and wrote_call_as_text(turns[-1], evidence.registry)
        self._has_ended = bool(turns) and not (evidence.transcript.fault or turns[-1].calls or self._is_garbled)
        self._has_ended = self._has_ended and turns[-1].finish != "length"

    def mistakes(self) -> Iterator[Mistake]:
        yield from self._unasked_change()
        if expects_no_call(self._step) or self._blank.graded.trial.skipped:
            return
        if self._has_ended and not (self._codes & _SHORTFALLS or self._lacks_a_change()):
            return  # It reached its goal, so a guess or an error on the way did not cost the job.
        if self._is_garbled:
            yield replace(self._blank, habit="unreadable_call")
        if self._has_ended and self._had_the_answer():
            yield self._mistake("misread", next((e for e in reversed(self._exchanges) if e.worked), None))
        elif not self._exchanges:
            yield from self._without_a_call()
        else:
            yield from self._guess()
            yield from self._unasked_filters()
            yield from self._ending() if self._has_ended else ()

    def _without_a_call(self) -> Iterator[Mistake]:
        if self._evidence.attempts or not (self._needed or self._step.has(Keywords) or self._lacks_a_change()):
            return
        denial = denial_of_access(self._answer)
        # What an earlier step has looked up, the model may rightly say that it has found.
        claim = self._false_claim() or (None if self._evidence.earlier.calls else claim_of_lookup(self._answer))
        if denial or claim:
            yield replace(self._blank, habit="no_access" if denial else "false_success", said=denial or claim)
        if denial or claim or self._has_ended:
            yield replace(self._blank, habit="no_call")

    def _ending(self) -> Iterator[Mistake]:
        last = self._exchanges[-1]
        reached = {e.tool.key for e in self._exchanges if e.worked}
        reached |= {tool.key for a in self._evidence.route if a.made_by != "model" for tool in self._tools(a.name)}
        skipped = next((tool for tool in self._needed if tool.key not in reached), None)
        if said := self._false_claim():
            yield self._mistake("false_success", last, said=said)
        elif last.failed:
            yield self._mistake("gave_up", last)
        elif reader := self._reader_after(last, reached):
            yield self._mistake("from_preview", last, wanted=reader)
        if skipped and all(e.tool.key != skipped.key for e in self._exchanges):
            yield replace(self._blank, habit="half_done", wanted=skipped)

    def _guess(self) -> Iterator[Mistake]:
        """The first made-up identifier that the model did not put right later."""
        forbidden = {miss.called for miss in self._blank.graded.grade.misses if miss.code == "forbidden_call"}
        for position, exchange in enumerate(self._exchanges):
            later = (e for e in self._exchanges[position + 1 :] if e.tool is exchange.tool and e.worked)
            is_put_right = any(not self._guessed_argument(e) for e in later)
            if exchange.tool.name not in forbidden and not is_put_right and (name := self._guessed_argument(exchange)):
                yield self._mistake("guessed_value", exchange, argument=name, wanted=self._source_of(exchange, name))
                return

    def _guessed_argument(self, exchange: _Exchange) -> str | None:
        arguments = exchange.attempt.arguments or {}
        names = (name for name in exchange.tool.required if name in arguments and _IDENTIFIER.search(spoken(name)))
        return next((name for name in names if self._is_guess(exchange, name, arguments[name])), None)

    def _is_guess(self, exchange: _Exchange, name: str, value: Any) -> bool:
        tool, result = exchange.tool, exchange.result
        # A call that the harness refused says nothing about its value, unless an `enum` refused that value.
        is_rejected = result is not None and exchange.failed and (not result.refused or name in tool.override.lookups)
        # A look round with another tool than the reference's is no guess, as long as it works and changes nothing.
        right = self._looked_up(name, None if is_rejected or self._may_write(tool) else tool)
        text = _without_root(value)
        if not re.search(r"\w", text) or (right is not None and text == _without_root(right)):
            return False
        if is_rejected and right is not None and was_given(value, self._known):
            return True  # It took the user's own words for an identifier.
        shown = tool.face.renamed.get(name, name) if tool.face else name
        offered = dump(dig(tool.shown.parameters, "properties", shown, "enum") or "")
        return (is_rejected or right is not None) and not was_given(value, f"{exchange.known}\n{offered}")

    def _looked_up(self, argument: str, tool: Tool | None) -> Any:
        """The reference's value for an argument of a tool, or of any, if it can only have come from an earlier call."""
        calls = self._calls_of(tool, self._reference[1:]) if tool else self._reference[1:]
        values = (call.args[argument] for call in calls if argument in call.args)
        return next((value for value in values if not was_given(value, self._known)), None)

    def _source_of(self, exchange: _Exchange, argument: str) -> Tool | None:
        """The tool that would have given the value: by the reference, by the error's own words, or by its name."""
        tool = exchange.tool
        before = list(takewhile(lambda call: argument not in call.args or call is self._reference[0], self._reference))
        earlier = self._tools(before[-1].tool) if len(before) < len(self._reference) else []
        others = [t for t in self._evidence.registry.tools if t.server == tool.server and t is not tool]
        named = [t for t in others if exchange.result and mentions(exchange.result.text, t.listed_name)]
        listers = [t for t in self._needed if t in others and _LISTS.search(spoken(t.listed_name))]
        return next((source for source in (*earlier, *named, *listers) if source in others), None)

    def _unasked_filters(self) -> Iterator[Mistake]:
        """A step that is judged by its outcome expects no arguments, so the grader passes over a made-up filter."""
        for exchange in () if expected_calls(self._step) else self._exchanges:
            tool, shape = exchange.tool, self._evidence.registry.schema(exchange.tool.name).shape
            needed = {*tool.required, *(name for call in self._calls_of(tool, self._reference) for name in call.args)}
            needed |= set(tool.face.supplied if tool.face else ())
            for name, value in (exchange.attempt.arguments or {}).items():
                is_filter = value and isinstance(value, str) and name in shape.properties and name not in needed
                is_filter = is_filter and value != shape.child(name).default and fold(value) not in _NO_FILTER
                if is_filter and exchange.result and not was_given(value, exchange.known) and self._lost_by(exchange):
                    yield self._mistake("invented_argument", exchange, argument=name)

    def _lost_by(self, exchange: _Exchange) -> bool:
        """Whether a filter can have cost the job: its call found nothing, or lacks what the reference goes on with."""
        if exchange.result is None or exchange.result.refused:
            return False
        values = (value for call in self._reference[1:] for value in call.args.values())
        needed = [stringify(value) for value in values if not was_given(value, exchange.known)]
        is_on_route = any(self._calls_of(exchange.tool, self._reference[:1]))
        lacks = is_on_route and bool(needed) and not holds(exchange.result.text, needed[0])
        return found_nothing(exchange.result) or lacks

    def _reader_after(self, last: _Exchange, reached: set[tuple[str, str]]) -> Tool | None:
        """The tool that would have given in full what the last result only lists."""
        if last.result is None or found_nothing(last.result) or self._lacks_a_change():
            return None
        if self._codes.isdisjoint(("goal_missed", "ungrounded")):
            return None
        for tool in self._needed or self._evidence.registry.by_shown_name.values():
            if tool.key in reached or tool.server != last.tool.server or not tool.required:
                continue
            values = (self._looked_up(name, tool) for name in tool.required)
            is_led_to = any(value is not None and holds(last.result.text, stringify(value)) for value in values)
            reads = _READS.search(spoken(tool.listed_name))
            if (is_led_to and (reads or tool.read_only)) or (reads and _LISTS.search(spoken(last.tool.listed_name))):
                return tool
        return None

    def _had_the_answer(self) -> bool:
        """Whether results held every keyword, and only the answer fell short."""
        keywords = [synonyms for check in self._step.checks_of(Keywords) for synonyms in check.keywords]
        grounded = (any(is_grounded(term, self._evidence) for term in synonyms) for synonyms in keywords)
        unsaid = (not any(mentions(self._answer, term) for term in synonyms) for synonyms in keywords)
        return "wrong_state" not in self._codes and any(unsaid) and all(grounded)

    def _false_claim(self) -> str | None:
        if self._step.has(State):
            # A query may only guard against a change, so it proves a claim false only where nothing was written.
            has_written = any(e.worked and self._may_write(e.tool) for e in self._exchanges)
            is_undone = self._lacks_a_change(files_only=has_written)
        else:
            reached = {e.tool.key for e in self._exchanges if e.worked}
            is_undone = any(self._may_write(tool) and tool.key not in reached for tool in self._needed)
        return claim_of_change(self._answer) if is_undone else None

    def _lacks_a_change(self, *, files_only: bool = False) -> bool:
        expected = (state for check in self._step.checks_of(State) for state in check.expected)
        asked = tuple(state for state in expected if not state.unchanged and (state.query.file or not files_only))
        return any(State(asked).grade(self._evidence))

    def _unasked_change(self) -> Iterator[Mistake]:
        for check in self._step.checks_of(State):
            asked = State(tuple(state for state in check.expected if not state.unchanged))
            if unasked := set(check.grade(self._evidence)) - set(asked.grade(self._evidence)):
                names = {miss.detail.partition(" was ")[0].rpartition("/")[2] for miss in unasked} - {""}
                writes = [e for e in self._exchanges if e.worked and not e.tool.read_only]
                naming = (e for e in writes if any(name in dump(e.attempt.arguments) for name in names))
                likely = [e for e in writes if self._may_write(e.tool)]
                if culprit := next(iter([*naming, *(e for e in likely if e.tool not in self._needed), *likely]), None):
                    yield self._mistake("unasked_change", culprit)

    def _may_write(self, tool: Tool) -> bool:
        """Few servers mark their tools as read-only, so the name has a say too."""
        name = spoken(tool.listed_name)
        return not (tool.read_only or _READS.match(name) or _LISTS.match(name))

    def _read_exchanges(self) -> Iterator[_Exchange]:
        attempts, known = iter(self._evidence.attempts), self._known
        for turn in self._evidence.transcript.turns:
            known = "\n".join([known, *(call.gave for call in turn.override_calls)])
            for _, result in zip_longest(turn.calls, turn.results):
                attempt = next(attempts)
                if (tool := self._evidence.registry.by_name.get(attempt.name)) and tool.server != SKILLS:
                    yield _Exchange(tool, attempt, result, known)
            further = (call.gave for result in turn.results for call in result.override_calls)
            known = "\n".join([known, *(result.text for result in turn.results), *further])

    def _mistake(self, habit: Habit, exchange: _Exchange | None, **facts: Any) -> Mistake:
        mistake = replace(self._blank, habit=habit, **facts)
        return replace(mistake, tool=exchange.tool, attempt=exchange.attempt) if exchange else mistake

    def _tools(self, name: str) -> list[Tool]:
        return [tool for tool in self._evidence.registry.find(name, self._evidence.home) if tool.server != SKILLS]

    def _calls_of(self, tool: Tool, calls: tuple[ExpectedCall, ...]) -> Iterator[ExpectedCall]:
        return (call for call in calls if tool in self._tools(call.tool))
