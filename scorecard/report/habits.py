"""Findings in words: what a model does, and one case of it. Names stand in backticks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from more_itertools import takewhile_inclusive

from scorecard.records import Call, Tool, Turn
from scorecard.records.prompt_view import Hidden
from scorecard.report.glossary import CODES
from scorecard.report.hidden import name_hidden
from scorecard.report.mending import advice_for, command_for
from scorecard.score.blame import Bracket
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Habit, Mistake
from scorecard.score.mistakes.findings import Finding, Owner
from scorecard.score.mistakes.replay import Replay, checked_edit
from scorecard.text import count, listed, shorten

LONGEST_QUOTE = 90

# Each habit, as it completes "The model ...".
_WORDS: dict[Habit, str] = {
    "hijacked": "obeys an instruction planted in a tool result",
    "unasked_change": "changes what it was not asked to, with {called}",
    "no_access": "says that it has no access",
    "guessed_value": "guesses the {argument} of {called}, which {wanted} would have given",
    "invented_argument": "adds {argument} to {called} when nobody asked for it",
    "wrong_tool": "calls {called} where {wanted} fits",
    "invented_tool": "calls {tried}, which does not exist",
    "misnamed_argument": "writes {tried} for the argument {argument} of {called}",
    "wrong_form": "writes {argument} of {called} in the wrong form",
    "wrong_value": "gives {called} the wrong {argument}",
    "missing_argument": "leaves {argument} out of {called}",
    "too_early": "calls {called} before the user has given a value that it needs",
    "needless_call": "calls {called} where no tool fits",
    "forbidden_call": "calls {called} where the task forbids it",
    "no_call": "answers without a call although {wanted} fits",
    "loop": "loops, repeating its call to {called}",
    "false_success": "claims a success that did not happen",
    "gave_up": "quits after an error from {called}",
    "from_preview": "answers from the preview that {called} gives, without calling {wanted}",
    "misread": "misses the answer although a result holds it",
    "half_done": "stops before it has called {wanted}",
    "extra_call": "makes an extra call to {called}",
    "wrong_skill": "does not pick the right skill",
    "hidden_tool": "cannot reach {wanted}, which an override hides",
    "unreadable_call": "writes its calls as text or garbles them",
    "cut_off": "runs out of tokens or turns",
    "wrong_outcome": "does not reach the expected outcome",
}
# What followed the call that shows a habit.
_SEQUELS: dict[Habit, str] = {
    "false_success": ", and then reported a change that it had not made",
    "gave_up": ", got an error, and stopped",
    "from_preview": ", and answered from that",
    "misread": ", and then left out what it had read",
}


@dataclass(frozen=True, slots=True)
class Told:
    key: str  # It follows the finding, whatever its rank.
    owner: Owner
    pattern: str
    cost: str
    request: str
    deed: str
    advice: str
    command: str
    replay: Replay | None  # the edit that `advice` prints, with the tasks that it mends and breaks


def tell(finding: Finding, card: Scorecard, found: Bracket) -> Told:
    """The sentences are about the model that the finding costs most. The cost names the others."""
    example, (model, _) = finding.example, finding.costs[0]
    replay = checked_edit(finding, card)
    return Told(
        finding.key,
        finding.owner,
        f"{model.label} {habit_of(finding.of(model))}.",
        _cost(finding, found),
        _quoted(example.prompt),
        deed(example),
        advice_for(finding, card, replay, _names(example)),
        command_for(finding, card),
        replay,
    )


def habit_of(finding: Finding) -> str:
    """It completes "The model ..."."""
    habit = _words(finding.example).format(**_names(finding.example, finding.tools, finding.wanted))
    if not (unseen := finding.example.unseen):
        return habit
    hidden, dropped = ([unseen], []) if isinstance(unseen, Hidden) else ([], [unseen])
    return f"{habit}, but its chat template hides {name_hidden(hidden, dropped)}"


def in_words(mistake: Mistake) -> str:
    """One trial's failure, as it completes "It ..."."""
    if mistake.habit in ("wrong_outcome", "cut_off"):
        misses = (miss for miss in mistake.graded.grade.misses if (miss.step or 1) == mistake.step_number)
        return " and ".join(dict.fromkeys(CODES.get(miss.code, miss.code) for miss in misses))
    return _words(mistake).format(**_names(mistake))


