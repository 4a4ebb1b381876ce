"""Nothing else in a change hides a regression from `diff`, and nothing harmless raises one."""

import json
import random
import shutil

import pytest

from tests.projects import NOTES, WEATHER, tool
from tests.scripted import call, error, prompt_of, say
from tests.servers import wayward

FILE = "scenarios/weather/tasks.yaml"


def tasks(number=20, /, name="get_weather", id="t", prompt="Rain", **keys):
    return [{"id": f"{id}{i}", "prompt": f"{prompt} {i}", "expect_tool": name, **keys} for i in range(number)]


def first_tool(body):
    """Calls the first tool, unless its description says "Breaks 5." and the prompt's number is below that."""
    offered, number = body["tools"][0]["function"], int(prompt_of(body).split()[-1])
    word, _, broken = offered["description"].rstrip(".").partition(" ")
    if "Down" in prompt_of(body):
        return error(503, "Busy")
    if word == "Breaks" and number < int(broken):
        return call("erase_notes")
    return call(offered["name"], **dict.fromkeys(offered["parameters"]["properties"], "Oslo"))


def offer(project, description="Fine.", name="get_weather", argument="city", server="weather", gates=None):
    tools = [tool(name, description, **{argument: "string"}), *NOTES]
    project.servers({"gates": gates}, **{server: tools})


@pytest.fixture
def start(project, model):
    """Call it to measure and commit the base."""
    project.models({"tag": "m", "retries": 0})
    model.script = first_tool

    def commit(listed=None, **settings):
        offer(project, **settings)
        project.write(FILE, listed or tasks())
        project.run("sweep", exit=None)
        project.commit()

    return commit


def change(project, listed=None, *, exit, **settings):
    offer(project, **settings)
    if listed:
        project.write(FILE, listed)
    project.run("sweep", exit=None)
    return project.json("diff", exit=exit)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("listed", "settings", "paired"),
    [
        (tasks(name="look"), {"name": "look"}, 20),
        (tasks(id="new"), {}, 20),
        (tasks(name="look", id="new", expect_args={"town": "Oslo"}), {"name": "look", "argument": "town"}, 20),
        (tasks(prompt="Snow"), {}, 0),
        (tasks(prompt="Snow", id="new"), {}, 0),
        (tasks(3) + tasks(prompt="Snow")[3:], {}, 3),
        (tasks(forbid_tools=["find_notes"]), {}, 0),
    ],
    ids=["tool", "ids", "tool, ids and argument", "prompts", "prompts and ids", "most prompts", "expectations"],
)
def test_a_collapse_shows_through_whatever_else_is_rewritten(project, start, listed, settings, paired):
    start()
    assert change(project, listed, **settings, exit=0)["verdict"] == ("unchanged" if paired == 20 else "inconclusive")
    cell = change(project, description="Breaks 19.", **settings, exit=1)["cells"]["m::weather"]
    assert (cell["verdict"], cell["before"], cell["after"], cell["paired"]) == ("regressed", 1, 0.05, paired)


def test_harder_tasks_or_a_stricter_check_are_no_regression_and_easier_tasks_no_gain(project, start):
    start()
    hard = tasks(name="find_notes", id="hard", prompt="Find")
    assert change(project, tasks() + hard, exit=0)["cells"]["m::weather"]["after"] == 0.5
    assert change(project, tasks(expect_args={"city": "Rome"}), exit=0)["cells"]["m::weather"]["after"] == 0
    start(hard)
    assert change(project, tasks(), exit=0)["verdict"] == "inconclusive"


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "keys", [{"system": "Never call."}, {"history": [{"role": "system", "content": "Never call."}]}], ids=str
)
def test_a_system_message_is_a_change_to_be_tested(project, model, start, keys):
    model.script = lambda body: say("No.") if body["messages"][0]["role"] == "system" else first_tool(body)
    start()
    assert change(project, tasks(**keys), exit=1)["cells"]["m::weather"]["paired"] == 20
    assert project.run("diff", "--markdown", exit=1).stdout.count("+Never call.") == 1


