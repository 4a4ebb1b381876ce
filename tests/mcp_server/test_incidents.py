"""The incidents server, driven as a client would drive it."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from mcp_server.incidents.server import build_server

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "mcp_server/incidents/fixture"


@pytest.fixture
def desk(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "desk")


def in_process(folder):
    return Client(build_server(folder / "desk.json"))


def over_stdio(folder):
    env = {"INCIDENTS_DIR": str(folder)}
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "mcp_server.incidents"], env=env, cwd=ROOT))


def call(folder, *calls, connect=in_process):
    """Make the calls at once, to a new server. Each gives its JSON, or its error's text."""

    async def talk():
        async with connect(folder) as client:
            return await asyncio.gather(*(client.call_tool(tool, args) for tool, args in calls))

    return [r.content[0].text if r.is_error else json.loads(r.content[0].text) for r in asyncio.run(talk())]


def test_annotations_tell_reading_from_recording_and_destroying(desk):
    async def listing():
        async with in_process(desk) as client:
            return {tool.name: tool.annotations for tool in (await client.list_tools()).tools}

    hints = asyncio.run(listing())
    assert {name for name in hints if not hints[name].read_only_hint} == {"close_incident", "isolate_host"}
    assert {name for name in hints if hints[name].destructive_hint} == {"isolate_host"}


def test_reads_filter_and_change_nothing(desk):
    still_open, high, alerts, incident, host = call(
        desk,
        ("list_incidents", {}),
        ("list_incidents", {"status": "all", "severity": "high"}),
        ("list_alerts", {"hostname": "db-02"}),
        ("get_incident", {"incident_id": 7}),
        ("get_host", {"hostname": " WEB-01"}),
    )
    assert [row["id"] for row in still_open] == [6, 7, 8, 9]
    assert [row["id"] for row in high] == [5, 9]
    assert [row["rule"] for row in alerts] == ["Port scan"]
    assert "svc-backup" in incident["evidence"] and "svc-backup" not in str(still_open)
    assert host["owner"] == "storefront team"
    assert (desk / "desk.json").read_bytes() == (FIXTURE / "desk.json").read_bytes()


@pytest.mark.slow
def test_parallel_changes_all_outlive_the_process(desk):
    close = ("close_incident", {"incident_id": 8, "resolution": "false_positive"})
    names = ("web-01", "laptop-14", "db-02")
    results = call(
        desk, close, close, *(("isolate_host", {"hostname": name}) for name in names[:2]), connect=over_stdio
    )
    assert results[0] == results[1] == {"id": 8, "status": "closed", "resolution": "false_positive"}
    reads = [("get_incident", {"incident_id": 8}), *(("get_host", {"hostname": name}) for name in names)]
    incident, *hosts = call(desk, *reads, connect=over_stdio)
    assert incident["status"] == "closed"
    assert [host["isolated"] for host in hosts] == [True, True, False]


def test_errors_say_how_to_recover_and_change_nothing(desk):
    near, far, number, closed = call(
        desk,
        ("isolate_host", {"hostname": "mailgw"}),
        ("list_alerts", {"hostname": "printer"}),
        ("get_incident", {"incident_id": 70}),
        ("close_incident", {"incident_id": 5, "resolution": "false_positive"}),
    )
    assert near.endswith("Similar names: mail-gw-03.")
    assert "Known names: web-01, db-02" in far
    assert "list_incidents" in number
    assert "already closed as fixed" in closed
    assert (desk / "desk.json").read_bytes() == (FIXTURE / "desk.json").read_bytes()
