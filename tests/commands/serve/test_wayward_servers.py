"""`serve` in front of servers that break the protocol, restart or never answer."""

import json
import threading

import pytest

from tests.commands.serve.conftest import OPEN, mirror
from tests.projects import wait_until
from tests.servers.remote import Handler, Remote, text_result

pytestmark = pytest.mark.slow


def test_a_reply_that_cannot_be_parsed_still_ends_its_request(project, serve):
    project.servers(memory=mirror(project, "memory", [OPEN]))
    client = serve()
    client.greet()
    for line, code, message in (
        ('{"jsonrpc":"2.0","id":ID,"error":{"code":"ENOENT","message":"No file"}}', -32603, "ENOENT: No file"),
        ('{"jsonrpc":"2.0","id":ID,"error":"No file"}', -32603, "No file"),
        ('{"jsonrpc":"2.0","id":ID,"error":{"code":5}}', 5, '{"code":5}'),
        ('{"jsonrpc":"2.0","id":ID,"result":null}', -32700, "has no result"),
        ('{"jsonrpc":"2.0","id":ID}', -32700, "has no result"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"a":' + "[" * 500 + "]" * 500 + "}}", -32700, "has no result"),
        ('{"jsonrpc":"2.0","id":ID,"result":{"content":[', -32700, "is not valid JSON"),
        ('{"result":{"text":"a"b"},"jsonrpc":"2.0","id":ID}', -32700, "is not valid JSON"),
    ):
        error = client.call("open_nodes", query="print", text=line)["error"]
        assert (error["code"], message in error["message"]) == (code, True)
    noise = '{"level":"warn","id":ID,"error":"Slow disk"}\n{"id":ID}\nSending {"jsonrpc":"2.0","id":ID,"result":...\n'
    answer = client.call("open_nodes", query="print", text=noise + '{"id":ID,"result":{"content":[]}}')
    assert answer["result"] == {"content": []}


def refused(code, message):
    return (
        400,
        "application/json",
        json.dumps({"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": None}),
    )


def test_a_session_that_is_refused_with_400_is_begun_again(project, serve):
    with Remote() as remote:
        project.servers(notes={"url": f"{remote.url}/mcp"})
        client = serve()
        client.greet()
        for sessions, refusal in enumerate((refused(-32000, "Bad Request: No valid session ID"), 400), 2):
            remote.answers = [refusal, text_result("Page 41.")]
            assert client.call("find_notes", query="rye")["result"] == text_result("Page 41.")
            assert remote.calls[-2:] == [str(sessions - 1), str(sessions)]
        remote.answers = [refused(-32602, "The query is too short")]
        assert (client.call("find_notes", query="r")["error"]["code"], remote.sessions) == (-32602, 3)
        remote.answers = [refused(-32000, "Never")]
        assert ("Never" in client.call("find_notes", query="r")["error"]["message"], remote.sessions) == (True, 4)
        client.leave()


def test_a_call_that_ran_is_not_sent_again_because_another_was_refused(project, serve):
    released, runs = threading.Event(), []

    class FailingLate(Handler):
        def respond_to(self, request):
            if request.get("id") != "slow":
                return super().respond_to(request)
            self._send(200, "text/event-stream")
            runs.append(request)
            released.wait(60)
            failure = {"jsonrpc": "2.0", "id": "slow", "error": {"code": -32000, "message": "Half of it is erased"}}
            return self.wfile.write(f"data: {json.dumps(failure)}\n\n".encode())

    with Remote(FailingLate) as remote:
        project.servers(notes={"url": f"{remote.url}/mcp"})
        remote.answers = [refused(-32602, "The query is too short")]
        (client := serve()).greet()
        client.send(id="slow", method="tools/call", params={"name": "erase_notes"})
        wait_until(lambda: runs)
        assert client.call("find_notes", query="r")["error"]["code"] == -32602
        released.set()
        assert (client.receive()["error"]["message"], len(runs)) == ("Half of it is erased", 1)
        client.leave()


def test_a_server_without_sessions_has_none_to_forget(project, serve):
    class Sessionless(Handler):
        def send_header(self, name, value):
            if name != "Mcp-Session-Id":
                super().send_header(name, value)

    with Remote(Sessionless) as remote:
        project.servers(notes={"url": f"{remote.url}/mcp"})
        remote.answers = [refused(-32000, "The notebook is locked")]
        (client := serve()).greet()
        assert (client.call("erase_notes")["error"]["message"], remote.calls) == ("The notebook is locked", [None])
        client.leave()
