"""Grades the outcome: the final answer, where it came from, and the state that was left."""

import json
import re
from collections.abc import Iterator

from scorecard.grade.match import matches
from scorecard.grade.verdict import Miss
from scorecard.jsontext import dump, parse, strings
from scorecard.records.task import StateCheck, Task, query_key
from scorecard.records.trial import Observation, Result, Transcript
from scorecard.text import fold, mentions, shorten


def readable(text: str) -> str:
    """A result as a reader takes it. In JSON, escapes would hide words, and [22,443] would pass for one number."""
    try:
        value = parse(text)
    except ValueError:
        return text
    return "\n".join([text, json.dumps(value, ensure_ascii=False), *strings(value)])


def _reports_error(result: Result) -> bool:
    """Many servers say so in their text only."""
    return result.is_error or re.match(r'(?i)\s*(error\b|\{\s*"error"\s*:\s*["{])', result.text) is not None


def grade_answer(task: Task, transcript: Transcript) -> Iterator[Miss]:
    answer = transcript.answer
    for synonyms in task.goal_keywords:
        if not any(mentions(answer, term) for term in synonyms):
            yield Miss("goal_missed", f"the answer lacks '{synonyms[0]}'")
        elif not _was_received(synonyms, task, transcript):
            yield Miss("ungrounded", f"the answer has '{synonyms[0]}', but no tool result did")
    for term in task.answer_excludes:
        if mentions(answer, term):
            yield Miss("goal_missed", f"the answer has '{term}', which it must not")


def _was_received(synonyms: tuple[str, ...], task: Task, transcript: Transcript) -> bool:
    def holds(text: str) -> bool:
        return any(mentions(readable(text), term) for term in synonyms)

    if any(message["role"] == "tool" and holds(str(message.get("content"))) for message in task.history):
        return True
    return any(
        holds(result.text) and not (_reports_error(result) and holds(call.arguments))
        for call, result in transcript.exchanges
        if not result.refused
    )


def grade_state(task: Task, transcript: Transcript) -> Iterator[Miss]:
    observed = {observation.probe: observation for observation in transcript.state}
    for check in task.state:
        # Only a stale trial lacks an observation, and then it cannot be held to that check.
        if observation := observed.get(query_key(check.probe)):
            problems = _file_problems if check.probe.file else _result_problems
            yield from (Miss("wrong_state", problem) for problem in problems(check, observation))


def _file_problems(check: StateCheck, observation: Observation) -> Iterator[str]:
    pattern = check.probe.file
    present = [file for file in observation.files if file.change != "removed"]
    touched = [file for file in observation.files if file.change != "same"]
    if check.exists != bool(present):
        yield f"{present[0].path} exists" if present else f"{pattern} does not exist"
    elif check.unchanged and touched:
        yield f"{touched[0].path} was {touched[0].change}"
    elif check.unchanged is False and not touched:
        yield f"{pattern} is unchanged"
    else:
        texts = [fold(readable(file.text or "")) for file in present]
        yield from (f"{pattern} lacks '{t}'" for t in check.contains if not any(fold(t) in text for text in texts))


def _result_problems(check: StateCheck, observation: Observation) -> Iterator[str]:
    tool, result = check.probe.tool, observation.result
    if result is None or result.is_error:
        yield f"{tool} failed: {shorten(result.text if result else '')}"
        return
    yield from (f"{tool} lacks '{t}'" for t in check.contains if fold(t) not in fold(readable(result.text)))
    try:
        value = parse(result.text)
    except ValueError:
        value = result.text
    if check.result is not None and not matches(check.result, value):
        yield f"{tool}: expected {shorten(dump(check.result), 80)}, got {shorten(result.text)}"
