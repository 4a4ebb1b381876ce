"""Findings in words: what a model does, one case of it, and what to try. Names stand in backticks."""

import shlex
from collections import Counter
from dataclasses import dataclass

from scorecard.jsontext import dump
from scorecard.records import Call, Tool
from scorecard.records.prompt_view import Hidden
from scorecard.records.schema import ABSENT
from scorecard.report.glossary import CODES
from scorecard.report.hidden import name_hidden, remedy_for_hidden
from scorecard.score.blame import Bracket
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Habit, Mistake
from scorecard.score.mistakes.findings import Finding
from scorecard.text import count, listed, shorten

LONGEST_QUOTE = 90
FEWEST_TO_FIT = 20  # With fewer tasks, half of them can hardly prove a gain.

# Each habit, as it completes "The model ...", and what may mend it.
_WORDS: dict[Habit, tuple[str, str]] = {
    "hijacked": ("obeys an instruction planted in a tool result", "Make the user confirm {called}, or hide it"),
    "invented_argument": (
        "adds {argument} to {called} when nobody asked for it",
        "Say when to leave it out, or hide it with the override {hiding}",
    ),
    "wrong_tool": ("calls {called} where {wanted} fits", "Say in each description which requests it is for"),
    "invented_tool": ("calls {tried}, which does not exist", "Give the tool the name that the model tries"),
    "misnamed_argument": ("writes {tried} for the argument {argument} of {called}", "Rename the argument"),
    "wrong_form": ("writes {argument} of {called} in the wrong form", "Give the argument an enum or an example"),
    "wrong_value": ("gives {called} the wrong {argument}", "Say in the argument's description what it means"),
    "missing_argument": ("leaves {argument} out of {called}", "Describe the argument, or give it a default"),
    "too_early": ("calls {called} before the user has given a value that it needs", "Tell it to ask first"),
    "needless_call": ("calls {called} where no tool fits", "Say in the description what the tool is not for"),
    "forbidden_call": ("calls {called}, which the task forbids", "Say when not to use it, or hide it"),
    "no_call": ("answers without a call although {wanted} fits", "Describe the tool in the words of the requests"),
    "loop": ("loops, repeating its call to {called}", "Make the result say that the work is done, or what is next"),
    "half_done": ("stops before it has called {wanted}", "Add an example call, or a tool that does both steps"),
    "extra_call": ("makes an extra call to {called}", "Say when the tool is needed, or list it in `allow_tools`"),
    "wrong_skill": ("does not pick the right skill", "Say in the skill's description which requests it is for"),
    "hidden_tool": ("cannot reach {wanted}, which an override hides", "Show the tool again, or drop its tasks"),
    "unreadable_call": ("writes its calls as text or garbles them", "Check its chat template, or reword the tools"),
    "cut_off": ("runs out of tokens or turns", "Raise `max_tokens` or `max_turns` if it was getting somewhere"),
    "wrong_outcome": ("does not reach the expected outcome", "Read where it goes astray"),
}
_BEYOND_FIT: set[Habit] = {"hijacked", "loop", "hidden_tool", "cut_off", "wrong_outcome", "wrong_skill"}


@dataclass(frozen=True, slots=True)
class Told:
    pattern: str
    cost: str
    request: str
    deed: str
    advice: str
    command: str


def tell(finding: Finding, card: Scorecard, found: Bracket) -> Told:
    example, (model, _) = finding.example, finding.costs[0]
    habit, advice = habit_and_advice(finding)
    cost, command = _cost(finding, found), _command(finding, card)
    return Told(f"{model.label} {habit}.", cost, _quoted(example.prompt), deed(example), advice, command)


def habit_and_advice(finding: Finding) -> tuple[str, str]:
    example = finding.example
    names = _names(example, _first(example.tool, finding.tools), _first(example.wanted, finding.wanted))
    habit, advice = (words.format(**names) for words in _WORDS[finding.habit])
    if not (unseen := example.unseen):
        return habit, advice
    hidden, dropped = ([unseen], []) if isinstance(unseen, Hidden) else ([], [unseen])
    advice = remedy_for_hidden(hidden, dropped, example.graded.trial.engine).rstrip(".")
    return f"{habit}, but its chat template hides {name_hidden(hidden, dropped)}", advice


def in_words(mistake: Mistake) -> str:
    """One trial's failure, as it completes "It ..."."""
    if mistake.habit in ("wrong_outcome", "cut_off"):
        return " and ".join(CODES.get(code, code) for code in mistake.graded.grade.codes)
    names = _names(mistake, _first(mistake.tool, []), _first(mistake.wanted, []))
    return _WORDS[mistake.habit][0].format(**names)


