"""The scorecard as it stood at a git ref."""

import os
from collections.abc import Callable
from pathlib import Path

from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.project.files import shown_path
from scorecard.run.open_project import open_plan, open_tally
from scorecard.run.outside_git import Copy, with_published_setups
from scorecard.score.card import Scorecard
from scorecard.store.git import checked_out


def scorecard_at(ref: str, head: Plan, warn: Callable[[str], None], original: Path | None = None) -> Scorecard:
    """The scorecard by that commit's own tasks, lock and journals. It is empty if the project did not exist yet.

    `original` is the path of the config in its repository, for a `head` that was read from a temporary copy.
    """
    original = original or head.project.config
    with checked_out(ref, original, head.project.results) as wanted:
        copy = Copy.holding(wanted, original)
        if (config := wanted if wanted.exists() else copy.former_config(wanted.name)) is None:
            warn(f"There is no {wanted.name} at {ref}, so every task is new.")
            return Scorecard(head, {})
        if config != wanted:
            warn(f"There is no {wanted.name} at {ref} in this folder, so {config.relative_to(copy.root)} is the base.")
        try:
            copy.complete(config, head.project)
            plan = with_published_setups(open_plan(config, lambda _: None))
            # The lock of that commit may have been behind its servers, and then some tasks do not fit.
            base = open_tally(plan.without_misfits(), lambda _: None)
        except BadInput as error:
            problem = str(error).replace(f"{shown_path(copy.root)}{os.sep}", "")
            raise BadInput(f"the project cannot be read at {ref}: {problem}") from None
        if not base.index.tags_measured:
            warn(f"No trials are committed at {ref}. Commit the results folder to compare with it.")
        return base.scorecard()
