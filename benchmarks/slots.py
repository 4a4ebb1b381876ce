"""The embedded engine's time, beside another checkout of scorecard and beside Inspect.

    git clone . ../released && (cd ../released && git checkout f64d301 && uv sync --locked)
    python -m benchmarks.slots run tasks --checkout ../released
    python -m benchmarks.slots run tasks
    python -m benchmarks.slots table

Each run starts a fresh engine with no saved prefix, and appends a line to the results file. The parts are:

    tasks        The 40 prompts of `incidents`.
    scenarios    The first 12 scenarios that run against one real server with no mock, and their controls.
    first-reply  A sweep of one task, after another process has swept another task of that server.
    inspect      The requests of `tasks`, from Inspect. `--cloned` first gives every slot the tools, as Inspect cannot.
    reading      The engine's speed on one uncached prompt.

`steps` measures the speed of writing. The peak memory includes the file of the weights, which the system can take back.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import click
import httpx
from tabulate import tabulate

from benchmarks.commands import ENVIRONMENTS, programs, put_own_programs_first, run, sweep
from benchmarks.engine import examples
from benchmarks.workload import REPOSITORY, Registry, offered, project, trial_lines
from scorecard.backends import embedded
from scorecard.backends.embedded.hub import fetch
from scorecard.backends.embedded.template import prepare_template
from scorecard.backends.embedded.weights import hash_weights
from scorecard.jsontext import hash_of
from scorecard.project.document import read_yaml
from scorecard.records import Turn
from scorecard.records.model import Local
from scorecard.run.open_project import open_plan

SERVER, TASKS, SCENARIOS = "incidents", 40, 12
THIS, OTHER = "this checkout", "the other checkout"

Json = dict[str, Any]


@dataclass(frozen=True)
class Result:
    part: str
    harness: str
    seconds: float
    cpu: float | None = None  # seconds, of all its processes. On a busy machine they say more than the clock.
    slots: int | None = None
    megabytes: float | None = None  # the peak of the largest process, which is the engine
    read: int | None = None  # prompt tokens that came from no cache
    written: int | None = None
    texts: dict[str, str] = field(default_factory=dict)  # by prompt: a hash of the replies' text
    calls: dict[str, str] = field(default_factory=dict)  # by prompt: a hash of their calls


results_file = click.option(
    "--results", type=click.Path(path_type=Path), default="slots.jsonl", show_default=True, help="A line for each run."
)


@click.group()
def main() -> None:
    """Measure the embedded engine, one run at a time, and then print the table."""


@main.command("run")
@click.argument("part", type=click.Choice(["tasks", "scenarios", "first-reply", "inspect", "reading"]))
@click.option("--checkout", type=click.Path(exists=True, path_type=Path), help="Another checkout, with its `.venv`.")
@click.option("--model", "tag", default="smollm3-3b", show_default=True, help="A row of this repository's models.yaml.")
@click.option("--slots", type=int, help="Default: what the checkout chooses.")
@click.option("--cloned", is_flag=True, help="Copy the tools into every slot before Inspect starts.")
@click.option("--count", type=int, help="Fewer tasks or scenarios, for a trial of the benchmark itself.")
@results_file
def run_part(
    part: str, checkout: Path | None, tag: str, slots: int | None, cloned: bool, count: int | None, results: Path
) -> None:
    """Make one run."""
    python = checkout.absolute() / ".venv/bin/python" if checkout else Path(sys.executable)
    harness = (OTHER if checkout else THIS) + (f", slots: {slots}" if slots else "")
    [registry] = examples((SERVER,), count or TASKS)
    with cold_model(tag, slots) as row:
        match part:
            case "tasks":
                with project([registry], row) as folder:
                    result = swept(part, harness, python, folder)
            case "scenarios":
                with scenario_project(row, count or SCENARIOS) as (folder, ids):
                    result = swept(part, harness, python, folder, "--only=scenarios", f"--tasks={','.join(ids)}")
            case "first-reply":  # Two processes each sweep one task of the same server, and the second is timed.
                for task in registry.tasks[:2]:
                    with project([replace(registry, tasks=[task])], row) as folder:
                        result = swept(part, harness, python, folder)
            case "inspect":
                result = asyncio.run(inspected(registry, row, cloned))
            case _:
                result = asyncio.run(reading(registry, row))
    with results.open("a", encoding="utf-8") as lines:
        print(json.dumps(asdict(result)), file=lines)
    click.echo(f"{result.part}, {result.harness}: {result.seconds:.1f} s. Load average: {os.getloadavg()[0]:.1f}.")


@main.command()
@click.option("--model", "tag", default="smollm3-3b", show_default=True, help="A row of this repository's models.yaml.")
def steps(tag: str) -> None:
    """Print the tokens that the engine writes in a second, by which of its four slots are busy."""
    [registry] = examples((SERVER,), TASKS)
    with cold_model(tag, 4) as row:
        click.echo(tabulate(asyncio.run(writing(registry, row)), ["Busy slots", "Tokens a second"], "github", ".1f"))


@main.command()
@results_file
def table(results: Path) -> None:
    """Print the newest run of each kind. The limit is that run's tokens, read and written, at the reading speed."""
    runs = [Result(**json.loads(line)) for line in results.read_text(encoding="utf-8").splitlines()]
    newest = {(result.part, result.harness): result for result in runs}
    speed = newest.pop(("reading", THIS), None)
    rows = []
    for result in sorted(newest.values(), key=lambda result: result.part, reverse=True):
        other = newest.get((result.part, OTHER))
        limit = speed and result.read and (result.read + result.written) * speed.seconds / speed.read
        rows.append(
            {
                "Part": result.part,
                "Harness": result.harness,
                "Slots": result.slots,
                "Seconds": f"{result.seconds:.1f}",
                "Of the other's": other and f"{result.seconds / other.seconds:.0%}",
                "CPU seconds": f"{result.cpu:.1f}",
                "Of the other's CPU": other and f"{result.cpu / other.cpu:.0%}",
                "x the limit": limit and f"{result.seconds / limit:.2f}",
                "Read": result.read,
                "Written": result.written,
                "Peak MB": result.megabytes and f"{result.megabytes:,.0f}",
                "Other text": other and differing(result.texts, other.texts),
                "Other calls": other and differing(result.calls, other.calls),
            }
        )
    click.echo(tabulate(rows, "keys", "github", disable_numparse=True))
    if speed:
        click.echo(f"\nThe engine reads {speed.read / speed.seconds:.1f} tokens a second.")


