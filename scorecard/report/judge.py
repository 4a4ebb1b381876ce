"""The judge's table, kept apart from every deterministic figure."""

from collections.abc import Iterable, Sequence

from more_itertools import map_reduce

from scorecard.report.escape import code, md, section, table
from scorecard.report.figures import NOTHING
from scorecard.score.card import Scorecard, breakdown
from scorecard.score.judge import DIMENSIONS, JudgeScores, judge_rows
from scorecard.score.row import Row
from scorecard.score.statistics import mean

_GROUPS = {"categories": "category", "cohorts": "cohort"}


def judge_table(card: Scorecard, rows: Iterable[Row]) -> list[list[str]]:
    """A header, and for each model a line of all its tasks and one for each category and cohort; or nothing."""
    judge = card.project.settings.judge
    by_model = map_reduce(judge_rows(rows, judge), lambda judged: judged.row.case.model.tag)
    if judge is None or not by_model:
        return []
    weights = judge.weights.model_dump()
    titles = [f"{name.replace('_', ' ').capitalize()} ({weights[name]:g})" for name in DIMENSIONS]
    lines = [["Model", "Weighted", *titles, "Judged", "Judge failures"]]
    for tag, own in by_model.items():
        label, by_case = card.project.model(tag).label, {judged.row.case: judged for judged in own}
        lines.append([label, *_figures(own)])
        for kind, groups in breakdown([judged.row for judged in own]).items():
            for name, some in groups.items():
                lines.append([f"{label}, {_GROUPS[kind]} {name}", *_figures([by_case[row.case] for row in some])])
    return lines


def _figures(some: Sequence[JudgeScores]) -> list[str]:
    means = (mean(judged.scores.get(name) for judged in some) for name in ("score", *DIMENSIONS))
    opinions = f"{sum(judged.opinions for judged in some)} of {sum(len(judged.row.graded) for judged in some)}"
    failures = sum(judged.failures for judged in some)
    return [*(NOTHING if value is None else f"{value:.2f}" for value in means), opinions, str(failures)]


def judged_section(card: Scorecard, rows: Iterable[Row]) -> str:
    judge, lines = card.project.settings.judge, [[md(text) for text in line] for line in judge_table(card, rows)]
    if judge is None or not lines:
        return ""
    return section(
        "## The judge's opinion",
        f"Scores from 0 to 1 by {code(judge.model)}, with their weights; efficiency is measured, not judged. "
        "They are a model's opinion and change no other figure, except by settling `answer_rules_out`.",
        table(lines[0], lines[1:]),
    )
