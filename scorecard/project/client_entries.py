"""Translates one server of a client's config into our keys and our variables."""

import re
from pathlib import Path
from typing import Any

from scorecard.jsontext import list_at, map_strings, mapping_at

_KEYS = {
    **{key: key for key in ("command", "args", "env", "cwd", "url", "headers")},
    **dict.fromkeys(("httpUrl", "serverUrl"), "url"),
    "envFile": "env_file",
    "environment": "env",
    "http_headers": "headers",
    "startup_timeout_sec": "timeout",
}
_CLIENT_FOLDERS = (".vscode", ".cursor", ".gemini")


def is_enabled(entry: Any) -> bool:
    """An entry with nothing but `settings` or `enabled` adjusts a server that an extension or another file defines."""
    if not isinstance(entry, dict):
        return entry is not None
    adjusts = entry and entry.keys() <= {"settings", "source", "enabled", "remote"}
    return not (entry.get("disabled") or entry.get("enabled") is False or adjusts)


def translate(entry: Any, config: Path, inputs: list[Any]) -> Any:
    """Keys that only a client uses are passed over. `inputs` are the values that VS Code would prompt for."""
    if not isinstance(entry, dict):
        return entry
    entry = entry | mapping_at(entry, "transport")
    if nested := mapping_at(entry, "command"):  # Zed's older form
        entry = entry | nested | {"command": nested.get("path")}
    if words := list_at(entry, "command"):  # opencode
        entry = entry | {"command": words[0], "args": [*words[1:], *list_at(entry, "args")]}
    ours = {_KEYS[key]: value for key, value in entry.items() if key in _KEYS and not _is_blank(value)}
    kind = "http" if entry.get("httpUrl") else str(entry.get("type", entry.get("transport"))).lower()
    if "command" in ours and "url" in ours and kind != "none":
        del ours["url" if kind in ("stdio", "local") else "command"]
    for key, passed in _from_environment(entry).items():
        if passed:
            ours[key] = passed | mapping_at(ours, key)
    ours |= {"type": kind} if kind in ("http", "sse") else {}
    return map_strings(ours, lambda text: _our_variables(text, config, inputs))


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [])


def _from_environment(entry: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Codex names the variables whose values it passes on."""
    headers = {header: f"${{{name}:-}}" for header, name in mapping_at(entry, "env_http_headers").items()}
    if name := entry.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{{name}}}"
    return {"headers": headers, "env": {n: f"${{{n}:-}}" for n in list_at(entry, "env_vars") if isinstance(n, str)}}


def _our_variables(text: str, config: Path, inputs: list[Any]) -> str:
    """Rewrites the editors' variables. A prompted `${input:id}` is read from the variable of that name."""
    workspace = config.parent.parent if config.parent.name in _CLIENT_FOLDERS else config.parent
    defaults = {str(entry.get("id")): entry.get("default") for entry in inputs if isinstance(entry, dict)}

    def prompted(found: re.Match[str]) -> str:
        name, default = re.sub(r"\W|^(?=\d)", "_", found[1], flags=re.ASCII), defaults.get(found[1])
        return f"${{{name}}}" if default is None else f"${{{name}:-{default}}}"

    def from_file(found: re.Match[str]) -> str:
        file = config.parent / Path(found[1]).expanduser()
        return file.read_text("utf-8-sig", "replace").strip() if file.is_file() else found[0]

    text = re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text) if config.parent.name == ".gemini" else text
    text = re.sub(r"\$?\{env:", "${", re.sub(r"\$\{input:([^}]+)\}", prompted, text))
    text = re.sub(r"\{file:([^}]+)\}", from_file, text) if config.stem.startswith("opencode") else text
    for name, value in (
        ("workspaceFolder", str(workspace)),
        ("workspaceFolderBasename", workspace.name),
        ("CLAUDE_PLUGIN_ROOT", str(workspace)),
        ("userHome", str(Path.home())),
        ("pathSeparator", "/"),
    ):
        text = text.replace(f"${{{name}}}", value)
    return text
