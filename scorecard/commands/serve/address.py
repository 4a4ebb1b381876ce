"""Where `serve --http` listens, and the token that it asks for."""

import os
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from scorecard.errors import BadInput

_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def name(self) -> str:
        """What a client calls the host."""
        return socket.gethostname() if self.host in _EVERY_ADDRESS else self.host

    @property
    def url(self) -> str:
        return f"http://{f'[{self.name}]' if ':' in self.name else self.name}:{self.port}/mcp"


def read_address(text: str, token_env: str | None) -> Address:
    try:
        parts = urlsplit(f"//{text.strip()}" if ":" in text else f"//:{text.strip()}")
        port = None if parts.path or parts.username else parts.port
    except ValueError:
        port = None
    if port is None:
        raise BadInput(f"--http takes a port or HOST:PORT, such as 8931 or 0.0.0.0:8931, and not '{text}'.")
    address = Address(parts.hostname or "127.0.0.1", port)
    if not (address.is_loopback or token_env):
        remedy = "Put a secret in a variable, and name that variable with --token-env."
        raise BadInput(f"on {address.host}, other machines could call the tools. {remedy}")
    return address


def read_host(text: str) -> str:
    """The host in a value of --allow-host, which people also write with a scheme or a port."""
    try:
        host = urlsplit(text if "//" in text else f"//{text}").hostname
    except ValueError:
        host = None
    if not host or "*" in host:
        raise BadInput(f"--allow-host takes one host's name, such as tools.example.com, and not '{text}'.")
    return host


def read_token(variable: str) -> str:
    """The messages do not repeat `variable`, in case it is the token itself."""
    if not (token := os.environ.get(variable, "").strip()):
        raise BadInput("the variable that --token-env names is not set, or is empty. Give its name, without a $.")
    if not (token.isascii() and token.isprintable()):
        raise BadInput("the token has a character that no HTTP header can hold. Use letters, digits and punctuation.")
    return token
