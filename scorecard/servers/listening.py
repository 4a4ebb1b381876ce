"""What `serve --http` and `record` share in listening on HTTP. It does not import mcp."""

import os
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from scorecard.errors import BadInput

# A web page cannot make any of these names its own. A container knows its host by one of the last two.
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1", "host.docker.internal", "host.containers.internal")


def bind(host: str, port: int, remedy: str) -> socket.socket:
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        why = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else "there is no such host"
        raise BadInput(f"cannot listen on {host}, port {port}: {why}. {remedy}") from None
    # Without this, each part of an answer may wait 40 ms for the client to acknowledge the one before.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def plain_http(app: ASGIApp, **options: Any) -> uvicorn.Config:
    """There is no access log, because a request's address may hold a key."""
    return uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False, **options)
