"""How a cell stood at the end of each date on which it was measured, graded by today's expectations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from scorecard.grade import grade
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import TrialIndex, changed_inputs
from scorecard.records.project import Project
from scorecard.records.trial import Trial
from scorecard.score.card import Graded, Row
from scorecard.score.compare import describe_changes
from scorecard.score.statistics import mean
from scorecard.score.tally import could_pass, opinion_key


@dataclass(frozen=True, slots=True)
class Point:
    date: str
    rates: tuple[float | None, ...]  # the pass rate of each task that had been measured by then
    changes: tuple[str, ...]  # what differed from the date before


def timeline(rows: Sequence[Row], archive: TrialIndex, project: Project) -> list[Point]:
    """A task keeps its last result until it is measured again."""
    news: dict[str, dict[Case, list[Graded]]] = {}
    for row in rows:
        for date, graded in _by_date(row, archive, project):
            news.setdefault(date, {})[row.case] = graded
    points = []
    standing: dict[Case, list[Graded]] = {}
    for date, measured in sorted(news.items()):
        changes = [c for case, new in measured.items() if case in standing for c in _changes(standing[case][0], new[0])]
        standing |= measured
        # Cross-checked tasks were picked for being hard, so on their own they have no rate.
        if len(standing) == len(rows) or not any(g.trial.cross_check for some in standing.values() for g in some):
            rates = (mean(g.verdict.passed for g in some if not g.verdict.undecided) for some in standing.values())
            points.append(Point(date, tuple(rates), tuple(dict.fromkeys(changes))))
    return points


def _by_date(row: Row, archive: TrialIndex, project: Project) -> Iterator[tuple[str, list[Graded]]]:
    """For each date, the repeats of the version that was measured last."""
    case = row.case
    known = {id(graded.trial): graded for graded in row.graded}
    trials = {id(trial): trial for trial in (*archive.history(case), *archive.attempts(case))}.values()
    ordered = sorted((t for t in trials if _comparable(t, case, archive)), key=lambda t: (t.date, t.at, t.repeat))
    versions: dict[tuple[str, str | None], dict[int, Trial]] = {}
    for date, of_the_day in groupby(ordered, key=lambda trial: trial.date):
        for trial in of_the_day:
            repeats = versions.setdefault((trial.fingerprint, trial.engine.digest), {})
            repeats[trial.repeat] = trial
        yield date, [known.get(id(trial)) or _grade(trial, case, archive, project) for trial in repeats.values()]


def _comparable(trial: Trial, case: Case, archive: TrialIndex) -> bool:
    """Today's expectations say nothing about another prompt, or about tools that have since been renamed."""
    return trial.scored and trial.inputs.prompt == case.inputs.prompt and could_pass(case, archive.shown(trial, case))


def _grade(trial: Trial, case: Case, archive: TrialIndex, project: Project) -> Graded:
    registry, opinion = archive.shown(trial, case), archive.opinions.get(opinion_key(case, trial, project) or "")
    return Graded(trial, registry, grade(case.task, registry, trial.transcript, opinion.dismissed if opinion else None))


def _changes(old: Graded, new: Graded) -> list[str]:
    if (old.trial.fingerprint, old.trial.engine.digest) == (new.trial.fingerprint, new.trial.engine.digest):
        return []
    return list(describe_changes(changed_inputs(old.trial.inputs, new.trial.inputs), old.registry, new.registry))
