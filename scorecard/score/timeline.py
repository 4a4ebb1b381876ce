"""How a cell stood at the end of each date on which it was measured, graded by today's checks."""

from collections.abc import Sequence
from dataclasses import replace

from scorecard.plan.cases import Case
from scorecard.plan.counting import is_representative
from scorecard.records.pruning import Point
from scorecard.score.card import Graded, Row
from scorecard.score.changes import changes_since
from scorecard.score.evidence import interval_of
from scorecard.score.tally import Tally, pass_rate


def timeline(rows: Sequence[Row], tally: Tally) -> list[Point]:
    """The points that `prune` has stored stand in for the trials that it removed.

    It leaves the trials of the last stored date, so that date is graded afresh like the later dates.
    """
    points = tally.index.points(rows[0].case.cell)
    since = min(max(points, default=""), tally.index.pruned)  # A date in the future must not hold the history up.
    for point in (point for point in _graded_points(rows, tally) if point.date >= since):
        # The trials of the date before are gone, so only a stored point knows what changed on its date.
        points[point.date] = replace(point, changes=points.get(point.date, point).changes)
    return [points[date] for date in sorted(points)]


def _graded_points(rows: Sequence[Row], tally: Tally) -> list[Point]:
    """A task keeps its last result until it is measured again."""
    news: dict[str, dict[Case, list[Graded]]] = {}
    for row in rows:
        current = {id(graded.trial): graded for graded in row.graded}
        for date, trials in tally.counting.by_date(row.case):
            news.setdefault(date, {})[row.case] = [current.get(id(t)) or tally.grade(t, row.case) for t in trials]
    points = []
    latest: dict[Case, list[Graded]] = {}
    for date, measured in sorted(news.items()):
        changes = [c for case, new in measured.items() if case in latest for c in _changes(latest[case][0], new[0])]
        latest |= measured
        if is_representative((g.trial for some in latest.values() for g in some), complete=len(latest) == len(rows)):
            rates = {case: pass_rate(graded) for case, graded in latest.items()}
            points.append(Point(date, tuple(rates.values()), tuple(dict.fromkeys(changes)), interval_of(rates.items())))
    return points


def _changes(old: Graded, new: Graded) -> list[str]:
    return [] if old.trial.version == new.trial.version else changes_since(old, new.trial.inputs, new.registry)
