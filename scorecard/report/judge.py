"""The judge's table, kept apart from every deterministic figure."""

from collections.abc import Iterable

from more_itertools import map_reduce

from scorecard.report.escape import code, md, section, table
from scorecard.report.figures import NOTHING
from scorecard.score.card import Scorecard
from scorecard.score.judge import DIMENSIONS, judge_rows
from scorecard.score.row import Row
from scorecard.score.statistics import mean


def judged_section(card: Scorecard, rows: Iterable[Row]) -> str:
    judge = card.project.settings.judge
    by_model = map_reduce(judge_rows(rows, judge), lambda judged: judged.row.case.model.tag)
    if judge is None or not by_model:
        return ""
    lines = []
    for tag, some in by_model.items():
        means = (mean(judged.scores.get(name) for judged in some) for name in ("score", *DIMENSIONS))
        opinions = f"{sum(j.opinions for j in some)} of {sum(len(j.row.graded) for j in some)}"
        figures = [NOTHING if value is None else f"{value:.2f}" for value in means]
        lines.append([md(card.project.model(tag).label), *figures, opinions, str(sum(j.failures for j in some))])
    weights = judge.weights.model_dump()
    titles = [f"{name.replace('_', ' ').capitalize()} ({weights[name]:g})" for name in DIMENSIONS]
    return section(
        "## The judge's opinion",
        f"Scores from 0 to 1 by {code(judge.model)}, with their weights; efficiency is measured, not judged. "
        "They are a model's opinion and change no other figure, except by settling `answer_rules_out`.",
        table(["Model", "Weighted", *titles, "Judged", "Judge failures"], lines),
    )
