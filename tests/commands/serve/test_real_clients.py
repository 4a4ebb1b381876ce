"""`serve` under the clients of the official SDKs. A sweep is the Python one."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.commands.serve.conftest import ERASE, OPEN, OVERRIDES, SEARCH, mirror
from tests.projects import REPOSITORY, Folder, tool
from tests.scripted import call, results_in, say, turns

HERE = Path(__file__).parent
PACKAGES = [
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
]
ASKING = {"command": sys.executable, "args": [str(REPOSITORY / "tests/servers/asking.py")]}
ANA = {"name": "Ana", "entityType": "person", "observations": ["Bakes rye."]}


def output_in_isolation(*command, **options):
    """The JSON that a command prints in a network that has only loopback."""
    isolated = REPOSITORY / ".ci/isolated"
    if not shutil.which("unshare") or subprocess.run([isolated, "true"]).returncode:
        pytest.skip("needs unshare, ip and the right to make a network namespace")
    return json.loads(subprocess.run([isolated, *command], check=True, stdout=subprocess.PIPE, **options).stdout)


def entry_of(project, name, *options):
    return json.loads(project.run("serve", name, "--print-config", *options).stdout)["mcpServers"][name]


def sweep_through(project, name, scenario, entry=None, **keys):
    """Sweeps `scorecard serve NAME` as an ordinary server of another project, and returns the scenario's trial."""
    outer = Folder(project.root.with_name("outer"), project.model)
    outer.write("fixture/notes.txt", "Rye is on page 41.")
    outer.servers(served=(entry or entry_of(project, name)) | {"execute": True, **keys})
    outer.write("scenarios/served/one.yaml", {"id": "one", "task": "Look it up.", **scenario})
    project.model.requests.clear()
    outer.run("sweep")
    return outer.json("show", "one")["trials"][0]


def tools_sent(project, column):
    """The bytes of the tools in a request of the project's own sweep."""
    project.write("scenarios/memory/tasks.yaml", [{"id": "chat", "prompt": "Thanks!", "expect_tool": None}])
    project.model.script = say("You are welcome.")
    project.run("sweep", "--servers", column)
    return json.dumps(project.model.requests[-1]["tools"])


@pytest.mark.slow
def test_a_sweep_of_all_sends_the_same_tools_and_executes(project, model):
    """One server takes the stateless revision and one does not, so both end up with a handshake.

    The first then orders the keys of its schemas otherwise than when it was measured.
    """
    bare = {"name": "open.nodes", "inputSchema": {"type": "object"}}
    project.servers(
        {"overrides": OVERRIDES}, memory=mirror(project, "memory", [ERASE, OPEN, SEARCH, bare]), notes=ASKING
    )
    measured = tools_sent(project, "all")
    model.script = turns(call("recall", words="rye"), call("read_notes"), say("On page 41."))
    scenario = {"required_tools": ["recall", "read_notes"], "goal_keywords": ["41"]}
    assert sweep_through(project, "all", scenario, fixture="fixture")["passed"]
    assert json.dumps(model.requests[0]["tools"]) == measured
    found, notes = results_in(model.requests[-1])
    assert '"arguments":{"query":"rye","scope":"all","limit":10}' in found
    assert notes == "Rye is on page 41."


@pytest.mark.slow
def test_a_stateless_server_can_ask_for_roots_in_a_result(project, model):
    project.servers({"overrides": {"notes": {"read_notes": {"name": "read"}}}}, notes=ASKING)
    model.script = turns(call("read"), say("On page 41."))
    assert sweep_through(project, "notes", {"required_tools": ["read"]}, fixture="fixture")["passed"]
    assert results_in(model.requests[-1]) == ["Rye is on page 41."]


@pytest.mark.slow
def test_a_stateless_remote_server_gets_the_headers_of_the_mapped_call(project, serve):
    with subprocess.Popen([sys.executable, HERE / "stateless.py"], stdout=subprocess.PIPE, text=True) as remote:
        try:
            fixed = {"find_region": {"name": "find", "arguments": {"region": {"hide": True, "value": "north"}}}}
            url = f"http://127.0.0.1:{int(remote.stdout.readline())}/mcp"
            project.servers({"overrides": {"map": fixed}}, map={"url": url}, again={"url": url})
            particulars = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
            meta = {f"io.modelcontextprotocol/{key}": value for key, value in particulars.items()}
            client = serve("all")
            assert "2026-07-28" in client.ask("server/discover", _meta=meta)["result"]["supportedVersions"]
            result = client.ask("tools/call", name="find", _meta=meta)["result"]
            assert (result["content"][0]["text"], result["resultType"]) == ("Found north.", "complete")
            client.leave()
        finally:
            remote.kill()


