"""The example jobs are independent, can all be done, and are graded by their outcome."""

import json
import os
import subprocess

import pytest

from scorecard.grade.state import OTHER_FILES_UNCHANGED, State
from scorecard.project.document import read_yaml
from scorecard.run.lint import own_cases
from scorecard.run.open_project import open_plan
from scorecard.score.sample import Sample, ties_of
from scorecard.score.split import Split
from tests.projects import REPOSITORY

EXAMPLES = REPOSITORY / "examples"

pytestmark = pytest.mark.slow
starts_servers = pytest.mark.skipif(
    not os.environ.get("SCORECARD_TEST_INSTALL"), reason="set SCORECARD_TEST_INSTALL=1 to use npm"
)


def cases_of(folder):
    return own_cases(open_plan(EXAMPLES / folder / "scorecard.yaml", pytest.fail))


@pytest.mark.parametrize("server", ["takeout", "files"])
def test_every_job_is_evidence_of_its_own_and_guards_the_other_files(server):
    suite, by_hand = cases_of(server), cases_of(f"{server}/by-hand")
    assert len(Sample.of(suite + by_hand, ties_of)) == len(suite) + len(by_hand) == 52 + 12

    split = Split.of(suite)
    assert len(split.selection) + len(split.held_out) == len(suite)
    for case in suite + by_hand:
        [state] = case.task.checks_of(State)
        assert case.task.reference and OTHER_FILES_UNCHANGED in state.expected


@starts_servers
@pytest.mark.parametrize("folder", ["takeout", "takeout/by-hand", "files", "files/by-hand"])
def test_every_reference_passes_and_lint_faults_no_job(project, folder):
    config = EXAMPLES / folder / "scorecard.yaml"
    findings = project.json("lint", "--config", config)["findings"]
    assert [found for found in findings if "task" in found or found["code"] == "lock_used"] == []


@starts_servers
def test_every_reference_of_the_shop_passes(project):
    config = EXAMPLES / "shop/scorecard.yaml"
    offline, *args = read_yaml(config).value["servers"]["sqlite"]["args"]
    assert offline == "--offline"
    subprocess.run(["uvx", *args, "--help"], check=True, capture_output=True)  # This fetches the packages.
    linted = project.run("lint", "--config", config, "--json")
    assert "Replaying 39 references" in linted.stderr
    assert [found for found in json.loads(linted.stdout)["findings"] if "task" in found] == []


def route(*calls, answer="Done."):
    return {"calls": [{"tool": tool, "args": args} for tool, args in calls], "answer": answer}


def write(path, content):
    return "write_file", {"path": path, "content": content}


def edit(path, old, new):
    return "edit_file", {"path": path, "edits": [{"oldText": old, "newText": new}]}


SHOPPING = "- Coffee beans\n- oat milk\n- rye bread\n- washing-up liquid\n- lemons\n- cheddar\n"
BOOKS = (EXAMPLES / "files/fixture/books.md").read_text(encoding="utf-8")
READ_TWO = "read_multiple_files", {"paths": ["todo.md", "home/garden.md"]}
FROM_MAY = "list_sessions", {"since": "2025-05-01", "limit": 30}
SYNC = "sync_takeout", {}

# By server: a job, another route than its reference, and the code with which that fails, if it does.
ROUTES = {
    "files": [
        ("shed-code", route(("directory_tree", {"path": "."}), READ_TWO, answer="Try **7316**."), None),
        ("shed-code", route(answer="It is 7316."), "ungrounded"),
        ("add-to-shopping", route(write("shopping-list.txt", SHOPPING)), None),
        ("add-to-shopping", route(write("shopping-list.txt", "coffee beans")), "wrong_state"),
        ("add-to-shopping", route(write("shopping-list.txt", SHOPPING), write("todo.md", "")), "wrong_state"),
        ("raise-budget-line", route(edit("money/budget.csv", "out,85", "out, 120")), None),
        ("new-phone-number", route(edit("contacts.csv", "01632 960952", "01632960340")), None),
        ("new-phone-number", route(edit("contacts.csv", "01632 960411", "01632 960340")), "wrong_state"),
        ("rename-books", route(write("reading-log.md", BOOKS)), "wrong_state"),
    ],
    "takeout": [
        ("when-mould", route(FROM_MAY, answer="That was on June 26th."), None),
        ("when-mould", route(SYNC, FROM_MAY, answer="That was on June 26th."), "forbidden_call"),
        ("import", route(FROM_MAY, answer="They are imported."), "wrong_state"),
    ],
}


@starts_servers
@pytest.mark.parametrize("server", ROUTES)
def test_another_right_route_passes_and_a_wrong_one_fails(project, server):
    example = EXAMPLES / server
    settings = read_yaml(example / "scorecard.yaml").value["servers"][server]
    project.servers(**{server: settings | {"fixture": str(example / "fixture"), "cwd": str(REPOSITORY), "watch": []}})
    jobs = {job["id"]: job for job in read_yaml(example / f"scenarios/{server}/jobs.yaml").value}
    routes = dict(enumerate(ROUTES[server]))
    rerouted = [jobs[id] | {"id": f"route-{n}", "reference": other} for n, (id, other, _) in routes.items()]
    project.write(f"scenarios/{server}/jobs.yaml", rerouted)

    failures = {
        found["task"]: found["message"] for found in project.json("lint", exit=1)["findings"] if "task" in found
    }
    expected = {f"route-{n}": code for n, (_, _, code) in routes.items() if code}
    assert failures.keys() == expected.keys()
    assert all(f"({code})" in failures[task] for task, code in expected.items())
