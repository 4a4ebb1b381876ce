"""Tasks that share a request or a family narrow no interval, in any report."""

import re

import pytest

from tests.projects import WEATHER
from tests.scripted import call, prompt_of, say

LABELS = {"expect_tool": "get_weather", "category": "rain", "tags": ["short"]}


def intervals(project, tasks):
    """Each interval of the JSON, and the different intervals in the Markdown and the HTML."""
    project.write("scenarios/tasks.yaml", [{"id": f"t{i}", **LABELS, **task} for i, task in enumerate(tasks)])
    cell = project.json("sweep")["cells"]["m::weather"]
    project.run("report", "--html", "page.html")
    groups = cell, cell["categories"]["rain"], cell["cohorts"]["short"]
    written = [set(re.findall(r"\d+–\d+%", project.read(name))) for name in ("SCORECARD.md", "page.html")]
    return [group[key] for group in groups for key in ("interval", "tool_interval")], written


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("variant", "same"),
    [
        (lambda i, copy: {"prompt": f"{i}"}, True),
        (lambda i, copy: {"prompt": f"{i} {copy}", "family": f"f{i}"}, True),
        (lambda i, copy: {"prompt": f"{i} {copy // 2}", "family": f"f{i}-{(copy + 1) // 2}"}, True),
        (lambda i, copy: {"prompt": f"{i} {copy}"}, False),
    ],
    ids=["one prompt", "one family", "a chain of both", "unrelated"],
)
def test_five_variants_of_four_requests_have_the_intervals_of_four_tasks(project, model, variant, same):
    project.servers(weather=WEATHER)
    model.script = lambda body: say("No.") if prompt_of(body)[0] == "0" else call("get_weather", city="Oslo")
    alone = intervals(project, [{"prompt": f"{i}"} for i in range(4)])
    assert (intervals(project, [variant(i, copy) for i in range(4) for copy in range(5)]) == alone) == same


def test_an_interval_holds_its_rate_although_one_family_outweighs_the_rest(project, model):
    project.servers(weather=WEATHER)
    model.script = lambda body: say("No.") if prompt_of(body)[0] == "0" else call("get_weather", city="Oslo")
    tasks = [{"prompt": f"0 {i}", "family": "big"} for i in range(15)] + [{"prompt": f"1 {i}"} for i in range(5)]
    assert intervals(project, tasks)[0][0] == pytest.approx([0.25, 0.97], abs=0.005)
