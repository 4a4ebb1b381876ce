"""What `serve all` offers of servers that need more than tools, and how it treats one that is late."""

import json
import sys
from pathlib import Path

import pytest

from tests.commands.serve.conftest import ERASE, GREETING, OPEN, mirror
from tests.projects import tool

pytestmark = pytest.mark.slow

STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
SILENT = {"command": sys.executable, "args": ["-Sc", "import sys; sys.stdin.read()"], "timeout": 3600}
GROWING = {"command": sys.executable, "args": [str(Path(__file__).with_name("growing.py"))]}


def test_a_server_that_never_answers_holds_up_no_other(project, serve):
    """Its timeout is far longer than the client waits."""
    project.servers(silent=SILENT, memory=mirror(project, "memory", [OPEN]))
    client = serve("all")
    assert client.greet()["instructions"] == "Use memory.json."
    assert client.ask("logging/setLevel", level="info")["result"] == {}
    assert client.names() == client.names() == ["open_nodes"]
    assert ("result" in client.call("open_nodes"), "error" in client.call("missing")) == (True, True)
    assert client.leave().count("Server 'silent' has not answered yet") == 1


def test_a_silent_server_sends_a_stateless_client_to_the_handshake(project, serve):
    project.servers(silent=SILENT, growing=GROWING)
    assert "Use `initialize`" in serve("all").ask("server/discover", _meta=STATELESS)["error"]["message"]


def test_the_locked_tools_of_a_late_server_stand_in_until_it_answers(project, serve):
    project.servers(late=mirror(project, "late", [ERASE]), memory=mirror(project, "memory", [OPEN]))
    project.run("lock")
    project.write("late.json", [ERASE, tool("added")])
    project.write("late.json.wait", "")
    client = serve("all")
    assert client.greet()["instructions"] == "Use late.json.\n\nUse memory.json."
    assert client.names() == ["erase", "open_nodes"]
    client.send(id="early", method="tools/call", params={"name": "erase"})
    (project.root / "late.json.wait").unlink()
    arrived = {message.get("id", "notice"): message for message in (client.receive(), client.receive())}
    assert arrived["notice"]["method"] == "notifications/tools/list_changed"
    first, second, *_ = arrived["early"]["result"]["structuredContent"]["seen"]
    assert (first["params"], second["method"]) == (GREETING, "notifications/initialized")
    assert client.names() == ["erase", "added", "open_nodes"]


def test_what_needs_tasks_or_resources_is_offered_only_by_a_single_server(project, serve):
    page = {"resourceUri": "ui://notes/page"}
    tools = [
        tool("research") | {"execution": {"taskSupport": "required"}},
        tool("redraw") | {"_meta": {"ui": page | {"visibility": ["app"]}}},
        tool("render") | {"execution": {"taskSupport": "optional"}, "_meta": {"ui": page, "ours": 1}},
    ]
    project.servers(notes=mirror(project, "notes", tools), memory=mirror(project, "memory", [OPEN]))
    alone, joined = serve("notes"), serve("all")
    alone.greet(), joined.greet()
    assert alone.ask("tools/list")["result"]["tools"] == tools
    assert joined.ask("tools/list")["result"]["tools"] == [tool("render") | {"_meta": {"ours": 1}}, OPEN]
    assert joined.call("research")["error"]["code"] == -32602
    assert "research runs only as a task, so it is left out" in joined.leave()


@pytest.mark.parametrize("name", ["all", "one"])
def test_a_stateless_client_that_subscribes_is_told_of_changes(project, serve, name):
    project.servers({"overrides": {"one": {"grow": {"name": "sprout"}}}}, one=GROWING, two=GROWING)
    client = serve(name)
    wanted = {"toolsListChanged": True}
    client.send(id="news", method="subscriptions/listen", params={"notifications": wanted, "_meta": STATELESS})
    acknowledged = client.receive()
    assert acknowledged["params"]["notifications"] == wanted
    client.ask("tools/call", name="sprout", _meta=STATELESS)
    notice = client.others[0] if client.others else client.receive()
    assert notice["method"] == "notifications/tools/list_changed"
    for message in (acknowledged, notice):
        assert message["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == "news"
    assert '"grown"' in json.dumps(client.ask("tools/list", _meta=STATELESS))
    assert client.ask("server/discover", _meta=STATELESS)["result"]["capabilities"]["tools"]["listChanged"]
