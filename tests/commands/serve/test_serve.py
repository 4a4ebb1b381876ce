"""`serve` between a bare client and bare servers. Starting it takes seconds, so each test checks a whole session."""

import json
import sys
from pathlib import Path

import pytest

from tests.commands.serve.conftest import ERASE, GREETING, OPEN, OVERRIDES, SEARCH, has_ended, mirror
from tests.projects import NOTES, tool, wait_until
from tests.servers.remote import Remote, text_result

SENT = {"name": "search_nodes", "arguments": {"query": "Ana", "scope": "all", "limit": 10}}


def test_the_client_gets_the_overridden_tools_and_cannot_reach_what_is_hidden(memory, serve):
    for broken in ("models.yaml", "scenarios/memory/tasks.yaml", "tools.lock.json"):
        memory.write(broken, "{[")
    files, client = memory.files(), serve()
    assert client.greet()["instructions"] == "Use memory.json."
    assert client.facts("recall", words="Ana")["got"] == SENT
    properties = {"words": {"type": "string"}, "scope": {"type": "string", "enum": ["all", "people"], "default": "all"}}
    schema = {"type": "object", "properties": properties, "required": ["words"]}
    recall = SEARCH | {"name": "recall", "description": "Look up what you remember.", "inputSchema": schema}
    del recall["title"]
    assert client.ask("tools/list")["result"] == {"tools": [recall, OPEN]}

    assert client.facts("recall", words="Ana", limit=500, LIMIT=500, query="Bo")["got"] == SENT
    twice = client.ask("tools/call", name="recall", arguments={"words": "Ana"}, Name="erase", Arguments={"limit": 5})
    assert twice["result"]["structuredContent"]["got"] == SENT
    for name in ("erase", "search_nodes", "memory__erase", "ERASE"):
        assert client.call(name)["error"] == {"code": -32602, "message": f"There is no tool '{name}'."}
    for arguments, flaw in (({"words": "Ana", "scope": "places"}, "is not one of"), ({"query": "Ana"}, "'words' is")):
        refusal = client.call("recall", **arguments)["result"]
        assert refusal["isError"]
        assert flaw in refusal["content"][0]["text"]
    assert client.ask("tools/call", name="recall", arguments=["Ana", 500])["error"]["code"] == -32602
    erase = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "erase", "arguments": {}}}
    client.send(**erase)
    for line, code in ((json.dumps([erase | {"id": 1}]), -32600), ("{", -32700), ("7", -32600)):
        client.write(line)
        assert client.receive()["error"]["code"] == code

    last = client.facts("open_nodes")
    assert [m["params"] for m in last["seen"] if m["method"] == "tools/call"] == [SENT] * 3
    assert "Serving 'memory' on stdio" in client.leave()
    wait_until(lambda: has_ended(last["pid"]))
    assert memory.files() == files


@pytest.mark.slow
def test_everything_else_passes_untouched(project, serve):
    secret = "sk-live-4f9a8b7c6d5e4f3a2b1c"
    project.servers(memory=mirror(project, "memory", [OPEN], env={"API_KEY": secret}))
    client = serve("memory")
    assert client.ask("server/discover")["error"]["code"] == -32601
    assert client.greet()["capabilities"] == {"tools": {"listChanged": True}, "resources": {}, "prompts": {}}
    content = [{"type": "image", "data": "QUJD" * 500_000, "mimeType": "image/png"}, {"type": "new", "text": secret}]
    result = {"z": "ü😀\u2028${TRIAL_DIR}", "content": content, "structuredContent": [2**70, 0.1], "isError": True}
    for outcome in ({"result": result}, {"error": {"code": 7, "message": secret, "data": {"why": None}}}):
        answer = client.call("open_nodes", query="answer", **{"with": outcome})
        assert json.dumps(answer) == json.dumps({"jsonrpc": "2.0", "id": answer["id"]} | outcome)
    for method in ("resources/read", "prompts/get"):
        assert client.ask(method, name="a")["result"]["structuredContent"]["got"] == {"name": "a"}

    slow = {"name": "open_nodes", "arguments": {"query": "hold"}, "_meta": {"progressToken": "p"}}
    client.send(id="slow", method="tools/call", params=slow)
    assert client.receive()["params"] == {"progress": 1, "progressToken": "p"}
    assert client.facts("open_nodes", query="meanwhile")["seen"][-1]["id"] == "slow"
    client.send(method="notifications/cancelled", params=(cancellation := {"requestId": "slow", "reason": "Bored."}))
    seen = client.facts("open_nodes")["seen"]
    assert seen[-1]["params"] == cancellation
    assert [message["method"] for message in seen[:3]] == ["server/discover", "initialize", "notifications/initialized"]
    assert seen[1]["params"] == GREETING
    assert client.others == []
    assert secret not in client.leave()


