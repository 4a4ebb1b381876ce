"""The scorecard as it stood at a git ref."""

from pathlib import Path

from scorecard.errors import BadInput
from scorecard.run.workspace import Workspace
from scorecard.score.card import Scorecard
from scorecard.store.git import checked_out


def scorecard_at(ref: str, workspace: Workspace, original: Path | None = None) -> Scorecard:
    """Graded from that commit's own tasks, lock and journals. It is empty where the project did not exist yet.

    `original` is the project's config in its repository, where `workspace` is a copy.
    """
    with checked_out(ref, original or workspace.project.config) as config:
        if not config.exists():
            workspace.warn(f"There is no {config.name} at {ref}, so every task is new.")
            return workspace.scorecard([])
        try:
            base = Workspace(config, lambda _: None)
        except BadInput as error:
            raise BadInput(f"the project cannot be read at {ref}: {error}") from None
        base.drop_misfits()
        if not base.archive.tags_measured:
            workspace.warn(f"No trials are committed at {ref}. Commit the results folder to compare with it.")
        return base.scorecard()
