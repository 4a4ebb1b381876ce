"""A client's own tool filters become overrides in `init`, and are warned of where they have not."""

import json
import sys
from pathlib import Path

import pytest

from scorecard.project.clients import read_client_config
from tests.projects import NOTES, NOTES_TASKS, good_model
from tests.servers import __file__ as servers_folder

ENTRY = {
    "command": sys.executable,
    "args": [str(Path(servers_folder).with_name("wayward.py")), json.dumps({"pages": [NOTES]})],
}


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        ({"includeTools": ["find_notes", "gone"]}, ["find_notes"]),
        ({"includeTools": ["find_notes(query)", "erase_notes"], "excludeTools": ["erase_notes"]}, ["find_notes"]),
        ({"includeTools": ["erase_*"]}, ["erase_notes"]),
        ({"enabled_tools": []}, []),
        ({"disabled_tools": ["find_notes"]}, ["erase_notes"]),
        ({"disabledTools": "erase_notes"}, ["find_notes"]),
        ({"disabledTools": [], "tools": ["*"]}, ["find_notes", "erase_notes"]),
        ({"tools": ["find_notes"]}, ["find_notes"]),
        ({"tools": [{"name": "find_notes"}], "includeTools": None, "autoApprove": ["find_notes"]}, None),
    ],
)
def test_each_clients_filter_is_read(project, keys, kept):
    path = project.write("client.json", {"mcpServers": {"notes": ENTRY | keys}})
    found = read_client_config(path, root=project.root).filters.get("notes")
    assert (found and [entry["name"] for entry in NOTES if found.passes(entry["name"])]) == kept


def test_init_hides_what_the_client_filters_out(project, model):
    lines = [
        f"{key} = {json.dumps(value)}" for key, value in (ENTRY | {"disabled_tools": ["erase_notes", "gone"]}).items()
    ]
    project.write("config.toml", "\n".join(["[mcp_servers.notes]", *lines]))
    project.run("init", "--from", "config.toml")
    assert project.read("scorecard.yaml").endswith("overrides:\n  notes:\n    erase_notes: {hide: true}\n")
    assert "erase_notes" not in project.read("scenarios/notes/tasks.yaml")
    model.script = good_model
    assert "is ignored" not in project.run("sweep").stderr
    assert {entry["function"]["name"] for body in model.requests for entry in body["tools"]} == {"find_notes"}


def test_a_sweep_warns_of_a_filter_that_no_override_carries_out(project, model):
    project.write("client.json", {"mcpServers": {"notes": ENTRY | {"includeTools": ["find_notes"]}}})
    project.write("scorecard.yaml", "servers: client.json")
    project.write("scenarios/notes/tasks.yaml", NOTES_TASKS)
    model.script = good_model
    said = project.run("sweep").stderr
    assert "client.json:1: the client's filter on 'notes' (includeTools) is ignored" in said
    assert "overrides: {notes: {erase_notes: {hide: true}}}" in said