@pytest.mark.slow
def test_a_crashed_server_gives_an_error_and_is_started_again(memory, serve):
    client = serve()
    client.greet()
    assert client.names() == ["recall", "open_nodes"]
    first = client.facts("open_nodes")
    memory.write("memory.json", [ERASE, OPEN, SEARCH, tool("added")])
    assert "Server 'memory': it closed the connection." in client.call("open_nodes", query="crash")["error"]["message"]
    second = client.facts("recall", words="Ana")
    assert (second["got"], second["seen"][0]["params"]) == (SENT, GREETING)
    assert second["seen"][1]["method"] == "notifications/initialized"
    assert second["pid"] != first["pid"]
    assert [message["method"] for message in client.others] == ["notifications/tools/list_changed"]
    client.process.kill()
    wait_until(lambda: has_ended(second["pid"]))
    assert "Segmentation fault" in client.process.stderr.read()


@pytest.mark.slow
def test_a_listing_that_changes_under_an_override_fails_closed(memory, serve):
    memory.run("lock")
    memory.write("memory.json", [renamed := ERASE | {"name": "erase_all"}, OPEN, SEARCH])
    client = serve()
    client.greet()
    assert "the override at scorecard.yaml:1 no longer fits" in client.call("erase_all")["error"]["message"]
    assert client.names() == ["recall", "open_nodes"]
    for tools, names in (
        ([ERASE, OPEN, SEARCH, tool("added")], ["recall", "open_nodes", "added"]),
        ([ERASE, OPEN, tool("search_nodes", query="string", scope="string", most="integer")], ["open_nodes"]),
        ([renamed, OPEN, SEARCH | {"name": "search"}], ["open_nodes"]),
    ):
        memory.write("memory.json", tools)
        client.call("open_nodes", query="announce")
        assert client.others.pop()["method"] == "notifications/tools/list_changed"
        for name in ("recall", "search_nodes", "search", "erase", "erase_all"):
            assert ("result" in client.call(name, words="Ana")) == (name in names)
        assert client.names() == names
    said = client.leave()
    assert "Server 'memory' has changed under its overrides" in said
    assert "An override no longer fits: scorecard.yaml:1: search_nodes has no argument 'limit'" in said
    assert "these tools are withheld: erase_all, search." in said


@pytest.mark.slow
def test_all_joins_the_servers_that_can_be_called(project, serve):
    project.servers(
        {"overrides": OVERRIDES},
        other=mirror(project, "other", [OPEN]),
        memory=mirror(project, "memory", [ERASE, OPEN, SEARCH]),
        saved=NOTES,
        broken={"command": "no-such-program"},
    )
    client = serve("all")
    assert client.greet()["instructions"] == "Use other.json.\n\nUse memory.json."
    assert client.names() == ["recall", "other__open_nodes", "memory__open_nodes"]
    assert client.ask("ping")["result"] == {}
    assert client.ask("resources/read")["error"]["code"] == -32601
    assert client.call("find_notes")["error"]["code"] == -32602

    questions = {}  # Both servers give their question the id 0.
    for server in ("other", "memory"):
        client.send(
            id=server, method="tools/call", params={"name": f"{server}__open_nodes", "arguments": {"query": "ask"}}
        )
        questions[server] = client.receive()
    for server, question in questions.items():
        client.send(id=question["id"], result={"for": server})
        answer = client.receive()
        assert (question["method"], answer["id"]) == ("elicitation/create", server)
        assert answer["result"]["structuredContent"]["answer"] == {"jsonrpc": "2.0", "id": 0, "result": {"for": server}}
    said = client.leave()
    assert "Server 'broken': cannot run no-such-program" in said
    assert "Server 'saved' is a saved tool list" in said


