import json
import queue
import re
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from tests.projects import tool

SEARCH = tool("search_nodes", "Search.", ["query", "limit"], query="string", scope="string", limit="integer") | {
    "title": "Search",
    "annotations": {"readOnlyHint": True},
    "outputSchema": {"type": "object"},
    "_meta": {"ours": 1},
}
ERASE, OPEN = tool("erase", "Erase it all."), tool("open_nodes", "Open.", query="string")
RECALL = {
    "name": "recall",
    "description": "Look up what you remember.",
    "arguments": {
        "query": {"name": "words"},
        "scope": {"enum": ["all", "people"], "default": "all"},
        "limit": {"hide": True, "value": 10},
    },
    "position": 1,
}
OVERRIDES = {"memory": {"search_nodes": RECALL, "erase": {"hide": True}}}
GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"elicitation": {}},
    "clientInfo": {"name": "test", "version": "1"},
}


def mirror(project, name, tools, *args, **keys):
    """The settings of a mirror server, which lists what NAME.json holds at the time."""
    project.write(f"{name}.json", tools)
    script = str(Path(__file__).with_name("mirror.py"))
    return {"command": sys.executable, "args": ["-S", script, f"{name}.json", *args], **keys}


class Client:
    """Talks to `scorecard serve` in bare JSON-RPC. `others` collects what arrives while it awaits an answer."""

    def __init__(self, project, *arguments):
        self.process = project.start("serve", *arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        self.others = []
        self._ids = count(100)
        self._lines = queue.Queue()
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True).start()

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}))

    def receive(self):
        return json.loads(self._lines.get(timeout=120))

    def ask(self, method, **params):
        self.send(id=(id := next(self._ids)), method=method, params=params)
        while (message := self.receive()).get("id") != id or "method" in message:
            self.others.append(message)
        return message

    def greet(self):
        answer = self.ask("initialize", **GREETING)
        self.send(method="notifications/initialized")
        return answer.get("result", answer)

    def names(self):
        return [entry["name"] for entry in self.ask("tools/list")["result"]["tools"]]

    def call(self, name, /, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def facts(self, name, /, **arguments):
        return self.call(name, **arguments)["result"]["structuredContent"]

    def leave(self):
        """Returns all that was written to stderr."""
        self.process.stdin.close()
        assert self.process.wait(60) == 0
        return self.process.stderr.read()


@pytest.fixture
def serve(project):
    clients = []

    def start(*arguments):
        clients.append(Client(project, *arguments))
        return clients[-1]

    yield start
    for client in clients:
        client.process.terminate()
        client.process.wait()


class Listening:
    """`scorecard serve --http` on a free port of loopback."""

    def __init__(self, project, *arguments):
        self.process = project.start("serve", "--http", "0", *arguments)
        self.said = ""
        for line in self.process.stdout:
            self.said += line
            if found := re.search(r"http://\S+", line):
                self.url = found[0]
                return
        raise AssertionError(self.said)

    def stop(self):
        """Returns all that it printed."""
        self.process.terminate()
        self.said += self.process.stdout.read()
        assert self.process.wait(60) == 143
        return self.said


@pytest.fixture
def listening(project):
    servers = []

    def start(*arguments):
        servers.append(Listening(project, *arguments))
        return servers[-1]

    yield start
    for server in servers:
        assert "Traceback" not in server.stop()


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.fixture
def memory(project):
    project.servers({"overrides": OVERRIDES}, memory=mirror(project, "memory", [ERASE, OPEN, SEARCH]))
    return project
