"""Every scenario of this repository can be passed, and none by saying nothing."""

import asyncio

import pytest

from scorecard.grade import grade
from scorecard.records.task import Reference
from scorecard.run.access import Access
from scorecard.run.lint import own_cases
from scorecard.run.open_project import open_plan
from scorecard.run.references import play_script
from tests.projects import REPOSITORY

PLAN = open_plan(REPOSITORY / "scorecard.yaml", print)
SCENARIOS = [task.id for task in PLAN.project.tasks if task.scenario]


@pytest.fixture(scope="module")
def cases():
    """The tools come from the lock, so only the servers that a scenario calls are started."""
    return {case.task.id: case for case in own_cases(PLAN) if case.task.scenario}


def played(script, case):
    transcript = asyncio.run(play_script(script, case, Access(PLAN.project, print)))
    assert transcript.fault is None
    return grade(case.task, case.registry, transcript)


def test_there_are_scenarios_to_check():
    assert len(SCENARIOS) >= 10


@pytest.mark.slow
@pytest.mark.parametrize("id", SCENARIOS)
def test_a_scenario_passes_its_reference(cases, id):
    assert cases[id].task.reference, "give it a reference"
    verdict = played(cases[id].task.reference, cases[id])
    assert (verdict.misses, verdict.coverage) == ((), 1)


@pytest.mark.slow
@pytest.mark.parametrize("id", SCENARIOS)
def test_a_scenario_fails_a_silent_model(cases, id):
    silence = Reference((), "")
    script = Reference((), "", (silence,) * len(cases[id].task.steps))
    assert "goal_missed" in played(script, cases[id]).codes
