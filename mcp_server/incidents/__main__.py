"""Serves the desk in $INCIDENTS_DIR over stdio."""

import os
import sys
from pathlib import Path

from mcp_server.incidents.server import build_server

folder = os.environ.get("INCIDENTS_DIR")
if not folder or not (desk := Path(folder).expanduser() / "desk.json").is_file():
    sys.exit("Set INCIDENTS_DIR to a folder with a desk.json, such as a copy of mcp_server/incidents/fixture.")
build_server(desk).run()
