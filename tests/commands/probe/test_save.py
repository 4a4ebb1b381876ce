"""`/save` turns the last exchange of `probe` into a task."""

import pytest
import yaml

from tests.projects import WEATHER, WEATHER_TASKS
from tests.scripted import call, error, prompt_of, say
from tests.servers import wayward

FILE = "scenarios/weather/tasks.yaml"
KEY = "ghp_" + "a1B2" * 9


def forecaster(body):
    """Asks for the weather in the prompt's last word."""
    if prompt_of(body) == "Break":
        return error(400, "no")
    if body["messages"][-1]["role"] == "tool" or prompt_of(body) == "Hello":
        return say("There you are.")
    return call("get_weather", city=prompt_of(body).split()[-1], unit="K")


def test_a_saved_exchange_can_be_passed_and_failed_without_its_server(project, model):
    project.servers(weather=wayward(WEATHER, result={"content": [{"type": "text", "text": f"Sleet. {KEY}"}]}))
    model.script = forecaster

    said = project.run("probe", input="Hello\nRain in Oslo\ny\n/save oslo\n").stderr

    assert yaml.safe_load(project.read(FILE)) == [
        {
            "id": "oslo",
            "tags": ["unreviewed"],
            "server": "weather",
            "history": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "There you are."}],
            "prompt": "Rain in Oslo",
            "expect_tool": "get_weather",
            "expect_args": {"city": "Oslo"},
            "mocks": {"get_weather": "Sleet. [hidden]"},
        }
    ]
    assert FILE in said
    assert project.json("sweep", "--no-write")["cells"]["m::weather"]["args_rate"] == 1
    model.script = say("No idea.")
    assert project.json("sweep", "--no-write")["cells"]["m::weather"]["args_rate"] == 0


def test_it_adds_to_the_file_once_and_a_call_that_did_not_run_has_no_mock(two_servers, model):
    before = two_servers.write(FILE, "# Ours\n" + yaml.safe_dump(WEATHER_TASKS)).read_text()
    model.script = forecaster

    said = two_servers.run("probe", "--server", "weather", input="Rain in Rome\n/SAVE\n/save\n").stderr

    assert two_servers.read(FILE).startswith(before)
    *_, saved = tasks = yaml.safe_load(two_servers.read(FILE))
    assert (len(tasks), saved["expect_args"], "mocks" in saved) == (3, {"city": "Rome"}, False)
    assert f"is already at {FILE}" in said


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("", "no answered prompt"),
        ("Hello\n/new\n", "no answered prompt"),
        ("Hello\nBreak\n", "no answered prompt"),
        ("Rain in Oslo\n", "no call of the model was valid"),
    ],
)
def test_it_says_why_there_is_nothing_to_save(two_servers, model, typed, reason):
    model.script = forecaster
    before = two_servers.files()

    assert reason in two_servers.run("probe", "--server", "notes", input=f"{typed}/save\n").stderr
    assert two_servers.files() == before


def test_a_servers_secret_that_the_user_types_is_not_saved(project, model):
    project.servers(weather=wayward(WEATHER, settings={"env": {"API_TOKEN": "open-sesame"}}))
    model.script = forecaster
    project.run("probe", input="Use open-sesame for Oslo\nn\n/save\n")
    assert "Use [hidden] for Oslo" in project.read(FILE)
