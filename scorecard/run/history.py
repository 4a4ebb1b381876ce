"""The scorecard as it stood at a git ref, and the edits that only git's log shows to have been undone."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.project.files import shown_path
from scorecard.records.trial import Held
from scorecard.run.open_project import open_plan, open_tally
from scorecard.run.outside_git import Copy, with_published_setups
from scorecard.score.card import Scorecard
from scorecard.score.tally import Tally
from scorecard.store import TrialStore
from scorecard.store.git import checked_out, first_parents

MOST_COMMITS = 10


def scorecard_at(ref: str, head: Plan, warn: Callable[[str], None], original: Path | None = None) -> Scorecard:
    """The scorecard by that commit's own tasks, lock and journals. It is empty if the project did not exist yet.

    `original` is the path of the config in its repository, for a `head` that was read from a temporary copy.
    """
    original = original or head.project.config
    with _tally_at(ref, head, warn, original) as base:
        if base is None:
            return Scorecard(head, {})
        if not base.index.tags_measured:
            warn(f"No trials are committed at {ref}. Commit the results folder to compare with it.")
        _recall_undos(base, f"{ref}~", head, original)
        return base.as_base()


def recall_undos(tally: Tally, folder: Path | None = None) -> list[Held]:
    """Tells the tally what the log shows. Stored in `folder`, that keeps the reports a function of the files."""
    with closing(TrialStore(None, folder, print)) as store:
        for held in (undos := _recall_undos(tally, "HEAD", tally.plan, tally.plan.project.config)):
            store.record(held)
    return undos


def _recall_undos(tally: Tally, ref: str, head: Plan, config: Path) -> list[Held]:
    """A commit may have returned to an earlier version with no sweep to note it. Returns the records that matter."""
    versions, undos = tally.counting.versions, []
    doubtful = [case for case in _unmeasured(tally) if len(versions.recent(case, 2)) > 1]
    waiting, before = {case.inputs.prompt for case in doubtful}, list(map(versions.last, doubtful))
    for commit in first_parents(ref, config.parent, MOST_COMMITS) if waiting else ():
        with suppress(BadInput), _tally_at(commit, head, lambda _: None, config) as older:
            if older is None:
                break
            cases = [case for case in older.plan.cases if case.inputs.prompt in waiting]
            if held := older.counting.held_again(cases, older.index.newest):
                tally.index.add(held)
                undos.append(held)
            if not (waiting := waiting & {case.inputs.prompt for case in _unmeasured(older)}):
                break
    return undos if undos and before != list(map(versions.last, doubtful)) else []


def _unmeasured(tally: Tally) -> Iterator[Case]:
    return (case for case in tally.plan.cases if tally.row(case).status in ("stale", "error"))


@contextmanager
def _tally_at(ref: str, head: Plan, warn: Callable[[str], None], original: Path) -> Iterator[Tally | None]:
    """It reads its trials from a temporary copy, so it can be used only inside the block."""
    with checked_out(ref, original, head.project.results) as wanted:
        copy = Copy.holding(wanted, original)
        if (config := wanted if wanted.exists() else copy.former_config(wanted.name)) is None:
            warn(f"There is no {wanted.name} at {ref}, so every task is new.")
            yield None
            return
        if config != wanted:
            warn(f"There is no {wanted.name} at {ref} in this folder, so {config.relative_to(copy.root)} is the base.")
        try:
            copy.complete(config, head.project)
            plan = with_published_setups(open_plan(config, lambda _: None))
            # The lock of that commit may have been behind its servers, and then some tasks do not fit.
            tally = open_tally(plan.without_misfits(), lambda _: None)
        except BadInput as error:
            problem = str(error).replace(f"{shown_path(copy.root)}{os.sep}", "")
            raise BadInput(f"the project cannot be read at {ref}: {problem}") from None
        yield tally
