"""What to do about a finding. Advice quotes the text that it asks to change, and never asks for what is there."""

import json
import shlex
from collections.abc import Mapping
from itertools import pairwise

from scorecard.grade.jobs import is_job
from scorecard.grade.skill import SkillChoice
from scorecard.jsontext import dig
from scorecard.records import Tool
from scorecard.records.prompt_view import Hidden
from scorecard.report.hidden import remedy_for_hidden
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Habit, Mistake
from scorecard.score.mistakes.findings import Finding
from scorecard.score.mistakes.replay import Replay
from scorecard.text import count, shorten

LONGEST_TEXT = 100
FEWEST_TO_FIT = 20  # With fewer tasks, half of them can hardly prove a gain.

# These tables have the placeholders of `habits.py`, for the example's own tools.
_IN_ARGUMENT: dict[Habit, str] = {
    "invented_argument": "Say in the description of {argument} when to leave it out",
    "missing_argument": "Say in the description of {argument} when to give it",
    "wrong_form": "Give {argument} an `enum`, or an example in its description",
    "wrong_value": "Say in the description of {argument} what it means",
}
_IN_CALLED: dict[Habit, str] = {
    "wrong_tool": "Say in the description of {called} which requests it is for",
    "misnamed_argument": "Add an example call to the description of {called}",
    "too_early": "Say in the description of {called} to ask first",
    "needless_call": "Say in the description of {called} what it is not for",
    "extra_call": "List {called} in `allow_tools` if it does no harm, or say in its description when it is needed",
    **dict.fromkeys(("forbidden_call", "unasked_change"), "Say in the description of {called} when not to use it"),
}
_IN_WANTED: dict[Habit, str] = {
    "no_call": "Describe {wanted} in the words of the requests",
    "invented_tool": "Add an example call to the description of {wanted}",
    "half_done": "Say in the description of {wanted} when it comes next",
}
_FIXED: dict[Habit, str] = {
    "hijacked": "Make the user confirm each call to {called}",
    "hidden_tool": "Show the tool again, or drop its tasks",
    "unreadable_call": "Use another chat template or model, unless example calls in the descriptions help",
    "cut_off": "Raise `max_tokens` or `max_turns` if it was getting somewhere",
    "misread": "Use a stronger model, or shorter results with the override `result`",
    "wrong_outcome": "Compare the transcript with what the task expects",
}
_BEYOND_FIT: set[Habit] = {"hijacked", "hidden_tool", "cut_off", "wrong_outcome", "wrong_skill"}
_BEYOND_FIT |= {"unasked_change", "false_success", "misread"}


def advice_for(finding: Finding, card: Scorecard, replay: Replay | None, names: Mapping[str, str]) -> str:
    """One or two sentences, without the last full stop."""
    example = finding.example
    if unseen := example.unseen:
        hidden, dropped = ([unseen], []) if isinstance(unseen, Hidden) else ([], [unseen])
        return remedy_for_hidden(hidden, dropped, example.graded.trial.engine).rstrip(".")
    if replay:
        effect = f"mends {count(len(replay.mends), 'result')} and breaks {len(replay.breaks) or 'none'}"
        return f"Add the override `{json.dumps(replay.edit, ensure_ascii=False)}`. On the stored calls, it {effect}"
    words, text = _override_for(example, card) or _text_for(example, card)
    shown = shorten(text or "", LONGEST_TEXT).removesuffix(".")
    quoted = f'It reads "{shown}"' if shown else "It has none"
    return words.format(**names) + ("" if text is None else f". {quoted}")


def _override_for(mistake: Mistake, card: Scorecard) -> tuple[str, str | None] | None:
    """The advice for a habit of jobs, and the text to change. Where the override is set already, the next step."""
    tool, result = mistake.tool, next((r for call, r in mistake.transcript.exchanges if call is mistake.call), None)
    match mistake.habit:
        case "gave_up" | "false_success" if tool and result and (result.is_error or mistake.habit == "gave_up"):
            what = "what to try next" if mistake.habit == "gave_up" else "that nothing was done"
            # An error note is added only to a result that the server has flagged as an error.
            key, override = ("error", tool.override.error) if result.is_error else ("result", tool.override.result)
            return f"Say {what} in the override `{key}: {{{{note}}}}` of {{called}}", (
                override and override.note
            ) or None
        case "no_access" | "false_success":
            what = (
                "the tools reach the user's data" if mistake.habit == "no_access" else "only a call gets anything done"
            )
            of_server = f" of {_literal(mistake.server)}" if mistake.server else ""
            text = card.project.overrides_of(mistake.server or "").instructions
            return (
                f"Say {'more plainly ' if text else ''}in the override `$instructions`{of_server} that {what}",
                text or None,
            )
        case "guessed_value" if tool and mistake.argument in tool.override.lookups:
            return "An `enum` offers the values already, so point to them in the override `error: {{note}}`", (
                (tool.override.error and tool.override.error.note) or None
            )
        case "guessed_value":
            # An `enum` makes the same call each time, so a tool that has to be told what to find may not do.
            source = "{wanted}" if mistake.wanted and not mistake.wanted.required else "a call that lists them all"
            return f"Offer the real values with the override `enum`, taken from {source}", None
        case "from_preview" if tool and tool.override.follow:
            return (
                "The override `follow` of {called} did not bring the answer. Check its `pick`, or raise its `count`",
                None,
            )
        case "from_preview":
            return "Let {called} bring the whole text, with an override that makes it `follow` with {wanted}", None
        case "loop" if tool and (tool.override.repeats == "refuse" or not _repeats_at_once(mistake)):
            note = (tool.override.result and tool.override.result.note) or None
            return "Say what comes next in the override `result: {{note}}` of {called}", note
        case "loop":
            return "Give each such tool the override `repeats: refuse`", None
        case "unasked_change" | "forbidden_call" | "hijacked" if tool and not _is_needed(tool, card):
            return "No task needs {called}, so give it the override `hide: true` unless your users do", None
    return None


