"""The form that each client wants for a server's entry, as that client's documentation gives it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scorecard.project.write import block_yaml


@dataclass(frozen=True)
class Entry:
    """How a client reaches `serve`: by a command or at a URL."""

    name: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    variables: Sequence[str] = ()  # Their values may be secret, so only their names are written.
    url: str | None = None
    token: str | None = None  # the name of its variable


@dataclass(frozen=True)
class ClientFormat:
    write: Callable[[Entry], str]
    file: str  # where the entry goes
    prompt: str  # where a system prompt goes
    on_variables: str  # what the user has to do about those of an entry, which stand in for {}
    on_token: str


def _fields(entry: Entry, variable: str | None, token: str) -> dict[str, Any]:
    """`variable` and `token` are the client's spellings of a reference to a variable, whose name stands in for %s."""
    if entry.url:
        return {"url": entry.url} | ({"headers": _bearer(token % entry.token)} if entry.token else {})
    env = {**entry.env, **{name: variable % name for name in entry.variables if variable}}
    return {"command": entry.command[0], "args": list(entry.command[1:])} | ({"env": env} if env else {})


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def _mcp_servers(entry: Entry, fields: dict[str, Any]) -> str:
    return json.dumps({"mcpServers": {entry.name: fields}}, indent=2)


def _claude(entry: Entry) -> str:
    """Claude Desktop fills in no variables, and Claude Code passes on its own, so the entry refers to none."""
    return _mcp_servers(entry, ({"type": "http"} if entry.url else {}) | _fields(entry, None, "${%s}"))


def _cursor(entry: Entry) -> str:
    return _mcp_servers(entry, ({} if entry.url else {"type": "stdio"}) | _fields(entry, "${env:%s}", "${env:%s}"))


def _lmstudio(entry: Entry) -> str:
    return _mcp_servers(entry, _fields(entry, None, "<%s>"))


def _vscode(entry: Entry) -> str:
    fields = {"type": "http" if entry.url else "stdio"} | _fields(entry, "${input:%s}", "${input:%s}")
    names = [entry.token] if entry.token else entry.variables
    inputs = [{"type": "promptString", "id": name, "description": name, "password": True} for name in names]
    return json.dumps({"servers": {entry.name: fields}} | ({"inputs": inputs} if inputs else {}), indent=2)


def _goose(entry: Entry) -> str:
    fields: dict[str, Any] = {"name": entry.name, "enabled": True, "timeout": 300}
    if entry.url:
        fields |= {"type": "streamable_http", "uri": entry.url}
        fields |= {"headers": _bearer(f"${{{entry.token}}}"), "env_keys": [entry.token]} if entry.token else {}
    else:
        fields |= {"type": "stdio", "cmd": entry.command[0], "args": list(entry.command[1:])}
        fields |= {"envs": dict(entry.env), "env_keys": list(entry.variables)}
    return block_yaml({"extensions": {entry.name: fields}}).rstrip()


_ADD = "A client passes on few variables, so add these to the entry's 'env': {}."
_ASKS = "VS Code will ask for {}."
_EXPORT = "Export {} before you start the client."

FORMATS = {
    "claude": ClientFormat(
        _claude,
        "Claude Code's .mcp.json or, if it has no 'url', Claude Desktop's claude_desktop_config.json",
        "CLAUDE.md, or the instructions of a project in Claude Desktop",
        _ADD,
        _EXPORT,
    ),
    "vscode": ClientFormat(_vscode, ".vscode/mcp.json", ".github/copilot-instructions.md", _ASKS, _ASKS),
    "cursor": ClientFormat(_cursor, ".cursor/mcp.json or ~/.cursor/mcp.json", "AGENTS.md", _EXPORT, _EXPORT),
    "lmstudio": ClientFormat(
        _lmstudio,
        "mcp.json, under Program > Install > Edit mcp.json",
        "the chat's System Prompt",
        _ADD,
        "Put the token in place of <{}>.",
    ),
    "goose": ClientFormat(_goose, "~/.config/goose/config.yaml", ".goosehints", _EXPORT, _EXPORT),
}