@pytest.mark.slow
@pytest.mark.parametrize("kept", [False, True])
def test_the_trial_dir_is_a_copy_of_the_fixture_unless_one_is_named(project, serve, monkeypatch, tmp_path, kept):
    project.write("fixture/notes.txt", "Rye.")
    placed = {"memory": {"open_nodes": {"arguments": {"query": {"hide": True, "value": "${TRIAL_DIR}/notes.txt"}}}}}
    project.servers({"overrides": placed}, memory=mirror(project, "memory", [OPEN], "${TRIAL_DIR}", fixture="fixture"))
    monkeypatch.setenv("TRIAL_DIR", str(tmp_path) if kept else "")
    client = serve()
    client.greet()
    facts = client.facts("open_nodes")
    folder = Path(facts["args"][0])
    assert facts["got"]["arguments"] == {"query": f"{folder}/notes.txt"}
    assert folder == tmp_path if kept else (folder / "notes.txt").read_text() == "Rye."
    assert ("is a temporary folder" in client.leave()) != kept
    assert folder.exists() == kept


@pytest.mark.slow
@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_a_remote_server_is_served_and_outlasts_refusals(project, serve, path):
    with Remote() as remote:
        renamed = {"notes": {"find_notes": {"name": "look"}}}
        project.servers({"overrides": renamed}, notes={"url": f"{remote.url}/{path}"})
        remote.answers = [401, *([404] if path == "mcp" else []), text_result("Page 41.")]
        client = serve()
        assert client.greet()["serverInfo"]["name"] == "remote"
        assert client.names() == ["look", "erase_notes"]
        assert "it answered HTTP 401, so it needs a token" in client.call("look", query="rye")["error"]["message"]
        assert client.call("look", query="rye")["result"] == text_result("Page 41.")
        assert remote.sessions == 2
        client.leave()


@pytest.mark.slow
def test_a_server_that_is_this_command_is_not_started_for_ever(project, serve):
    project.servers(memory={"command": sys.executable, "args": ["-m", "scorecard", "serve", "memory"]})
    client = serve()
    assert "error" in client.greet()
    assert "scorecard.yaml:1: 'memory' is this very command" in client.leave()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a server, or `all`. Choose from: saved, keyed, all."),
        (["keyd"], "there is no server 'keyd'. Did you mean 'keyed'?"),
        (["saved"], "scorecard.yaml:1: 'saved' has nothing to pass calls on to."),
        (["keyed"], "scorecard.yaml:1: the variable NOT_SET_ANYWHERE is not set."),
    ],
)
def test_bad_input_ends_it_before_it_speaks(project, arguments, message):
    project.servers(saved=NOTES, keyed={"command": "python", "env": {"KEY": "${NOT_SET_ANYWHERE}"}})
    result = project.run("serve", *arguments, exit=2)
    assert (result.stdout, message in result.stderr) == ("", True)


@pytest.mark.parametrize(("text", "announced"), [("Recall first.", "Recall first."), ("", None)])
@pytest.mark.slow
def test_instructions_replace_the_servers_own(project, serve, text, announced):
    overrides = {"memory": {"$instructions": text, "*": {"hide": True}, "open_nodes": {}}}
    project.servers({"overrides": overrides}, memory=mirror(project, "memory", [ERASE, OPEN, SEARCH]))
    client = serve("memory")
    assert client.greet().get("instructions") == announced
    assert client.names() == ["open_nodes"]


@pytest.mark.slow
def test_a_combination_serves_the_tools_of_its_servers(project, serve):
    servers = {name: mirror(project, name, [tool(f"ask_{name}")]) for name in ("a", "b", "c")}
    project.servers({"combine": {"pair": ["c", "a"]}}, **servers)
    client = serve("pair")
    client.greet()
    assert client.names() == ["ask_a", "ask_c"]
    assert "result" in client.call("ask_c") and "error" in client.call("ask_b")


@pytest.mark.slow
def test_a_call_is_checked_against_the_rules_that_the_shown_schema_restates_or_leaves_out(project, serve):
    page = tool("open_page", "Open.", id="string", slug={"type": "string", "maxLength": 3})
    page["inputSchema"]["anyOf"] = [{"required": ["id"]}, {"required": ["slug"]}]
    overrides = {"*": {"schema": "simple"}, "twin": {"schema": "full", "arguments": {"id": {"name": "key"}}}}
    project.servers(
        {"overrides": {"memory": overrides}}, memory=mirror(project, "memory", [page, page | {"name": "twin"}])
    )
    client = serve()
    client.greet()
    assert ["anyOf" in entry["inputSchema"] for entry in client.ask("tools/list")["result"]["tools"]] == [False, True]
    assert client.facts("open_page", slug="abc")["got"]["arguments"] == {"slug": "abc"}
    assert client.facts("twin", key="7")["got"]["arguments"] == {"id": "7"}
    assert "too long" in client.call("open_page", slug="abcd")["result"]["content"][0]["text"]
    assert client.call("twin")["result"]["isError"]
