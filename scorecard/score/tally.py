"""Stored trials and current tasks in, scorecard out."""

from collections.abc import Iterable, Mapping
from typing import Any

from scorecard.grade import grade
from scorecard.grade.match import read_as
from scorecard.jsontext import hash_of
from scorecard.plan.cases import Case, identify
from scorecard.plan.trial_index import TrialIndex
from scorecard.records.project import Project
from scorecard.records.registry import Registry
from scorecard.records.schema import Schema
from scorecard.records.trial import Trial
from scorecard.score.card import Cell, Graded, Row, Scorecard
from scorecard.score.judge import question
from scorecard.score.statistics import mean


def tally(project: Project, registries: Mapping[str, Registry], rows: Iterable[Row]) -> Scorecard:
    cells: dict[tuple[str, str], list[Row]] = {}
    scenarios: dict[tuple[str, str], Row] = {}
    controls: dict[tuple[str, str], Row] = {}
    for row in rows:
        case = row.case
        if case.task.scenario:
            (controls if case.control else scenarios)[case.model.tag, case.id] = row
        else:
            cells.setdefault((case.model.tag, case.registry.name), []).append(row)
    grouped = {key: Cell(members[0].case.model, key[1], tuple(members)) for key, members in cells.items()}
    return Scorecard(project, registries, grouped, scenarios, controls)


def grade_case(case: Case, archive: TrialIndex, project: Project) -> Row:
    standing = archive.standing(case, project.settings.runs)
    graded = []
    for trial in standing.scored.values():
        registry = archive.shown(trial, case)
        if could_pass(case, registry):
            key = opinion_key(case, trial, project)
            opinion = archive.opinions.get(key) if key else None
            verdict = grade(case.task, registry, trial.transcript, opinion.dismissed if opinion else None)
            graded.append(Graded(trial, registry, verdict, opinion))
    return Row(
        case,
        standing.status,
        standing.planned,
        tuple(graded),
        tuple(standing.failed.values()),
        standing.retries,
        tool_rate=mean(g.verdict.right_tools for g in graded),
        pass_rate=mean(g.verdict.passed for g in graded if not g.verdict.undecided),
    )


def could_pass(case: Case, shown: Registry) -> bool:
    """A model cannot be faulted for missing a tool, an argument or a value that came after its trial."""
    task = case.task
    if shown is case.registry:
        return True
    if not all(shown.find(name, task.home) for name in task.needed_tools):
        return False
    return all(
        _refused(call.args, shown.schema(old.name)) <= _refused(call.args, case.registry.schema(new.name))
        for call in task.calls or ()
        for old, new in zip(shown.find(call.tool, task.home), case.tools(call.tool), strict=False)
    )


def _refused(expected: Mapping[str, Any], schema: Schema) -> set[str | None]:
    """The expected arguments that a schema does not know, or whose plain values it does not take."""
    plain = {key: read_as(v, schema.shape.child(key)) for key, v in expected.items() if not isinstance(v, dict | list)}
    invalid = {violation.argument for violation in schema.violations(plain) if not violation.missing}
    return invalid | {key for key in expected if key not in schema.shape.properties}


def opinion_key(case: Case, trial: Trial, project: Project) -> str | None:
    """The fingerprint of the judge's opinion of a trial; None where the judge has no say."""
    judge, task = project.settings.judge, case.task
    if judge is None or not (task.answer_rules_out or (task.rubric and not case.control)):
        return None
    return hash_of([identify(project.model(judge.model), project), *question(task, trial.transcript)])
