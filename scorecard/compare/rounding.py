"""Recognises a second reply to the same request that differs only through the embedded engine's rounding."""

from dataclasses import replace

from scorecard.records import Result, Trial, Turn


def differ_by_rounding(old: Trial, new: Trial) -> bool:
    """Whether the same weights on the same version of that engine saw the same text, and answered differently.

    The engine's sums depend on which tokens it computes together, so a close choice between two tokens can go either
    way. That says nothing about the project. On any other engine, such a reply may show that the model was replaced.
    """
    one, other = (replace(trial.engine, slots=None, memory=None) for trial in (old, new))
    if old.fingerprint != new.fingerprint or one != other or one.name != "embedded":
        return False
    # An edit to a skill or a server keeps the fingerprint. It shows in a result, perhaps only after the replies part.
    was, now = _first_results(old), _first_results(new)
    if any(was[call] != now[call] for call in was.keys() & now.keys()):
        return False
    for before, after in zip(old.transcript.turns, new.transcript.turns, strict=False):
        if before.override_calls != after.override_calls:
            return False  # An `enum` offered other values.
        if _reply(before) != _reply(after):
            return True
        if before.results != after.results:
            return False  # A server answered differently, and the model's later replies may follow from that.
    return False


def _first_results(trial: Trial) -> dict[tuple[str, str], Result]:
    return {call.identity: result for call, result in reversed(trial.transcript.exchanges)}


def _reply(turn: Turn) -> object:
    return turn.content, turn.reasoning, [(call.name, call.arguments) for call in turn.calls]
