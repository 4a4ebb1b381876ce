"""An empty prompt is a task, as a client sends one when its user only presses Enter."""

import pytest

from tests.projects import WEATHER
from tests.scripted import call, prompt_of, say

TASKS = """
    - {prompt: "", expect_tool: null}
    - {id: later, prompt: Hello., expect_tool: null, then: [{prompt: " ", expect_tool: null}]}
"""


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("reply", "rate"), [(call("get_weather", city="Oslo"), 0), (say("What can I do?"), 1)])
def test_it_is_sent_as_it_is_and_graded(project, model, reply, rate):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", TASKS)
    model.script = lambda body: say("Hello.") if prompt_of(body) else reply
    tasks = project.json("sweep")["cells"]["m::weather"]["tasks"]
    assert [(task["prompt"], task["args_rate"]) for task in tasks] == [("", rate), ("Hello.", rate)]
    assert [{"role": "user", "content": ""}] in [body["messages"] for body in model.take()]
    assert "expected: no" in project.run("show", tasks[0]["id"]).stdout
    project.run("lint")
    project.run("report", "--html", "report.html")
