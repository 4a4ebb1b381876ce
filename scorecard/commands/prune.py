import os
from collections.abc import Iterable, Iterator

import click

from scorecard.commands import options
from scorecard.commands.console import say, show
from scorecard.compare.timeline import timeline
from scorecard.errors import BadInput
from scorecard.records.pruning import CellHistory
from scorecard.records.trial import Record
from scorecard.run.history import recall_undos
from scorecard.score.judge import opinion_key
from scorecard.score.tally import Tally
from scorecard.store import TrialStore
from scorecard.store.pruning import apply_cuts, plan_cuts, uncommitted
from scorecard.text import count, listed


@click.command("prune")
@click.option("--dry-run", is_flag=True, help="Say what would be removed.")
@options.config
def command(dry_run: bool) -> None:
    """Remove the trials that no report needs. Git must hold every journal.

    Today's figures, each cell's history and improve's count of tries stay as they are.
    """
    plan = options.given_plan()
    project, results = plan.project, plan.project.results
    if loose := uncommitted(results):
        problem = f"{os.path.relpath(loose[0])} is not committed to git, so its trials could not be brought back."
        if not dry_run:
            raise BadInput(f"{problem} Commit the results folder first.")
        say(problem)
    store = options.open_store(plan, None)
    tally = Tally(plan, store.index)
    undos = recall_undos(tally)
    needed = {case: tally.counting.needed(case) for case in plan.cases}
    opinions = {key for case, trials in needed.items() for t in trials if (key := opinion_key(case, t, project))}
    trials = [trial for some in (*needed.values(), tally.counting.needed_by_project()) for trial in some]
    cuts = plan_cuts(results, trials, opinions)
    if not (dropped := sum(cut.dropped for cut in cuts)):
        return show("Nothing to prune.")
    notes: list[Record] = [*store.index.digest_changes(), *undos]
    _refuse_changes(tally, [*notes, *(record for cut in cuts for _, record in cut.kept)])

    in_use = {model.tag for model in project.models} | {trial.model for some in needed.values() for trial in some}
    if gone := sorted(store.index.tags_measured - in_use):
        say(f"This includes the results of {listed(gone)}, which {project.settings.models} no longer names.")
    megabytes = sum(cut.saving for cut in cuts) / 1e6
    journals = sum(cut.saving > 0 for cut in cuts)
    amount = f"{count(dropped, 'trial')} ({megabytes:,.1f} MB) from {count(journals, 'journal')}"
    if not dry_run:
        say("Grading the history of each cell, to keep its figures. For a year of merges, this takes minutes.")
        at = store.stamp()
        apply_cuts(results, cuts, [*notes, *_histories(tally, at)], at)
    return show(f"Would remove {amount}." if dry_run else f"Removed {amount}. Commit the results folder.")


def _refuse_changes(tally: Tally, records: Iterable[Record]) -> None:
    """Whether an engine's parser was at fault is judged across trials, and some of that evidence may be superseded."""
    left = TrialStore(None, None, say)
    for record in records:
        left.record(record)
    pruned = Tally(tally.plan, left.index)
    for case in tally.plan.cases:
        if pruned.counting.status_of(case) != tally.counting.status_of(case):
            raise BadInput(
                f"the result of {case.cell} rests on trials that would be removed, so nothing was pruned. "
                "Sweep that cell with --force, commit, and prune again."
            )


def _histories(tally: Tally, at: str) -> Iterator[CellHistory]:
    """The points of each cell's history that no earlier pruning has stored."""
    for key, cell in tally.scorecard().cells.items():
        stored = tally.index.points(key)
        if points := tuple(point for point in timeline(cell.rows, tally) if point != stored.get(point.key)):
            yield CellHistory(at, key, points)
