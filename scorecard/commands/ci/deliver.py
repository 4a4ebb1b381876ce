"""Publishes the journals, the lock and the reports as one commit on top of the branch."""

import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from scorecard.commands.ci.context import Context
from scorecard.commands.ci.github import Forbidden
from scorecard.commands.ci.remote import GitFailed
from scorecard.commands.ci.render import BODY_BYTES, cut, render_notes
from scorecard.commands.ci.restore import results_folder
from scorecard.commands.ci.spool import copy_journals, drop_published, unlinked_journals
from scorecard.commands.console import say
from scorecard.compare.commits import compare
from scorecard.errors import BadInput
from scorecard.records import Listing
from scorecard.report.comment import comparison_markdown
from scorecard.report.escape import page
from scorecard.run.history import scorecard_at
from scorecard.run.open_project import open_plan, open_tally
from scorecard.run.publish import generated_files, orphaned, outdated, write_reports
from scorecard.score.card import Scorecard
from scorecard.score.gates import failed_gates
from scorecard.store.git import checked_out, commit_of
from scorecard.store.lock import LOCK, read_lock, write_lock

PAUSES = (0, 0, 1, 4)  # seconds before each attempt
MESSAGE = "Update the scorecard"


@dataclass
class Delivery:
    """A commit of results, with what there is to say about it."""

    commit: str = ""
    card: Scorecard | None = None
    verdict: str = ""
    comparison: str = ""
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    changed: bool = False  # whether it differs from the branch at all

    @property
    def markdown(self) -> str:
        return page(render_notes("Checks", [*self.failures, *self.notes]), self.comparison.rstrip())


class Publisher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._results = results_folder(context)
        self._gathered = context.config.parent / self._results

    def push(self, *, direct: bool) -> Delivery:
        """Nothing is ever merged: after a rejected push, the commit is made anew from whatever is there now."""
        context = self._context
        # How deep the dated folders of the other jobs lie depends on the number of artifacts.
        for folder in {context.spool, *(path.parent.parent for path in unlinked_journals(context.parcel))}:
            copy_journals(folder, self._gathered)
        for pause in PAUSES:
            time.sleep(pause)
            try:
                delivery = self._attempt(direct=direct)
            except GitFailed as error:
                say(f"Not published: {error}")
            else:
                drop_published(context.spool, self._gathered)
                return delivery
        remedy = " If the branch is protected, use `publish-as: pull-request`." if direct else ""
        raise BadInput(
            f"gave up after {len(PAUSES)} attempts. The runners keep their trials for the next sweep. "
            f"Check that the job has `contents: write`.{remedy}"
        )

    def propose(self, delivery: Delivery) -> str:
        """Opens or updates the results pull request, and returns its address."""
        context, github = self._context, self._context.github
        subject = f"{MESSAGE} of {context.name}" if context.name else MESSAGE
        title = f"{subject}: {delivery.verdict}" if delivery.verdict else subject
        try:
            own = github.pull_from(context.branch)
            lead = f"Measured for #{own['number']}. " if own else ""
            body = page(f"{lead}Each sweep rewrites this branch, so make your edits on its base.", delivery.markdown)
            return github.keep_pull(context.results_branch, context.branch, title, cut(body, BODY_BYTES))
        except Forbidden as error:
            raise BadInput(
                f"{error}\nThe results are safe on {context.results_branch}. Give the job `pull-requests: write`, and "
                "allow GitHub Actions to create pull requests under Settings > Actions > General."
            ) from None

    def _attempt(self, *, direct: bool) -> Delivery:
        context, remote = self._context, self._context.remote
        tip, earlier = remote.fetch(context.branch, context.results_branch)
        if tip is None:
            raise BadInput(f"the branch {context.branch} is gone, so there is nowhere to publish.")
        delivery = self._prepare(tip, earlier)
        changes = remote.changes(delivery.commit)
        delivery.changed = bool(changes)
        if not changes:
            say(f"Nothing to publish: {context.branch} is up to date.")
            if earlier:  # Everything on the results branch has been merged or is outdated.
                with suppress(GitFailed):
                    remote.push(None, context.results_branch, replacing=earlier)
        elif not direct and earlier and remote.changes(earlier) == changes:
            say(f"Nothing to publish: {context.results_branch} is up to date.")
        else:
            branch, replacing = (context.branch, tip) if direct else (context.results_branch, earlier)
            remote.push(delivery.commit, branch, replacing=replacing)
            say(f"Pushed {delivery.commit[:7]} to {branch}.")
        return delivery

    def _prepare(self, tip: str, earlier: str | None) -> Delivery:
        """Where the branch has moved since the checkout, the reports are made from its new files."""
        context, delivery, locks = self._context, Delivery(), []
        if earlier:
            with checked_out(earlier, context.config, self._gathered) as config:
                copy_journals(config.parent / self._results, self._gathered)
                locks.append(read_lock(config.with_name(LOCK)))
        locks += [read_lock(path) for path in sorted(context.parcel.glob(f"**/{LOCK}"))]
        moved = tip != commit_of("HEAD", context.checkout)
        with checked_out(tip, context.config) if moved else nullcontext(context.config) as config:
            copy_journals(self._gathered, config.parent / self._results)
            files = unlinked_journals(config.parent / self._results)
            try:
                if files or locks:
                    delivery.card = self._regenerate(config, locks)
                    files += [config.with_name(LOCK), *generated_files(delivery.card)]
            except BadInput as error:
                # The push that moved the branch has queued a sweep of its own, which will list the new tools.
                (delivery.notes if moved else delivery.failures).append(f"Only journals are published: {error}")
            tree = config.parents[len(context.config.relative_to(context.checkout).parts) - 1]
            delivery.commit = context.remote.commit(tip, tree, files, MESSAGE)
            if delivery.card:
                self._examine(delivery, delivery.card, tip)
        return delivery

    def _regenerate(self, config: Path, locks: list[dict[str, Listing]]) -> Scorecard:
        """A later lock wins over an earlier lock, server by server."""
        plan = open_plan(config, say)
        for lock in locks:
            plan = plan.with_listings({name: lock[name] for name in plan.project.live_servers if name in lock})
        tally = open_tally(plan, say)
        if pages := orphaned(tally):
            raise BadInput(f"{pages[0].name} shows figures whose trials are not in git, and they would go blank.")
        write_reports(card := tally.scorecard(), say)
        write_lock(plan)
        return card

    def _examine(self, delivery: Delivery, card: Scorecard, tip: str) -> None:
        """Runs `report --check` and `diff`, because a pull request made with the job's token starts no checks."""
        gates = failed_gates(card)
        try:
            with checked_out(delivery.commit, self._context.config) as config:
                clean = open_tally(open_plan(config, lambda _: None), lambda _: None)
                behind = outdated(generated_files(clean.scorecard()))
            if behind:
                raise BadInput(f"{behind[0].name} depends on files that are not in git. Commit or stop watching them.")
            delivery.notes.append("`scorecard report --check` passes on a clean copy of this commit.")
        except BadInput as error:
            delivery.failures.append(f"`scorecard report --check` fails on a clean copy of this commit: {error}")
        try:
            comparison = compare(scorecard_at(tip, card.plan, say, self._context.config), card)
            delivery.verdict = comparison.verdict
            delivery.comparison = comparison_markdown(comparison, self._context.branch)
            gates += comparison.failed_gates
        except BadInput as error:
            delivery.notes.append(f"There is no comparison: {error}")
        delivery.failures += [f"Gate failed: {gate}" for gate in dict.fromkeys(gates)]
