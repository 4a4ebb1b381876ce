"""A small MCP server whose notes are the files of a folder. A note can be searched for, listed, read and written."""

import json
import os
import sys
from pathlib import Path

from tests.adapter import library

FOLDER = Path(sys.argv[-1])
TOOLS = [
    library.tool("search", "query", limit={"type": "integer"}, shelf={"type": "string"}),
    library.tool("names"),
    library.tool("read", "id"),
    library.tool("write", "id", "text", read_only=False),
    *([library.tool("create", "id", read_only=False)] if "CREATES" in os.environ else []),
    library.tool("about") | {"description": "All about it. " * 2000 * ("WORDY" in os.environ)},
]
if "UNMARKED" in os.environ:
    TOOLS = [tool | {"annotations": {}} for tool in TOOLS]


def text_of(name, arguments):
    notes = {path.name: path.read_text() for path in sorted(FOLDER.iterdir())}
    match name:
        case "search":
            return (
                "\n".join(f"{id} | {text[:12]}" for id, text in notes.items() if arguments["query"] in text) or "None"
            )
        case "names":
            return json.dumps({"notes": [{"id": id} for id in notes]})
        case "read":
            return notes[arguments["id"]]
        case "write" | "create":
            (FOLDER / arguments["id"]).write_text(arguments.get("text", ""))
    return "Done."


if __name__ == "__main__":
    library.serve(TOOLS, text_of)
