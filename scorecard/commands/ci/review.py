"""What a pull request does to the scorecard. It calls no model and writes nothing into the checkout."""

from dataclasses import dataclass

from scorecard.commands.ci.context import RESULTS_BRANCHES, Context
from scorecard.commands.ci.render import render_lint, render_notes
from scorecard.commands.console import say
from scorecard.compare.commits import compare
from scorecard.errors import BadInput
from scorecard.lint.defects import Defect
from scorecard.report.comment import comparison_markdown
from scorecard.report.escape import page
from scorecard.run.access import Access
from scorecard.run.history import scorecard_at
from scorecard.run.lint import lint
from scorecard.run.open_project import open_plan, open_tally
from scorecard.score.tally import Tally
from scorecard.store.git import commit_of

_STALE = "Cells that are stale or missing fail nothing: the sweep after the merge measures them and writes the reports."
_UNCHECKED = "A regression would go unseen, so this check fails. If this pull request mends the base, merge it anyway."


@dataclass
class Review:
    markdown: str
    defects: list[Defect]
    failures: list[str]


async def review_pull_request(context: Context) -> Review:
    pull = context.pull_request
    if not commit_of("HEAD^2", context.checkout):
        raise BadInput("the base is not in this checkout. Give actions/checkout `fetch-depth: 2`, and no `ref`.")
    tally = open_tally(open_plan(context.config, say), say)
    # Lint lists the servers, so the comparison sees their current tools and not the locked ones.
    plan, defects, _ = await lint(tally, Access(tally.plan.project, say))
    failures = ["Lint found an error."] if any(defect.rule.level == "error" for defect in defects) else []
    card = Tally(plan.without_misfits(), tally.index).scorecard()
    try:
        base = scorecard_at("HEAD^1", plan, say)
    except BadInput as error:
        notes = render_notes("Scorecard: no comparison", [str(error), _UNCHECKED])
        return Review(page(notes, render_lint(defects)), defects, [*failures, f"No comparison: {error}"])
    comparison = compare(base, card)
    # A sweep's own pull request only reports what the branch already does, so it must be possible to merge it.
    # Anyone can give a fork's branch that name.
    from_fork = (pull["head"].get("repo") or {}).get("id") != pull["base"].get("repo", {}).get("id")
    if from_fork or not pull["head"]["ref"].startswith(RESULTS_BRANCHES):
        if comparison.verdict == "regressed":
            failures.append("The scorecard has regressed.")
        failures += [f"Gate failed: {gate}" for gate in comparison.failed_gates]
    waiting = any(cell.status in ("stale", "missing") for cell in comparison.cells.values())
    text = comparison_markdown(comparison, pull["base"]["ref"]).rstrip()
    return Review(page(text, _STALE if waiting else "", render_lint(defects)), defects, failures)
