"""Brings the trials that a checkout lacks into it, so that no trial is measured twice."""

import os
import shutil
from pathlib import Path

from scorecard.commands.ci.context import Context
from scorecard.commands.ci.spool import copy_journals, drop_published
from scorecard.errors import BadInput
from scorecard.project.load import load_project
from scorecard.store.git import checked_out, commit_of, tracks_journals


def results_folder(context: Context) -> Path:
    """The results folder, relative to the project. Raises BadInput if its journals may not be published."""
    project = load_project(context.config)
    if not tracks_journals(project):
        raise BadInput(
            f"git does not track '{project.settings.results}', so its journals must stay private, and the action "
            "would publish them. Stop ignoring that folder, or run `scorecard sweep` in a step of your own."
        )
    return Path(os.path.relpath(project.results.resolve(), project.root))


def restore_journals(context: Context) -> int:
    """Counts the journals taken from the results branch, from newer commits of the branch, and from the spool."""
    spool, results, root = context.spool, results_folder(context), context.config.parent
    shutil.rmtree(context.scratch, ignore_errors=True)
    taken = 0
    # What lies in the working tree may have come from the spool, so only a commit shows what is published.
    commits = {*context.remote.fetch(context.branch, context.results_branch), commit_of("HEAD", root)}
    for commit in filter(None, commits):
        with checked_out(commit, context.config, root / results) as config:
            taken += copy_journals(config.parent / results, root / results)
            drop_published(spool, config.parent / results)
    return taken + copy_journals(spool, root / results)
