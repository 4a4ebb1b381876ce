"""The chance that a reply opens with a call to the right tool, read from the probabilities of its first tokens."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from scorecard.grade.route import AllowedTools, AnyCall, Calls, ForbiddenTools, expects_no_call
from scorecard.plan.cases import Case
from scorecard.records import Turn
from scorecard.records.transcript import Chances

_ARGUMENTS = re.compile("arguments|parameters")  # What follows these differs from call to call.


@dataclass(frozen=True)
class Opening:
    """The text around a tool's name at the start of a model's calls. Each family of models has its own."""

    before: str
    after: str
    tokens: int  # the length of `before`

    @classmethod
    def shown_by(cls, turn: Turn) -> Self | None:
        """None unless the reply opens with a call, and its tokens spell that call's start."""
        if not turn.calls or turn.answer.strip() or not (name := turn.calls[0].name):
            return None
        pieces = [chosen(token) for token in turn.chances]
        before, _, rest = "".join(pieces).partition(name)
        length = sum(end <= len(before) for end in accumulate(map(len, pieces)))
        # A name that occurs twice may be part of the markup, and a control token may come with no text or id.
        is_clear = before and rest and name not in rest and all(pieces[:length])
        return cls(before, rest[0], length) if is_clear and not _ARGUMENTS.search(before) else None

    def of(self, names: Iterable[str]) -> list[str]:
        return [self.before + name + self.after for name in names]

    def leaves_open(self, names: Iterable[str], tokens: Sequence[Chances]) -> bool:
        """Whether the reply could still become a call to more than one of these tools."""
        text = "".join(map(chosen, tokens))
        return sum(start.startswith(text) for start in self.of(names)) > 1


def chosen(token: Chances) -> str:
    return next(iter(token))


def is_a_choice_of_tool(case: Case) -> bool:
    """Whether the task says how its first reply must open. A skill or an allowed tool may come before the right one."""
    step = case.task.steps[0]
    return step.has(Calls, AnyCall) and not (step.has(AllowedTools) or case.task.scenario or case.task.setup.catalog)


def right_tools(case: Case) -> list[str]:
    """By the names that the model sees."""
    step = case.task.steps[0]
    forbidden = case.tools(*(name for check in step.checks_of(ForbiddenTools) for name in check.tools))
    own = [tool for tool in case.registry.tools if case.task.home in (None, tool.server)]
    first = [call for check in step.checks_of(Calls) for call in (check.calls[:1] if check.ordered else check.calls)]
    right = case.tools(*(one.tool for call in first for one in call.options)) if step.has(Calls) else own
    return [tool.shown.name for tool in right if tool not in forbidden and not tool.is_hidden]


def chance_of_right_tool(case: Case, opening: Opening, tokens: Sequence[Chances]) -> float:
    if expects_no_call(case.task.steps[0]):
        return 1 - chance_of_start([opening.before], tokens)
    return chance_of_start(opening.of(right_tools(case)), tokens)


def chance_of_start(starts: Sequence[str], tokens: Sequence[Chances]) -> float:
    """The chance that the reply starts with one of these texts.

    An engine gives chances only along the path that it took. A token that leaves this path towards one of the texts
    counts as reaching it.
    """
    total, along, text = 0.0, 1.0, ""
    for token in tokens:
        fitting = [t for t in token if t and any(s.startswith(text + t) or (text + t).startswith(s) for s in starts)]
        taken = chosen(token)
        total += along * sum(token[other] for other in fitting if other != taken)
        along, text = along * token[taken] * (taken in fitting), text + taken
        if not along or text.startswith(tuple(starts)):
            break
    return min(total + along, 1.0)
