"""What GitHub's own runners can measure, for a repository that has no self-hosted runner."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from scorecard.backends import embedded
from scorecard.commands.ci.context import Context
from scorecard.commands.ci.render import render_notes
from scorecard.commands.console import say
from scorecard.jsontext import hash_of
from scorecard.records import Model, Project, Trial
from scorecard.run.sweep import Sweep

_HOSTED = re.compile(r"(ubuntu|windows|macos)-.+", re.IGNORECASE)


def hosted_labels(model: Model, project: Project) -> list[str] | None:
    """The labels of a hosted runner that can measure the model, or None if it needs a self-hosted runner."""
    if model.runner:
        return list(model.runner) if all(map(_HOSTED.fullmatch, model.runner)) else None
    has_weights = model.local and (model.local.hub or embedded.digest(model.local, project.root))
    return ["ubuntu-latest"] if has_weights else None


def without_self_hosted(sweep: Sweep, context: Context) -> Sweep:
    """Leaves out the models that need a self-hosted runner, as GitHub would wait a day for that runner."""
    project = sweep.access.project
    skipped = {model.tag for model in project.swept_models if not hosted_labels(model, project)}
    notes = [
        f"Skipped {tag}, which needs a self-hosted runner. Register one and put its label in the repository variable "
        "SCORECARD_RUNNER or, if a hosted runner can reach the model, give the model 'runner: ubuntu-latest'."
        for tag in sorted(skipped & {job.case.model.tag for job in sweep.jobs})
    ]
    for note in notes:
        say(note)
    context.summarise(render_notes("Not measured", notes))
    cases = [case for case in sweep.cases if case.model.tag not in skipped]
    return replace(sweep, cases=cases, jobs=[job for job in sweep.jobs if job.case.model.tag not in skipped])


def weights_key(project: Project, tags: Collection[str]) -> str:
    """Names the cache of these models' weights. It is empty where there is nothing to cache."""
    rows = (model.local for model in _downloaded(project, tags) if model.local)
    sources = sorted({(local.hub, local.file or "", local.quantization or "Q8_0") for local in rows})
    return f"scorecard-weights-{hash_of(sources)}" if sources else ""


def has_all_weights(project: Project, tags: Collection[str], trials: Iterable[Trial]) -> bool:
    """A cache can never be added to, so it is saved only by a job in which each of its models has run."""
    wanted = {model.tag for model in _downloaded(project, tags)}
    return bool(wanted) and wanted <= {trial.model for trial in trials if not trial.skipped}


def _downloaded(project: Project, tags: Collection[str]) -> list[Model]:
    """The models that this runner downloads for every job. The disk of a self-hosted runner keeps its models."""
    if os.environ.get("RUNNER_ENVIRONMENT") != "github-hosted":
        return []
    selected = (model for model in project.swept_models if not tags or model.tag in tags)
    return [model for model in selected if model.local and model.local.hub and hosted_labels(model, project)]
