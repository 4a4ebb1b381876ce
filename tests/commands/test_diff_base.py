"""`diff` reads the base from what it committed, whatever else its project names."""

import json
import os
import shutil
import signal
import sys

import pytest

from tests.projects import WEATHER, Folder, wait_until
from tests.scripted import call, results_in, say
from tests.servers import wayward

TASKS = [{"id": f"t{i}", "prompt": f"Rain {i}?", "expect_tool": "get_weather"} for i in range(6)]


def by_description(body):
    return say("No.") if "Things." in json.dumps(body["tools"]) else call("get_weather", city="Oslo")


def falls(project, change, undo):
    """No change is `unchanged`, the change is `regressed`, and undoing it after its commit is `improved`."""
    project.run("sweep")
    project.commit()
    assert project.json("diff")["verdict"] == "unchanged"
    change()
    project.run("sweep")
    assert project.json("diff", exit=1)["verdict"] == "regressed"
    project.commit()
    undo()
    project.run("sweep")
    assert project.json("diff")["verdict"] == "improved"
    project.commit()
    assert project.json("diff")["verdict"] == "unchanged"


def falls_by_description(project, file):
    old, new = "The weather now.", "Things."
    project.model.script = by_description
    falls(project, lambda: project.edit(file, old, new), lambda: project.edit(file, new, old))


@pytest.mark.slow_but_first
@pytest.mark.parametrize("ignored", ["weather.json", "models.yaml", "scenarios/", "skills/"])
def test_an_ignored_file_prevents_no_comparison(project, ignored):
    project.servers(weather=WEATHER)
    project.write("skills/look/SKILL.md", "Look.")
    project.write("scenarios/tasks.yaml", [task | {"skill": "look"} for task in TASKS])
    project.write(".gitignore", ignored)
    falls_by_description(project, "weather.json")


def test_a_tool_list_outside_the_repository(project):
    project.write("../weather.json", {"tools": WEATHER})
    project.servers(weather={"tools": "../weather.json"})
    project.write("scenarios/tasks.yaml", TASKS)
    falls_by_description(project, "../weather.json")


@pytest.mark.slow
def test_an_ignored_client_config(project):
    project.write(".mcp.json", {"mcpServers": {"weather": wayward(WEATHER)}})
    project.write("scorecard.yaml", {"servers": ".mcp.json"})
    project.write("scenarios/tasks.yaml", TASKS)
    project.write(".gitignore", ".mcp.json")
    falls_by_description(project, ".mcp.json")


@pytest.mark.slow
@pytest.mark.parametrize("key", [{"watch": ["dist/**"], "publish": True}, {"fixture": "dist"}])
def test_ignored_files_of_an_executed_server(project, model, key):
    project.servers(weather=wayward(WEATHER, result=1, settings={"execute": True, **key}))
    project.write("scenarios/tasks.yaml", [task | {"max_turns": 2} for task in TASKS[:5]])
    project.write(".gitignore", "dist/")
    project.write("dist/server.js", "good")

    def script(body):
        works = project.read("dist/server.js") == "good" and not results_in(body)
        return call("get_weather", city="Oslo") if works else say("Done.")

    model.script = script
    falls(project, lambda: project.write("dist/server.js", "bad"), lambda: project.write("dist/server.js", "good"))


@pytest.mark.slow
@pytest.mark.parametrize("fetched", [True, False])
def test_a_submodule_with_the_tools_and_the_tasks(project, model, fetched):
    inner = Folder(project.root / "vendor", model)
    inner.write("weather.json", {"tools": WEATHER})
    inner.write("tasks.yaml", TASKS)
    inner.commit()
    project.servers({"tasks": "vendor/tasks.yaml"}, weather={"tools": "vendor/weather.json"})
    model.script = by_description
    project.run("sweep")
    project.commit()
    inner.edit("weather.json", "The weather now.", "Things.")
    if not fetched:
        shutil.rmtree(inner.root / ".git")
    inner.commit()
    project.run("sweep")
    assert project.json("diff", exit=1)["cells"]["m::weather"]["before"] == 1


def test_a_project_that_moves_keeps_its_base(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/tasks.yaml", TASKS)
    model.script = by_description
    project.run("sweep")
    project.commit()
    names = [path.name for path in project.root.iterdir() if path.name != ".git"]
    project.git("mv", *names, str(project.write("evals/.keep", "").parent))
    project.edit("evals/weather.json", "The weather now.", "Things.")
    project.run("sweep", "--config", "evals")
    assert project.json("diff", "--config", "evals", exit=1)["verdict"] == "regressed"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_leaves_no_copy_of_the_repository(two_servers, tmp_path, name):
    two_servers.write(".gitattributes", "weather.json filter=slow")
    two_servers.commit()
    two_servers.git("config", "filter.slow.smudge", f"touch '{tmp_path}/copying'; sleep 1; cat")
    (temporary := tmp_path / "temporary").mkdir()
    with two_servers.start("diff", env=os.environ | {"TMPDIR": str(temporary)}) as process:
        wait_until((tmp_path / "copying").exists)
        process.send_signal(number := getattr(signal, name))
        process.communicate()
    assert (process.returncode, list(temporary.iterdir())) == (128 + number, [])
