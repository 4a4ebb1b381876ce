"""The servers in a config of Claude, Cursor, VS Code or Gemini CLI."""

import re
from pathlib import Path
from typing import Any

import json5

from scorecard import jsontext, limits
from scorecard.errors import BadInput, Place
from scorecard.project.document import Document, YamlMapping
from scorecard.project.files import read_text, shown_path
from scorecard.project.validate import validate
from scorecard.records import Server

_KEYS = {"httpUrl": "url", "serverUrl": "url", "envFile": "env_file"} | {
    key: key for key in ("command", "args", "env", "cwd", "url", "headers")
}


def read_client_config(path: Path, named_at: Place | None = None) -> dict[str, tuple[Server, Place]]:
    """Each enabled server and its line. Keys that only a client uses are passed over."""
    file, text = shown_path(path), read_text(path, named_at, limits.CLIENT_CONFIG_BYTES)
    config = _parse(text, file)
    # VS Code's settings keep their servers under `mcp`, but Gemini CLI uses that key for other settings.
    inner = config.get("mcp", config) if isinstance(config, dict) and "mcpServers" not in config else config
    entries = inner.get("mcpServers", inner.get("servers", inner)) if isinstance(inner, dict) else None
    if not isinstance(inner, dict) or not isinstance(entries, dict):
        raise BadInput("expected an object with 'mcpServers' or 'servers'.", Place(file))
    workspace = path.parent.parent if path.parent.name in (".vscode", ".cursor", ".gemini") else path.parent
    inputs = inner["inputs"] if isinstance(inner.get("inputs"), list) else []
    defaults = {str(entry.get("id")): entry.get("default") for entry in inputs if isinstance(entry, dict)}

    located = YamlMapping(entries)
    located.lines = {name: _line_of(name, text) for name in entries}
    document = Document(file, located)
    servers = {}
    for name, entry in entries.items():
        if name == "$schema" or (isinstance(entry, dict) and (entry.get("disabled") or entry.get("enabled") is False)):
            continue
        ours = jsontext.map_strings(
            _translate(entry), lambda s: _our_variables(s, workspace, defaults, path.parent.name)
        )
        servers[name] = validate(Server, ours, document, name), document.place(name)
    return servers


def _parse(text: str, file: str) -> Any:

    try:
        config = json5.loads(text, allow_duplicate_keys=False)
        jsontext.check(config)
    except (ValueError, RecursionError) as error:
        problem = f"it nests deeper than {limits.NESTING} levels" if isinstance(error, RecursionError) else str(error)
        line, _, rest = problem.removeprefix("<string>:").partition(" ")
        place, problem = (Place(file, int(line)), rest) if line.isdigit() else (Place(file), problem)
        raise BadInput(f"this is not usable JSON: {problem}. Correct it.", place) from None
    return config


def _translate(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    ours = {_KEYS[key]: value for key, value in entry.items() if key in _KEYS}
    kind = "http" if "httpUrl" in entry else str(entry.get("type", entry.get("transport"))).lower()
    return ours | ({"type": kind} if kind in ("http", "sse") else {})


def _our_variables(text: str, workspace: Path, defaults: dict[str, Any], client: str) -> str:
    """Rewrites the editors' variables. A prompted `${input:id}` is read from the variable of that name."""

    def prompted(found: re.Match[str]) -> str:
        name, default = re.sub(r"\W|^(?=\d)", "_", found[1], flags=re.ASCII), defaults.get(found[1])
        return f"${{{name}}}" if default is None else f"${{{name}:-{default}}}"

    text = re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text) if client == ".gemini" else text
    text = re.sub(r"\$\{input:([^}]+)\}", prompted, text).replace("${env:", "${")
    for name, value in (
        ("workspaceFolder", str(workspace)),
        ("workspaceFolderBasename", workspace.name),
        ("CLAUDE_PLUGIN_ROOT", str(workspace)),
        ("userHome", str(Path.home())),
        ("pathSeparator", "/"),
    ):
        text = text.replace(f"${{{name}}}", value)
    return text


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"""^[^/\n]*["']{re.escape(name)}["']\s*:""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
