"""What a real llama.cpp has to read for each harness. Every run meets a freshly started engine."""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from ruamel.yaml import YAML

from benchmarks.commands import run, sweep
from benchmarks.overhead import Table
from benchmarks.workload import REPOSITORY, Registry, Task, locked_tools, offered, project

SERVERS = ("takeout", "incidents", "time")
TASKS = 6  # of each server
WINDOW = 2048
ALWAYS_SHARE = (
    "from scorecard import cli; import scorecard.run.schedule as s; s.PAYBACK = s.SLOW_PAYBACK = 0; cli.main()"
)


def cache() -> Table:
    """Prompt tokens that llama-server evaluated, by its own counter, against reading each distinct prefix once."""
    yield "Slots", "Harness", "Tokens evaluated", "x once", "Seconds"
    registries = examples()
    setups = [
        (1, "scorecard"),
        (1, "Inspect"),
        (4, "scorecard"),
        (4, "Inspect"),
        (4, "Inspect", "--side-by-side"),
    ]
    for slots, name, *options in setups:
        with served(slots) as url, project(registries, {"base_url": url}) as folder:
            once = read_once(url, registries)
            seconds = run(sweep(name, slots, *options), folder).wall
            tokens = evaluated(url)
        label = f"{name}, a registry to each slot" if options else name
        yield str(slots), label, f"{tokens:,}", f"{tokens / once:.2f}", f"{seconds:.1f}"


def sharing() -> Table:
    """Ways to use llama-server's 4 slots: sharing a registry among them or not, and the engine's cache settings."""
    yield "Registries", "Slots share a registry", "Engine options", "Tokens evaluated", "x once", "Seconds"
    commands = {
        "when it pays": sweep("scorecard", 4),
        "always": [sys.executable, "-c", ALWAYS_SHARE, "sweep"],
    }
    setups = [(examples(SERVERS[:1], 12), rule, "") for rule in commands]
    setups += [(examples(), "always", ""), (examples(), "when it pays", "--kv-unified")]
    for registries, rule, options in setups:
        with served(4, *options.split()) as url, project(registries, {"base_url": url}) as folder:
            once = read_once(url, registries)
            seconds = run(commands[rule], folder).wall
            tokens = evaluated(url)
        yield str(len(registries)), rule, options, f"{tokens:,}", f"{tokens / once:.2f}", f"{seconds:.1f}"


def examples(servers: tuple[str, ...] = SERVERS, tasks: int = TASKS) -> list[Registry]:
    """This repository's tool lists, with the first prompts of each. No score is taken from them."""
    registries = []
    for server in servers:
        entries = YAML(typ="safe").load(REPOSITORY / "scenarios" / server / "tasks.yaml")
        prompts = [entry["prompt"] for entry in entries if "history" not in entry][:tasks]
        registries.append(Registry(server, locked_tools(server), [Task(prompt) for prompt in prompts]))
    return registries


def weights() -> Path:
    from tests.engines import real_gguf

    return real_gguf()


@contextmanager
def served(slots: int, *options: str) -> Iterator[str]:
    """The base URL of a llama-server with its default caches, unless `options` say otherwise."""
    from tests.engines import llama_server

    with (
        tempfile.TemporaryDirectory() as folder,
        llama_server(
            Path(folder), weights(), "--metrics", "--parallel", slots, *options, context=WINDOW * slots
        ) as url,
    ):
        yield url


def evaluated(url: str) -> int:
    metrics = httpx.get(f"{url.removesuffix('/v1')}/metrics", trust_env=False).text
    return int(float(re.findall(r"^llamacpp:prompt_tokens_total (\S+)", metrics, re.MULTILINE)[0]))


def read_once(url: str, registries: list[Registry]) -> int:
    """The least that an engine could read: a token for each distinct prefix of any prompt, as this one splits them."""
    prefixes = set()
    with httpx.Client(base_url=url.removesuffix("/v1"), trust_env=False) as http:
        for registry in registries:
            for task in registry.tasks:
                body = {"messages": [{"role": "user", "content": task.prompt}], "tools": offered(registry)}
                text = http.post("/apply-template", json=body).json()["prompt"]
                tokens = http.post("/tokenize", json={"content": text}).json()["tokens"]
                prefixes |= {tuple(tokens[: end + 1]) for end in range(len(tokens))}
    return len(prefixes)
