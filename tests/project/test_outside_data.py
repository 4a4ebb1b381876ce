"""Other people's projects, catalogs, skills and configs, as they are."""

import json
import shutil

import pytest
import yaml

from scorecard.project.clients import read_client_config
from scorecard.project.skills import read_skill
from tests.projects import CATALOGS, SHARED, needs_shared
from tests.scripted import call, calls, prompt_of, results_in, say

pytestmark = needs_shared


def valid_arguments(body, name, given):
    """The given arguments in the schema's types, and something for each required one that is left."""
    [schema] = [entry["function"]["parameters"] for entry in body["tools"] if entry["function"]["name"] == name]
    arguments = {}
    for key in {*given, *schema.get("required", ())}:
        field = schema["properties"][key]
        value = given.get(key, field.get("enum", ["x"])[0])
        arguments[key] = str(value) if field.get("type") == "string" else value
    return arguments


@pytest.mark.slow
def test_sectools_runs_unchanged_and_a_good_model_scores_full_marks(project, model):
    shutil.copytree(SHARED / "sectools", project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    project.root /= "evals"
    project.root.chmod(0o755)
    files = [yaml.safe_load(path.read_bytes()) for path in project.root.glob("*/*.yaml")]
    tasks = {task["prompt"]: task for file in files if isinstance(file, list) for task in file}
    scenarios = {file["task"]: file for file in files if isinstance(file, dict)}

    def script(body):
        if task := tasks.get(prompt_of(body)):
            given = task.get("expect_args", {}) | task.get("expect_args_contains", {})
            return call(task["expect_tool"], **valid_arguments(body, task["expect_tool"], given))
        if results_in(body):
            return say(" ".join(results_in(body)))
        return calls(
            *((name, valid_arguments(body, name, {})) for name in scenarios[prompt_of(body)]["required_tools"])
        )

    model.script = script
    summary = project.json("sweep", "--base-url", model.url, "--models", "qwen3:8b-ctx16k")
    cells, played = (
        {k: v for k, v in summary[part].items() if k.startswith("qwen3:8b")} for part in ("cells", "scenarios")
    )
    assert [(cell["tool_rate"], cell["args_rate"]) for cell in cells.values()] == [(1, 1)] * 10
    assert cells["qwen3:8b-ctx16k::all"]["scored"] == 118
    assert [(scenario["coverage"], scenario["goal_rate"]) for scenario in played.values()] == [(1, 1)] * 4


@pytest.mark.slow
def test_every_catalog_sweeps_with_its_schemas_unchanged(project, model):
    catalogs = {path.stem: path for path in CATALOGS}
    project.servers(**{name: {"tools": str(path)} for name, path in catalogs.items()})
    listed = {name: json.loads(path.read_bytes())["tools"] for name, path in catalogs.items()}
    for name, tools in listed.items():
        project.write(f"scenarios/{name}/t.yaml", [{"prompt": name, "expect_calls": [tool["name"] for tool in tools]}])
    model.script = lambda body: calls(*((entry["function"]["name"], {}) for entry in body["tools"]))

    cells = project.json("sweep")["cells"]
    assert [(cell["status"], cell["tool_rate"]) for cell in cells.values()] == [("ok", 1)] * 12 + [("ok", 0)]
    for body in model.requests[:12]:
        sent = [entry["function"]["parameters"] for entry in body["tools"]]
        assert sent == [{"properties": {}} | tool["inputSchema"] for tool in listed[prompt_of(body)]]


def test_every_skill_loads():
    skills = {path.parent.name: read_skill(path) for path in SHARED.glob("skills/*/SKILL.md")}
    assert len(skills) == 13
    assert not [
        name for name, skill in skills.items() if skill.flaw or skill.left_out or "\nname: " + name in skill.procedure
    ]
    assert "## Procedure" not in skills["daily-prep"].procedure


def test_every_client_config_parses():
    """Parsing only: these name real commands and hosts."""
    configs = {
        path.relative_to(SHARED / "configs").parts[0]: read_client_config(path).servers
        for path in SHARED.glob("configs/**/*.json")
    }
    assert sorted(len(servers) for servers in configs.values()) == [1, 1, 1, 1, 1, 2, 4, 5]
    assert "${ado_org:-example-org}" in configs["edge-ai"]["ado"].args
    assert configs["agent-bridge"]["agent-bridge"].env["AGENT_BRIDGE_STATE_DIR"].startswith("${HOME}/")
