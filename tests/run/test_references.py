"""Every scenario of this repository can be passed, and none by saying nothing."""

import asyncio

import pytest

from scorecard.grade import grade
from scorecard.plan.cases import build_registries
from scorecard.project.load import load_project
from scorecard.records.task import Reference
from scorecard.run.lint import own_cases
from scorecard.run.references import replay
from scorecard.secrets import Secrets
from scorecard.store.lock import LOCK, read_lock
from tests.projects import REPOSITORY

PROJECT = load_project(REPOSITORY / "scorecard.yaml")
SCENARIOS = [task.id for task in PROJECT.tasks if task.scenario]


@pytest.fixture(scope="module")
def cases():
    """The tools come from the lock, so only the servers that a scenario calls are started."""
    registries = build_registries(PROJECT, read_lock(REPOSITORY / LOCK))
    return {case.task.id: case for case in own_cases(PROJECT, registries) if case.task.scenario}


def played(script, case):
    transcript = asyncio.run(replay(script, case, PROJECT, Secrets()))
    assert transcript.fault is None
    return grade(case.task, case.registry, transcript)


def test_there_are_scenarios_to_check():
    assert len(SCENARIOS) >= 10


@pytest.mark.parametrize("id", SCENARIOS)
def test_a_scenario_passes_its_reference(cases, id):
    assert cases[id].task.reference, "give it a reference"
    verdict = played(cases[id].task.reference, cases[id])
    assert (verdict.misses, verdict.coverage) == ((), 1)


@pytest.mark.parametrize("id", SCENARIOS)
def test_a_scenario_fails_a_silent_model(cases, id):
    assert "goal_missed" in played(Reference((), ""), cases[id]).codes
