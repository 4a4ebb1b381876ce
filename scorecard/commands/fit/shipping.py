"""Where proven overrides go, and what the user has to do with them."""

import os
from pathlib import Path
from typing import Any

from scorecard.commands.fit.experiment import Experiment
from scorecard.errors import BadInput, Place
from scorecard.project.files import shown_path
from scorecard.project.write import block_yaml, inline_yaml
from scorecard.records import Project


def check_out(out: Path, project: Project) -> None:
    """Raises BadInput before any model time is spent, if the file cannot be written or is an input."""
    if not out.parent.is_dir():
        raise BadInput("its folder does not exist. Make it, or give --out another path.", Place(shown_path(out)))
    inputs = {project.config, project.root / project.settings.models, *(Path(t.place.file) for t in project.tasks)}
    if out.resolve() in {path.resolve() for path in inputs}:
        raise BadInput("--out would replace this file of your project. Give it another path.", Place(shown_path(out)))


def how_to_ship(overrides: dict[str, Any], column: str, out: Path | None, project: Project) -> str:
    """The overrides include today's, so they replace what the project has."""
    then = f"`scorecard sweep` then measures them, and `scorecard serve {column}` puts them in front of a client."
    if out is None:
        return f"Make this the `overrides` of scorecard.yaml. {then}\n\n{block_yaml({'overrides': overrides}).rstrip()}"
    path = Path(os.path.relpath(out.resolve(), project.root.resolve())).as_posix()
    return f"Wrote {shown_path(out)}. Name it in scorecard.yaml, as `overrides: {inline_yaml(path)}`. {then}"


def nothing_to_ship(experiment: Experiment, out: Path | None) -> str:
    """What a user can do after a search that has proven nothing."""
    told = [f"{shown_path(out)} was not written."] if out else []
    if experiment.best:
        told.append("With --json, `chosen` holds the edits.")
    if experiment.verdict == "unproven" and experiment.today != 1:
        told.append("More tasks, or ideas of your own in --candidates, may yet prove a gain.")
    return " ".join(told)
