"""`serve --http` under bare HTTP requests. Starting it takes seconds, so each test checks a whole run."""

import json
import socket
from contextlib import contextmanager
from itertools import count

import httpx
import pytest

from tests.commands.serve.conftest import GREETING, OPEN, has_ended, mirror
from tests.projects import wait_until

ACCEPT = {"Accept": "application/json, text/event-stream"}
HELLO = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": GREETING}
TOKEN = "Zq7pX2vLk9RwT4mB"


def events(response):
    return (json.loads(line.removeprefix("data:")) for line in response.iter_lines() if line.startswith("data:"))


class Session:
    def __init__(self, http, url, **headers):
        self._http, self._url, self._ids = http, url, count(1)
        opening = http.post(url, json=HELLO, headers=headers)
        self.greeting = next(events(opening))
        self._headers = headers | {"Mcp-Session-Id": opening.headers["Mcp-Session-Id"]}
        self.status = self.post(method="notifications/initialized").status_code

    def post(self, **message):
        return self._http.post(self._url, json={"jsonrpc": "2.0", **message}, headers=self._headers)

    @contextmanager
    def calling(self, id, query, **params):
        params |= {"name": "open_nodes", "arguments": {"query": query}}
        request = {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}
        with self._http.stream("POST", self._url, json=request, headers=self._headers) as response:
            yield events(response)

    @contextmanager
    def listening(self):
        with self._http.stream("GET", self._url, headers=self._headers) as response:
            yield events(response)

    def facts(self, query="anything"):
        with self.calling(next(self._ids), query) as messages:
            return list(messages)[-1]["result"]["structuredContent"]

    def has_ended(self):
        return self.post(id="ping", method="ping").status_code == 404

    def close(self):
        assert self._http.delete(self._url, headers=self._headers).status_code == 200


@pytest.fixture
def http():
    with httpx.Client(headers=ACCEPT, timeout=60, trust_env=False) as client:
        yield client


@pytest.mark.slow
def test_each_client_has_a_server_of_its_own_until_it_leaves(memory, listening, http):
    served = listening()
    first, second = Session(http, served.url), Session(http, served.url + "/")
    assert first.greeting["result"]["instructions"] == "Use memory.json."
    tools = next(events(first.post(id="list", method="tools/list")))["result"]["tools"]
    assert [tool["name"] for tool in tools] == ["recall", "open_nodes"]
    mine, yours = first.facts("mine"), second.facts("yours")
    assert mine["pid"] != yours["pid"]
    assert "mine" not in json.dumps(yours)
    first.close()
    wait_until(lambda: has_ended(mine["pid"]))
    assert first.has_ended()
    with second.listening():
        assert second.facts()["pid"] == yours["pid"]
        served.stop()
    wait_until(lambda: has_ended(yours["pid"]))


@pytest.mark.slow
def test_what_a_server_says_unasked_reaches_the_right_stream(memory, listening, http):
    session = Session(http, listening().url)
    with session.calling("held", "hold", _meta={"progressToken": "p"}) as held:
        assert next(held)["params"] == {"progress": 1, "progressToken": "p"}
        with session.calling("asking", "ask") as asking:
            question = next(asking)
            assert question["method"] == "elicitation/create"
            session.post(id=question["id"], result={"action": "accept"})
            assert next(asking)["result"]["structuredContent"]["answer"]["result"] == {"action": "accept"}
        session.post(method="notifications/cancelled", params={"requestId": "held"})
        assert [message["error"]["code"] for message in held] == [-32800]
    assert session.facts()["seen"][-1]["params"] == {"requestId": "held"}

    session.post(method="notifications/roots/list_changed")  # The server asks for the roots while no stream is open.
    with session.listening() as unasked:
        assert next(unasked)["method"] == "roots/list"
        session.post(method="notifications/roots/list_changed")
        assert next(unasked)["method"] == "roots/list"


