"""What a decision costs the engine. The methods share their replies, so each is charged for the tokens it needs."""

from statistics import median

import numpy

from benchmarks.decisions.methods import Decision
from benchmarks.decisions.replies import CUT, Replies, Reply
from benchmarks.decisions.workload import Edit
from scorecard.plan.cases import Case

FITTED = 200  # Only the newest replies are timed, because a journal may have been begun on another machine.


class Prices:
    """CPU seconds for a token, fitted to those that the requests took."""

    def __init__(self, replies: Replies) -> None:
        self._replies = replies.newest
        timed = replies.all[-FITTED:]
        tokens = numpy.array([(reply.prompt - reply.cached, reply.written) for reply in timed])
        (self.read, self.write), *_ = numpy.linalg.lstsq(tokens, [reply.cpu for reply in timed])

    def seconds(self, edit: Edit, decision: Decision) -> float:
        """On a freshly started engine, which reads the tools once. The side before the edit is stored, and free."""
        old_tools, new_tools = (self._shared_tokens(side) for side in zip(*edit.small_suite, strict=True))
        read = new_tools + sum(self._replies[before.fingerprint].prompt - old_tools for before, _ in decision.paid_for)
        replies = [self._reply(*pair, whole=decision.whole) for pair in decision.paid_for]
        written = sum(reply.written if decision.whole else min(reply.written, CUT) for reply in replies)
        return read * self.read + written * self.write

    def _shared_tokens(self, cases: tuple[Case, ...]) -> float:
        return median(self._replies[case.fingerprint].cached for case in cases)

    def _reply(self, before: Case, after: Case, *, whole: bool) -> Reply:
        """A reply that no verdict needed is taken to be as long as before the edit."""
        reply = self._replies.get(after.fingerprint)
        return reply if reply and not (whole and reply.passed is None) else self._replies[before.fingerprint]
