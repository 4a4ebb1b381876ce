"""What the real embedded engine has to read, by its own counts. Each byte of a prompt is a token of these weights."""

import json
import subprocess
import sys
import time

import pytest

from tests.engines.spelling import spelling_gguf
from tests.projects import tool

pytestmark = pytest.mark.slow

TOOLS = [tool(name, f"{name} " * 150) for name in ("alpha", "gamma", "omega")]
OF_ONE_TOOL = 900  # tokens in each description
CALL = '<tool_call>[{"name": "alpha", "arguments": {}}]</tool_call>'
KILLED_WHILE_SAVING = """
import os, pathlib, scorecard.cli
replace = pathlib.Path.replace
pathlib.Path.replace = lambda draft, name: os.kill(os.getpid(), 9) if draft.suffix == ".draft" else replace(draft, name)
scorecard.cli.main(["sweep"])
"""


@pytest.fixture
def prefixes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/scorecard/prefixes"


@pytest.fixture
def shop(project, prefixes):
    spelling_gguf(project.root / "weights", CALL)
    set_model(project)
    project.servers(shop=TOOLS)
    project.write("scenarios/shop/tasks.yaml", [{"prompt": f"Task {n}", "expect_tool": "alpha"} for n in range(9)])
    return project


def set_model(project, row=None, **local):
    local = {"path": "weights/model.gguf", "template": "smollm2", "context": 4096} | local
    project.write("models.yaml", [{"tag": "m", "local": local, **(row or {})}])


def sweep(project, *options):
    """The trials of a sweep that measures everything again."""
    earlier = set(project.journals())
    project.run("sweep", "--force", *options)
    lines = (line for file in set(project.journals()) - earlier for line in file.read_text().splitlines())
    trials = [record for record in map(json.loads, lines) if record["kind"] == "trial"]
    assert trials and all(turn["calls"] for trial in trials for turn in trial["transcript"]["turns"])
    return trials


def tools_read(trials):
    """For each reply that cost any, the number of tools' descriptions that were read."""
    usages = (turn["usage"] for trial in trials for turn in trial["transcript"]["turns"])
    return [count for usage in usages if (count := (usage["prompt"] - usage["cached"]) // OF_ONE_TOOL)]


def edit(project, position):
    tools = [*TOOLS[:position], TOOLS[position] | {"description": "Other " * 150}, *TOOLS[position + 1 :]]
    project.servers(shop=tools)


def test_the_tools_are_read_once_for_all_slots_and_all_processes(shop, prefixes):
    started = time.perf_counter()
    first = sweep(shop)
    elapsed = time.perf_counter() - started

    assert tools_read(first) == [3]
    assert {(trial["engine"]["slots"], trial["engine"]["window"]) for trial in first} == {(4, 4096)}
    assert 0 < sum(trial["transcript"]["turns"][0]["seconds"] for trial in first) < elapsed
    assert tools_read(sweep(shop)) == []
    assert len(list(prefixes.glob("*.state"))) == 1


def test_an_edit_costs_the_text_from_there_on_by_the_prefix_that_shares_most(shop):
    sweep(shop)
    edit(shop, 0)
    assert tools_read(sweep(shop)) == [3]
    edit(shop, 2)
    assert tools_read(sweep(shop)) == [1]


def test_lists_that_begin_alike_do_not_read_that_beginning_side_by_side(shop):
    shop.servers(shop=TOOLS, stall=[*TOOLS[:2], tool("delta", "delta " * 150)])
    for name in ("shop", "stall"):
        shop.write(f"scenarios/{name}/tasks.yaml", [{"prompt": name, "expect_tool": "alpha", "in_all": False}])

    assert sorted(tools_read(sweep(shop))) == [1, 3]


def test_a_jobs_later_turns_find_its_earlier_ones(shop):
    for n in range(6):
        scenario = {"task": f"{n} " * 100, "server": "shop", "max_turns": 3, "required_tools": ["alpha"]}
        shop.write(f"scenarios/job{n}.yaml", scenario | {"mocks": {"alpha": "Done."}})

    jobs = [[turn["usage"] for turn in trial["transcript"]["turns"]] for trial in sweep(shop, "--only", "scenarios")]

    assert len(jobs) == 6
    assert all(
        second["cached"] >= first["prompt"] and third["cached"] >= second["prompt"] for first, second, third in jobs
    )


def flip_a_bit(state):
    content = bytearray(state.read_bytes())
    content[len(content) // 2] ^= 1
    state.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [flip_a_bit, lambda state: state.write_bytes(b"ggsq"), lambda state: state.with_suffix(".tokens").write_text("{")],
    ids=["a value", "the state", "the tokens"],
)
def test_a_damaged_prefix_is_one_miss(shop, prefixes, damage):
    sweep(shop)
    damage(*prefixes.glob("*.state"))

    assert tools_read(sweep(shop)) == [3]


def test_a_prefix_is_not_used_with_other_weights_or_another_window(shop):
    sweep(shop)
    set_model(shop, context=8192)
    assert tools_read(sweep(shop)) == [3]
    set_model(shop, path=str(spelling_gguf(shop.root / "other", CALL.replace("alpha", "gamma"))))
    assert tools_read(sweep(shop)) == [3]


def test_without_a_place_for_prefixes_each_slot_reads_for_itself(shop, prefixes):
    prefixes.parent.mkdir(parents=True)
    prefixes.write_text("in the way")

    assert 1 <= len(tools_read(sweep(shop))) <= 4


def test_a_kill_while_a_prefix_is_saved_loses_no_trial_and_no_earlier_prefix(shop, prefixes):
    sweep(shop)
    edit(shop, 2)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING], cwd=shop.root, capture_output=True)

    assert killed.returncode == -9
    assert list(prefixes.glob("*.draft"))
    assert tools_read(sweep(shop)) == [1]
    shop.servers(shop=TOOLS)
    assert "Ran 0 trials and reused 9" in shop.run("sweep").output


def test_two_processes_share_the_cache(shop):
    both = [shop.start("sweep", "--shard", f"{n}/2") for n in (1, 2)]

    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    assert tools_read(sweep(shop)) == []


@pytest.mark.parametrize(
    ("local", "row", "flags", "slots"),
    [({"slots": 3}, {"concurrency": 8}, [], 3), ({}, {"concurrency": 1}, [], 1), ({}, {}, ["--concurrency", 6], 6)],
)
def test_slots_and_concurrency_win_over_the_default(shop, local, row, flags, slots):
    set_model(shop, row, **local)
    trials = sweep(shop, *flags)

    assert trials[0]["engine"]["slots"] == slots
    assert tools_read(trials) == [3]
