"""What a task expects, with its matchers put in words for a reader who has not seen the task file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from scorecard.grade.answer import Answer
from scorecard.grade.match import MATCHERS
from scorecard.grade.route import Calls
from scorecard.grade.state import ExpectedState, State
from scorecard.jsontext import dump
from scorecard.records import Check
from scorecard.records.fields import as_list, as_text
from scorecard.records.task import ExpectedCall, Step


def expected_of(step: Step) -> list[str]:
    return [phrase for check in step.checks for phrase in _phrases(check)]


def _phrases(check: Check) -> Iterable[str]:
    match check:
        case Calls(calls=calls) if calls:
            each = ["; or ".join(map(_call, call.options)) for call in calls]
            return [f"{number}. {call}" for number, call in enumerate(each, 1)] if check.ordered else each
        case Answer():
            return [f"an answer with {_in_answer(check.expected)}"]
        case State():
            return [f"afterwards, {phrase}" for state in check.expected for phrase in _state(state)]
    return check.describe()


def _call(call: ExpectedCall) -> str:
    return f"a call to {call.tool}{_in_which(call.args)}"


def _state(state: ExpectedState) -> Iterator[str]:
    if state.result is not None:
        yield f"{state.query.tool}({dump(state.query.args)}) gives {in_words(state.result)}"
    if state.result is None or state.contains or state.not_contains:
        yield replace(state, result=None).describe()


def in_words(expected: Any) -> str:
    """A phrase that completes "the value is ..."."""
    if isinstance(expected, dict) and expected and expected.keys() <= MATCHERS - {"$closed"}:
        return _joined("and", [_matcher(name, operand) for name, operand in expected.items()])
    if isinstance(expected, dict):
        return f"an object{_in_which(expected)}"
    if isinstance(expected, list) and any(isinstance(item, dict | list) for item in expected):
        return f"a list of {_joined('then', map(in_words, expected))}"
    return dump(expected)


def _in_which(expected: Mapping[str, Any]) -> str:
    facts = list(_facts(expected))
    return f" in which {', and '.join(facts)}" if facts else ""


def _facts(expected: Mapping[str, Any]) -> Iterator[str]:
    for key, wanted in expected.items():
        if key not in MATCHERS:
            yield f"{key} is {f'({words})' if ', and ' in (words := in_words(wanted)) else words}"
        elif key != "$closed":
            yield f"the whole is {_matcher(key, wanted)}"
        elif isinstance(wanted, dict):
            yield from _facts(wanted)
    if expected.get("$closed", False) is not False:
        yield "nothing else is given"


def _matcher(name: str, operand: Any) -> str:
    items = operand if isinstance(operand, list) and operand else [operand]
    either = _joined("or", map(in_words, items))
    match name:
        case "$absent":
            return "left out" if operand else "given"
        case "$optional":
            return f"left out, or {either}"
        case "$one_of":
            return either
        case "$all":
            return f"a match for {_joined('and', map(in_words, items))}"
        case "$not":
            return f"anything but {either}"
        case "$any":
            return f"a value that is, or holds, {either}"
        case "$unordered":
            return f"a list of {_joined('and', map(in_words, operand)) or 'nothing'}, in any order"
        case "$contains":
            return f"text that contains {' and '.join(dump(as_text(part)) for part in as_list(operand))}"
        case "$regex":
            return f"text that matches the pattern {as_text(operand)}"
        case "$between":
            return "a value from {} to {}".format(*map(as_text, operand))
        case _:  # $loose
            return f"{dump(as_text(operand))}, give or take case, spaces and punctuation"


def _in_answer(expected: Any, joint: str = "and") -> str:
    """An answer has to mention every item of a list, but only one of a list within that list."""
    if isinstance(expected, list):
        return _joined(joint, (_in_answer(part, "or") for part in expected))
    if not isinstance(expected, dict):
        return dump(as_text(expected))
    phrases = []
    for name, operand in expected.items():
        if name == "$not":
            phrases.append(f"no mention of {_in_answer(operand, 'or')}")
        elif name == "$one_of":
            phrases.append(_joined("or", map(_in_answer, operand)))
        else:
            phrases.append(_in_answer(operand) if name == "$all" else _matcher(name, operand))
    return _joined("and", phrases)


def _joined(joint: str, phrases: Iterable[str]) -> str:
    """A phrase that joins others gets brackets, so that "and" and "or" cannot be misread."""
    parts = list(phrases)
    are_joined = [len(parts) > 1 and (" and " in part or " or " in part) for part in parts]
    return f" {joint} ".join(f"({part})" if joined else part for part, joined in zip(parts, are_joined, strict=True))
