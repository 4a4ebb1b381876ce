"""A user's project in a temporary folder, and the real CLI to run in it."""

import json
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner

from scorecard.cli import main
from tests.scripted import call, prompt_of, say

REPOSITORY = Path(__file__).parent.parent
SHARED = REPOSITORY.parent / "shared" / "data"
# Each of these lists the tools of one server. The file that is left out holds many servers.
CATALOGS = [path for path in sorted(SHARED.glob("catalogs/*.json")) if path.stem != "many-servers"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the outside data in ../shared/data")


def tool(name, description="", required=(), **properties):
    """A tool in MCP's shape. A property is a schema, or just its type."""
    properties = {key: {"type": value} if isinstance(value, str) else value for key, value in properties.items()}
    schema = {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})
    return {"name": name, "description": description, "inputSchema": schema}


WEATHER = [
    tool("get_weather", "The weather now.", ["city"], city="string", unit={"type": "string", "default": "C"}),
    tool("get_forecast", "The days ahead.", ["city"], city="string", days="integer"),
]
NOTES = [tool("find_notes", "Search the notes.", ["query"], query="string"), tool("erase_notes", "Erase them all.")]
WEATHER_TASKS = [
    {"id": "now", "prompt": "Is it raining in Oslo?", "expect_tool": "get_weather", "expect_args": {"city": "Oslo"}},
    {"id": "chat", "prompt": "Thanks!", "expect_tool": None},
]
NOTES_TASKS = [{"id": "find", "prompt": "Where is my rye recipe?", "expect_tool": "find_notes"}]


def good_model(body):
    """Passes the tasks of the `two_servers` project."""
    answers = {
        "Is it raining in Oslo?": call("get_weather", city="Oslo"),
        "Where is my rye recipe?": call("find_notes", query="rye"),
    }
    return answers.get(prompt_of(body), say("You are welcome."))


class Folder:
    def __init__(self, root, model):
        self.root = root
        self.model = model
        self.models("m")

    def write(self, name, content):
        """Bytes as they are, text dedented, and anything else as JSON, which is also YAML."""
        if not isinstance(content, bytes):
            content = (dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content)).encode()
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def models(self, *rows):
        """Each row is a tag or a mapping, and is served by the scripted model."""
        rows = [{"tag": row} if isinstance(row, str) else row for row in rows]
        self.write("models.yaml", [{"base_url": self.model.url, "backoff": 0, **row} for row in rows])

    def servers(self, settings=None, /, **servers):
        """Each server is a list of tools, which is saved as NAME.json, or its own settings."""
        for name, server in servers.items():
            if isinstance(server, list):
                servers[name] = {"tools": self.write(f"{name}.json", {"tools": server}).name}
        self.write("scorecard.yaml", {"servers": servers, **(settings or {})})

    def run(self, *arguments, exit=0, input=None):
        """Runs the CLI in this process, and checks its exit code unless `exit` is None."""
        with chdir(self.root):
            result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert exit in (None, result.exit_code), result.output
        return result

    def json(self, *arguments, exit=0):
        return json.loads(self.run(*arguments, "--json", exit=exit).stdout)

    def start(self, *arguments, **options):
        """Starts the CLI as a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        return subprocess.Popen([sys.executable, "-m", "scorecard", *arguments], cwd=self.root, **options)

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True, text=True)

    def commit(self):
        for step in (("init", "-q"), ("add", "-A"), ("commit", "-q", "--allow-empty", "-m", "Save")):
            self.git(*step)

    def journals(self):
        return sorted(self.root.glob("results/*/*.jsonl"))

    def files(self):
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes() for path in self.root.rglob("*") if path.is_file()
        }


def wait_until(condition, seconds=60):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
