"""Prepares a server for serving: its variables, its ${TRIAL_DIR}, and a mark that keeps `serve` from serving itself."""

import os
from pathlib import Path

import click

from scorecard.commands.console import say
from scorecard.commands.serve.link import Link
from scorecard.errors import BadInput
from scorecard.jsontext import hash_of
from scorecard.project.variables import TRIAL_DIR
from scorecard.records import Project, Server
from scorecard.run.launch import require_override_variables, resolve
from scorecard.servers.fixture import TrialDir

SERVING = "SCORECARD_SERVING"  # holds a mark for each server that a `serve` above this process has started


def link_to(project: Project, name: str) -> Link:
    """Starts nothing yet. Raises BadInput for a server that could never start."""
    marks, mark = os.environ.get(SERVING, "").split(), hash_of([str(project.config.resolve()), name])
    if mark in marks:
        remedy = f"Write out the real server under 'servers' in {project.config.name}."
        raise BadInput(f"'{name}' is this very command, which would never end. {remedy}", project.server_places[name])
    require_override_variables(project, name)
    server, secrets = resolve(project, name)
    server = server.model_copy(update={"env": server.env | {SERVING: " ".join([*marks, mark])}})
    return Link(name, server, project.root, _trial_dir(project, name, server), secrets)


def _trial_dir(project: Project, name: str, server: Server) -> Path | None:
    """What ${TRIAL_DIR} stands for, if the server has a use for it. It outlives a restart of the server."""
    if not server.fixture and TRIAL_DIR not in repr((server, project.overrides.get(name))):
        return None
    if given := os.environ.get("TRIAL_DIR"):
        if not (folder := Path(given).expanduser().absolute()).is_dir():
            raise BadInput(f"TRIAL_DIR is {given}, which is not a folder. Create it, or correct the variable.")
        return folder
    copy = TrialDir(project.root / server.fixture if server.fixture else None)
    click.get_current_context().call_on_close(copy.remove)
    say(
        f"For '{name}', {TRIAL_DIR} is a temporary folder, and what is written there is lost when the client leaves. "
        "To keep it, set the variable TRIAL_DIR to a folder of your own."
    )
    return copy.path