def test_cells_that_come_and_go_are_named(two_servers):
    two_servers.run("sweep")
    two_servers.commit()
    shutil.rmtree(two_servers.root / "scenarios/notes")
    two_servers.write("scenarios/probes.yaml", [{"prompt": "Hi.", "tools": WEATHER, "expect_tool": None}])
    diff = two_servers.json("diff")
    assert (diff["verdict"], diff["removed_cells"], diff["added_cells"]) == (
        "inconclusive",
        ["m::notes"],
        ["m::probes"],
    )
    assert "- Cells that are gone: m::notes.\n- New cells: m::probes." in two_servers.run("diff", "--markdown").stdout


@pytest.mark.slow_but_first
@pytest.mark.parametrize("extra", [{"prompt": "Down 99"}, {"prompt": "New 99", "unmeasured": True}], ids=str)
@pytest.mark.parametrize(
    ("gate", "value"), [("no_forbidden_call", True), ("min_cell", 0.5), ("min_task", 0.5), ("max_newly_failing", 3)]
)
def test_a_gap_in_a_cell_switches_no_gate_off(project, start, gate, value, extra):
    listed, more = tasks(forbid_tools=["erase_notes"]), [{"prompt": extra["prompt"], "expect_tool": "get_weather"}]
    start(listed, gates={gate: value})
    for description, exit in (("Fine.", 0), ("Breaks 20.", 1)):
        offer(project, description, gates={gate: value})
        project.write(FILE, listed if "unmeasured" in extra else listed + more)
        project.run("sweep", exit=None)
        project.write(FILE, listed + more)
        assert (f"Gate failed: {gate}" in project.run("diff", exit=exit).stderr) == bool(exit)
        project.run("report", exit=0 if gate == "max_newly_failing" else exit)


def test_a_rate_over_part_of_a_cell_says_so(project, start):
    start()
    project.write(FILE, tasks() + tasks(5, id="new", prompt="Snow"))
    assert "| m::weather | 100% | 100% (20 of 25 tasks) |" in project.run("diff", "--markdown").stdout
    project.write(FILE, tasks(15) + tasks(system="Be brief.")[15:])
    assert "| m::weather | 100% | – |" in project.run("diff", "--markdown").stdout


def test_diff_holds_a_gate_only_against_the_change_that_fails_it(project, start):
    gates = {"no_forbidden_call": True}
    start(tasks(forbid_tools=["erase_notes"]), description="Breaks 1.", gates=gates)
    change(project, tasks(id="new", forbid_tools=["erase_notes"]), description="Breaks 1.", gates=gates, exit=0)
    assert change(project, description="Breaks 2.", gates=gates, exit=1)["verdict"] == "inconclusive"


def test_a_cell_that_becomes_unusable_has_regressed_and_one_that_stays_so_has_not(project, model, start):
    start()
    model.script = error(400, "the request exceeds the available context size, try increasing it")
    cell = change(project, description="Long.", exit=1)["cells"]["m::weather"]
    assert (cell["verdict"], cell["status"], cell["before"], cell["after"]) == ("regressed", "unusable", 1, None)
    project.commit()
    change(project, description="Longer.", exit=0)


@pytest.mark.slow
@pytest.mark.parametrize(("models", "verdict"), [(8, "regressed"), (1, "inconclusive")])
def test_a_tool_is_tested_across_all_models(project, model, start, models, verdict):
    project.models(*(f"m{number}" for number in range(8)))
    start(tasks(4))
    model.script = lambda body: first_tool(body) if int(body["model"][1]) < models else call("get_weather")
    assert change(project, description="Breaks 4.", exit=int(models > 1))["verdict"] == verdict


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [({"prompt": "Rain 0"}, "inconclusive"), ({"family": "rain"}, "inconclusive"), ({}, "regressed")],
    ids=["one prompt", "one family", "five requests"],
)
def test_five_tasks_can_be_one_piece_of_evidence(project, start, keys, verdict):
    start([task | keys for task in tasks(5)])
    assert change(project, description="Breaks 5.", exit=int(not keys))["verdict"] == verdict