def differing(ours: dict[str, str], theirs: dict[str, str]) -> str | None:
    both = ours.keys() & theirs.keys()
    return f"{sum(ours[prompt] != theirs[prompt] for prompt in both)} of {len(both)}" if both else None


@contextmanager
def cold_model(tag: str, slots: int | None) -> Iterator[Json]:
    """The model's row, with a cache folder that holds only the digest and the template of its weights."""
    model = open_plan(REPOSITORY / "scorecard.yaml", print).project.model(tag)
    weights = fetch(model.local.hub, model.local.file, print, model.local.quantization)
    local = {"path": str(weights), "template": model.local.template, "context": model.local.context}
    put_own_programs_first()
    os.environ["XDG_CACHE_HOME"] = str(notes := ENVIRONMENTS / "notes")
    prepare_template(embedded.identity(model.local, REPOSITORY)["template"], weights, hash_weights(weights))
    with tempfile.TemporaryDirectory(prefix="scorecard-benchmark-") as cache:
        os.environ["XDG_CACHE_HOME"] = str(shutil.copytree(notes, cache, dirs_exist_ok=True))
        yield {"local": local | ({"slots": slots} if slots else {}), "params": model.params, "timeout": model.timeout}


@contextmanager
def scenario_project(row: Json, count: int) -> Iterator[tuple[Path, list[str]]]:
    """A copy of this repository's project, and its first scenarios that run against one real server with no mock."""
    with tempfile.TemporaryDirectory(prefix="scorecard-benchmark-") as name:
        folder = Path(name)
        shutil.copy(REPOSITORY / "tools.lock.json", folder)
        # Only these keys are copied, because an older checkout refuses the settings that are newer than it.
        settings = read_yaml(REPOSITORY / "scorecard.yaml").value
        (folder / "scorecard.yaml").write_text(json.dumps({key: settings[key] for key in ("servers", "skills")}))
        for tree in ("scenarios", "mcp_server"):
            shutil.copytree(REPOSITORY / tree, folder / tree)
        (folder / "models.yaml").write_text(json.dumps([{"tag": "model"} | row]))
        copied = open_plan(folder / "scorecard.yaml", print).project
        real = {name for name, server in copied.settings.servers.items() if server.execute}
        ids = [task.id for task in copied.tasks if task.scenario and task.home in real and not task.setup.mocks]
        yield folder, ids[:count]


