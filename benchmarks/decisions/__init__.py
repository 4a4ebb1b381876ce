"""Which way of deciding finds a seeded defect, and for how much of the engine's time."""

import asyncio
from statistics import fmean

from benchmarks.decisions import methods
from benchmarks.decisions.cost import Prices
from benchmarks.decisions.replies import Replies
from benchmarks.decisions.workload import Edit, edits
from benchmarks.overhead import Table
from scorecard.score.statistics import permutation_test

METHODS = {
    "Sign test on whole replies, the baseline": methods.baseline,
    "The same, stopping once certain": methods.stopping_early,
    "Sign test on the tool's name": methods.names_only,
    "Probability of the right tool": methods.probabilities,
}
ON_FULL_SUITE = "The baseline with 40 tasks"

Decisions = dict[str, methods.Decision]  # by method


def thresholds() -> Table:
    """How far the edits that serve for tuning lower the probability of the right tool, over 20 tasks."""
    yield "Server", "Edit", "Defect", "Mean fall", "p", "Tools lost", "Tools gained"

    async def rows() -> list[tuple[str, ...]]:
        async with Replies("tuning") as replies:
            return [await _tuning_row(edit, replies) for edit in edits("tuning")]

    yield from asyncio.run(rows())


def decisions() -> Table:
    """Seeded defects and harmless edits that each method flags with 20 tasks, and the engine's CPU for a decision."""
    decided, harmful, prices = asyncio.run(_decide())
    groups = {
        "Harmful defects": harmful,
        "Other defects": [edit for edit in decided if edit.is_defect and edit not in harmful],
        "False alarms": [edit for edit in decided if not edit.is_defect],
    }
    yield "Method", *groups, "CPU seconds"
    for method in (*METHODS, ON_FULL_SUITE):
        alarms = [[decided[edit][method].alarm for edit in some if method in decided[edit]] for some in groups.values()]
        seconds = fmean(prices.seconds(edit, by[method]) for edit, by in decided.items() if method in by)
        yield method, *(f"{sum(some)} of {len(some)}" if some else "not run" for some in alarms), f"{seconds:.0f}"


async def _tuning_row(edit: Edit, replies: Replies) -> tuple[str, ...]:
    falls, flips = [(await methods.shift(edit.small_suite, replies, chosen_only=only)).falls for only in (False, True)]
    figures = f"{fmean(falls):.3f}", f"{permutation_test(falls):.3f}", str(flips.count(1)), str(flips.count(-1))
    return edit.server, edit.name, "yes" if edit.is_defect else "no", *figures


async def _decide() -> tuple[dict[Edit, Decisions], list[Edit], Prices]:
    """Whole replies are asked for first, because they serve the other methods too."""
    decided: dict[Edit, Decisions] = {}
    harmful = []
    async with Replies("reported") as replies:
        for edit in edits("reported"):
            harmful += [edit] if edit.is_defect and await methods.is_harmful(edit, replies) else []
            tried = {ON_FULL_SUITE: methods.baseline_on_full_suite} | METHODS if edit.is_defect else METHODS
            decided[edit] = {name: await method(edit, replies) for name, method in tried.items()}
    return decided, harmful, Prices(replies)
