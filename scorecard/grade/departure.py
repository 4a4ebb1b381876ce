"""Says where a failed trial left the reference, which is the route that the author knows to pass."""

from itertools import zip_longest

from more_itertools import unique_everseen

from scorecard.grade.match import mismatches
from scorecard.records import Attempt, Evidence
from scorecard.records.catalog import skill_tools
from scorecard.records.task import ExpectedCall, Reference
from scorecard.text import listed, shorten


def find_departure(reference: Reference, evidence: Evidence, step: int | None) -> str:
    """The first of a step's calls that differs from its reference. It names tools and arguments, but no values."""
    of_step = f" of step {step}" if step else ""
    optional = skill_tools(evidence.registry) - {call.tool for call in reference.calls}
    planned = evidence.names(call.tool for call in reference.calls)
    route = (a for a in evidence.route if a.made_by == "model" or (a.name in planned and not a.is_void))
    # An `enum` is asked for again after each write, which is no further call.
    attempts = [a for a in unique_everseen(route, _call_key) if a.name not in optional]
    for number, (wanted, attempt) in enumerate(zip_longest(reference.calls, attempts), 1):
        if difference := _difference(wanted, attempt, evidence):
            return f"left the reference at call {number}{of_step}: {difference}"
    return f"left the reference at the answer{of_step}"


def _call_key(attempt: Attempt) -> object:
    return attempt.name if attempt.made_by == "enum" else id(attempt)


def _difference(wanted: ExpectedCall | None, attempt: Attempt | None, evidence: Evidence) -> str | None:
    called = shorten(attempt.name, 64) if attempt else "nothing"
    if wanted is None:
        return f"it called {called} instead of answering"
    if attempt is None or attempt.name not in evidence.names([wanted.tool]):
        return f"it called {called} instead of {wanted.tool}"
    if attempt.arguments is None:
        return f"its arguments for {called} cannot be read"
    shape = evidence.registry.schema(attempt.name).shape
    differing = mismatches({**wanted.args, "$closed": True}, attempt.arguments, shape)
    others = [shorten(name, 40) for name in differing if name]
    return f"it called {called} with other arguments ({listed(others)})" if others else None
