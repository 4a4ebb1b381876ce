"""The harness's own cost, against the scripted endpoint. Each function yields a table, heading first.

The targets for memory are 100 MB at 1,000 trials and 500 MB at 40,000. `--help` should take a fifth of Inspect's time,
and a journal line about 1 KB. The manual gives the other targets beside their figures.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks.commands import NAMES, SCORECARD, Cost, programs, run, sweep
from benchmarks.endpoint import Endpoint
from benchmarks.workload import project, searches, trial_lines

Table = Iterator[tuple[str, ...]]
CONCURRENCY = 8
ROUNDS = 3


def cpu() -> Table:
    """CPU per extra trial: the slope from 100 trials to 1,100, which leaves start-up out."""
    yield "Harness", "ms per extra task", "x bare", "ms per extra repeat", "x bare"
    slopes: dict[str, list[tuple[float, float]]] = {name: [] for name in NAMES}
    with Endpoint() as endpoint:
        # The harnesses take turns, so that a busy spell falls on all alike.
        for name in NAMES * ROUNDS:
            base, tasks, repeats = (_sweep(name, endpoint, *size).cpu for size in ((100, 1), (1100, 1), (100, 11)))
            slopes[name].append((tasks - base, repeats - base))  # seconds per 1,000 are milliseconds each
    medians = {name: [median(column) for column in zip(*rounds, strict=True)] for name, rounds in slopes.items()}
    bare_task, bare_repeat = medians["bare httpx"]
    for name, (task, repeat) in medians.items():
        yield name, f"{task:.2f}", f"{task / bare_task:.2f}", f"{repeat:.2f}", f"{repeat / bare_repeat:.2f}"


def memory() -> Table:
    """Peak resident memory at 1,000 trials."""
    yield "Harness", "MB"
    with Endpoint() as endpoint:
        for name in NAMES:
            yield name, f"{_sweep(name, endpoint, 1000).megabytes:.0f}"


def busy() -> Table:
    """The share of 8 slots in use from the first request to the last reply, at 200 ms a reply, on one registry."""
    yield "Harness", "100 trials", "400 trials"
    for name in NAMES:
        shares = []
        for trials in (100, 400):
            with Endpoint(delay=0.2) as endpoint:
                _sweep(name, endpoint, trials)
            starts, ends = zip(*endpoint.spans, strict=True)
            shares.append((sum(ends) - sum(starts)) / (CONCURRENCY * (max(ends) - min(starts))))
        yield name, *(f"{share:.1%}" for share in shares)


def startup() -> Table:
    """`--help`, the median of 7 runs."""
    yield "Command", "Seconds", "CPU seconds", "x Inspect"
    commands = {"inspect": [programs("inspect") / "inspect"], "scorecard": SCORECARD}
    rounds = [{name: run([*command, "--help"]) for name, command in commands.items()} for _ in range(7)]
    walls = {name: median(costs[name].wall for costs in rounds) for name in commands}
    for name, wall in walls.items():
        used = median(costs[name].cpu for costs in rounds)
        yield f"`{name} --help`", f"{wall:.2f}", f"{used:.2f}", f"{wall / walls['inspect']:.2f}"


def scaling() -> Table:
    """Ten times the trials, each a task of its own."""
    yield "Command", "4,000: seconds (CPU)", "40,000: seconds (CPU)", "Ratio (CPU)", "Peak MB"
    for name, small, large in zip(("sweep", "no-op sweep", "report"), _life(4000), _life(40_000), strict=True):
        times = (f"{cost.wall:.1f} ({cost.cpu:.1f})" for cost in (small, large))
        yield name, *times, f"{large.wall / small.wall:.1f} ({large.cpu / small.cpu:.1f})", f"{large.megabytes:.0f}"


def journal() -> Table:
    """The longest journal line of a trial with one call."""
    yield "Tools", "Bytes"
    for extra in (0, 496):
        registries = searches(20, extra_tools=extra)
        with Endpoint() as endpoint, project(registries, {"base_url": endpoint.url}) as folder:
            run(sweep("scorecard", CONCURRENCY), folder)
            yield str(len(registries[0].tools)), str(max(map(len, trial_lines(folder))))


def _sweep(name: str, endpoint: Endpoint, tasks: int, runs: int = 1) -> Cost:
    """Raises RuntimeError unless the harness sent every trial once and graded them all as passes."""
    endpoint.spans.clear()
    with project(searches(tasks), {"base_url": endpoint.url}, runs) as folder:
        cost = run(sweep(name, CONCURRENCY), folder)
    passed = "100% / 100%" if name == "scorecard" else "100% passed"
    if len(endpoint.spans) != tasks * runs or passed not in cost.output:
        raise RuntimeError(f"{name} sent {len(endpoint.spans)} of {tasks * runs} requests, and said:\n{cost.output}")
    return cost


def _life(tasks: int) -> list[Cost]:
    """A sweep, the same again with nothing left to measure, and a report."""
    with Endpoint() as endpoint, project(searches(tasks), {"base_url": endpoint.url}) as folder:
        commands = (sweep("scorecard", CONCURRENCY), sweep("scorecard", CONCURRENCY), [*SCORECARD, "report"])
        costs = [run(command, folder) for command in commands]
    if len(endpoint.spans) != tasks:
        raise RuntimeError(f"{len(endpoint.spans)} requests were sent for {tasks} trials")
    return costs
