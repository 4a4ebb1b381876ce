"""The same tasks for every harness: a scorecard project, and beside it a JSON file for the others."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).parent.parent
MAX_TOKENS = 24


@dataclass(frozen=True)
class Task:
    prompt: str
    tool: str | None = None
    arguments: dict[str, str] | None = None

    def as_yaml(self) -> str:
        """Block style, as people write it, and so as slow to parse."""
        text = f"- prompt: {self.prompt if self.arguments else json.dumps(self.prompt)}\n"
        text += f"  expect_tool: {self.tool or 'null'}\n"
        if self.arguments:
            text += f"  expect_args: {{{', '.join(f'{key}: {value}' for key, value in self.arguments.items())}}}\n"
        return text


@dataclass(frozen=True)
class Registry:
    name: str
    tools: list[dict[str, Any]]  # in MCP's shape
    tasks: list[Task]


def locked_tools(server: str) -> list[dict[str, Any]]:
    return json.loads((REPOSITORY / "tools.lock.json").read_bytes())["servers"][server]["tools"]


def searches(count: int, server: str = "takeout", extra_tools: int = 0) -> list[Registry]:
    """Distinct tasks that the scripted endpoint passes."""
    tools = locked_tools(server)
    tools += [tools[0] | {"name": f"spare_{number}"} for number in range(extra_tools)]
    words = (f"topic{number}" for number in range(count))
    tasks = [Task(f"Find my old chat about {word}", "search_sessions", {"query": word}) for word in words]
    return [Registry(server, tools, tasks)]


@contextmanager
def project(registries: list[Registry], model: dict[str, Any], runs: int = 1) -> Iterator[Path]:
    """A temporary folder that holds the workload. `model` is its row of models.yaml."""
    with tempfile.TemporaryDirectory(prefix="scorecard-benchmark-") as name:
        folder = Path(name)
        # Kept out of `all`, so that every harness sends the same requests.
        alone = "  in_all: false\n" if len(registries) > 1 else ""
        for registry in registries:
            (folder / f"{registry.name}.json").write_text(json.dumps({"tools": registry.tools}))
            (tasks := folder / "scenarios" / registry.name).mkdir(parents=True)
            (tasks / "tasks.yaml").write_text("".join(task.as_yaml() + alone for task in registry.tasks))
        servers = {registry.name: {"tools": f"{registry.name}.json"} for registry in registries}
        row = {"tag": "model", "params": {"max_tokens": MAX_TOKENS}} | model
        (folder / "scorecard.yaml").write_text(json.dumps({"servers": servers, "runs": runs}))
        (folder / "models.yaml").write_text(json.dumps([row]))
        shared = {
            "url": model.get("base_url"),
            "runs": runs,
            "sampling": {"model": "model", "temperature": 0, "seed": 1} | row["params"],
            "registries": [{"tools": offered(r), "tasks": [asdict(task) for task in r.tasks]} for r in registries],
        }
        (folder / "workload.json").write_text(json.dumps(shared))
        yield folder


def offered(registry: Registry) -> list[dict[str, Any]]:
    """The tools in the shape of a chat request."""
    functions = (
        {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
        for tool in registry.tools
    )
    return [{"type": "function", "function": function} for function in functions]


def trial_lines(folder: Path) -> list[bytes]:
    lines = (line for path in folder.glob("results/*/*.jsonl") for line in path.read_bytes().splitlines())
    return [line for line in lines if json.loads(line)["kind"] == "trial"]
