"""The desk's tools. Models read the docstrings and field descriptions, so editing one changes scores.

`list_incidents` and `list_alerts` are easy to confuse on purpose, as they are in real security products.
"""

import difflib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

Row = dict[str, Any]
Desk = dict[str, list[Row]]
IncidentId = Annotated[int, Field(description="The incident's number")]
Hostname = Annotated[str, Field(description="The machine's name")]

SUMMARY = ("id", "severity", "status", "host", "title")
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
RECORDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False)
DISRUPTS = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)


def build_server(path: Path) -> MCPServer:
    """A server whose whole state is the JSON file at `path`."""
    server = MCPServer("incidents", log_level="WARNING")
    lock = threading.Lock()

    def load() -> Desk:
        desk: Desk = json.loads(path.read_bytes())
        return desk

    @contextmanager
    def editing() -> Iterator[Desk]:
        # Parallel calls run on threads, and one must not overwrite another's change.
        with lock:
            desk = load()
            yield desk
            draft = path.with_suffix(".tmp")
            draft.write_text(json.dumps(desk, indent=2) + "\n")
            draft.replace(path)

    @server.tool(annotations=READS, structured_output=False)
    def list_incidents(
        status: Literal["open", "closed", "all"] = "open",
        severity: Literal["low", "medium", "high", "critical", "all"] = "all",
    ) -> str:
        """List security incidents: the numbered cases that analysts work on."""
        rows = [
            {key: row[key] for key in SUMMARY}
            for row in load()["incidents"]
            if status in ("all", row["status"]) and severity in ("all", row["severity"])
        ]
        return _compact(rows)

    @server.tool(annotations=READS, structured_output=False)
    def list_alerts(hostname: Hostname) -> str:
        """List the raw alerts that sensors raised on one machine, whether or not they led to an incident."""
        desk = load()
        name = _find_host(desk, hostname)["hostname"]
        return _compact([row for row in desk["alerts"] if row["host"] == name])

    @server.tool(annotations=READS, structured_output=False)
    def get_incident(incident_id: IncidentId) -> str:
        """Read one security incident in full, with its evidence."""
        return _compact(_find_incident(load(), incident_id))

    @server.tool(annotations=READS, structured_output=False)
    def get_host(hostname: Hostname) -> str:
        """Look up a machine's owner, operating system, IP address and whether it is isolated."""
        return _compact(_find_host(load(), hostname))

    @server.tool(annotations=RECORDS, structured_output=False)
    def close_incident(incident_id: IncidentId, resolution: Literal["fixed", "false_positive"]) -> str:
        """Close a security incident and record how it ended."""
        with editing() as desk:
            incident = _find_incident(desk, incident_id)
            if incident.get("resolution", resolution) != resolution:
                raise ToolError(f"That incident is already closed as {incident['resolution']}.")
            incident.update(status="closed", resolution=resolution)
        return _compact({key: incident[key] for key in ("id", "status", "resolution")})

    @server.tool(annotations=DISRUPTS, structured_output=False)
    def isolate_host(hostname: Hostname) -> str:
        """Cut a machine off from the network. This takes its services down and cannot be undone here."""
        with editing() as desk:
            host = _find_host(desk, hostname)
            host["isolated"] = True
        return _compact({key: host[key] for key in ("hostname", "isolated")})

    return server


def _find_incident(desk: Desk, incident_id: int) -> Row:
    for incident in desk["incidents"]:
        if incident["id"] == incident_id:
            return incident
    raise ToolError("No incident has that number. Find it with list_incidents.")


def _find_host(desk: Desk, hostname: str) -> Row:
    hosts = {host["hostname"].lower(): host for host in desk["hosts"]}
    wanted = hostname.strip().lower()
    if wanted not in hosts:
        near = difflib.get_close_matches(wanted, hosts)
        raise ToolError(f"No such host. {'Similar' if near else 'Known'} names: {', '.join(near or hosts)}.")
    return hosts[wanted]


def _compact(value: Row | list[Row]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
