"""What the stored calls already say about a candidate, at no cost."""

from scorecard.adapter.further_calls import followed_tools, reachable_tools
from scorecard.plan.cases import Case
from scorecard.records import Registry
from scorecard.score.mistakes.replay import replayed_change
from scorecard.score.row import Row


def would_break(before: Row, after: Case) -> bool:
    """Whether the candidate takes away something with which the model passed."""
    if after.hidden_tool:
        return True
    old, new = before.case.registry, after.registry
    reachable = {tool.key for tool in reachable_tools(new)}
    for graded in (graded for graded in before.graded if graded.grade.passed):
        transcript = graded.trial.transcript
        called = [old.by_shown_name[call.name] for call, _ in transcript.served if call.name in old.by_shown_name]
        if any(tool.key in {needed.key for needed in after.route} - reachable for tool in called):
            return True
        # In a job, other arguments may still lead to the goal, so only the calls of a single turn can be graded again.
        means_the_same = all(_meaning(call.name, old) == _meaning(call.name, new) for call in transcript.calls)
        if means_the_same and not transcript.exchanges and replayed_change(graded, before, new) < 0:
            return True
    return False


def could_change(before: Row, after: Case) -> bool:
    """Whether the model would meet anything new. It meets a `follow`, say, only after the call that leads to it."""
    old, new = before.case.registry, after.registry
    if before.status != "ok" or before.case.prefix != after.prefix:
        return True
    called = {call.name for trial in before.trials for call in trial.transcript.calls}
    for name, tool in new.by_shown_name.items():
        was = old.by_shown_name[name]
        if tool.override.lookups != was.override.lookups or (name in called and tool.override != was.override):
            return True
    return any(tool.override != old.by_name[tool.name].override for tool in followed_tools(new)) and bool(called)


def _meaning(name: str, registry: Registry) -> object:
    """The tool that a shown name stands for, with the names of its arguments."""
    tool = registry.by_shown_name.get(name)
    return tool and (tool.key, tool.face.renamed if tool.face else {})
