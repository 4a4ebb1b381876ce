"""`diff --probabilities`, from two scorecards to what is printed.

Probabilities serve only to find a fall. Nothing shows that they would choose a better wording, so `fit` uses none.
"""

from typing import Any, NamedTuple

from scorecard.commands.diff.asking import ask_models
from scorecard.commands.diff.falls import any_regressed, decide, edited_tasks
from scorecard.commands.diff.render import shifts_json, shifts_text
from scorecard.commands.interrupt import complete
from scorecard.commands.progress import Progress
from scorecard.plan.jobs import Selection
from scorecard.run.access import Access
from scorecard.score.card import Scorecard
from scorecard.text import listed


class Probabilities(NamedTuple):
    regressed: bool
    json: dict[str, Any]
    text: str


def compare_probabilities(
    ref: str, base: Scorecard, head: Scorecard, selection: Selection, access: Access
) -> Probabilities:
    if unlisted := [name for name in base.project.settings.servers if not base.plan.is_listed(name)]:
        access.say(
            f"The tools of {listed(unlisted)} are not known at {ref}. Run `scorecard lock`, and commit the lock."
        )
    with Progress() as progress:
        cells = complete(ask_models(edited_tasks(base, head, selection), access, progress), "the model")
    decide(list(cells.values()))
    return Probabilities(any_regressed(cells), shifts_json(cells), shifts_text(cells))
