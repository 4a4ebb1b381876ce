"""`import triggers` reads the trigger sets that skill authors already have."""

import json

import pytest
import yaml

from tests.projects import SHARED, needs_shared
from tests.scripted import call, prompt_of, say

PAIRS = [{"query": "Plan my trip", "should_trigger": True}, {"query": "Fix my bike", "should_trigger": False}]
WAZA = """
    skill: travel
    should_trigger_prompts:
      - {prompt: Plan my trip, reason: It says so., confidence: high}
      -
    should_not_trigger_prompts:
      - Fix my bike
"""
TASKS = [
    {"prompt": "Plan my trip", "expect_skill": "travel"},
    {"prompt": "Fix my bike", "skill": "travel", "expect_skill": None},
]
PUBLIC_SETS = {
    "bpmn/evals/trigger-eval.json": 30,
    "app-store-review/evals/trigger-eval.json": 20,
    "app-store-review/evals/evals.json": 2,
    "metadiscourse-audit/evals/trigger-eval.json": 20,
    "code-explainer/trigger_tests.yaml": 16,
}


def imported(project, content, *options, exit=0):
    result = project.run("import", "triggers", project.write("set.json", content), *options, exit=exit)
    tasks = yaml.safe_load(result.stdout) or []
    return [{key: value for key, value in task.items() if key != "id"} for task in tasks], result.stderr


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        WAZA,
        b"\xef\xbb\xbf" + json.dumps(PAIRS, indent="\t").replace("\n", "\r\n").encode(),
        [
            {"Query": " Plan my trip ", "Should_Trigger": "Yes"},
            None,
            {},
            {"prompt": "Fix my bike", "should_trigger": 0},
        ],
    ],
)
def test_each_form_gives_the_same_tasks(project, content):
    assert imported(project, content, "--skill", "travel") == (TASKS, "")


def test_evals_give_their_prompts_and_their_skill(project):
    evals = {"skill_name": "travel", "evals": [{"id": 0, "prompt": "Plan my trip", "expected_output": "A plan."}]}

    tasks, said = imported(project, evals)

    assert tasks == TASKS[:1]
    assert "Left out the expected output" in said


@pytest.mark.parametrize(
    ("extra", "kept", "reason"),
    [
        ("{query: plan  my trip, should_trigger: true}", TASKS, "repeats line 1"),
        ("{query: Plan my trip, should_trigger: false}", TASKS[1:], "line 1 says the opposite"),
        ("{query: '', should_trigger: true}", TASKS, "is empty"),
    ],
)
def test_it_says_what_it_leaves_out(project, extra, kept, reason):
    tasks, said = imported(
        project, "".join(f"- {line}\n" for line in [*map(json.dumps, PAIRS), extra]), "--skill=travel"
    )

    assert tasks == kept
    assert said.startswith("set.json:3: ")
    assert reason in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- {query: Hi, should_trigger: true}\n- {query: Ho}", "set.json:2: 'should_trigger' is missing"),
        ("- {query: Hi, should_trigger: maybe}", "set.json:1: 'should_trigger' should be a valid boolean"),
        ("- {question: Hi, should_trigger: true}", "set.json:1: 'query' is missing"),
        ({"cases": PAIRS}, "set.json:1: there is no list of requests"),
        ("", "set.json:1: there is no list of requests"),
        (PAIRS, "Give --skill"),
    ],
)
def test_a_mistake_is_named(project, content, message):
    assert message in imported(project, content, exit=2)[1]


@pytest.mark.parametrize(("taken", "rate"), [("Plan my trip", 1), ("Fix my bike", 0)])
def test_the_tasks_tell_right_triggering_from_wrong(project, model, taken, rate):
    project.servers({"skills": "skills"})
    project.write("skills/travel/SKILL.md", "---\nname: travel\ndescription: Plans trips.\n---\nPack light.")
    model.script = lambda body: call("activate_skill", name="travel") if prompt_of(body) == taken else say("No.")

    imported(project, WAZA, "--out", "scenarios/travel.yaml")

    assert project.json("sweep")["cells"]["m::travel"]["args_rate"] == rate


def test_it_overwrites_nothing(project):
    imported(project, PAIRS, "--skill", "travel", "--out", "new/travel.yaml")
    before = project.read("new/travel.yaml")

    assert "overwrites nothing" in imported(project, PAIRS, "--skill", "other", "--out", "new/travel.yaml", exit=2)[1]
    assert project.read("new/travel.yaml") == before


@needs_shared
@pytest.mark.parametrize(("name", "size"), PUBLIC_SETS.items())
def test_the_public_sets_import(project, name, size):
    skill = name.partition("/")[0]

    project.run("import", "triggers", SHARED / "triggers" / name, "--skill", skill, "--out", "scenarios/set.yaml")

    project.servers({"skills": str(SHARED / "triggers")})
    assert project.json("sweep", "--dry-run")["trials"] == size
