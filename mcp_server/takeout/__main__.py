"""Serves the chats under $TAKEOUT_DIR over stdio."""

import os
import sys
from pathlib import Path

from mcp_server.takeout.server import build_server

folder = os.environ.get("TAKEOUT_DIR")
if not folder or not Path(folder).expanduser().is_dir():
    sys.exit("Set TAKEOUT_DIR to an existing folder, with your downloads in its exports/ folder.")
build_server(Path(folder).expanduser()).run()
