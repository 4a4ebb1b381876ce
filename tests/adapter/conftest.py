import sys
from pathlib import Path

from scorecard.servers.results import result_text
from tests.adapter.library import TOOLS
from tests.commands.serve.conftest import serve  # noqa: F401
from tests.scripted import call, results_in, say, turns

LIBRARY = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("library.py"))]}
FOLLOW = {"tool": "read", "pick": {"id": r"^(\S+) \|"}}
SHELF = {"tool": "shelf", "pick": "$.books[*].id"}
MOCKS = {
    "search": "b1 | a book\nb2 | a book",
    "read": {"$cases": [{"when": {"id": "b1"}, "result": "Rye needs a long rest."}, {"error": "No such book."}]},
    "shelf": '{"books": [{"id": "b1"}, {"id": "b2"}]}',
}


def library(project, overrides, server=TOOLS, **task):
    """A project with the library's tools, saved unless a server is given, and the one task `rye`."""
    project.servers({"overrides": {"books": overrides}}, books=server)
    project.write("scenarios/books/tasks.yaml", [{"id": "rye", "prompt": "What of rye?", **task}])
    project.write("fixture/empty", "")


def play(project, *replies):
    """Sweeps a model that gives these replies, and returns its trial."""
    project.model.requests.clear()
    project.model.script = turns(*replies)
    project.run("sweep", "--force")
    return project.json("show", "rye")["trials"][0]


def assert_served_as_swept(project, client, *calls):
    """Makes the calls in a sweep and through `serve`, compares what a model meets at each turn, and returns that."""
    play(project, *(call(name, **arguments) for name, arguments in calls), say("Done."))
    requests = project.model.requests
    tools = [{t["function"]["name"]: t["function"]["parameters"] for t in body["tools"]} for body in requests]
    results = results_in(requests[-1])
    for position, swept in enumerate(tools):
        served = {tool["name"]: tool["inputSchema"] for tool in client.ask("tools/list")["result"]["tools"]}
        assert list(served.items()) == list(swept.items())
        for name, arguments in calls[position : position + 1]:
            result = client.call(name, **arguments)["result"]
            text = result_text(result)  # A result that no override changes keeps its structured content.
            assert results[position] in ([text, f"Error: {text}"] if result.get("isError") else [text])
    assert len(results) == len(calls)
    return tools, results
