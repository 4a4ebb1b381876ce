"""For each skill and model: how often the skill triggers when it should, and when it should not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from more_itertools import map_reduce, unique_everseen

from scorecard.grade import gather
from scorecard.grade.skill import SkillChoice
from scorecard.plan.counting import Status, is_representative, worst
from scorecard.records import Model
from scorecard.records.catalog import skills_in
from scorecard.score.card import Row, Scorecard, rows_of
from scorecard.score.statistics import mean


@dataclass(frozen=True)
class Triggers:
    """Each list has an item for each request, or family of requests: how often it activated the skill."""

    model: Model
    skill: str
    status: Status
    should: Sequence[float] = ()
    should_not: Sequence[float] = ()  # requests that expect no skill, or expect that this one stays out
    elsewhere: Sequence[float] = ()  # requests that expect another skill
    taken_by: Counter[str] = field(default_factory=Counter)  # by skill: the trials in which it was activated instead
    ignored: int = 0  # the trials that should have activated the skill, and activated none


@dataclass(frozen=True, slots=True)
class _Request:
    """A step that expects something of skills."""

    row: Row
    step: int
    check: SkillChoice
    chosen: list[list[str]]  # for each repeat that reached the step, the skills that were activated

    @property
    def key(self) -> tuple[str, int]:
        return self.row.case.fingerprint, self.step

    @property
    def skills(self) -> list[str]:
        """The skills of which the request says whether they should trigger."""
        catalog, name = self.row.case.task.setup.catalog, self.check.name
        others = catalog.listed if catalog and (self.check.wanted or name is None) else ()
        # A stale trial says nothing of a skill that was added since.
        seen = (skill for skill in others if all(skill in skills_in(graded.registry) for graded in self.row.graded))
        return list(dict.fromkeys([*([name] if name else []), *seen]))


def triggers(card: Scorecard) -> list[Triggers]:
    """By skill, and then by model. A task counts in its own column only, because `all` poses the same request."""
    by_skill: dict[str, list[_Request]] = {}
    for row in rows_of([*card.matrix, *card.scenarios]):
        for request in _requests(row) if row.case.registry.name == card.project.columns_of(row.case.task)[0] else ():
            for skill in request.skills:
                by_skill.setdefault(skill, []).append(request)
    return [
        _tally(skill, requests)
        for skill in sorted(by_skill)
        for requests in map_reduce(by_skill[skill], lambda request: request.row.case.model.tag).values()
    ]


def _requests(row: Row) -> Iterator[_Request]:
    task = row.case.task
    for position, step in enumerate(task.steps):
        for check in step.checks_of(SkillChoice):
            trials = (gather(task, graded.registry, graded.trial.transcript) for graded in row.graded)
            reached = (evidence for steps in trials for _, evidence in steps[position : position + 1])
            yield _Request(row, position, check, [check.chosen(evidence) for evidence in reached])


def _tally(skill: str, requests: list[_Request]) -> Triggers:
    should = _counted([r for r in requests if r.check.wanted and r.check.name == skill])
    should_not = _counted([r for r in requests if not r.check.wanted])
    elsewhere = _counted([r for r in requests if r.check.wanted and r.check.name != skill])
    missed = [skills for request in should for skills in request.chosen if skill not in skills]
    statuses = [r.row.status for r in requests]
    return Triggers(
        requests[0].row.case.model,
        skill,
        "stale" if any(r.row.status == "stale" for r in (*should, *should_not, *elsewhere)) else worst(statuses),
        _rates(skill, should),
        _rates(skill, should_not),
        _rates(skill, elsewhere),
        Counter(sorted(other for skills in missed for other in skills)),
        missed.count([]),
    )


def _counted(requests: list[_Request]) -> list[_Request]:
    """As in a cell, there is a rate only once every request is measured. A request that is posed twice counts once."""
    status = worst(request.row.status for request in requests)
    trials = (trial for request in requests for trial in request.row.trials)
    if status not in ("ok", "stale") or not is_representative(trials, complete=status == "ok"):
        return []
    return list(unique_everseen((request for request in requests if request.chosen), key=lambda request: request.key))


def _rates(skill: str, requests: list[_Request]) -> list[float]:
    families = map_reduce(
        requests,
        lambda request: request.row.case.task.family or request.key,
        lambda request: mean(skill in skills for skills in request.chosen),
    )
    return [mean(rates) or 0.0 for rates in families.values()]
