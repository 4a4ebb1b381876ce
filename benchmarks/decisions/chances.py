"""The chance that a reply starts with the right tool, and whether an edit has lowered it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from scorecard.grade.route import ForbiddenTools, expected_calls, expects_no_call
from scorecard.plan.cases import Case

Tokens = Sequence[Mapping[str, float]]  # for each token, the candidates' chances, with the chosen one first

OPENING, CLOSING = '<tool_call>[{"name": "', '"'  # around a tool's name, in SmolLM2's replies


def chance_of_right_tool(case: Case, tokens: Tokens) -> float:
    step = case.task.steps[0]
    if expects_no_call(step):
        return 1 - chance_of_start([OPENING], tokens)
    forbidden = case.tools(*(name for check in step.checks_of(ForbiddenTools) for name in check.tools))
    right = case.tools(*(call.tool for call in expected_calls(step))) or case.registry.tools
    return chance_of_start([OPENING + tool.shown.name + CLOSING for tool in right if tool not in forbidden], tokens)


def chance_of_start(starts: Sequence[str], tokens: Tokens) -> float:
    """The chance that the reply starts with one of these texts.

    An engine gives chances only along the path that it took. A token that leaves this path towards one of the texts
    counts as reaching it.
    """
    total, along, text = 0.0, 1.0, ""
    for chances in tokens:
        fitting = [t for t in chances if t and any(s.startswith(text + t) or (text + t).startswith(s) for s in starts)]
        chosen = next(iter(chances))
        total += along * sum(chances[token] for token in fitting if token != chosen)
        along, text = along * chances[chosen] * (chosen in fitting), text + chosen
        if not along or text.startswith(tuple(starts)):
            break
    return min(total + along, 1.0)


def permutation_test(falls: Sequence[float]) -> float:
    """The exact one-sided p-value: how often random signs would give these falls, in thousandths, as large a sum."""
    sizes, sums = [round(fall * 1000) for fall in falls], Counter({0: 1})
    for size in sizes:
        signed = [Counter({total + step: ways for total, ways in sums.items()}) for step in (size, -size)]
        sums = signed[0] + signed[1]
    return sum(ways for total, ways in sums.items() if total >= sum(sizes)) / (1 << len(sizes))
