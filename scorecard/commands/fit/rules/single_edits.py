"""Turns each kind of failure into an edit of its own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from more_itertools import map_reduce, unique_everseen

from scorecard.adapter.calls import to_model, to_server
from scorecard.commands.fit.rules.quoting import LONGEST_QUOTE, extended, is_public, may_quote, quotes
from scorecard.commands.fit.rules.wording import INSTRUCTED, topic_of
from scorecard.commands.fit.subject import Edits, Proposal, Slot, aim_of
from scorecard.grade.route import expected_calls
from scorecard.grade.sample import sample
from scorecard.jsontext import dig, dump
from scorecard.records import Tool
from scorecard.records.schema import ABSENT, Schema
from scorecard.score.mistakes import Habit, Mistake
from scorecard.score.mistakes.reading import mistakes_of
from scorecard.score.row import Row
from scorecard.text import fold, mentions

MOST_WORDS, MOST_CHOICES = 6, 8

_PASSED_OVER: set[Habit] = {"no_call", "wrong_tool", "invented_tool", "half_done", "unreadable_call", "cut_off"}
_MISCALLED: set[Habit] = {"misnamed_argument", "wrong_form", "wrong_value", "missing_argument"}
TAKING_REQUESTS: set[Habit] = {"wrong_tool", "needless_call", "forbidden_call", "extra_call"}

# A rule is handed one tool, the mistakes that concern it, and every row.
Rule = Callable[[Tool, list[Mistake], Sequence[Row]], Edits]


def propose(rows: Sequence[Row], may_edit: Callable[[Tool], bool]) -> list[Proposal]:
    """Each rule edits all the tools that it suits, and each alone. Proposals for more failures come first."""
    mistakes, proposals = [mistake for row in rows for mistake in mistakes_of(row)], []
    for source, habits, side, rule in _RULES:
        suited, tool_of, each = [mistake for mistake in mistakes if mistake.habit in habits], attrgetter(side), []
        for own in map_reduce(filter(tool_of, suited), attrgetter(f"{side}.key")).values():
            tool = tool_of(own[0])
            if may_edit(tool) and not tool.is_hidden and (edits := rule(tool, own, rows)):
                each.append(Proposal(edits, source, aim_of(mistake.row for mistake in own)))
        if len(each) > 1 and rule not in (_first, _last, _hidden):
            edits = {slot: value for proposal in each for slot, value in proposal.edits.items()}
            proposals.append(Proposal(edits, source, frozenset().union(*(proposal.aim for proposal in each))))
        proposals += each
    return sorted(proposals, key=lambda proposal: -len(proposal.aim))


def _quoted_requests(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return _described(tool, "Call it whenever the user says something like", _quotes(mistakes))


def _other_requests(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return _described(tool, "Do not call it for requests like", _quotes(mistakes))


def _request_words(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    """The words that recur in this tool's requests, and are rare in the others."""
    own, others = Counter[str](), Counter[str]()
    for case in unique_everseen((row.case for row in rows if may_quote(row.case.task)), key=lambda case: case.id):
        is_own = tool.key in (needed.key for needed in case.tools(*case.task.needed_tools))
        (own if is_own else others).update(list(dict.fromkeys(re.findall(r"[^\W\d_]{4,}", fold(case.task.prompt)))))
    words = [word for word, times in own.most_common() if times > max(1, 2 * others[word])]
    return _described(tool, "Use it for requests with words like", ", ".join(words[:MOST_WORDS]))


