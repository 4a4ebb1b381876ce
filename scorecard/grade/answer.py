"""Checks on the final answer, and on where it came from."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from scorecard.jsontext import parse, strings
from scorecard.records import Check, Evidence, Miss, Result, Transcript
from scorecard.text import mentions


def readable(text: str) -> str:
    """A result with its JSON decoded too, because escapes hide words and [22,443] would pass for one number."""
    try:
        value = parse(text)
    except ValueError:
        return text
    return "\n".join([text, json.dumps(value, ensure_ascii=False), *strings(value)])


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
            elif not _was_received(synonyms, evidence):
                yield Miss("ungrounded", f"the answer has '{synonyms[0]}', but no tool result did")

    def describe(self) -> Iterator[str]:
        yield f"an answer with {', '.join(' or '.join(synonyms) for synonyms in self.keywords)}"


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


def _was_received(synonyms: tuple[str, ...], evidence: Evidence) -> bool:
    def holds(text: str) -> bool:
        return any(mentions(readable(text), term) for term in synonyms)

    if any(message["role"] == "tool" and holds(str(message.get("content"))) for message in evidence.history):
        return True
    return any(
        holds(result.text) and not (_reports_error(result) and holds(call.arguments))
        for call, result in evidence.transcript.exchanges
        if not result.refused
    )


def _reports_error(result: Result) -> bool:
    """Many servers report an error only in the text of a result, and leave its error flag unset."""
    return result.is_error or re.match(r'(?i)\s*(error\b|\{\s*"error"\s*:\s*["{])', result.text) is not None
