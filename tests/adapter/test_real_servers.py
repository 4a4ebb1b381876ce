"""On third-party servers, a sweep and `serve` give a model the same tools and the same results."""

import os
import shutil

import pytest

from tests.adapter.conftest import assert_served_as_swept
from tests.commands.serve.test_real_clients import ANA, npm_folder  # noqa: F401
from tests.projects import Folder

pytestmark = pytest.mark.slow


@pytest.fixture
def node(npm_folder):  # noqa: F811
    packages = npm_folder / "node_modules/@modelcontextprotocol"
    return lambda name, *args: {"command": "node", "args": [str(packages / name / "dist/index.js"), *args]}


@pytest.fixture
def compare(project, serve):
    def run(server, overrides, calls):
        project.servers({"overrides": {"real": overrides}}, real=server | {"execute": True, "fixture": "fixture"})
        task = {"id": "rye", "prompt": "What of rye?", "max_turns": 20, "expect_any_call": True}
        project.write("scenarios/real/tasks.yaml", [task])
        project.write("fixture/rye.txt", "Rye needs a long rest. " * 10)
        client = serve("real")
        announced = client.greet().get("instructions")
        met = assert_served_as_swept(project, client, *calls)
        assert announced == project.model.requests[0]["messages"][0]["content"] == overrides["$instructions"]
        return met

    return run


def test_the_filesystem_server(compare, node):
    files = {"tool": "list_directory", "args": {"path": "."}, "pick": r"^\[FILE\] (.+)"}
    overrides = {
        "$instructions": "You can read the user's files.",
        "*": {"hide": True, "schema": "simple", "result": {"max_chars": 60}, "repeats": "refuse"},
        "read_text_file": {"arguments": {"path": {"enum": files}}, "error": {"note": "Choose a listed path."}},
        "write_file": {"result": {"note": "Tell the user."}},
        "list_directory": {"name": "browse", "follow": {"tool": "read_text_file", "pick": {"path": files["pick"]}}},
    }
    oats = "read_text_file", {"path": "oats.txt"}
    calls = [("browse", {"path": "."}), oats, ("write_file", {"path": "oats.txt", "content": "Oats."}), oats, oats]
    tools, results = compare(node("server-filesystem", "${TRIAL_DIR}"), overrides, calls)
    assert [step["read_text_file"]["properties"]["path"]["enum"] for step in tools[2:4]] == [
        ["rye.txt"],
        ["oats.txt", "rye.txt"],
    ]
    assert results[0].startswith("[FILE] rye.txt\n\n[path: rye.txt]\nRye needs")
    assert results[0].endswith("[170 more characters not shown]")
    assert results[1].endswith("Choose a listed path.")
    assert results[2].endswith("Tell the user.")
    assert results[3] == "Oats."
    assert "same call" in results[4]


def test_the_memory_server(compare, node):
    names = {"tool": "read_graph", "pick": "$.entities[*].name"}
    overrides = {
        "$instructions": "You remember people.",
        "read_graph": {"hide": True},
        "search_nodes": {"follow": {"tool": "open_nodes", "pick": {"names": names["pick"]}}},
        "open_nodes": {"arguments": {"names": {"enum": names}}},
        "add_observations": {"error": {"note": "Create the entity first."}},
    }
    calls = [
        ("add_observations", {"observations": [{"entityName": "Ana", "contents": ["Bakes."]}]}),
        ("search_nodes", {"query": "rye"}),
        ("create_entities", {"entities": [ANA]}),
        ("search_nodes", {"query": "rye"}),
        ("open_nodes", {"names": ["Bob"]}),
    ]
    server = node("server-memory") | {"env": {"MEMORY_FILE_PATH": "${TRIAL_DIR}/memory.jsonl"}}
    tools, results = compare(server, overrides, calls)
    assert [step["open_nodes"]["properties"]["names"]["items"].get("enum") for step in tools[2:4]] == [None, ["Ana"]]
    assert results[0].endswith("Create the entity first.")
    assert ['[names: ["Ana"]]' in results[step] for step in (1, 3)] == [False, True]
    assert '"Bob" is not one of ["Ana"]' in results[4]


@pytest.mark.skipif(
    not (os.environ.get("SCORECARD_TEST_INSTALL") and shutil.which("uvx")),
    reason="needs uvx; set SCORECARD_TEST_INSTALL=1 to let it fetch the server",
)
def test_the_git_server(compare, model, tmp_path, monkeypatch):
    repository = Folder(tmp_path / "repository", model)
    repository.write("rye.txt", "A long rest.")
    repository.commit()
    monkeypatch.setenv("REPOSITORY", str(repository.root))
    commits = "^Commit: '?([0-9a-f]{40})"
    overrides = {
        "$instructions": "You can read one repository.",
        "*": {"hide": True, "arguments": {"repo_path": {"hide": True, "value": "${REPOSITORY}"}}},
        "git_log": {"schema": "simple", "follow": {"tool": "git_show", "pick": {"revision": commits}}},
        "git_diff": {"arguments": {"target": {"enum": {"tool": "git_log", "pick": commits}}}},
    }
    server = {"command": "uvx", "args": ["mcp-server-git@2026.10.19"], "timeout": 300}
    tools, results = compare(server, overrides, [("git_log", {}), ("git_diff", {"target": "yesterday"})])
    assert tools[0]["git_diff"]["properties"]["target"]["enum"] == [repository.git("rev-parse", "HEAD").stdout.strip()]
    assert "+A long rest." in results[0]
    assert "is not one of" in results[1]
