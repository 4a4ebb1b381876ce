"""What a server may ask of its client during a call, and a trial cannot give."""

import re

from scorecard.errors import FaultError

_REMEDIES = {
    "elicitation": "a trial has no user to ask. Turn its questions off, or mock the tool",
    "sampling": "a trial lends it no model. Turn that off, or mock the tool",
    "roots": "it has no folder of its own. Give it a 'fixture'",
}
_NEED = re.compile(rf"(?<![a-z])(?:{'|'.join(_REMEDIES)})(?![a-z])", re.IGNORECASE)
# Most SDKs see that the client lacks a capability, never ask, and fail the call with words like these.
_LACKING = re.compile(
    rf"\bclient\b.{{0,60}}(?:not|n't|must|lacks?)\b.{{0,40}}{_NEED.pattern}"
    rf"|{_NEED.pattern}(?: capability| support)?(?: is| are)? (?:not supported|unsupported|required by)"
    rf"|{_NEED.pattern} capability",
    re.IGNORECASE,
)


class Unmet(FaultError):
    """The server needed something that a client with a user would have given it."""

    def __init__(self, need: str) -> None:
        super().__init__(f"it asked for {need}, but {_REMEDIES.get(need, 'scorecard does not offer that')}")


def need_in(error: str) -> str | None:
    """The capability whose lack an error complains of."""
    complaint = _LACKING.search(error[:2000])
    need = complaint and _NEED.search(complaint[0])
    return need[0].lower() if need else None
