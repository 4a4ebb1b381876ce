"""The order and overlap of requests. Replies wait for events, so nothing here depends on the machine's speed."""

import asyncio
import threading
from collections import Counter
from itertools import groupby

import pytest

from scorecard.plan.jobs import Job
from scorecard.records import Engine, Turn
from scorecard.records.transcript import Usage
from scorecard.run.open_project import open_plan
from scorecard.run.schedule import run_jobs
from tests.projects import NOTES, WEATHER, tool
from tests.scripted import ScriptedModel, call, prompt_of, say

LLAMA = Engine("llama.cpp")
PATIENCE = 30  # seconds; only keeps a broken test from hanging


def tasks(count, **keys):
    return [{"prompt": f"Question {number}", "expect_tool": None, **keys} for number in range(count)]


def props(slots):
    """How llama.cpp makes itself known."""
    return {"default_generation_settings": {"n_ctx": 8192}, "total_slots": slots}


def jobs_of(project, **counts):
    """Jobs for these servers, each with a tool list of its own."""
    project.servers(**{name: [tool(name)] for name in counts})
    for name, count in counts.items():
        project.write(f"scenarios/{name}/tasks.yaml", tasks(count, in_all=False))
    return [Job(case, 0, "new task") for case in open_plan(project.root / "scorecard.yaml", print).cases]


def rounds(jobs, engine, slots, reply=lambda first: Turn()):
    """The jobs in flight, round by round, when all of a round are answered once the schedule sends no more.

    `reply` is told whether the job is the first of its registry, and gives a Turn or, for an outage, None.
    """
    flying, seen, history = [], set(), []

    async def work(job, replied):
        first = job.case.registry.name not in seen
        seen.add(job.case.registry.name)
        flying.append((job, answered := asyncio.Event()))
        await answered.wait()
        if turn := reply(first):
            replied(turn)

    async def drive():
        running = asyncio.create_task(run_jobs(jobs, work, engine, slots))
        while True:
            for _ in range(20):
                await asyncio.sleep(0)
            if not flying:
                return running.result()  # raises if the schedule is stuck
            history.append([job for job, _ in flying])
            while flying:
                flying.pop(0)[1].set()

    asyncio.run(drive())
    assert Counter(job for round in history for job in round) == Counter(jobs)
    return history


def registries(history):
    return ["".join(sorted(job.case.registry.name for job in round)) for round in history]


def reading_takes(seconds):
    """Replies of one second, but for the first of a registry, which also reads the tools."""
    return lambda first: Turn(usage=Usage(1000, 0 if first else 980), seconds=1 + seconds * first)


def test_the_first_request_of_a_registry_goes_alone_and_then_every_slot_is_used(project):
    assert registries(rounds(jobs_of(project, a=18), Engine(), 8)) == ["a", "a" * 8, "a" * 8, "a"]


def test_free_slots_work_on_other_registries_while_one_is_read(project):
    assert registries(rounds(jobs_of(project, a=4, b=2), Engine(), 4)) == ["ab", "aaab"]


def test_a_request_that_failed_has_warmed_nothing(project):
    replies = iter([None, None, Turn(), Turn(), Turn()])

    assert registries(rounds(jobs_of(project, a=5), Engine(), 4, lambda _: next(replies))) == ["a", "a", "a", "aa"]


def test_each_skill_is_read_by_one_request_and_holds_up_no_other(project):
    project.servers(a=WEATHER)
    for name in "xyz":
        project.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Do it.\n---\nDo {name}.\n")
        scenario = {"task": "Go.", "skill": name, "required_tools": ["get_weather"], "mocks": {"get_weather": "wet"}}
        project.write(f"scenarios/{name}.yaml", scenario)
    cases = [case for case in open_plan(project.root / "scorecard.yaml", print).cases if not case.control]

    history = rounds([Job(case, repeat, "new task") for case in cases for repeat in range(3)], Engine(), 8)

    assert ["".join(sorted(job.case.id for job in round)) for round in history] == ["x", "xxyz", "yyzz"]


def test_llama_cpp_keeps_a_registry_to_one_slot_where_reading_is_dear(project):
    history = rounds(jobs_of(project, a=2, b=5, c=3), LLAMA, 2, reading_takes(10))

    assert registries(history) == ["ab", "ab", "bc", "bc", "bc"]


