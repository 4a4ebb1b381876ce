"""Every report counts a failure in one unit: a task, once for each model."""

from collections import Counter

import pytest

from tests.projects import NOTES, WEATHER
from tests.report.test_html import page, tables, words
from tests.scripted import call, calls, prompt_of, say

RIGHT = ("get_weather", {"city": "Oslo"})
FORECAST = call("get_forecast", city="Oslo")
# By prompt: the reply among the server's own tools, and the reply in `all`.
REPLIES = {
    "both": (FORECAST, FORECAST),
    "alone": (FORECAST, calls(RIGHT)),
    "otherwise in all": (say("No idea."), FORECAST),
    "taken": (calls(RIGHT), call("find_notes", query="Oslo")),
    "extra": (calls(RIGHT), calls(RIGHT, ("erase_notes", {}))),
    "fine": (calls(RIGHT), calls(RIGHT)),
}


@pytest.fixture
def swept(project, model):
    """Two models with two repeats. The second model fails only the task `both`."""

    def script(body):
        prompt = prompt_of(body) if body["model"] == "weak" or prompt_of(body) == "both" else "fine"
        return REPLIES[prompt][len(body["tools"]) > len(WEATHER)]

    project.models("weak", "strong")
    project.servers({"runs": 2}, weather=WEATHER, notes=NOTES)
    project.write("scenarios/weather/tasks.yaml", [{"prompt": text, "expect_tool": "get_weather"} for text in REPLIES])
    model.script = script
    return project.json("sweep"), project.read("SCORECARD.md"), page(project)


def test_markdown_html_and_json_agree(swept):
    summary, markdown, html = swept
    overview = words(html.split("<article")[0])

    assert "`get_weather` (weather) ×5." in markdown
    assert "get_weather ×5" in overview
    assert "Confused with `get_forecast` ×4, `notes__find_notes` ×1." in markdown
    assert "get_weather → get_forecast ×4 get_weather → find_notes ×1" in overview
    assert "That costs 3 tasks (strong: 1)" in markdown
    assert "That costs 3 tasks (strong: 1)" in overview
    assert "Its requests went to `find_notes` (notes) ×1\n" in markdown
    assert tables(html, "losses")[0][1][-1] == "find_notes (notes) ×1"

    failures = {
        (name.split("::")[0], task["id"], code)
        for name, cell in summary["cells"].items()
        for task in cell["tasks"]
        for code in task["codes"]
    }
    codes = Counter(code for _, _, code in failures)
    assert codes == {"wrong_tool": 5, "no_call": 1, "extra_call": 1}
    assert all(f"{code} ×{times}" in overview for code, times in codes.items())
    assert "Codes: `wrong_tool` ×5, `no_call` ×1." in markdown  # The extra call is to a tool that is not suspect.