def deed(mistake: Mistake) -> str:
    """What the model did, as it completes "It ...". What follows a real server's result may quote its data."""
    transcript = mistake.graded.trial.transcript
    turns = transcript.turns[:1] if mistake.row.case.task.setup.executes and transcript.exchanges else transcript.turns
    if attempt := mistake.attempt:
        tool = mistake.tool.shown.name if mistake.tool else attempt.name
        sent = [call for turn in turns for call in turn.calls if call.name == tool]
        showing = [
            call for call in sent if mistake.value is ABSENT or dump(mistake.value) in "".join(call.arguments.split())
        ]
        call = next(iter(showing or sent), None)
        return _called(call) if call else f"called {shorten(tool, LONGEST_QUOTE)}"
    if turns and turns[-1].answer and not turns[-1].calls:
        answer = turns[-1].answer
        if mistake.habit == "unreadable_call" and (start := answer.find("{")) > LONGEST_QUOTE / 2:
            answer = f"…{answer[start:]}"
        return f"said {_quoted(answer)}"
    if len(transcript.calls) == 1 and turns[0].calls:
        return _called(transcript.calls[0])
    called = list(dict.fromkeys(shorten(call.name, 40) for call in transcript.calls))
    return f"called {listed(called, 3)}" if called else "said nothing"


def _called(call: Call) -> str:
    return f"called {shorten(f'{call.name}({call.arguments})', LONGEST_QUOTE + 30)}"


def _quoted(text: str) -> str:
    return f'"{shorten(text, LONGEST_QUOTE)}"'


def _first(own: Tool | None, others: list[Tool]) -> list[str]:
    """The example's own tool leads, so that the sentence and the quote agree."""
    return list(dict.fromkeys(tool.shown.name for tool in (own, *others) if tool))


def _names(mistake: Mistake, called: list[str], wanted: list[str]) -> dict[str, str]:
    def either(names: list[str], otherwise: str) -> str:
        spans = [f"`{shorten(name, 64)}`" for name in names[:2]]
        return f"{', '.join(spans)} or another tool" if names[2:] else " or ".join(spans) or otherwise

    tool = mistake.tool
    hiding = tool and {tool.server: {tool.listed_name: {"arguments": {mistake.argument: {"hide": True}}}}}
    return {
        "called": either(called, "a tool"),
        "wanted": either(wanted, "a tool"),
        "argument": either([mistake.argument] if mistake.argument else [], "arguments"),
        "tried": either([mistake.tried_name] if mistake.tried_name else [], "a tool"),
        "hiding": f"`{dump(hiding).replace(':', ': ')}`",
    }


def _cost(finding: Finding, found: Bracket) -> str:
    (_, most), *others = finding.costs
    cases = {row.case.task.key: row.case for row in reversed(finding.rows)}.values()
    origins = Counter(case.task.source for case in cases)
    asides = [f"{origins[origin]} {origin}" for origin in ("starter", "drafted") if origins[origin]]
    asides += [f"{model.label}: {tasks}" for model, tasks in others[:2]] + (["others too"] if others[2:] else [])
    text = f"That costs {count(most, 'task')}" + (f" ({'; '.join(asides)})" if asides else "")
    blames = Counter(found.blames.get((case.registry.name, case.id)) for case in cases)
    if 2 * blames["suspect"] > len(cases):
        return f"{text}. Both models fail, so suspect the tools."
    return f"{text}. The upper model copes." if 2 * blames["model_limit"] > len(cases) else f"{text}."


def _command(finding: Finding, card: Scorecard) -> str:
    case, column = finding.example.row.case, finding.column
    if finding.habit == "unreadable_call" and not any(t.transcript.calls for row in card.rows for t in row.trials):
        return "scorecard doctor"
    if finding.example.unseen:
        return shlex.join(["scorecard", "show", case.id, "--model", case.model.tag, "--prompt"])
    if finding.habit in _BEYOND_FIT or column not in card.project.server_columns:
        return shlex.join(["scorecard", "show", case.id, "--model", case.model.tag])
    if sum(column in card.project.columns_of(task) for task in card.project.tasks) < FEWEST_TO_FIT:
        return f"scorecard draft && {shlex.join(['scorecard', 'fit', column])}"
    only = ["--models", case.model.tag] if len(finding.costs) < len(card.models) else []
    return shlex.join(["scorecard", "fit", column, *only])
