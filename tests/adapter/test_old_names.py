"""After a tool is renamed or hidden, nothing that a client or a model sees may go on naming it unnoticed."""

import pytest

from tests.commands.serve.conftest import ERASE, OPEN, SEARCH, mirror


def test_lint_finds_the_old_name_in_instructions_and_descriptions(project):
    def found(overrides):
        project.servers({"overrides": {"memory": overrides}}, memory={"tools": "tools.json"})
        findings = project.json("lint")["findings"]
        return [finding["message"] for finding in findings if finding["code"] == "old_name_in_text"]

    tools = [SEARCH, ERASE, OPEN | {"description": "Opens what search_nodes found. It does not erase."}]
    project.write("tools.json", {"tools": tools, "instructions": "Begin with search_nodes, and never call `erase`."})
    renamed = {"search_nodes": {"name": "recall"}}
    [message] = found(renamed)
    assert (
        "shown as recall, but search_nodes is still named in the instructions, the description of open_nodes" in message
    )
    [message] = found({"erase": {"hide": True}})
    assert "It is hidden, but erase is still named in the instructions." in message
    assert not found(renamed | {"$instructions": "Begin with recall.", "open_nodes": {"description": "Opens."}})
    assert not found({"search_nodes": {"description": "Finds."}})


@pytest.mark.slow
def test_a_renamed_tool_loses_its_titles(project, serve):
    titled = {"title": "Old", "annotations": {"title": "Old", "readOnlyHint": True}}
    overrides = {"search_nodes": {"name": "recall"}, "open_nodes": {"description": "Opens."}}
    tools = [SEARCH | titled, OPEN | titled]
    project.servers({"overrides": {"memory": overrides}}, memory=mirror(project, "memory", tools))
    client = serve()
    client.greet()
    renamed, reworded = client.ask("tools/list")["result"]["tools"]
    assert ("title" in renamed, renamed["annotations"]) == (False, {"readOnlyHint": True})
    assert reworded | titled == reworded