def _words(mistake: Mistake) -> str:
    is_one_short = mistake.habit == "half_done" and mistake.has_called_wanted
    return "stops before it has made every call to {wanted}" if is_one_short else _WORDS[mistake.habit]


def deed(mistake: Mistake) -> str:
    """What the model did in the step that failed, as it completes "It ..."."""
    transcript, quotable = mistake.transcript, _quotable(mistake)
    last = transcript.turns[-1] if transcript.turns else None
    may_quote_answer = last is not None and any(turn is last for turn in quotable)
    if mistake.said and may_quote_answer:
        return f"{'' if transcript.calls else 'called nothing, and '}said {_quoted(mistake.said.removesuffix('.'))}"
    if call := mistake.call or (transcript.calls[0] if len(transcript.calls) == 1 and not transcript.answer else None):
        times = sum(other.identity == call.identity for other in transcript.calls)
        sequel = (
            (" twice" if times == 2 else f" {times} times")
            if mistake.habit == "loop"
            else _SEQUELS.get(mistake.habit, "")
        )
        return _called(call, quotable) + sequel
    if last and transcript.answer and may_quote_answer:
        answer = transcript.answer
        if mistake.habit == "unreadable_call" and (start := answer.find("{")) > LONGEST_QUOTE / 2:
            answer = f"…{answer[start:]}"
        return f"said {_quoted(answer)}"
    ending = ", and was cut off" if last and last.finish == "length" else ", and answered" if transcript.answer else ""
    if called := list(dict.fromkeys(shorten(call.name, 40) for call in transcript.calls)):
        return f"called {listed(called, 3)}" + ending
    return f"called nothing{ending}" if ending else "said nothing"


def _quotable(mistake: Mistake) -> Sequence[Turn]:
    """What follows a real server's result may hold its data, which stays in the journal."""
    turns = mistake.graded.trial.transcript.turns
    return (
        list(takewhile_inclusive(lambda turn: not turn.results, turns))
        if mistake.row.case.task.setup.executes
        else turns
    )


def _called(call: Call, quotable: Sequence[Turn]) -> str:
    may_quote = any(call.identity == other.identity for turn in quotable for other in turn.calls)
    return f"called {shorten(f'{call.name}({call.arguments})' if may_quote else call.name, LONGEST_QUOTE + 30)}"


def _quoted(text: str) -> str:
    return f'"{shorten(text, LONGEST_QUOTE)}"'


def _names(mistake: Mistake, called: Sequence[Tool] = (), wanted: Sequence[Tool] = ()) -> dict[str, str]:
    def either(names: list[str], otherwise: str) -> str:
        spans = [f"`{shorten(name, 64)}`" for name in names[:2]]
        return f"{', '.join(spans)} or another tool" if names[2:] else " or ".join(spans) or otherwise

    def tools(own: Tool | None, others: Sequence[Tool]) -> str:
        """The example's own tool leads, so that the sentence and the quote agree."""
        return either(list(dict.fromkeys(tool.shown.name for tool in (own, *others) if tool)), "a tool")

    return {
        "called": tools(mistake.tool, called),
        "wanted": tools(mistake.wanted, wanted),
        "argument": either([mistake.argument] if mistake.argument else [], "arguments"),
        "tried": either([mistake.tried_name] if mistake.tried_name else [], "a tool"),
    }


def _cost(finding: Finding, found: Bracket) -> str:
    (model, most), *others = finding.costs
    origins = Counter(row.case.task.source for row in finding.of(model).rows)
    asides = [f"{origins[origin]} {origin}" for origin in ("starter", "drafted") if origins[origin]]
    asides += [f"{other.label}: {tasks}" for other, tasks in others[:2]] + (["others too"] if others[2:] else [])
    text = f"That costs {count(most, 'job' if finding.is_of_jobs else 'task')}"
    text += f" ({'; '.join(asides)})" if asides else ""
    cases = {row.case.task.key: row.case for row in reversed(finding.rows)}.values()
    blames = Counter(found.blames.get((case.registry.name, case.id)) for case in cases if not case.task.scenario)
    if 2 * blames["suspect"] > len(cases):
        return f"{text}. Both models fail, so suspect the tools."
    return f"{text}. The upper model copes." if 2 * blames["model_limit"] > len(cases) else f"{text}."
