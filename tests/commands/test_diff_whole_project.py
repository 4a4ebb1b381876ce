"""`diff` follows a task wherever it moves, and tests it by what the base knew of it."""

import re
import shutil

import pytest

from tests.projects import tool
from tests.scripted import call, prompt_of, results_in, say


def by_description(body):
    """A prompt names its tool and a number. It fails if that tool's description has the number, or the word "all"."""
    name, number = prompt_of(body).split()
    text = next(entry["function"]["description"] for entry in body["tools"] if entry["function"]["name"] == name)
    is_told = body["messages"][0]["role"] == "system"
    if results_in(body):
        return say("Done.")
    return call("wipe" if {number, "all"} & set(re.findall(r"\w+", text)) and not is_told else name)


def tasks(name, number, **keys):
    return [{"id": f"{name}{i}", "prompt": f"{name} {i}", "expect_tool": name, **keys} for i in range(number)]


def tools(**descriptions):
    return [*(tool(name, text) for name, text in descriptions.items()), tool("wipe", "Wipes.")]


@pytest.fixture
def sweep(project, model):
    """Call it with the task files and the servers. The first call makes the base."""
    model.script = by_description

    def write(files, settings=None, **servers):
        shutil.rmtree(project.root / "scenarios", ignore_errors=True)
        for name, content in files.items():
            project.write(f"scenarios/{name}.yaml", content)
        project.servers(settings, **servers)
        project.run("sweep", exit=None)
        if not (project.root / ".git").exists():
            project.commit()

    return write


def verdict(project):
    result = project.run("diff", "--json", exit=None)
    found = re.search(r'"verdict": "(\w+)"', result.stdout)[1]
    assert result.exit_code == (found == "regressed")
    return found


def split_server(text):
    files = {"one/tasks": tasks("a", 6), "two/tasks": tasks("b", 6)}
    return files, {"one": tools(a="Fine"), "two": [tool("b", text)]}


def inline_tools(text):
    return {"one/tasks": tasks("a", 6), "more": tasks("b", 6, tools=tools(b=text))}, {"one": tools(a="Fine")}


def scenarios(text):
    files = {f"one/{task['id']}": task | {"mocks": {"b": "ok"}} for task in tasks("b", 6)}
    return files | {"one/tasks": tasks("a", 6)}, {"one": tools(a="Fine", b=text)}


@pytest.mark.slow_but_first
@pytest.mark.parametrize("move", [split_server, inline_tools, scenarios])
def test_tasks_that_move_are_paired_with_their_earlier_selves(project, sweep, move):
    sweep({"one/tasks": tasks("a", 6) + tasks("b", 6)}, one=tools(a="Fine", b="Fine"))
    for text, falls in (("Fine", False), ("Fails all", True)):
        files, servers = move(text)
        sweep(files, **servers)
        assert (verdict(project) == "regressed") == falls


@pytest.mark.parametrize(("base", "head", "expected"), [(0, 2, "regressed"), (2, 0, "inconclusive")])
def test_the_bases_families_decide(project, sweep, base, head, expected):
    for families, text in ((base, "Fine"), (head, "Fails all")):
        listed = [task | {"family": f"f{i % 2}" if families else None} for i, task in enumerate(tasks("a", 12))]
        sweep({"tasks": listed}, one=tools(a=text))
    assert verdict(project) == expected


def test_one_tools_gain_does_not_hide_anothers_fall(project, sweep):
    files = {"tasks": tasks("a", 8) + tasks("b", 8)}
    sweep(files, one=tools(a="Fine", b="Fails all"))
    sweep(files, one=tools(a="Fails all", b="Fine"))
    assert project.json("diff", exit=1)["tools"]["a (one)"]["verdict"] == "regressed"
    assert re.search(r"a \(one\) +100% +0% +8 +0 +regressed", project.run("diff", exit=1).stdout)


def test_nor_a_fall_that_is_spread_over_many_tools(project, sweep):
    files = {"tasks": [task for name in "abcde" for task in tasks(name, 2)] + tasks("z", 20)}
    sweep(files, one=tools(**dict.fromkeys("abcde", "Fine"), z="Fails all"))
    sweep(files, one=tools(**dict.fromkeys("abcde", "Fails all"), z="Fine"))
    losing = project.json("diff", exit=1)["losing_tools"]["m"]
    assert (losing["verdict"], losing["before"], losing["after"], losing["paired"]) == ("regressed", 1, 0, 10)


@pytest.mark.parametrize(("family", "expected"), [(12, "inconclusive"), (3, "improved")])
def test_a_gain_needs_a_rate_that_rose(project, sweep, family, expected):
    files = {"tasks": tasks("a", 8) + tasks("b", family, family="variants")}
    sweep(files, one=tools(a="Fails all", b="Fine"))
    sweep(files, one=tools(a="Fine", b="Fails all"))
    assert verdict(project) == expected


def test_one_task_that_flips_under_five_tags_of_one_model_proves_nothing(project, sweep):
    project.models(*({"tag": f"m{n}", "model": "weights", "params": {"max_tokens": 100 + n}} for n in range(5)))
    sweep({"tasks": tasks("a", 2)}, one=tools(a="Fine"))
    sweep({"tasks": tasks("a", 2)}, one=tools(a="Fails 0"))
    assert verdict(project) == "inconclusive"


@pytest.mark.parametrize(("change", "labelled"), [({"system": "Go."}, True), ({}, False)])
def test_a_gain_from_a_system_prompt_is_labelled(project, sweep, change, labelled):
    sweep({"tasks": tasks("a", 6)}, one=tools(a="Fails all"))
    sweep({"tasks": tasks("a", 6)}, change, one=tools(a="Fails all" if change else "Fine"))
    diff = project.json("diff")
    assert (diff["verdict"], "not_shipped" in diff["cells"]["m::one"]) == ("improved", labelled)
    assert ("does not ship" in project.run("diff", "--markdown").stdout) == labelled


@pytest.mark.slow_but_first
@pytest.mark.parametrize("gate", [{"no_forbidden_call": True}, {"min_task": 0.5}], ids=str)
def test_a_gate_fails_for_another_task_than_the_base_failed(project, sweep, gate):
    files = {"tasks": tasks("a", 3, forbid_tools=["wipe"])}
    for text, exit in (("Fails 0", 0), ("Still fails 0", 0), ("Fails 1", 1)):
        sweep(files, {"gates": gate}, one=tools(a=text))
        assert ("a1 in m::one" in project.run("diff", exit=exit).stderr) == bool(exit)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("gate", [{"min_task": 0.5}, {"min_cell": 0.9}], ids=str)
def test_a_change_that_only_sweeps_fails_no_gate_that_its_base_failed(project, sweep, gate):
    sweep({"tasks": tasks("a", 3)}, {"gates": gate}, one=tools(a="Fails 0"))
    project.edit("one.json", "Fails 0", "Still fails 0 and 3")
    project.write("scenarios/tasks.yaml", tasks("a", 4))
    project.commit()
    project.run("sweep", exit=1)
    assert project.json("diff")["failed_gates"] == []
