"""Settings for the MCP servers that tests start."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.projects import wait_until

VAULT = str(Path(__file__).with_name("vault.py"))


def vault(*, sdk=False, **settings):
    args = [VAULT, "stdio"] if sdk else [VAULT]
    return {"command": sys.executable, "args": args, "env": {"VAULT_DIR": "${TRIAL_DIR}"}, **settings}


@contextmanager
def vault_over(transport):
    """Serves the vault on loopback, and yields its address."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, VAULT, transport, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(listening)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def wayward(*pages, settings=None, **plan):
    script = str(Path(__file__).with_name("wayward.py"))
    return {"command": sys.executable, "args": [script, json.dumps({"pages": pages, **plan})], **(settings or {})}