def _example_call(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    """A task's expected call, or else one that passed. Only a call that the schema takes is shown."""
    failed, schema = [mistake.row for mistake in mistakes], Schema(tool.parameters)
    calls = [(row, arguments) for row in (*failed, *rows) for arguments in _expected(tool, row)]
    calls += [(row, arguments) for row in rows for arguments in _passed(tool, row)]
    for row, arguments in calls:
        if len(prompt := row.case.task.prompt) <= LONGEST_QUOTE and not schema.violations(arguments):
            shown = to_model(tool, arguments)
            return _described(tool, "Example:", f"for {dump(prompt)}, call it with {dump(shown)}")
    return {}


def _ask_first(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return _described(tool, "Never guess. Ask the user first if they have not given", " and ".join(tool.shown.required))


def _tried_name(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {(*tool.key, "name"): name} if (name := _commonest(mistake.tried_name for mistake in mistakes)) else {}


def _first(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {(*tool.key, "position"): 1}


def _last(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {(*tool.key, "position"): len(mistakes[0].row.case.registry.offered)}


def _hidden(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {(*tool.key, "hide"): True}


def _instructions(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    topic = topic_of([mistake.prompt for mistake in mistakes], tool.server)
    return INSTRUCTED.told(tool.server, topic, mistakes[0].row.case.registry)


def _no_repeats(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {(*tool.key, "repeats"): "refuse"}


def _try_again(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> Edits:
    return {} if tool.override.error else {(*tool.key, "error", "note"): "Correct the call, and make it again."}


def _for_each_argument(change: Callable[[Tool, str, list[Mistake], Sequence[Row]], dict[str, Any]]) -> Rule:
    def rule(tool: Tool, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[Slot, Any]:
        by_name = map_reduce(mistakes, lambda mistake: mistake.argument or "")
        return {
            (*tool.key, "arguments", name, key): value
            for name in by_name
            if name in tool.parameters["properties"]
            for key, value in change(tool, name, by_name[name], rows).items()
        }

    return rule


def _only_if_named(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    text = extended(_about(tool, name), "Leave it out unless", "the user names one")
    return {"description": text} if text else {}


def _choices(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    """A value is one of a fixed set if the server's own texts name it, or if several tasks expect it."""
    expected, default = _values(tool, name, rows), Schema(tool.parameters).shape.child(name).default
    texts = f"{tool.description} {dig(tool.parameters, 'properties', name, 'description')}"
    named = [mistake.value for mistake in mistakes if isinstance(mistake.value, str) and mentions(texts, mistake.value)]
    choices = list(unique_everseen(v for v in (default, *expected, *named) if isinstance(v, str) and v))
    is_closed = 2 * len(choices) <= len(expected) or all(v == default or mentions(texts, v) for v in choices)
    return {"enum": choices} if is_closed and 1 < len(choices) <= MOST_CHOICES else {}


def _choices_if_named(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    choices = _choices(tool, name, mistakes, rows)
    return choices and choices | _only_if_named(tool, name, mistakes, rows)


def _example_value(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    right = next(
        (dump(m.right_value) for m in mistakes if m.right_value is not ABSENT and may_quote(m.row.case.task)), ""
    )
    text = extended(_about(tool, name), "Write it like", right)
    return {"description": text} if text else {}


def _usual_value(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    expected = _values(tool, name, rows)
    usual = _commonest(value for value in expected if isinstance(value, str | int | float))
    return {"default": usual} if expected.count(usual) > max(1, len(expected) / 2) else {}


def _tried_argument(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    return {"name": tried} if (tried := _commonest(mistake.tried_name for mistake in mistakes)) else {}


def _hidden_argument(tool: Tool, name: str, mistakes: list[Mistake], rows: Sequence[Row]) -> dict[str, Any]:
    return {"hide": True}


# Each rule with its name, the habits that it may mend, and whether it edits the tool that was wanted or the one called.
_RULES: list[tuple[str, set[Habit], str, Rule]] = [
    ("names that were tried", {"invented_tool"}, "wanted", _tried_name),
    ("argument names that were tried", {"misnamed_argument"}, "tool", _for_each_argument(_tried_argument)),
    ("quoted requests", _PASSED_OVER, "wanted", _quoted_requests),
    ("example calls", _PASSED_OVER | _MISCALLED, "wanted", _example_call),
    ("instructions", {"no_call"}, "wanted", _instructions),
    ("words of the requests", _PASSED_OVER, "wanted", _request_words),
    ("choices, and when to give one", {"invented_argument"}, "tool", _for_each_argument(_choices_if_named)),
    ("when to give an argument", {"invented_argument"}, "tool", _for_each_argument(_only_if_named)),
    ("hidden arguments", {"invented_argument"}, "tool", _for_each_argument(_hidden_argument)),
    ("choices", {"wrong_form", "wrong_value"}, "tool", _for_each_argument(_choices)),
    ("example values", {"wrong_form", "missing_argument"}, "tool", _for_each_argument(_example_value)),
    ("defaults", {"missing_argument"}, "tool", _for_each_argument(_usual_value)),
    ("refusing repeats", {"loop"}, "tool", _no_repeats),
    ("trying again", {"gave_up"}, "tool", _try_again),
    ("asking first", {"too_early"}, "tool", _ask_first),
    ("requests to leave alone", TAKING_REQUESTS, "tool", _other_requests),
    ("turning a tool off", TAKING_REQUESTS, "tool", _hidden),
    ("listing a tool first", {"wrong_tool", "no_call"}, "wanted", _first),
    ("listing a tool last", TAKING_REQUESTS, "tool", _last),
]


def _quotes(mistakes: Sequence[Mistake]) -> str:
    return quotes(mistake.prompt for mistake in mistakes if may_quote(mistake.row.case.task))


def _described(tool: Tool, lead: str, rest: str) -> Edits:
    text = extended(tool.shown.description or "", lead, rest)
    return {(*tool.key, "description"): text} if text else {}


def _about(tool: Tool, name: str) -> str:
    shown = tool.face.renamed.get(name, name) if tool.face else name
    return str(dig(tool.shown.parameters, "properties", shown, "description") or "")


def _expected(tool: Tool, row: Row) -> Iterator[dict[str, Any]]:
    case = row.case
    for call in expected_calls(case.task) if may_quote(row.case.task) else ():
        if tool.key in (named.key for named in case.tools(call.tool)):
            arguments = sample(dict(call.args), Schema(tool.parameters).shape, case.task.prompt)
            yield from [arguments] if isinstance(arguments, dict) else []


def _passed(tool: Tool, row: Row) -> Iterator[dict[str, Any]]:
    if 0 < row.passes == len(row.graded) and tool.key in (t.key for t in row.case.tools(*row.case.task.needed_tools)):
        for call in row.trials[0].transcript.calls[:1]:
            if call.name == tool.shown.name and may_quote(row.case.task) and is_public(call.arguments):
                yield to_server(tool, call.parsed())


def _values(tool: Tool, name: str, rows: Sequence[Row]) -> list[Any]:
    tasks = unique_everseen(rows, key=lambda row: row.case.id)
    return [arguments[name] for row in tasks for arguments in _expected(tool, row) if name in arguments]


def _commonest(values: Iterable[Any]) -> Any:
    return next((value for value, _ in Counter(v for v in values if v is not None).most_common(1)), None)