@pytest.mark.slow
@pytest.mark.parametrize("over", ["stdio", "http"])
def test_a_sweep_of_serve_sees_what_the_server_wrote(project, model, listening, monkeypatch, tmp_path, over):
    saving = {"notes": {"open_nodes": {"name": "save", "arguments": {"query": {"hide": True, "value": "write"}}}}}
    project.servers({"overrides": saving}, notes=mirror(project, "notes", [OPEN], "${TRIAL_DIR}"))
    if over == "http":
        (trials := tmp_path / "trials").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(trials))
        url = listening("--trial-dir", str(trials)).url
        entry = {"url": url, "headers": {"Scorecard-Trial-Dir": "${TRIAL_DIR}"}}
    else:
        program, config = Path(sys.executable).with_name("scorecard"), f"../{project.root.name}/scorecard.yaml"
        entry = {"command": str(program), "args": ["serve", "--config", config], "env": {"TRIAL_DIR": "${TRIAL_DIR}"}}
    state = [{"file": "written.txt", "contains": "notes.txt"}]
    model.script = turns(call("save"), say("Saved."))
    assert sweep_through(project, "notes", {"expect_state": state}, entry, fixture="fixture")["passed"]


@pytest.mark.slow
@pytest.mark.parametrize("over", ["stdio", "http"])
def test_a_sweep_of_serve_sends_the_instructions_that_were_measured(project, model, listening, over):
    project.servers(
        {"overrides": {"memory": {"$instructions": "Call a tool first."}}},
        memory=mirror(project, "memory", [OPEN]),
        notes=mirror(project, "notes", [ERASE], cwd=".", instructions=True),  # They quote the path that it is given.
    )
    tools_sent(project, "all")
    measured = model.requests[-1]["messages"][0]
    assert measured == {"role": "system", "content": "Call a tool first.\n\nUse notes.json."}
    entry = {"url": listening("all").url} if over == "http" else None
    sweep_through(project, "all", {"goal_keywords": ["welcome"]}, entry, instructions=True)
    assert model.requests[0]["messages"][0] == measured


@pytest.fixture(scope="module")
def npm_folder(tmp_path_factory):
    if not (os.environ.get("SCORECARD_TEST_INSTALL") and shutil.which("node") and shutil.which("npm")):
        pytest.skip("needs node and npm; set SCORECARD_TEST_INSTALL=1 to let npm fetch packages")
    folder = tmp_path_factory.mktemp("npm")
    subprocess.run(["npm", "install", "--no-audit", "--ignore-scripts", "--prefix", folder, *PACKAGES], check=True)
    return folder


@pytest.fixture
def real_memory(project, npm_folder):
    overrides = {
        "search_nodes": {"name": "recall", "arguments": {"query": {"name": "words"}}, "position": 1},
        "create_entities": {"name": "remember", "description": "Remember a person or a topic."},
        "read_graph": {"hide": True},
    }
    server = {
        "command": "node",
        "args": [str(npm_folder / "node_modules/@modelcontextprotocol/server-memory/dist/index.js")],
        "env": {"MEMORY_FILE_PATH": "${TRIAL_DIR}/memory.jsonl"},
    }
    project.servers({"overrides": {"memory": overrides}}, memory=server)
    return project


def test_the_typescript_client_lists_and_calls(real_memory, npm_folder):
    calls = [
        {"name": "remember", "arguments": {"entities": [ANA]}},
        {"name": "recall", "arguments": {"words": "rye"}},
        {"name": "read_graph"},
    ]
    script = shutil.copy(HERE / "client.mjs", npm_folder)
    arguments = map(json.dumps, (entry_of(real_memory, "memory", "--trial-dir", "."), calls))
    seen = output_in_isolation("node", script, *arguments)
    assert [entry["name"] for entry in seen["tools"][:2]] == ["recall", "remember"]
    assert "outputSchema" in seen["tools"][0]  # The client holds each result to it.
    assert seen["results"][1]["structuredContent"]["entities"] == [ANA]
    assert seen["results"][2] == {"code": -32602}


@pytest.mark.slow
@pytest.mark.parametrize("sdk", ["python", "typescript"])
def test_fifty_calls_at_once_over_ten_sessions_are_not_crossed(project, request, sdk):
    renamed = {"open_nodes": {"name": "recall", "arguments": {"query": {"name": "words"}}}}
    marked = tool("open_nodes", query="string", mark="string")
    project.servers({"overrides": {"memory": renamed}}, memory=mirror(project, "memory", [marked]))
    other = [] if sdk == "python" else ["node", shutil.copy(HERE / "crowd.mjs", request.getfixturevalue("npm_folder"))]
    sessions = output_in_isolation(sys.executable, HERE / "crowd.py", *other, cwd=project.root)
    assert [session["names"] for session in sessions] == [["recall"]] * 10
    got = [facts["got"]["arguments"] for session in sessions for facts in session["facts"]]
    assert got == [{"query": "gather", "mark": f"{number}.{n}"} for number in range(10) for n in range(5)]
    servers = [{facts["pid"] for facts in session["facts"]} for session in sessions]
    assert (list(map(len, servers)), len(set.union(*servers))) == ([1] * 10, 10)


def test_a_sweep_of_the_memory_server_sends_the_same_tools_and_executes(real_memory, model):
    measured = tools_sent(real_memory, "memory")
    model.script = turns(call("remember", entities=[ANA]), call("recall", words="rye"), say("Ana bakes rye."))
    scenario = {"required_tools": ["remember", "recall"], "expect_state": [{"file": "memory.jsonl", "contains": "Ana"}]}
    assert sweep_through(real_memory, "memory", scenario, fixture="fixture", env={"TRIAL_DIR": "${TRIAL_DIR}"})[
        "passed"
    ]
    assert json.dumps(model.requests[0]["tools"]) == measured
    assert "Bakes rye." in results_in(model.requests[-1])[1]
