"""Opens a project's plan and its stored trials. Neither needs a model, a server or a secret."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from scorecard.backends import embedded
from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.project.load import load_project
from scorecard.records import Model, Project
from scorecard.score.tally import Tally
from scorecard.store import TrialStore
from scorecard.store.lock import LOCK, read_lock


def open_plan(config: Path, warn: Callable[[str], None], model_id: str | None = None) -> Plan:
    """The project, with the tools that its lock holds. A `model_id` that is no tag gains a row with the defaults."""
    project = load_project(config, needs_models=not model_id)
    if model_id and all(model.tag != model_id for model in project.models):
        project = replace(project, models=(*project.models, Model(tag=model_id)))
    project = replace(project, weights={model.tag: _weights(model, project) for model in project.models})
    for warning in project.warnings:
        warn(warning)
    locked = {name: tools for name, tools in read_lock(project.root / LOCK).items() if name in project.settings.servers}
    return Plan(project, {**locked, **project.saved})


def open_tally(plan: Plan, warn: Callable[[str], None]) -> Tally:
    """The plan with its stored trials, for a command that measures nothing."""
    return Tally(plan, TrialStore(plan.project.results, None, warn).index)


def _weights(model: Model, project: Project) -> dict[str, Any] | None:
    try:
        return embedded.identity(model.local, project.root) if model.local else None
    except BadInput as error:
        raise BadInput(str(error), project.model_places[model.tag]) from None