def test_llama_cpp_leaves_slots_idle_rather_than_read_a_dear_registry_again(project):
    assert registries(rounds(jobs_of(project, a=20), LLAMA, 4, reading_takes(10))) == ["a"] * 20


@pytest.mark.parametrize(("count", "reading", "most"), [(20, 0.1, 4), (20, 1, 2), (60, 1, 4), (60, 2, 1), (210, 2, 2)])
def test_llama_cpp_shares_a_registry_as_far_as_the_work_left_pays_for_reading_it_again(project, count, reading, most):
    assert max(map(len, rounds(jobs_of(project, a=count), LLAMA, 4, reading_takes(reading)))) == most


@pytest.mark.parametrize("engine", ["vllm", "embedded"])
def test_an_engine_with_one_cache_for_all_slots_shares_however_dear_the_reading(project, engine):
    assert registries(rounds(jobs_of(project, a=5), Engine(engine), 4, reading_takes(10))) == ["a", "aaaa"]


def test_jobs_that_failed_in_an_earlier_sweep_go_last(project):
    first, *others = jobs_of(project, a=3, b=2)
    retry = Job(first.case, 0, "retry", failed_before=True)

    assert rounds([retry, *others], Engine(), 4)[-1] == [retry]


def test_a_registrys_trials_and_a_tasks_repeats_stay_together(two_servers, model):
    two_servers.run("sweep", "--runs", 3)

    sent = [(str(body["tools"]), prompt_of(body)) for body in model.take()]
    assert len(list(groupby(tools for tools, _ in sent))) == 3
    assert [len(list(repeats)) for _, repeats in groupby(sent)] == [3] * 6


def test_a_machine_runs_one_model_at_a_time_even_on_two_ports(two_servers, model):
    with ScriptedModel() as other:
        other.script, other.requests = model.script, model.requests
        two_servers.models("a", {"tag": "b", "base_url": other.url}, "c")
        two_servers.run("sweep", "--concurrency", 4)

    assert [tag for tag, _ in groupby(body["model"] for body in model.requests)] == ["a", "b", "c"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("reported", "row", "flags", "expected"),
    [
        (None, {}, [], 1),
        (3, {}, [], 3),
        (3, {"concurrency": 2}, [], 2),
        (3, {"concurrency": 2}, ["--concurrency=6"], 6),
    ],
)
def test_concurrency_comes_from_the_flag_the_model_or_the_engine(project, model, reported, row, flags, expected):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", tasks(13))
    project.models({"tag": "m", "retries": 0, **row})
    if reported:
        model.routes["/props"] = props(reported)
    together, flying, crowds = threading.Barrier(expected), [], []

    def script(body):
        flying.append(body)
        crowds.append(len(flying))
        if prompt_of(body) != "Question 0":
            together.wait(PATIENCE)
        flying.remove(body)
        return say("Hello.")

    model.script = script
    project.run("sweep", *flags)

    assert max(crowds) == expected


@pytest.mark.parametrize(("routes", "expected"), [({}, 1), ({"/props": props(1)}, 4)])
def test_a_connection_is_reused_except_with_llama_cpp_which_hangs_up_unannounced(project, model, routes, expected):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", tasks(4))
    connections = set()

    def script(body):
        connections.add(threading.current_thread())
        return say("Hello.")

    model.script, model.routes = script, routes
    project.run("sweep")

    assert len(connections) == expected


def test_concurrency_changes_neither_the_requests_nor_the_scores(two_servers, model):
    outcomes = []
    for concurrency in (1, 3, 16):
        summary = two_servers.json("sweep", "--no-write", "--runs", 3, "--concurrency", concurrency)
        scores = {key: (cell["args_rate"], cell["scored"], cell["tasks"]) for key, cell in summary["cells"].items()}
        outcomes.append((sorted(map(str, model.take())), scores))

    assert len(outcomes[0][0]) == 18
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_trials_line_is_under_1_kb_whatever_the_registry(project, model):
    project.servers(small=NOTES, large=[*NOTES, *(tool(f"tool_{n}", "Does a thing. " * 20) for n in range(300))])
    for name in ("small", "large"):
        project.write(f"scenarios/{name}/tasks.yaml", tasks(2, in_all=False))
    model.script = call("find_notes", query="rye")
    project.run("sweep")

    lines = [line for line in project.journals()[0].read_bytes().splitlines() if b'"kind":"trial"' in line]
    assert len(lines) == 4
    assert max(map(len, lines)) < 1000
