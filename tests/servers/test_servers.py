"""Listing and calling real MCP servers, well-behaved or not."""

import json
import sys

import pytest

from tests.projects import NOTES, NOTES_TASKS, WEATHER, tool
from tests.scripted import call, results_in, say, turns
from tests.servers import vault, vault_over, wayward

EXECUTE = {"execute": True}


def offered(body):
    return [entry["function"] for entry in body["tools"]]


def locked(project, name="s"):
    return json.loads(project.read("tools.lock.json"))["servers"][name]


@pytest.mark.slow
@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
def test_http_and_sse_servers_are_listed_and_called(project, model, transport, path):
    project.write("scenarios/code.yaml", {"task": "A code, please.", "required_tools": ["get_code"]})
    model.script = turns(call("get_code"), say("Done."))
    with vault_over(transport) as address:
        project.servers(s={"url": f"http://{address}/{path}", "execute": True})
        assert project.json("sweep")["scenarios"]["m::code"]["goal_rate"] == 1
    assert results_in(model.requests[-1])[0].startswith("code-")


def test_a_header_is_expanded_and_an_unset_variable_is_named(project, model, monkeypatch):
    project.servers(s={"url": f"{model.url}/mcp", "headers": {"X-Key": "${THE_KEY}", "X-Mode": "${MODE:-plain}"}})
    assert "scorecard.yaml:1: the variable THE_KEY is not set" in project.run("lock", exit=2).stderr
    monkeypatch.setenv("THE_KEY", "key-123456")
    project.run("lock", exit=3)
    headers = {name.lower(): value for name, value in model.seen[0][2].items()}
    assert (headers["x-key"], headers["x-mode"]) == ("key-123456", "plain")


def test_instructions_are_sent_only_when_asked_for(project, model):
    project.write("scenarios/t.yaml", [{"prompt": "Hi", "expect_tool": None}])
    project.write("s.json", {"tools": NOTES, "instructions": "Be tidy."})
    for instructions in (False, True):
        project.servers(s={"tools": "s.json", "instructions": instructions})
        project.run("sweep")
    assert [body["messages"][0]["content"] for body in model.requests] == ["Hi", "Be tidy."]


def test_schemas_reach_the_model_as_listed_from_every_page(project, model):
    nested = {"$defs": {"P": {"minimum": 1, "type": "integer"}}, "properties": {"z": {"$ref": "#/$defs/P"}, "a": True}}
    listed = {"inputSchema": {**nested, "required": None, "type": "object"}, "name": "nested"}
    typeless = {"name": "typeless", "inputSchema": {"properties": {}}}
    project.servers(s=wayward([listed], [typeless], [{"name": "bare", "inputSchema": {"type": "object"}}], legacy=True))
    project.write("scenarios/t.yaml", [{"prompt": "Hi", "expect_tool": None}])

    assert "'typeless' needs an inputSchema" in project.run("sweep").stderr
    bare = {"name": "bare", "parameters": {"type": "object", "properties": {}}}
    assert json.dumps(offered(model.requests[0])) == json.dumps(
        [{"name": "nested", "parameters": listed["inputSchema"]}, bare]
    )
    assert "'typeless' needs" in project.read("SCORECARD.md")
    project.run("report", "--check")


def test_awkward_names_get_stable_aliases_that_map_back(project, model):
    names = ["fs.read", "fs_read", "x" * 70, "x" * 71, "a.b"]
    project.servers(s=[tool(name) for name in names])
    project.write("scenarios/t.yaml", [{"prompt": str(i), "expect_tool": name} for i, name in enumerate(names)])
    model.script = lambda body: call(offered(body)[int(body["messages"][0]["content"])]["name"])

    assert project.json("sweep")["cells"]["m::s"]["args_rate"] == 1
    sent = [function["name"] for function in offered(model.requests[0])]
    assert (sent[1], sent[4], len(set(sent)), max(map(len, sent))) == ("fs_read", "a_b", 5, 64)


def test_each_needed_server_is_listed_once(two_servers, tmp_path):
    script = 'echo "$0" >> "$1"; shift; exec "$@"'
    counted = {
        name: {
            "command": "sh",
            "args": ["-c", script, name, str(tmp_path / "starts"), sys.executable, *wayward(tools)["args"]],
        }
        for name, tools in (("weather", WEATHER), ("notes", NOTES))
    }
    two_servers.models("m", "n")
    two_servers.servers(**counted)
    two_servers.run("sweep", "--servers", "notes")
    assert (tmp_path / "starts").read_text().split() == ["notes"]
    two_servers.run("sweep", "--servers", "all")
    two_servers.run("report", "--check")
    assert sorted((tmp_path / "starts").read_text().split()) == ["notes", "notes", "weather"]


def test_a_server_that_is_down_contributes_its_locked_tools(two_servers, model):
    two_servers.servers(weather=WEATHER, notes=wayward(NOTES))
    two_servers.run("lock")
    two_servers.servers(weather=WEATHER, notes=wayward(crash="no database"))
    assert "Its locked tools stand in" in two_servers.run("sweep", "--servers", "all").stderr
    assert {len(body["tools"]) for body in model.requests} == {4}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (wayward(crash="no database"), "did not start"),
        ({"command": "no-such-program"}, "cannot run no-such-program"),
        (wayward(hang="start", settings={"timeout": 0.3}), "did not start within 0.3 s"),
        (wayward(NOTES, loop=True), "the pages repeat"),
        (wayward([{"name": "t"}] * 1001), "more than 1,000 tools"),
    ],
    ids=["crash", "missing", "hang", "endless", "too many"],
)
def test_a_server_that_never_listed_is_an_error_and_the_others_are_measured(two_servers, server, cause):
    two_servers.servers(weather=WEATHER, notes=server)
    cells = two_servers.json("sweep", exit=3)["cells"]
    assert [cell["status"] for cell in cells.values()] == ["ok", "error", "error"]
    assert cause in cells["m::notes"]["cause"]
    two_servers.run("report", "--check")


