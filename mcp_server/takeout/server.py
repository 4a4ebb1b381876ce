"""The takeout tools. Models read the docstrings and field descriptions, so editing one changes scores."""

import difflib
import re
import threading
from datetime import date
from pathlib import Path
from typing import Annotated, get_args

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from mcp_server.takeout.archive import load_sessions, store_sessions
from mcp_server.takeout.exports import read_exports
from mcp_server.takeout.search import find_sessions
from mcp_server.takeout.session import Session, Vendor

PAGE_CHARS = 6000
SYNC_LINES = 5
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
IMPORTS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False)

# Not an enum, which would make `Gemini` invalid.
VendorName = Annotated[str, Field(description="chatgpt, claude, gemini or all")]
Limit = Annotated[int, Field(ge=1, description="Most chats to return")]


def build_server(root: Path) -> MCPServer:
    """A server that imports `root/exports` into `root/result` and answers from the latter."""
    server = MCPServer("takeout", log_level="WARNING")
    exports, result = root / "exports", root / "result"
    syncing = threading.Lock()

    @server.tool(annotations=READS, structured_output=False)
    def list_sessions(
        vendor: VendorName = "all",
        since: Annotated[str, Field(description="First day, YYYY-MM-DD")] = "",
        until: Annotated[str, Field(description="Last day, YYYY-MM-DD")] = "",
        limit: Limit = 10,
    ) -> str:
        """List the user's saved AI chats by date, newest first. Gives ids and titles."""
        first, last = _parse_day("since", since) or date.min, _parse_day("until", until) or date.max
        if first > last:
            raise ToolError(f"since ({first}) is after until ({last}). Swap them.")
        sessions = [s for s in _of_vendor(load_sessions(result), vendor) if first <= s.started.date() <= last]
        return _first_lines([s.heading for s in sessions], limit) or "No chats match those filters."

    @server.tool(annotations=READS, structured_output=False)
    def search_sessions(
        query: Annotated[str, Field(description="Keywords to look for")],
        vendor: VendorName = "all",
        limit: Limit = 5,
    ) -> str:
        """Search the user's saved AI chats by topic. Gives ids and short previews, best match first."""
        if not query.strip():
            raise ToolError("query is empty. Give keywords, or browse with list_sessions.")
        hits = find_sessions(_of_vendor(load_sessions(result), vendor), query)
        lines = [f"{hit.session.heading} | {hit.preview}" for hit in hits]
        return _first_lines(lines, limit) or "No chats match. Try other keywords."

    @server.tool(annotations=READS, structured_output=False)
    def get_session(
        session_id: Annotated[str, Field(description="The chat's id, from a list or search")],
        page: Annotated[int, Field(ge=1, description="Page of a long chat")] = 1,
    ) -> str:
        """Read one saved AI chat in full."""
        sessions = {session.id: session for session in load_sessions(result)}
        wanted = session_id.strip().lower()
        if wanted not in sessions:
            near = ", ".join(difflib.get_close_matches(wanted, sessions))
            advice = f"Similar ids: {near}." if near else "Find the id with search_sessions."
            raise ToolError(f"No chat has that id. {advice}")
        return _page(sessions[wanted], page)

    @server.tool(annotations=IMPORTS, structured_output=False)
    def sync_takeout() -> str:
        """Import newly downloaded ChatGPT, Claude and Gemini exports. Use only when asked to import."""
        if not exports.is_dir():
            raise ToolError("There is no exports folder. Ask the user to put their downloads in exports/.")
        problems: list[str] = []
        with syncing:
            changes = store_sessions(result, read_exports(exports, problems.append))
        lines = [f"{len(changes.added)} added, {len(changes.updated)} updated, {changes.unchanged} unchanged."]
        for label, entries in (
            ("added", [session.heading for session in changes.added]),
            ("updated", [session.heading for session in changes.updated]),
            ("problem", problems),
        ):
            if entries:
                lines.append(_first_lines([f"{label}: {entry}" for entry in entries], SYNC_LINES))
        return "\n".join(lines)

    return server


def _of_vendor(sessions: list[Session], vendor: str) -> list[Session]:
    name = vendor.strip().lower() or "all"
    if name != "all" and name not in get_args(Vendor):
        raise ToolError("Unknown vendor. Use chatgpt, claude, gemini or all.")
    return [session for session in sessions if name in ("all", session.vendor)]


def _parse_day(name: str, text: str) -> date | None:
    """A year-first date, with or without a time after it; None when blank."""
    if not text.strip():
        return None
    found = re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text.strip())
    try:
        return date(*map(int, found.groups())) if found else date.fromisoformat(text.strip())
    except ValueError:
        raise ToolError(f"{name} must be a real date, written YYYY-MM-DD.") from None


def _first_lines(lines: list[str], limit: int) -> str:
    rest = [f"({len(lines) - limit} more not shown)"] if len(lines) > limit else []
    return "\n".join(lines[:limit] + rest)


def _page(session: Session, page: int) -> str:
    text = "\n".join(f"{message.role}: {message.text}" for message in session.messages)
    pages = [text[start : start + PAGE_CHARS] for start in range(0, len(text), PAGE_CHARS)]
    if page > len(pages):
        raise ToolError(f"This chat ends at page {len(pages)}.")
    footer = f"\n(page {page} of {len(pages)})" if len(pages) > 1 else ""
    return f"{session.heading}\n{pages[page - 1]}{footer}"
