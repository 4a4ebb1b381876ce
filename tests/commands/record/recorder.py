"""`scorecard record` as a process, and the requests that tests send through it."""

import json
import queue
import re
import signal
import subprocess
import threading

import httpx

from tests.commands.importers.logs import FUNCTIONS, user

PATIENCE = 120  # seconds; it only keeps a broken test from hanging
TOOLS = [{"type": "function", "function": function} for function in FUNCTIONS]


def chat(*messages, **keys):
    return {"model": "m", "messages": list(messages) or [user("Is it raining in Oslo?")], "tools": TOOLS, **keys}


class Recorder:
    """It runs inside a `with` block. `url` is the address that it printed, and `http` a client of its host."""

    def __init__(self, project, engine, *options):
        self.process = project.start("record", "--to", engine, "--port", "0", *options, stderr=subprocess.PIPE)
        self.url = re.search(r"Point your client at (\S+)", self.process.stderr.readline())[1]
        self.http = httpx.Client(base_url=httpx.URL(self.url).copy_with(path=""), trust_env=False, timeout=PATIENCE)
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()

    def line(self):
        """The next chat's line, without its time of day and its seconds. The problems before it are skipped."""
        while (line := self._lines.get(timeout=PATIENCE)).startswith(" "):
            pass
        return re.sub(r"^\S+ | in [\d.]+ s$", "", line.rstrip("\n"))

    def ask(self, body, path="/v1/chat/completions", **options):
        """Sends a chat, and returns its line."""
        self.http.post(path, content=json.dumps(body), **options)
        return self.line()

    def problems(self):
        """Those of the last chat. They are whole once the line of one more request has been printed."""
        self.http.post("/v1/chat/completions", json={"model": "next", "tools": TOOLS[:1]})
        found = []
        while (line := self._lines.get(timeout=PATIENCE)).startswith(" "):
            found.append(line.strip())
        return found

    def stop(self):
        """Presses Ctrl-C, and returns the rest of stdout and stderr."""
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(60) == 130
        self._reader.join()
        return "".join(self._lines.queue), self.process.stderr.read()
