"""The judge's scores, tallied apart from every deterministic figure."""

from collections.abc import Iterable
from dataclasses import dataclass

from scorecard.records.settings import Judge
from scorecard.score.card import Row
from scorecard.score.judge import DIMENSIONS, dimensions


@dataclass(frozen=True, slots=True)
class JudgeScores:
    """The opinions of one row's repeats."""

    row: Row
    scores: dict[str, float]  # each dimension and `score`, averaged; empty without any opinion
    opinions: int
    failures: int


def judge_rows(rows: Iterable[Row], judge: Judge | None) -> list[JudgeScores]:
    """An entry for each current row that is the judge's to read."""
    judged = []
    for row in rows:
        task = row.case.task
        if judge and row.status == "ok" and (task.rubric or task.answer_rules_out):
            given = [(graded.opinion, graded.trial.transcript) for graded in row.graded if graded.opinion]
            each = [dimensions(opinion, transcript, judge) for opinion, transcript in given if not opinion.failure]
            scores = {name: sum(one[name] for one in each) / len(each) for name in (*DIMENSIONS, "score") if each}
            judged.append(JudgeScores(row, scores, len(each), len(given) - len(each)))
    return judged
