"""Checks a column's largest request against a model's window."""

from collections.abc import Sequence

from scorecard.backends.chat import Endpoint
from scorecard.commands.doctor.asking import Reading, count_tokens, remedy_for
from scorecard.errors import FaultError
from scorecard.faults.remedies import TRIMMED_AWAY, trim_remedy
from scorecard.jsontext import estimate_tokens
from scorecard.plan.cases import Case
from scorecard.plan.request import cap_of
from scorecard.records import Message, Registry

TIGHT = 512  # tokens; with fewer to spare, a short reply or one tool result fills the window


def longest_request(cases: Sequence[Case]) -> tuple[Registry, list[Message]] | None:
    """Images are left out, because their size says nothing of their tokens."""
    requests = [(case.registry, case.messages) for case in cases if not case.task.setup.images]
    return max(requests, key=lambda pair: estimate_tokens([pair[0].offered, pair[1]]), default=None)


def largest_result(cases: Sequence[Case]) -> int:
    """The estimated tokens of the largest mocked result. A real server's results cannot be known beforehand."""
    mocks = (mock for case in cases for some in case.task.setup.mocks.values() for mock in some)
    return max((estimate_tokens(mock.text) for mock in mocks), default=0)


async def check_window(
    endpoint: Endpoint, registry: Registry, messages: list[Message], result: int, *, can_trim: bool
) -> Reading:
    """`result` is the number of tokens that a later turn is known to add."""
    if not registry.listed:
        return "skipped", "its tools are not known", None
    try:
        used = await count_tokens(endpoint, messages, registry)
    except FaultError as failure:
        lead = "does not fit the window: " if failure.code == "context_overflow" else ""
        trim = f" {trim_remedy([registry.name])}" if can_trim and failure.code in TRIMMED_AWAY else ""
        return "failed", f"{lead}{failure}", remedy_for(failure, endpoint, registry.tokens) + trim
    engine = endpoint.engine
    if not (used and engine.window):
        size = f" ({used:,} tokens)" if used else ""
        return "ok", f"is accepted{size}; the engine does not say how much room is left", None
    spare, size, cap = engine.window - used, f"takes {used:,} of {engine.window:,} tokens", cap_of(endpoint.model)
    if engine.name == "vllm" and cap and cap > spare:
        return "failed", f"{size}, and vLLM reserves {cap:,} more for the reply", engine.window_remedy()
    if spare < TIGHT:
        return "warning", f"{size}, which leaves little for replies and results", engine.window_remedy()
    if spare < TIGHT + result:
        return "warning", f"{size}, and a mocked result adds about {result:,}", engine.window_remedy()
    return "ok", f"fits: its longest first request {size}", None
