"""Sets the size of what a task's reference gets back against the room that is left in the window."""

from collections.abc import Mapping
from dataclasses import dataclass

from scorecard.adapter.results import as_shown
from scorecard.lint.defects import Defect
from scorecard.lint.tasks import flaw
from scorecard.plan.cases import Case
from scorecard.records import Transcript
from scorecard.text.tokens import tokens_in


@dataclass(frozen=True, slots=True)
class ResultSize:
    """The results of one task's reference. Tokens are estimated."""

    case: Case
    tokens: int  # of all results together
    largest: str  # the tool that returned most
    model: str | None  # the tag of the smallest window, if any is known
    room: int | None  # what that window has left after the tools and the first request


def size_of_results(case: Case, replayed: Transcript, windows: Mapping[str, int]) -> ResultSize | None:
    """None if the reference got no result. It is replayed without overrides, so their cuts and notes are added here."""
    results = [
        (case.registry.by_name[call.name], result)
        for turn in replayed.turns
        for call, result in zip(turn.calls, turn.results, strict=False)
    ]
    sizes = [(tokens_in(as_shown(tool, result).text), tool.listed_name) for tool, result in results]
    if not sizes:
        return None
    texts = (message["content"] for message in case.messages if isinstance(message.get("content"), str))
    tag = min(windows, key=windows.__getitem__, default=None)
    room = None if tag is None else max(windows[tag] - case.registry.tokens - sum(map(tokens_in, texts)), 0)
    return ResultSize(case, sum(tokens for tokens, _ in sizes), max(sizes)[1], tag, room)


def lint_size(size: ResultSize) -> Defect | None:
    """Where the tools alone fill the window, that is the finding."""
    if not size.room or size.tokens < size.room:
        return None
    fact = (
        f"The results of its reference take about {size.tokens:,} tokens, the most from {size.largest}, "
        f"and the window of {size.model} has {size.room:,} left."
    )
    return flaw("results_overflow", fact, size.case, "reference")