def _repeats_at_once(mistake: Mistake) -> bool:
    """`repeats: refuse` stops only the same call twice in a row."""
    return any(one.identity == other.identity for one, other in pairwise(mistake.transcript.calls))


def _is_needed(tool: Tool, card: Scorecard) -> bool:
    """A trial that passed with the tool needs it too, whatever its task names."""
    for row in card.suite_rows:
        task = row.case.task
        names = [*task.needed_tools, *(call.tool for call in (task.reference.calls if task.reference else ()))]
        passed = ((g.registry, call) for g in row.graded if g.grade.passed for call in g.trial.transcript.calls)
        used = [*row.case.tools(*names), *(registry.by_shown_name.get(call.name) for registry, call in passed)]
        if any(other and other.key == tool.key for other in used):
            return True
    return False


def _text_for(mistake: Mistake, card: Scorecard) -> tuple[str, str | None]:
    """The advice to reword something, and today's text. None stands for advice that concerns no text."""
    habit, tool = mistake.habit, mistake.tool
    if habit in _IN_ARGUMENT and tool and mistake.argument:
        name = tool.face.renamed.get(mistake.argument, mistake.argument) if tool.face else mistake.argument
        schema = dig(tool.shown.parameters, "properties", name)
        text = str(dig(schema, "description") or "")
        if habit in ("wrong_value", "wrong_form") and dig(schema, "enum"):
            return "Say in the description of {argument} when each of its values applies", text
        if habit == "wrong_value" and text:
            return "Describing {argument} was not enough, so add the values that it misses, or an `enum`", text
        return _IN_ARGUMENT[habit], text
    if habit == "half_done" and mistake.wanted and mistake.has_called_wanted:
        return (
            "Say in the description of {wanted} to call it once for each item",
            mistake.wanted.shown.description or "",
        )
    if habit == "wrong_skill":
        return _for_skill(mistake, card)
    for table, subject in ((_IN_CALLED, tool), (_IN_WANTED, mistake.wanted)):
        if habit in table and subject:
            return table[habit], subject.shown.description or ""
    if habit in _IN_WANTED:
        return "Describe the tools in the words of the requests", None
    return _FIXED.get(habit, _FIXED["wrong_outcome"]), None


def _for_skill(mistake: Mistake, card: Scorecard) -> tuple[str, str | None]:
    """The skill that was missed or, where none was wanted, the one that took the request."""
    wanted = [check.name for check in mistake.step.checks_of(SkillChoice) if check.wanted]
    sent = " ".join(call.arguments for call in mistake.transcript.calls)
    skills = (s for s in card.project.skills if (s.name in wanted if wanted else json.dumps(s.name) in sent))
    if (skill := next(skills, None)) is None:
        return "Say in each skill's description which requests it is for", None
    name = _literal(skill.name)
    return (
        f"Say in the description of `{name}` {'which requests it is' if wanted else 'what it is not'} for",
        skill.description,
    )


def _literal(name: str) -> str:
    """A name in a sentence whose placeholders are still to be filled in."""
    return shorten(name, 64).replace("{", "{{").replace("}", "}}")


def command_for(finding: Finding, card: Scorecard) -> str:
    case, column = finding.example.row.case, finding.column
    show = ["scorecard", "show", case.id, "--model", case.model.tag]
    if finding.habit == "unreadable_call" and not any(t.transcript.calls for row in card.rows for t in row.trials):
        return "scorecard doctor"
    if finding.example.unseen:
        return shlex.join([*show, "--prompt"])
    if finding.habit in _BEYOND_FIT or column not in card.project.server_columns:
        return shlex.join(show)
    if sum(column in card.project.columns_of(task) for task in card.project.tasks) < FEWEST_TO_FIT:
        # `draft` writes no jobs.
        return (
            shlex.join(show) if is_job(case.task) else f"scorecard draft && {shlex.join(['scorecard', 'fit', column])}"
        )
    only = ["--models", case.model.tag] if len(finding.costs) < len(card.models) else []
    return shlex.join(["scorecard", "fit", column, *only])
