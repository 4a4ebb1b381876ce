"""A project after a year of merges, against the same project on its first day.

SCORECARD_BENCHMARK_MERGES=10 makes a smaller year. The target for memory is 250 MB.
"""

import json
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.commands import SCORECARD, Cost, run
from benchmarks.endpoint import Endpoint
from benchmarks.workload import Task, locked_tools
from scorecard.plan.cases import Case
from scorecard.records import Call, Engine, Transcript, Trial, Turn
from scorecard.records.transcript import Usage
from scorecard.records.trial import ToolList
from scorecard.run.open_project import open_plan
from scorecard.store.journal import encode

MODELS, SERVERS, TASKS, RUNS = 8, 9, 300, 3
MERGES = int(os.environ.get("SCORECARD_BENCHMARK_MERGES", "100"))
ROUNDS = 3
COMMANDS = ("sweep", "report", "show", "show model0::server0", "diff")
FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)


def year() -> Iterator[tuple[str, ...]]:
    """CPU seconds and peak MB, on fresh clones. Each merge rewords a tool, so its server and `all` run again."""
    yield "Command", "First day", "After a year", "Ratio", "After `prune`", "Ratio"
    with Endpoint() as endpoint, tempfile.TemporaryDirectory(prefix="scorecard-benchmark-") as name:
        fresh, old = (aged_project(Path(name, str(merges)), merges, endpoint.url) for merges in (0, MERGES))
        _git(old, "clone", "-q", ".", str(pruned := Path(name, "pruned")))
        pruning = run([*SCORECARD, "prune"], pruned)
        run([*SCORECARD, "report", "--check"], pruned)
        _commit(pruned)
        for command in COMMANDS:
            # The projects take turns, so that a busy spell falls on all alike.
            rounds = [[_measure(command, folder) for folder in (fresh, old, pruned)] for _ in range(ROUNDS)]
            first, later, last = (min(costs, key=lambda cost: cost.cpu) for costs in zip(*rounds, strict=True))
            ratios = (f"{cost.cpu / first.cpu:.2f}" for cost in (later, last))
            yield f"`{command}`", _figures(first), _figures(later), next(ratios), _figures(last), next(ratios)
        yield "`prune`", "", _figures(pruning), "", "", ""
        yield "Journals", _size(fresh), _size(old), "", _size(pruned), ""
        if endpoint.spans:
            raise RuntimeError(f"the sweeps were meant to measure nothing, and sent {len(endpoint.spans)} requests")


def aged_project(folder: Path, merges: int, url: str) -> Path:
    """A fresh clone of a repository with a journal for each merge. The journals are written with no sweep."""
    origin, names = folder.with_suffix(".origin"), [f"server{number}" for number in range(SERVERS)]
    for number, name in enumerate(names):
        (origin / "scenarios" / name).mkdir(parents=True)
        topics = (f"topic{task}" for task in range(number, TASKS, SERVERS))
        tasks = (Task(f"Find my old chat about {word}", f"{name}_search_sessions", {"query": word}) for word in topics)
        (origin / "scenarios" / name / "tasks.yaml").write_text("".join(task.as_yaml() for task in tasks))
        _reword(origin, name, "first")
    servers = {name: {"tools": f"{name}.json"} for name in names}
    (origin / "scorecard.yaml").write_text(json.dumps({"servers": servers, "runs": RUNS}))
    (origin / "models.yaml").write_text(json.dumps([{"tag": f"model{n}", "base_url": url} for n in range(MODELS)]))
    (origin / ".gitignore").write_text("/results/*.json\n")
    for merge in range(merges + 1):
        _reword(origin, changed := names[merge % SERVERS], f"wording {merge}")
        cases = open_plan(origin / "scorecard.yaml", print).cases
        stale = [case for case in cases if not merge or case.registry.name in (changed, "all")]
        _write_journal(origin, stale, FIRST_DAY + timedelta(days=3 * merge))
    run([*SCORECARD, "sweep"], origin)
    _commit(origin)
    _git(origin, "clone", "-q", ".", str(folder))
    return folder


def _reword(folder: Path, server: str, wording: str) -> None:
    tools = [tool | {"name": f"{server}_{tool['name']}"} for tool in locked_tools("takeout")]
    tools[0]["description"] += f" ({wording})"
    (folder / f"{server}.json").write_text(json.dumps({"tools": tools}))


def _write_journal(folder: Path, cases: list[Case], start: datetime) -> None:
    """Nine trials in ten pass. Each line is as long as a real engine's, with its digest, usage and call id."""
    date, luck = f"{start:%Y-%m-%d}", random.Random(str(start))
    (folder / "results" / date).mkdir(parents=True)
    with (folder / "results" / date / "000000-00000000.jsonl").open("wb") as file:
        file.writelines(encode(ToolList(*pair)) for pair in {c.registry.hash: c.registry.tools for c in cases}.items())
        for number, (case, repeat) in enumerate((case, repeat) for case in cases for repeat in range(RUNS)):
            arguments = json.dumps({"query": case.task.prompt.split()[-1]})
            call = Call(luck.randbytes(12).hex(), f"{case.task.home}_search_sessions", arguments)
            reply = (
                Turn(calls=(call,), finish="tool_calls") if luck.random() < 0.9 else Turn("I cannot see your chats.")
            )
            turn = replace(reply, usage=Usage(2800, 2750, 25), seconds=luck.randrange(999) / 100)
            trial = Trial(
                fingerprint=case.fingerprint,
                repeat=repeat,
                at=(start + timedelta(seconds=number)).isoformat(timespec="microseconds"),
                date=date,
                sweep=start.isoformat(timespec="microseconds"),
                model=case.model.tag,
                registry=case.registry.name,
                task=case.id,
                prompt=case.task.prompt,
                inputs=case.inputs,
                engine=Engine("ollama", "0.24.0", case.inputs.model * 4, 16384, 1, 5_000_000_000),
                transcript=Transcript((turn,)),
            )
            file.write(encode(trial))


def _measure(command: str, folder: Path) -> Cost:
    """Each run starts from what git holds. `diff` is run as in a review, with one description changed."""
    _git(folder, "checkout", "-q", ".")
    _git(folder, "clean", "-qfdx")
    if command == "diff":
        _reword(folder, "server1", "proposed")
    return run([*SCORECARD, *command.split()], folder)


def _commit(folder: Path) -> None:
    for step in (("init", "-q"), ("add", "-A"), ("commit", "-q", "--no-gpg-sign", "-m", "Save")):
        _git(folder, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", *step)


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", "-c", "core.compression=1", "-c", "gc.auto=0", *arguments], cwd=folder, check=True)


def _figures(cost: Cost) -> str:
    return f"{cost.cpu:.1f} s, {cost.megabytes:.0f} MB"


def _size(folder: Path) -> str:
    journals = list(folder.glob("results/*/*.jsonl"))
    trials = sum(path.read_bytes().count(b'"kind":"trial"') for path in journals)
    return f"{trials:,} trials, {sum(path.stat().st_size for path in journals) / 1e6:.0f} MB"
