"""`record` changes nothing between a client and its engine. The engine here is a bare socket that the test plays."""

import gzip
import json
import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.commands.importers.logs import user
from tests.commands.record.recorder import Recorder, chat
from tests.loopback import Loopback
from tests.projects import Folder
from tests.scripted import chunk, prompt_of, say

pytestmark = pytest.mark.slow

BODY = json.dumps(chat(), indent=3).encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
EVENT = f"data: {json.dumps(chunk(content='Slæt'), ensure_ascii=False)}\r\n\r\n".encode()
LAST = f"data: {json.dumps(chunk('stop'))}\n\ndata: [DONE]\n\n".encode()


class Peer:
    """One end of a connection."""

    def __init__(self, connection):
        connection.settimeout(60)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self.file = connection, connection.makefile("rb")
        self.closed = threading.Event()

    def head(self):
        return list(iter(lambda: self.file.readline().decode().strip(), ""))

    def send_chunk(self, data):
        self.connection.sendall(b"%x\r\n%s\r\n" % (len(data), data))

    def chunk(self):
        return self.file.read(int(self.file.readline(), 16) + 2)[:-2]

    def close(self):
        self.file.close()
        self.connection.close()
        self.closed.set()


class Engine(Loopback):
    """It hands each request of a client to the test, and hangs up on `record`'s own questions about the engine."""

    def __init__(self):
        self.requests = queue.Queue()
        super().__init__(self._take)

    def _take(self, connection, *_):
        peer = Peer(connection)
        if (head := peer.head()) and "user-agent: python-httpx" not in "".join(head).lower():
            self.requests.put((peer, head))
            peer.closed.wait(60)


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    with Engine() as engine, Recorder(Folder(tmp_path_factory.mktemp("project"), engine), engine.url) as recorder:
        yield engine, recorder
        assert "Traceback" not in recorder.stop()[1]


def connect(line, target="POST /v1/chat/completions", headers="", body=BODY):
    """The client's and the engine's end, and the head of the request as the engine got it."""
    client = Peer(socket.create_connection(("127.0.0.1", httpx.URL(line[1].url).port)))
    length = f"Content-Length: {len(body)}\r\n" if body else ""
    client.connection.sendall(f"{target} HTTP/1.1\r\nHost: localhost\r\n{headers}{length}\r\n".encode() + body)
    engine, head = line[0].requests.get(timeout=60)
    assert engine.file.read(len(body)) == body
    return client, engine, head


def test_each_byte_of_a_stream_arrives_before_the_next_is_sent(line):
    client, engine, _ = connect(line)
    engine.connection.sendall(HEAD)
    assert client.head()[0] == "HTTP/1.1 200 OK"
    for byte in b": ping\n\n" + EVENT + LAST:
        engine.send_chunk(bytes([byte]))
        assert client.chunk() == bytes([byte])
    engine.send_chunk(b"")

    assert client.chunk() == b""
    assert line[1].line().endswith('said "Slæt"')


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_client_that_leaves_cancels_the_engines_request(line, has_begun):
    client, engine, _ = connect(line)
    if has_begun:
        engine.connection.sendall(HEAD)
        engine.send_chunk(EVENT)
        assert client.head() and client.chunk() == EVENT
    client.close()

    assert engine.file.read() == b""
    assert line[1].line().endswith("failed: the client left, so the engine's request was cancelled")


def test_a_client_that_hangs_up_at_the_last_event_got_its_reply(line):
    client, engine, _ = connect(line)
    engine.connection.sendall(HEAD)
    engine.send_chunk(EVENT + LAST)
    assert client.head() and client.chunk()
    client.close()

    assert line[1].line().endswith('said "Slæt"')


def test_a_stream_that_breaks_is_not_passed_off_as_whole(line):
    client, engine, _ = connect(line)
    engine.connection.sendall(HEAD)
    engine.send_chunk(EVENT)
    assert client.head() and client.chunk() == EVENT
    engine.close()

    assert client.file.read() == b""
    assert "failed: the engine's connection broke" in line[1].line()


def test_a_packed_reply_stays_packed_and_is_still_read(line):
    packed = gzip.compress(
        json.dumps({"choices": [{"message": {"content": "Sleet"}, "finish_reason": "stop"}]}).encode()
    )
    client, engine, _ = connect(line)
    headers = f"Content-Type: application/json\r\nContent-Encoding: gzip\r\nContent-Length: {len(packed)}"
    engine.connection.sendall(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + packed)

    assert client.head() and client.file.read(len(packed)) == packed
    assert line[1].line().endswith('said "Sleet"')


@pytest.mark.parametrize(("method", "body"), [("GET", b""), ("PUT", bytes(range(256)) * 200)], ids=["get", "put"])
def test_any_other_request_passes_with_its_headers_and_nothing_is_added(line, method, body):
    target = f"{method} /api/blobs/a%2Fb?x=%20&x=2"
    client, engine, head = connect(line, target, "authorization: Bearer k\r\norigin: app://chat\r\n", body)
    sent = ["HTTP/1.1 302 Found", "Location: /b", "Set-Cookie: a=1", "Set-Cookie: b=2", "Content-Length: 2"]
    engine.connection.sendall("\r\n".join([*sent, "", "ok"]).encode())

    assert head[:2] == [f"{target} HTTP/1.1", f"Host: {line[0].url.removeprefix('http://')}"]
    assert head[2:] == [
        "authorization: Bearer k",
        "origin: app://chat",
        *([f"content-length: {len(body)}"] * bool(body)),
    ]
    assert [header.lower() for header in client.head()] == [header.lower() for header in sent]
    assert client.file.read(2) == b"ok"


def test_a_request_for_another_host_reaches_no_engine(project, model):
    with Recorder(project, model.url) as recorder:
        assert recorder.http.get("/v1/models", headers={"Host": "127.example.test"}).status_code == 400
        assert model.seen == []
        assert recorder.http.get("/v1/models", headers={"Host": "localhost:1"}).status_code == 404


def test_requests_at_once_get_their_own_replies(project, model):

    model.script = lambda body: say(f"Echo {prompt_of(body)}.")
    with Recorder(project, model.url) as recorder, ThreadPoolExecutor(20) as pool:
        replies = pool.map(lambda n: recorder.http.post("/v1/chat/completions", json=chat(user(str(n)))), range(20))

        assert [f"Echo {n}." in reply.text for n, reply in enumerate(replies)] == [True] * 20
        assert len({recorder.line() for _ in range(20)}) == 20


def test_an_engine_that_is_down_is_named_to_the_client_and_the_user(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Recorder(project, f"http://127.0.0.1:{closed.getsockname()[1]}") as recorder:
            reply = recorder.http.post("/v1/chat/completions", json=chat())

            assert (reply.status_code, "is it running?" in reply.json()["error"]["message"]) == (502, True)
            assert "failed: the engine did not answer" in recorder.line()
