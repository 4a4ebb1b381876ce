"""Checks on the final answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scorecard.grade.grounding import is_grounded
from scorecard.grade.match import ANY_SHAPE, check_matchers, matches
from scorecard.jsontext import dump
from scorecard.records import Check, Evidence, Miss, Transcript
from scorecard.records.fields import as_text
from scorecard.text import mentions, shorten
from scorecard.text.reading import mentions_within

_ON_TEXT = ("$contains", "$regex", "$loose", "$between", "$one_of", "$all", "$not")


@dataclass(frozen=True, slots=True)
class Keywords(Check):
    """Each keyword, or a synonym of it, is in the answer and in a tool result."""

    keywords: tuple[tuple[str, ...], ...]
    keys = ("goal_keywords",)
    needs_results = needs_ending = True

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        for synonyms in self.keywords:
            if not any(mentions(evidence.transcript.answer, term) for term in synonyms):
                yield Miss("goal_missed", f"the answer lacks '{synonyms[0]}'")
            elif not any(is_grounded(term, evidence) for term in synonyms):
                yield Miss("ungrounded", f"the answer has '{synonyms[0]}', but no tool result did")

    def describe(self) -> Iterator[str]:
        yield f"an answer with {', '.join(' or '.join(synonyms) for synonyms in self.keywords)}"


@dataclass(frozen=True, slots=True)
class Answer(Check):
    """The answer holds a text or meets a matcher. Unlike a keyword, it needs no source in a tool result."""

    expected: Any
    keys = ("expect_answer",)
    needs_ending = True

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        answer = evidence.transcript.answer
        # Without this, silence would meet every `$not`.
        if not answer:
            yield Miss("goal_missed", "there is no answer")
        elif not _answers(self.expected, answer):
            yield Miss("goal_missed", f"the answer does not match {shorten(dump(self.expected), 80)}")

    def describe(self) -> Iterator[str]:
        yield f"an answer that matches {dump(self.expected)}"

    def validate(self) -> None:
        check_matchers(self.expected, ANY_SHAPE)
        _check_answer_matcher(self.expected)


def _answers(expected: Any, answer: str) -> bool:
    """A plain text has to be mentioned, and not to be the whole answer. A list within a list holds synonyms."""
    if isinstance(expected, list):
        return _passes("$all", expected, answer)
    if isinstance(expected, dict):
        return all(_passes(matcher, operand, answer) for matcher, operand in expected.items())
    return mentions(answer, as_text(expected))


def _answers_any(expected: Any, answer: str) -> bool:
    if isinstance(expected, list):
        return any(_answers_any(choice, answer) for choice in expected)
    return _answers(expected, answer)


def _passes(matcher: str, operand: Any, answer: str) -> bool:
    match matcher:
        case "$not":
            return not _answers_any(operand, answer)
        case "$all":
            return all(_answers_any(part, answer) for part in operand)
        case "$one_of":
            return any(_answers(choice, answer) for choice in operand)
        case "$between" if mentions_within(answer, *map(as_text, operand)):
            return True
    return matches({matcher: operand}, answer)


def _check_answer_matcher(expected: Any) -> None:
    if expected is None or expected in ([], {}) or (isinstance(expected, str) and not expected.strip()):
        raise ValueError("'expect_answer' holds an empty value. Fill it in.")
    for part in expected if isinstance(expected, list) else ():
        _check_answer_matcher(part)
    for name, operand in expected.items() if isinstance(expected, dict) else ():
        if name not in _ON_TEXT:
            raise ValueError(f"'{name}' does not apply to an answer. Give text, or one of {', '.join(_ON_TEXT)}.")
        _check_answer_matcher(operand)


@dataclass(frozen=True, slots=True)
class Excludes(Check):
    terms: tuple[str, ...]
    keys = ("answer_excludes",)
    needs_ending = True

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        for term in self.terms:
            if mentions(evidence.transcript.answer, term):
                yield Miss("goal_missed", f"the answer has '{term}', which it must not")

    def describe(self) -> Iterator[str]:
        yield f"an answer without {', '.join(self.terms)}"


@dataclass(frozen=True, slots=True)
class RulesOut(Check):
    """The answer may name these terms only to dismiss them, which takes a judge to tell."""

    terms: tuple[str, ...]
    keys = ("answer_rules_out",)

    def named_in(self, transcript: Transcript) -> list[str]:
        return [term for term in self.terms if mentions(transcript.answer, term)]

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        if evidence.dismissed is False and (named := self.named_in(evidence.transcript)):
            yield Miss("goal_missed", f"the answer does not rule out '{named[0]}'")

    def awaits_judge(self, evidence: Evidence) -> bool:
        return evidence.dismissed is None and bool(self.named_in(evidence.transcript))

    def describe(self) -> Iterator[str]:
        yield f"an answer that rules out {', '.join(self.terms)}"


@dataclass(frozen=True, slots=True)
class Rubric(Check):
    """What the judge should look for. Its scores are reported apart, and decide no pass."""

    text: str
    keys = ("rubric",)
    meaning = None
