"""Prepares a server for serving: its variables, and a mark that keeps `serve` from serving itself."""

import os

from scorecard.errors import BadInput
from scorecard.jsontext import hash_of
from scorecard.records import Project, Server
from scorecard.run.launch import require_override_variables, resolve
from scorecard.secrets import Secrets

SERVING = "SCORECARD_SERVING"  # holds a mark for each server that a `serve` above this process has started


def prepare(project: Project, name: str) -> tuple[Server, Secrets]:
    """Starts nothing yet. Raises BadInput for a server that could never start."""
    marks, mark = os.environ.get(SERVING, "").split(), hash_of([str(project.config.resolve()), name])
    if mark in marks:
        remedy = f"Write out the real server under 'servers' in {project.config.name}."
        raise BadInput(f"'{name}' is this very command, which would never end. {remedy}", project.server_places[name])
    require_override_variables(project, name)
    server, secrets = resolve(project, name)
    return server.model_copy(update={"env": server.env | {SERVING: " ".join([*marks, mark])}}), secrets
