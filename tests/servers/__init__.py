"""Settings for the MCP servers that tests start."""

import json
import sys
from pathlib import Path

VAULT = str(Path(__file__).with_name("vault.py"))


def vault(**settings):
    return {"command": sys.executable, "args": [VAULT], "env": {"VAULT_DIR": "${TRIAL_DIR}"}, **settings}


def wayward(*pages, settings=None, **plan):
    script = str(Path(__file__).with_name("wayward.py"))
    return {"command": sys.executable, "args": [script, json.dumps({"pages": pages, **plan})], **(settings or {})}