@pytest.mark.slow
def test_a_wrong_host_origin_or_token_gets_nothing(project, listening, http, monkeypatch):
    monkeypatch.setenv("MIRRORED_TOKEN", TOKEN + "\r\n")
    project.servers(memory=mirror(project, "memory", [OPEN]))
    served = listening("--token-env", "MIRRORED_TOKEN", "--allow-host", "https://Tools.example:8443")
    right = {"Authorization": f"bearer {TOKEN}"}
    session = Session(http, served.url, **right)
    for headers, status in (
        ({}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        (right | {"Host": "localhost.example"}, 421),
        (right | {"Host": "["}, 421),
        (right | {"Origin": "http://localhost.example"}, 403),
        (right | {"Origin": "null"}, 403),
    ):
        for known in ({}, {"Mcp-Session-Id": session._headers["Mcp-Session-Id"]}):
            response = http.post(served.url, json=HELLO, headers=headers | known)
            assert (response.status_code, "mcp-session-id" in response.headers) == (status, False)
    for headers in ({"Host": "tools.example"}, {"Host": "host.docker.internal:80"}, {"Origin": "http://localhost:3"}):
        assert Session(http, served.url, **right, **headers).status == 202
    assert TOKEN not in json.dumps(session.facts())
    assert http.post(f"{served.url}x?token={TOKEN}", json=HELLO, headers=right).status_code == 404
    assert served.stop() == f"Serving 'memory' at {served.url}\n"


@pytest.mark.slow
def test_sessions_and_requests_are_bounded(memory, listening, http):
    url = listening("--max-sessions", "2").url
    oldest, newer = Session(http, url), Session(http, url)
    pid = oldest.facts()["pid"]
    newer.facts()
    for body, status in ((b" " * (4 * 2**20 + 1), 413), (b"{", 400), (b"[]", 400), (b"[" * 10**5, 400)):
        assert http.post(url, content=body, headers={"Content-Type": "application/json"}).status_code == status
    assert http.get(url).status_code == 405
    probe = http.post(url, json=HELLO | {"method": "server/discover"}, headers={"MCP-Protocol-Version": "2026-07-28"})
    assert "2025-11-25" in probe.json()["error"]["data"]["supported"]
    assert not has_ended(pid)

    newest = Session(http, url)
    assert (has_ended(pid), oldest.has_ended(), newer.has_ended()) == (True, True, False)
    with newer.listening(), newest.listening():
        full = http.post(url, json=HELLO)
        assert (full.status_code, "--max-sessions" in full.text) == (503, True)


@pytest.mark.slow
def test_an_idle_session_ends_unless_it_holds_a_stream(memory, listening, http):
    url = listening("--idle-timeout", "2").url
    with (waiting := Session(http, url)).listening():
        pid = (idle := Session(http, url)).facts()["pid"]
        wait_until(lambda: has_ended(pid))
        assert (idle.has_ended(), waiting.has_ended()) == (True, False)


@pytest.mark.slow
def test_a_server_that_cannot_start_holds_no_session(project, listening, http):
    project.servers(broken={"command": "no-such-program"})
    session = Session(http, listening().url)
    assert "cannot run no-such-program" in session.greeting["error"]["message"]
    wait_until(session.has_ended)


@pytest.mark.slow
def test_a_client_may_narrow_the_folder_but_not_leave_it(project, listening, http, tmp_path):
    (inner := tmp_path / "mine/inner").mkdir(parents=True)
    (tmp_path / "mine/link").symlink_to(project.root)
    project.servers(memory=mirror(project, "memory", [OPEN], "${TRIAL_DIR}"))
    url = listening("--trial-dir", str(inner.parent)).url
    assert Session(http, url).facts()["args"] == [str(inner.parent)]
    assert Session(http, url, **{"Scorecard-Trial-Dir": str(inner)}).facts()["args"] == [str(inner)]
    for outside in (str(project.root), "..", "link", "missing", "x" * 5000):
        assert http.post(url, json=HELLO, headers={"Scorecard-Trial-Dir": outside}).status_code == 400


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--http 0.0.0.0:0", "name that variable with --token-env"),
        ("--http [::]:0", "name that variable with --token-env"),
        ("--http localhost", "--http takes a port or HOST:PORT"),
        ("--http 70000", "--http takes a port or HOST:PORT"),
        ("--http http://127.0.0.1:0/mcp", "--http takes a port or HOST:PORT"),
        (f"--http 0 --token-env {TOKEN}", "the variable that --token-env names is not set"),
        ("--http 0 --allow-host *", "--allow-host takes one host's name"),
        ("--token-env HOME", "need --http"),
        ("--http 0", "scorecard.yaml:1: 'files' works in ${TRIAL_DIR}. Give the real folder with --trial-dir."),
        ("--http 0 --trial-dir nowhere", "TRIAL_DIR is nowhere, which is not a folder."),
        ("--http TAKEN --trial-dir .", "Address already in use. Give --http another."),
    ],
)
def test_bad_input_ends_it_before_it_listens(project, arguments, message):
    project.servers(files={"command": "files", "args": ["${TRIAL_DIR}"]})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = project.run("serve", *arguments.replace("TAKEN", str(taken.getsockname()[1])).split(), exit=2).stderr
    assert message in said
    assert TOKEN not in said
