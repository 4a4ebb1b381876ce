"""`pytest --scorecard`, run as a process of its own in a user's project."""

import os
import re
import subprocess
import sys

import pytest

from tests.projects import WEATHER, WEATHER_TASKS, good_model
from tests.scripted import call, error, prompt_of, say

CUSTOM = """
    def test_every_city_is_capitalised(scorecard):
        cities = [call.arguments["city"] for trial in scorecard.trials for call in trial.calls]
        assert cities and all(city.istitle() for city in cities)
"""


def run_pytest(project, *arguments, exit=0, folder=""):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", *arguments]
    done = subprocess.run(command, cwd=project.root / folder, env=environment, capture_output=True, text=True)
    assert done.returncode == exit, done.stdout + done.stderr
    return done.stdout + done.stderr


def outcomes(output):
    return dict(re.findall(r"(?m)^scorecard\.yaml::(\S+) (?:<- \S+ )?([A-Z]+)", output))


@pytest.fixture
def weather(project, model):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    model.script = good_model
    return project


@pytest.mark.slow
def test_each_task_is_a_test_that_is_measured_once(weather, model):
    weather.write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    weather.write("tests/test_custom.py", CUSTOM)

    output = run_pytest(weather, "--scorecard")

    assert outcomes(output) == {"m::weather::now": "PASSED", "m::weather::chat": "PASSED"}
    assert "3 passed" in output
    assert len(model.take()) == 2
    assert "3 passed" in run_pytest(weather, "--scorecard", ".")
    assert model.take() == []


def test_a_miss_fails_with_the_text_of_show_and_an_outage_is_an_error(weather, model):
    model.script = lambda body: error(503, "down") if prompt_of(body) == "Thanks!" else call("get_weather", city="rome")
    weather.write("test_custom.py", CUSTOM)

    output = run_pytest(weather, "--scorecard", exit=1)

    assert outcomes(output) == {"m::weather::now": "FAILED", "m::weather::chat": "ERROR"}
    assert weather.run("show", "now").stdout in output
    assert "2 failed, 1 error" in output


@pytest.mark.slow
@pytest.mark.parametrize("selection", [("-k", "qwen3:8b and now"), ("scorecard.yaml::qwen3:8b::weather::now",)])
def test_only_what_is_selected_is_measured(weather, model, selection):
    weather.models("m", "qwen3:8b")

    assert outcomes(run_pytest(weather, "--scorecard", *selection)) == {"qwen3:8b::weather::now": "PASSED"}
    assert [(body["model"], prompt_of(body)) for body in model.take()] == [("qwen3:8b", "Is it raining in Oslo?")]


@pytest.mark.slow
def test_collecting_measures_nothing_and_keeps_a_scenario_apart_from_its_namesake(weather, model):
    weather.write("scenarios/weather/now.yaml", {"prompt": "Hello", "expect_tool": None})
    before = weather.files()

    output = run_pytest(weather, "--scorecard", "--collect-only", folder="scenarios")

    assert re.findall(r"<TaskTest (.*)>", output) == ["now", "chat", "now(scenario)"]
    assert (model.take(), weather.files()) == ([], before)


@pytest.mark.slow
def test_ids_that_look_alike_are_separate_tests(weather, model):
    ids = ["a  b", "a\nb", "a\\nb", "a b"]
    tasks = [
        {"id": id, "prompt": f"Hello {n}", "expect_tool": None if n else "get_weather"} for n, id in enumerate(ids)
    ]
    weather.write("scenarios/weather/tasks.yaml", tasks)
    model.script = say("Hello.")

    output = run_pytest(weather, "--scorecard", exit=1)

    assert "1 failed, 3 passed" in output
    assert "FAILED scorecard.yaml::m::weather::a  b" in output


@pytest.mark.slow
def test_under_xdist_one_process_measures_each_model_in_one_go(weather, model):
    weather.models("m", "n", "unselected")

    assert "4 passed" in run_pytest(weather, "--scorecard", "-n2", "-k", "not unselected")
    assert [body["model"] for body in model.take()] == ["m", "m", "n", "n"]
    assert len(weather.journals()) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "workers"), [("expect_args", "expect_arg", 0), ("get_weather", "sky", 0), ("get_weather", "sky", 1)]
)
def test_a_mistake_in_a_file_is_a_usage_error(weather, old, new, workers):
    weather.edit("scenarios/weather/tasks.yaml", old, new)

    output = run_pytest(weather, "--scorecard", f"-n{workers}", exit=4)

    assert "scenarios/weather/tasks.yaml:1: " in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_the_fixture_alone_reads_stored_results(weather, model):
    weather.run("sweep")
    weather.write("test_custom.py", CUSTOM)
    weather.models("m", "unmeasured")
    model.take()

    assert "1 passed" in run_pytest(weather)
    assert model.take() == []


@pytest.mark.slow
def test_without_the_flag_or_the_fixture_nothing_heavy_is_imported(weather):
    check = """
        import sys

        def test_it():
            ours = {name for name in sys.modules if name.split(".")[0] in ("scorecard", "pydantic", "httpx", "mcp")}
            assert ours == {"scorecard", "scorecard.errors", "scorecard.api", "scorecard.api.plugin"}
    """
    weather.write("test_light.py", check)

    assert "1 passed" in run_pytest(weather)
