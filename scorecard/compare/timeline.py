"""How a cell stood after each sweep that measured it, graded by today's checks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from scorecard.compare.changes import changes_since
from scorecard.plan.cases import Case
from scorecard.records.pruning import Point
from scorecard.score.row import Graded, Row
from scorecard.score.sample import Sample, is_representative, ties_of
from scorecard.score.tally import Tally, pass_rate

GradedByCase = dict[Case, list[Graded]]


def timeline(rows: Sequence[Row], tally: Tally) -> list[Point]:
    """The points that `prune` has stored stand in for the trials that it removed.

    It leaves the trials of the last stored point, so that point is graded afresh like the later ones.
    """
    points = tally.index.points(rows[0].case.cell)
    # A date in the future must not hold the history up.
    since = min(max(points, default=("", "")), (tally.index.pruned, ""))
    for point in (point for point in _graded_points(rows, tally) if point.key >= since):
        # The trials before it are gone, so only a stored point knows what changed, and what was carried over.
        stored = points.pop((point.date, ""), None) or points.get(point.key, point)
        points[point.key] = replace(point, changes=stored.changes, carried=stored.carried)
    return [points[key] for key in sorted(points)]


def _graded_points(rows: Sequence[Row], tally: Tally) -> list[Point]:
    """A task keeps its last result until it is measured again."""
    news: dict[tuple[str, str], GradedByCase] = {}
    for row in rows:
        current = {id(graded.trial): graded for graded in row.graded}
        for sweep, trials in tally.counting.by_sweep(row.case):
            news.setdefault(sweep, {})[row.case] = [current.get(id(t)) or tally.grade(t, row.case) for t in trials]
    points = []
    latest: GradedByCase = {}
    for (date, began), measured in _joined(news):
        changes = [c for case, new in measured.items() if case in latest for c in _changes(latest[case][0], new[0])]
        latest |= measured
        if is_representative((g.trial for some in latest.values() for g in some), complete=len(latest) == len(rows)):
            rates = {case: pass_rate(graded) for case, graded in latest.items()}
            changed = tuple(dict.fromkeys(changes))
            bounds = Sample.of((case for case in rates if rates[case] is not None), ties_of).interval(rates.get)
            points.append(Point(date, tuple(rates.values()), changed, bounds, began, len(latest) - len(measured)))
    return points


def _joined(news: dict[tuple[str, str], GradedByCase]) -> Iterator[tuple[tuple[str, str], GradedByCase]]:
    """Shards and resumed sweeps are parts of one run, which ends with its date or when a task is measured again."""
    run: GradedByCase = {}
    for sweep, following in pairwise([*sorted(news), ("", "")]):
        run |= news[sweep]
        if following[0] != sweep[0] or not run.keys().isdisjoint(news[following]):
            yield sweep, run
            run = {}


def _changes(old: Graded, new: Graded) -> list[str]:
    return [] if old.trial.version == new.trial.version else changes_since(old, new.trial.inputs, new.registry)