def test_lock_check_notices_a_change(project):
    project.servers(s=wayward(NOTES))
    project.run("lock", "--check", exit=1)
    assert project.run("lock").stdout == "s: 2 tools, new\n"
    project.run("lock", "--check")
    project.servers(s=wayward([NOTES[0] | {"description": "Find."}, NOTES[1]]))
    assert "changed: description of find_notes" in project.run("lock", "--check", exit=1).stdout
    assert locked(project)["tools"] == NOTES


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"isError": True, "content": []}, "Error: the tool failed and gave no reason"),
        ({"content": [], "structuredContent": {"n": 1}}, '{"n":1}'),
        ({"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}]}, "[image image/png]"),
    ],
)
def test_every_result_reaches_the_model_as_text(project, model, result, text):
    project.servers(s=wayward(NOTES, result=result, settings=EXECUTE))
    project.write("scenarios/s.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    model.script = turns(call("erase_notes"), say("Done."))
    project.run("sweep")
    assert results_in(model.requests[-1]) == [text]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plan", "cause"),
    [({}, "did not answer erase_notes"), ({"hang": "call"}, "within 2 s"), ({"result": 2_000_000}, "limit of 1 MB")],
)
def test_a_server_that_fails_in_a_call_is_an_outage_not_the_models_miss(project, model, plan, cause):
    project.servers(s=wayward(NOTES, settings=EXECUTE | {"timeout": 2}, **plan))
    project.write("scenarios/s.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    model.script = call("erase_notes")
    scenario = project.json("sweep", exit=3)["scenarios"]["m::s"]
    assert (scenario["status"], scenario["goal_rate"]) == ("error", None)
    assert cause in scenario["cause"]


@pytest.mark.slow
def test_a_variable_that_a_server_echoes_is_hidden(project, model, monkeypatch):
    monkeypatch.setenv("TOKEN", "tok-123456")
    echo = {"content": [{"type": "text", "text": "Signed in with ${TOKEN}"}]}
    project.servers(
        s=wayward([tool("who", "Uses ${TOKEN}.")], result=echo, settings=EXECUTE), t=wayward(crash="${TOKEN}")
    )
    project.write("scenarios/s/who.yaml", {"task": "Go", "required_tools": ["who"]})
    project.write("scenarios/t/tasks.yaml", NOTES_TASKS)
    model.script = turns(call("who"), say("Done."))

    output = project.run("sweep", exit=3).output
    assert results_in(model.requests[-1]) == ["Signed in with ${TOKEN}"]
    assert "tok-123456" not in output + str(project.files())


def test_the_password_in_a_database_url_is_hidden(project):
    project.servers(s=wayward(crash="cannot reach postgresql://app:Hunter2Hunter2@db.invalid/prod"))
    project.write("scenarios/s/tasks.yaml", NOTES_TASKS)
    output = project.run("sweep", exit=3).output
    assert "postgresql://app:[hidden]@db.invalid" in output
    assert "Hunter2" not in output + str([text for name, text in project.files().items() if name != "scorecard.yaml"])


def test_literal_keys_in_arguments_and_variables_are_hidden(project):
    secrets = ("sk-live-12345", "Hunter22x", "ghp_abc123def", "Swordfish9")
    server = wayward([tool("who", " ".join(secrets))])
    server["args"] += ["--key", secrets[0], "--pass", secrets[1]]
    project.servers(s=server | {"env": {"GITHUB": secrets[2], "DB_PASS": secrets[3]}})
    project.run("lock")
    assert locked(project)["tools"][0]["description"] == " ".join(["[hidden]"] * 4)


def test_a_gemini_config_has_other_settings_under_mcp_and_variables_without_braces(project, monkeypatch):
    monkeypatch.setenv("SCRIPT", vault()["args"][0])
    servers = {"s": {"command": vault()["command"], "args": ["$SCRIPT"]}}
    project.write(".gemini/settings.json", {"mcp": {"allowed": ["s"]}, "mcpServers": servers})
    project.write("scorecard.yaml", "servers: .gemini/settings.json")
    assert project.run("lock").stdout == "s: 3 tools, new\n"


def test_a_hidden_key_is_never_filled_in_for_the_model(project, model, monkeypatch, tmp_path):
    monkeypatch.setenv("ROOT", str(tmp_path))
    monkeypatch.setenv("TOKEN", "tok-123456")
    project.write("vault/notes.txt", "")
    env = {"VAULT_DIR": "${ROOT}/project/vault", "TOKEN": "${TOKEN}"}
    project.servers(s=vault(env=env, **EXECUTE))
    project.write("scenarios/note.yaml", {"task": "Go", "required_tools": ["add_note"]})
    model.script = turns(call("add_note", text="${TOKEN}"), say("Done."))
    project.run("sweep")
    assert project.read("vault/notes.txt") == "${TOKEN}\n"


@pytest.mark.slow
def test_a_client_config_names_the_servers(project):
    server = json.dumps({key: vault(sdk=True)[key] for key in ("command", "args")})[:-1]
    project.write(
        ".vscode/mcp.json", f'\ufeff{{\r\n// mine\r\n"servers": {{"s": {server}, "dev": {{}},}},}},}}'.encode()
    )
    project.write("scorecard.yaml", "servers: .vscode/mcp.json")
    assert project.run("lock").stdout == "s: 3 tools, new\n"
    assert locked(project)["instructions"] == "Keep the vault tidy."
