"""`fit --out` replaces no file that has another use, and says so before any model time."""

import pytest

from tests.projects import WEATHER, WEATHER_TASKS, Folder
from tests.scripted import ScriptedModel
from tests.skills.conftest import write_skill

OVERRIDES = {"weather": {"get_weather": {"description": "Rain."}}}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A project with each kind of file. It has too few tasks, so a search that gets past --out stops there."""
    with ScriptedModel() as model:
        project = Folder(tmp_path_factory.mktemp("project"), model)
        live = {"command": "python", "args": ["server.py"], "fixture": "data", "env_file": ".env", "watch": "api.yaml"}
        settings = {"overrides": "shipped.yaml", "badges": "badges"}
        project.servers(settings, weather=WEATHER)
        for name in ("shipped.yaml", "try.yaml", "earlier.yaml", "earlier.txt"):
            project.write(name, OVERRIDES)
        for name in ("data/rows.yaml", "api.yaml", "skills/sky/table.yaml", "notes.yaml"):
            project.write(name, "rows: [1]\n")
        project.write("server.py", "print()\n")
        project.write(".env", "# Nothing yet.\n")
        write_skill(project, "sky", "Skies.")
        project.write("scenarios/weather/tasks.yaml", [WEATHER_TASKS[0] | {"skill": "sky"}])
        project.run("sweep")
        project.servers(settings, weather=WEATHER, live=live)
        (project.root / "soft.yaml").symlink_to(project.journals()[0])
        (project.root / "hard.yaml").hardlink_to(project.root / "weather.json")
        (project.root / "here").symlink_to(project.root)
        model.take()
        yield project


def refusal(project, out):
    said = project.run("fit", "weather", "--alone", "--candidates", "try.yaml", "--out", out, exit=2).stderr
    assert project.model.take() == []
    return said


@pytest.mark.parametrize(
    "out",
    [
        *("scorecard.yaml", "models.yaml", "scenarios/weather/tasks.yaml", "try.yaml"),
        *("weather.json", "server.py", ".env", "api.yaml", "data/rows.yaml"),
        *("skills/sky/SKILL.md", "skills/sky/table.yaml"),
        *("tools.lock.json", "SCORECARD.md", "AGENTIC.md", "badges/weather.svg", "results/new.jsonl"),
        *("soft.yaml", "hard.yaml", "here/try.yaml"),
    ],
)
def test_a_file_with_another_use_is_refused(swept, out):
    assert "would replace this file" in refusal(swept, out)


@pytest.mark.parametrize("out", ["shipped.yaml", "earlier.yaml", "earlier.txt", "notes.yaml", "new", "results/a.yaml"])
def test_other_files_are_accepted(swept, out):
    assert "too few to prove a gain" in refusal(swept, out)


def test_a_client_config_is_refused(project):
    project.write("client.yaml", {"mcpServers": {"s": {"command": "s"}}})
    project.write("scorecard.yaml", {"servers": "client.yaml"})
    assert "would replace this file" in project.run("fit", "--out", "client.yaml", exit=2).stderr


def test_a_missing_folder_is_refused(swept):
    assert "folder does not exist" in refusal(swept, "nowhere/fitted.yaml")
