"""For each skill and model: how often the skill triggers when it should, and when it should not."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from more_itertools import flatten, map_reduce

from scorecard.grade import gather
from scorecard.grade.skill import SkillChoice
from scorecard.plan.counting import Status, worst
from scorecard.records import Model
from scorecard.records.catalog import skills_in
from scorecard.score.card import Scorecard
from scorecard.score.row import Row
from scorecard.score.sample import Sample, is_representative, ties_of


@dataclass(frozen=True)
class Triggers:
    """Each list has an item for each request, or family of requests: how often it activated the skill."""

    model: Model
    skill: str
    status: Status
    should: Sequence[float] = ()
    should_not: Sequence[float] = ()  # requests that expect no skill, or expect that this one stays out
    elsewhere: Sequence[float] = ()  # requests that expect another skill
    requests: tuple[Sequence[Row], ...] = ((), (), ())  # for each of those lists, a task for each of its items
    # By the skill that was activated instead, or None: the task of each trial that missed this skill. None is first.
    missed: dict[str | None, list[Row]] = field(default_factory=dict)

    @property
    def taken_by(self) -> dict[str, int]:
        return {skill: len(rows) for skill, rows in self.missed.items() if skill}

    @property
    def ignored(self) -> int:
        return len(self.missed.get(None, ()))


@dataclass(frozen=True, slots=True)
class _Request:
    """A step that expects something of skills."""

    row: Row
    check: SkillChoice
    key: Hashable  # It is equal for a request that is posed twice.
    chosen: list[list[str]]  # for each repeat that reached the step, the skills that were activated
    shares: dict[str, float]  # by skill: the share of those repeats that activated it


def triggers(card: Scorecard) -> list[Triggers]:
    """By skill, and then by model. A task counts in its own column only, because `all` poses the same request."""
    by_skill: dict[str, dict[str, list[_Request]]] = {}
    for row in card.suite_rows:
        if row.case.task.setup.catalog and row.case.in_own_column:
            for request in _requests(row):
                for skill in _skills_judged(request):
                    by_skill.setdefault(skill, {}).setdefault(row.case.model.tag, []).append(request)
    return [_tally(skill, requests) for skill in sorted(by_skill) for requests in by_skill[skill].values()]


def _requests(row: Row) -> Iterator[_Request]:
    task = row.case.task
    for position, step in enumerate(task.steps):
        for check in step.checks_of(SkillChoice):
            trials = (gather(task, graded.registry, graded.trial.transcript) for graded in row.graded)
            chosen = [check.chosen(evidence) for steps in trials for _, evidence in steps[position : position + 1]]
            shares = {skill: times / len(chosen) for skill, times in Counter(flatten(chosen)).items()}
            yield _Request(row, check, (row.case.fingerprint, position), chosen, shares)


def _skills_judged(request: _Request) -> set[str]:
    """The skills of which a request says whether they should trigger. A stale trial says nothing of a newer skill."""
    row, name = request.row, request.check.name
    if name and not request.check.wanted:
        return {name}
    shown = [set(skills_in(registry)) for registry in (row.case.registry, *(g.registry for g in row.graded))]
    return set.intersection(*shown) | ({name} if name else set())


def _tally(skill: str, requests: list[_Request]) -> Triggers:
    should = _counted([r for r in requests if r.check.wanted and r.check.name == skill])
    should_not = _counted([r for r in requests if not r.check.wanted])
    elsewhere = _counted([r for r in requests if r.check.wanted and r.check.name != skill])
    others = ((other, r.row) for r in should for skills in r.chosen if skill not in skills for other in skills or [""])
    missed = map_reduce(others, lambda entry: entry[0] or None, lambda entry: entry[1])
    samples = [Sample.of(some, lambda r: ties_of(r.row.case)) for some in (should, should_not, elsewhere)]
    rates = [sample.means(lambda request: request.shares.get(skill, 0.0)) for sample in samples]
    is_stale = any(request.row.status == "stale" for request in (*should, *should_not, *elsewhere))
    return Triggers(
        requests[0].row.case.model,
        skill,
        "stale" if is_stale else worst({request.row.status for request in requests}),
        rates[0],
        rates[1],
        rates[2],
        tuple([unit[0].row for unit in sample.units] for sample in samples),
        dict(sorted(missed.items(), key=lambda entry: (entry[0] is not None, -len(entry[1]), entry[0]))),
    )


def _counted(requests: list[_Request]) -> list[_Request]:
    """As in a cell, there is a rate only once every request is measured."""
    status = worst({request.row.status for request in requests})
    trials = (trial for request in requests for trial in request.row.trials)
    if status not in ("ok", "stale") or not is_representative(trials, complete=status == "ok"):
        return []
    return list({request.key: request for request in requests if request.chosen}.values())
