"""The JSON Schemas for editors agree with the loader."""

import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from scorecard.commands.init.editor_schemas import render_schemas
from scorecard.project.files import find_files
from scorecard.project.load import load_project
from tests.projects import NOTES, REPOSITORY, SHARED, needs_shared

SCHEMAS = render_schemas()
FILES = {"settings": "scorecard.yaml", "models": "models.yaml", "tasks": "scenarios/t.yaml"}


def complaints(kind, path):
    schema = json.loads(SCHEMAS[f"{kind}.schema.json"])
    value = json.loads(json.dumps(YAML(typ="safe").load(path), default=str))  # to an editor, a date is text
    return [error.message for error in Draft202012Validator(schema).iter_errors(value)]


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_valid(name):
    Draft202012Validator.check_schema(json.loads(SCHEMAS[name]))


@pytest.mark.slow
@pytest.mark.parametrize("root", [REPOSITORY, pytest.param(SHARED / "sectools/evals", marks=needs_shared)])
def test_real_projects_are_accepted(root):
    tasks = find_files(root, load_project(root / "scorecard.yaml").settings.tasks)
    files = [("settings", root / "scorecard.yaml"), ("models", root / "models.yaml"), *(("tasks", t) for t in tasks)]
    assert len(files) > 10
    assert {path: found for kind, path in files if (found := complaints(kind, path))} == {}


@pytest.mark.parametrize(
    ("kind", "text", "valid"),
    [
        ("settings", "{servers: {s: {tools: s.json, timeout: }}, runs: '${RUNS:-2}', judge: m, tasks: a.yaml}", True),
        ("settings", "servers: {s: {command: x, args: [--port, 80], env: {A: 1, B: }, type: STDIO}}", True),
        ("settings", "{servers: {}, run: 2}", False),
        ("settings", "servers: {s: {command: x, exectue: true}}", False),
        ("settings", "runs: 2", False),
        ("models", "[m, {tag: 7, role: Upper, runner: gpu}]", True),
        ("models", "[{tag: m, base-url: x}]", False),
        ("models", "[{tag: m, role: middle}]", False),
        ("tasks", "[{prompt: Hi., expect_tool: null}, {prompt: Go., expect_calls: [find_notes], tags: a}]", True),
        ("tasks", "{task: Go., goal_keywords: [7, [a, b]], mocks: {find_notes: 7 a}}", True),
        ("tasks", "[{prompt: Hi., expect_tools: find_notes}]", False),
        ("tasks", "{task: Go., rubric: Kind., reference: {calls: [{tool: find_notes, arg: {}}]}}", False),
    ],
)
def test_a_schema_takes_what_the_loader_takes_and_rejects_a_misspelling(project, kind, text, valid):
    project.servers(s=NOTES)
    assert bool(complaints(kind, project.write(FILES[kind], text))) != valid
    project.run("report", exit=0 if valid else 2)