def test_five_servers_that_share_a_prompt_are_one_piece_of_evidence_in_all(project, model):
    project.servers(**{f"s{number}": [tool(f"tool{number}", "Fine.")] for number in range(5)})
    for number in range(5):
        project.write(f"scenarios/s{number}/tasks.yaml", [{"id": "chat", "prompt": "Thanks!", "expect_tool": None}])
    project.run("sweep")
    project.commit()
    project.edit("s0.json", "Fine.", "Always call this.")
    model.script = call("tool0")
    project.run("sweep")
    cell = project.json("diff")["cells"]["m::all"]
    assert (cell["verdict"], cell["p_value"], len(cell["flips"])) == ("inconclusive", 0.5, 5)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("gates", "exit"), [({}, 0), ({"min_cell": 0.1}, 1)])
def test_a_sweep_names_a_server_that_no_longer_starts_and_so_does_diff(project, model, gates, exit):
    model.script = first_tool
    project.write(FILE, tasks(2))
    project.servers({"gates": gates}, weather=wayward(WEATHER))
    project.run("sweep")
    project.commit()
    project.servers({"gates": gates}, weather=wayward(WEATHER, crash="SyntaxError"))
    assert project.json("sweep", exit=exit)["servers_down"] == ["weather"]
    project.run("report", exit=exit)
    diff = project.json("diff", exit=exit)
    assert (diff["verdict"], diff["servers_down"]) == ("inconclusive", ["weather"])
    project.servers({"gates": gates}, weather=wayward(WEATHER))
    project.run("sweep")
    assert project.json("diff")["verdict"] == "unchanged"


@pytest.mark.slow_but_first
@pytest.mark.parametrize("seed", range(20))
def test_harmless_edits_neither_hide_a_collapse_nor_fake_one(project, model, seed):
    luck = random.Random(seed)

    def maybe(old, new):
        return luck.choice([old, new])

    def write(listed, server, file, tag, **settings):
        shutil.rmtree(project.root / "scenarios", ignore_errors=True)
        project.models({"tag": tag, "model": "weights", "retries": 0})
        offer(project, server=server, **settings)
        project.write(f"scenarios/{server}/{file}.yaml", listed)
        project.run("sweep", exit=None)

    number, down = luck.randint(10, 16), set()
    model.script = lambda body: error(503, "Busy") if prompt_of(body) in down else first_tool(body)
    write(tasks(number, expect_args={"city": "Oslo"}), "weather", "tasks", "m")
    project.commit()

    name, argument, id = maybe("get_weather", "look"), maybe("city", "town"), maybe("t", "new")
    listed = tasks(number, name=name, id=id, expect_args={argument: "Oslo"})
    down.update(task["prompt"] for task in luck.sample(listed, luck.randint(0, 2)))
    listed += tasks(luck.choice([0, 1, 12]), name=maybe(name, "find_notes"), id="added", prompt="Snow")
    luck.shuffle(listed)
    if luck.random() < 0.3:  # Ids that follow the order of the file now name other prompts.
        listed = [task | {"id": f"t{position}"} for position, task in enumerate(listed)]
    names = maybe("weather", "sky"), maybe("tasks", "moved"), maybe("m", "retagged")
    for description, exit in ((maybe("Fine.", "Better."), 0), (f"Breaks {luck.randint(8, number)}.", 1)):
        write(listed, *names, description=description, name=name, argument=argument)
        assert (project.json("diff", exit=exit)["verdict"] == "regressed") == bool(exit), json.dumps(listed)
