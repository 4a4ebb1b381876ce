"""The models' context windows, as far as they are known without asking an engine."""

from scorecard.plan import Plan
from scorecard.plan.cases import list_cases
from scorecard.plan.counting import Counting


def known_windows(plan: Plan, counting: Counting) -> dict[str, int]:
    """By tag: the embedded engine's `context`, or what the engine reported at the newest trial."""
    states = map(counting.status_of, list_cases(plan.project, plan.registries))
    trials = [trial for state in states for trial in (*state.scored.values(), *state.failed.values())]
    reported = {t.model: t.engine.window for t in sorted(trials, key=lambda trial: trial.at) if t.engine.window}
    return reported | {model.tag: model.local.context for model in plan.project.contenders if model.local}