def swept(part: str, harness: str, python: Path, folder: Path, *options: str) -> Result:
    cost = run([python, "-P", "-m", "scorecard", "sweep", *options], folder)
    trials = [json.loads(line) for line in trial_lines(folder)]
    if faults := [fault for trial in trials if (fault := trial["transcript"].get("fault"))]:
        raise RuntimeError(f"a trial did not end in a reply: {faults[0]}")
    turns = {f"{trial['task']} {trial['fingerprint']}": trial["transcript"]["turns"] for trial in trials}
    usages = [turn["usage"] for some in turns.values() for turn in some]
    texts = {key: hash_of([turn.get("content") for turn in some]) for key, some in turns.items()}
    calls = {
        key: hash_of([(call["name"], call["arguments"]) for turn in some for call in turn.get("calls", ())])
        for key, some in turns.items()
    }
    read = sum(usage["prompt"] - usage["cached"] for usage in usages)
    written = sum(usage["completion"] for usage in usages)
    slots = trials[0]["engine"]["slots"]
    return Result(part, harness, cost.wall, cost.cpu, slots, cost.megabytes, read, written, texts, calls)


async def inspected(registry: Registry, row: Json, cloned: bool) -> Result:
    """Inspect keeps every slot busy. Its seconds include the engine's start, as those of a sweep do."""
    programs("inspect")
    started, cpu_before = time.perf_counter(), children_cpu()
    async with embedded.serve(Local(**row["local"]), REPOSITORY, print) as served:
        slots = served.engine.slots
        if cloned:
            await fill_slots(served, first_request(registry), row["timeout"])
        with project([registry], {"base_url": served.url, "params": row["params"]}) as folder:
            await asyncio.to_thread(run, sweep("Inspect", slots), folder)
    harness = f"Inspect, slots: {slots}" + (", with the tools copied into each by scorecard" if cloned else "")
    return Result("tasks", harness, time.perf_counter() - started, children_cpu() - cpu_before, slots)


async def writing(registry: Registry, row: Json) -> list[tuple[str, float]]:
    """Every slot holds the prompt beforehand, so only the writing is timed."""
    body, speeds = first_request(registry), []
    async with embedded.serve(Local(**row["local"]), REPOSITORY, print) as served:
        await fill_slots(served, body, row["timeout"])
        for busy in ((0,), (0, 1), (0, 2), (0, 1, 2), (0, 1, 2, 3)):
            bodies = (body | {"id_slot": slot, "max_tokens": 20, "temperature": 0} for slot in busy)
            replies = await asyncio.gather(*(complete(served, one) for one in bodies))
            speeds.append((", ".join(map(str, busy)), sum(one["timings"]["predicted_per_second"] for one in replies)))
    return speeds


async def fill_slots(served: embedded.Served, body: Json, timeout: float) -> None:
    """One slot reads the prompt, and the others restore it."""

    async def send(body: Json, _: float) -> Turn:
        await complete(served, body)
        return Turn()

    for together in (1, served.engine.slots):
        await asyncio.gather(*(served.slots.reply(body, send, timeout) for _ in range(together)))


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


async def reading(registry: Registry, row: Json) -> Result:
    """The engine's own timing of one uncached prompt."""
    async with embedded.serve(Local(**row["local"]), REPOSITORY, print, concurrency=1) as served:
        timings = (await complete(served, first_request(registry)))["timings"]
    return Result("reading", THIS, timings["prompt_ms"] / 1000, read=timings["prompt_n"])


def first_request(registry: Registry) -> Json:
    messages = [{"role": "user", "content": registry.tasks[0].prompt}]
    return {"messages": messages, "tools": offered(registry), "max_tokens": 1}


async def complete(served: embedded.Served, body: Json) -> Json:
    async with httpx.AsyncClient(timeout=None, trust_env=False) as http:
        return (await http.post(f"{served.url}/chat/completions", json=body)).raise_for_status().json()


if __name__ == "__main__":
    main()
