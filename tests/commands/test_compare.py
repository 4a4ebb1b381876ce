"""`compare A B`."""

import pytest

from tests.projects import NOTES, WEATHER
from tests.scripted import call, chunk, error, prompt_of, stream, usage


@pytest.fixture
def measured(project, model):
    """Call it with the number of tasks that `small` fails on each of two servers. It writes 50 tokens when it fails."""

    def sweep(failures, *options):
        def script(body):
            name, number = prompt_of(body).split()
            if body["model"] == "small" and int(number) < failures:
                return stream(chunk(content="No idea."), chunk("stop"), usage(completion=50))
            return call(name, **{"city" if name == "get_weather" else "query": "Oslo"})

        model.script = script
        project.run("sweep", *options)
        model.take()

    project.models("big", "small", {"tag": "judge", "judge_only": True})
    project.servers(weather=WEATHER, notes=NOTES)
    for server, name in (("weather", "get_weather"), ("notes", "find_notes")):
        tasks = [{"id": f"{server}{i}", "prompt": f"{name} {i}", "expect_tool": name} for i in range(10)]
        project.write(f"scenarios/{server}/tasks.yaml", tasks)
    return sweep


def test_it_gives_the_test_the_tasks_that_differ_and_the_costs(project, model, measured):
    measured(6)
    result = project.json("compare", "big", "small", "--servers", "weather")
    [(key, cell)] = result["cells"].items()
    assert (result["verdict"], key, cell["before"], cell["after"]) == ("regressed", "small::weather", 1, 0.4)
    assert (cell["p_value"], [flip["id"] for flip in cell["flips"]]) == (1 / 32, [f"weather{i}" for i in range(6)])
    assert (cell["completion_tokens"], cell["memory"]) == ({"before": 10, "after": 34}, {"before": None, "after": None})
    assert cell["seconds"]["after"] > 0
    assert project.json("compare", "small", "big")["verdict"] == "improved"
    assert "small against big: regressed" in project.run("compare", "big", "small").stdout
    assert 'small: no call: "No idea." [no_call]' in project.run("compare", "big", "small", "--markdown").stdout
    assert not model.take()


@pytest.mark.parametrize(("failures", "verdict", "p_value"), [(0, "unchanged", 1), (2, "inconclusive", 1 / 8)])
def test_a_task_in_two_columns_counts_once_in_the_total(project, measured, failures, verdict, p_value):
    measured(failures)
    result = project.json("compare", "big", "small")
    assert (result["verdict"], result["total"]["p_value"]) == (verdict, p_value)


@pytest.mark.slow_but_first
@pytest.mark.parametrize("order", [("big", "small"), ("small", "big")])
def test_a_gain_and_a_fall_share_the_five_percent(project, measured, order):
    measured(5, "--servers", "weather")
    result = project.json("compare", *order, "--servers", "weather")
    assert (result["verdict"], result["total"]["p_value"], result["detectable_flips"]) == ("inconclusive", 1 / 16, 6)


def test_tasks_that_a_cross_check_chose_prove_nothing(project, model):
    project.models({"tag": "upper", "role": "upper"}, {"tag": "lower", "role": "lower"})
    project.servers(weather=WEATHER)
    project.write("scenarios/tasks.yaml", [{"prompt": str(i), "expect_tool": "get_weather"} for i in range(26)])

    def script(body):
        passes = (int(prompt_of(body)) < 20) == (body["model"] == "lower")
        return call("get_weather" if passes else "get_forecast", city="Oslo")

    model.script = script
    project.run("sweep", "--cross-check")
    for order in (("upper", "lower"), ("lower", "upper")):
        result = project.json("compare", *order)
        assert (result["verdict"], result["total"]["paired"]) == ("inconclusive", 0)
    project.run("sweep")
    assert project.json("compare", "upper", "lower")["verdict"] == "improved"


def test_the_total_can_prove_what_no_column_does(project, measured):
    measured(3, "--servers", "weather,notes")
    result = project.json("compare", "big", "small", "--servers", "weather,notes")
    assert (result["verdict"], {cell["verdict"] for cell in result["cells"].values()}) == (
        "regressed",
        {"inconclusive"},
    )


@pytest.mark.slow_but_first
@pytest.mark.parametrize("order", [("big", "small"), ("small", "big")])
def test_a_stale_or_failed_model_is_not_compared(project, model, measured, order):
    measured(9)
    project.edit("weather.json", "The weather now.", "Weather.")
    measured(9, "--models", "big")
    for status in ("stale", "error"):
        cell = project.json("compare", *order, "--servers", "weather")["cells"][f"{order[1]}::weather"]
        assert (cell["verdict"], cell["status"], cell["paired"], cell["before"]) == ("inconclusive", status, 0, None)
        assert "Run `scorecard sweep --models" in project.run("compare", *order, "--servers", "weather").stdout
        model.script = error(401, "No.")
        project.run("sweep", exit=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("big", "smal"), "no model has the tag 'smal'"),
        (("big", "big"), "two different models"),
        (("big", "judge"), "judge_only"),
        (("big", "small", "--servers", "wether"), "'wether'"),
    ],
)
def test_a_wrong_name_is_refused(project, measured, arguments, message):
    assert message in project.run("compare", *arguments, exit=2).stderr
