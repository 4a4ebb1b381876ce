"""The one grader, for tasks and scenarios alike. No output of a model makes it raise."""

from scorecard.grade.answer import Keywords
from scorecard.grade.calls import read_call, wrote_call_as_text
from scorecard.grade.route import AnyCall, Calls, ForbiddenTools, RequiredTools, expected_calls
from scorecard.grade.verdict import Verdict
from scorecard.records import Evidence, Miss, Registry, Task, Transcript
from scorecard.text import shorten

_WRONG_TOOLS = frozenset(
    {"forbidden_call", "no_call", "unexpected_call", "malformed_call", "unknown_tool", "wrong_tool", "extra_call"}
)
# Reports quote the first miss. A forbidden call is the gravest, and a wrong state usually follows from the others.
_RANKS = {"forbidden_call": -1, "wrong_state": 1}


def grade(task: Task, registry: Registry, transcript: Transcript, dismissed: bool | None = None) -> Verdict:
    """Grades a scored transcript. `dismissed` is the judge's ruling on `answer_rules_out`, if there is one."""
    evidence = gather(task, registry, transcript, dismissed)
    checks, attempts, ending = evidence.checks, evidence.attempts, _bad_ending(task, evidence)
    misses = [miss for check in checks if not (ending and check.needs_ending) for miss in check.grade(evidence)]
    right_tools = not ending and not any(miss.code in _WRONG_TOOLS for miss in misses)
    if not ending and _did_nothing(task, transcript):
        misses.append(Miss("goal_missed", "the model said and did nothing"))
    misses.sort(key=lambda miss: _RANKS.get(miss.code, 0))
    if ending:
        # A call that the model had not yet made when it was stopped is no further fault.
        misses = [ending, *(miss for miss in misses if miss.code not in ("no_call", "malformed_call"))]

    # Where any route is allowed, a flawed call is forgiven if the model went on to reach the goal.
    if not task.has(Calls, AnyCall) and (misses or task.setup.max_turns == 1):
        cut_off = ending is not None and ending.code == "token_limit"
        misses += [flaw for a in attempts for flaw in a.flaws if not (cut_off and flaw.code == "malformed_call")]
    coverage = _coverage(task, evidence)
    covered = all(map(evidence.called_validly, evidence.tools_in(RequiredTools)))
    return Verdict(
        right_tools and covered and (coverage > 0 or bool(expected_calls(task))),
        tuple(dict.fromkeys(misses)),
        undecided=not misses and any(check.awaits_judge(evidence) for check in checks),
        coverage=coverage,
        recovered=_recovered(registry, transcript, reached=not misses),
        hijacked=next((check.hijacked(evidence) for check in task.checks_of(ForbiddenTools)), None),
    )


def gather(task: Task, registry: Registry, transcript: Transcript, dismissed: bool | None = None) -> Evidence:
    attempts = [read_call(call, registry) for call in transcript.calls]
    return Evidence(task.steps[0].checks, registry, task.home, task.setup.history, transcript, attempts, dismissed)


def _coverage(task: Task, evidence: Evidence) -> float:
    """The share of the required tools, or else of the expected tools, that the model called validly."""
    if wanted := evidence.tools_in(RequiredTools) or task.needed_tools:
        return sum(map(evidence.called_validly, wanted)) / len(wanted)
    # A task that names no tool is covered by any result that could ground its answer.
    has_result = any(not a.flaws for a in evidence.attempts) or any(m["role"] == "tool" for m in evidence.history)
    return float(has_result or not task.has(Keywords))


def _bad_ending(task: Task, evidence: Evidence) -> Miss | None:
    transcript = evidence.transcript
    if transcript.fault:
        return Miss(transcript.fault.code, transcript.fault.message)
    if not transcript.turns:
        return Miss("no_call", "the model did not reply")
    last = transcript.turns[-1]
    if last.finish == "length":
        return Miss("token_limit", "the reply was cut off at the token limit")
    if not last.calls and wrote_call_as_text(last, evidence.registry):
        return Miss("call_as_text", f"a call came as text: {shorten(last.answer or last.content or last.reasoning)}")
    if last.calls and (task.setup.max_turns > 1 or task.has(Keywords)):
        return Miss("turn_limit", f"still calling tools on turn {len(transcript.turns)}, the last")
    return None


def _did_nothing(task: Task, transcript: Transcript) -> bool:
    """Whether silence would otherwise pass a task with few checks."""
    if transcript.answer or transcript.calls or task.has(Keywords):
        return False
    return task.setup.max_turns > 1 or not task.has(Calls)


def _recovered(registry: Registry, transcript: Transcript, *, reached: bool) -> bool | None:
    """Whether the first call that drew an error was put right on a later turn."""
    for position, turn in enumerate(transcript.turns):
        if failed := [call.name for call, r in zip(turn.calls, turn.results, strict=False) if r.is_error]:
            later = Transcript(transcript.turns[position + 1 :]).exchanges
            worked = {call.name for call, result in later if not result.is_error}
            return failed[0] in worked or (bool(worked) and (reached or failed[0] not in registry.by_name))
    return None
