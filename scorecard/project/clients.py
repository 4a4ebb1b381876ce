"""The servers in the config of an MCP client, such as Claude, Codex, Cursor, VS Code or Zed."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import json5

from scorecard import jsontext, limits
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dig, list_at, mapping_at
from scorecard.project.client_entries import is_enabled, translate
from scorecard.project.document import Document, YamlMapping, read_yaml
from scorecard.project.files import read_text, shown_path
from scorecard.project.tool_filters import read_filter
from scorecard.project.validate import validate
from scorecard.records import Server
from scorecard.records.overrides import ToolFilter

# Where clients keep their servers. `mcp` is last, because Gemini CLI and VS Code keep other things under it.
_SECTIONS = (
    ("mcpServers",),
    ("servers",),
    ("mcp_servers",),
    ("context_servers",),
    ("amp.mcpServers",),
    ("mcp", "mcpServers"),
    ("mcp", "servers"),
    ("settings", "mcp", "servers"),
    ("mcp",),
)


class ClientConfig(NamedTuple):
    """What a config says about its servers, by their names."""

    servers: dict[str, Server]  # those that are enabled
    places: dict[str, Place]
    filters: dict[str, ToolFilter]


def read_client_config(path: Path, named_at: Place | None = None, root: Path | None = None) -> ClientConfig:
    """`root` chooses among the projects of a config that has several."""
    text = read_text(path, named_at)
    config = read_yaml(path).value if path.suffix.lower() in (".yaml", ".yml") else _parse(text, path)
    entries = YamlMapping(_entries(config, shown_path(path), root or path.parent))
    entries.lines = {name: _line_of(name, text) for name in entries}
    document = Document(shown_path(path), entries)
    inputs = list_at(config, "inputs") or list_at(dig(config, "mcp"), "inputs")
    enabled = {name: entry for name, entry in entries.items() if name != "$schema" and is_enabled(entry)}
    return ClientConfig(
        {name: validate(Server, translate(entry, path, inputs), document, name) for name, entry in enabled.items()},
        {name: document.place(name) for name in enabled},
        {name: found for name, entry in entries.items() if (found := read_filter(entry))},
    )


def _entries(config: Any, file: str, root: Path) -> dict[str, Any]:
    section = next((found for keys in _SECTIONS if (found := dig(config, *keys)) is not None), None)
    if isinstance(section, list) and all(dig(entry, "name") for entry in section):
        section = {str(entry["name"]): entry for entry in section}
    if projects := mapping_at(config, "projects"):
        section = _with_projects(section if isinstance(section, dict) else {}, projects, root)
    elif section is None and isinstance(config, dict):  # A plugin's file is the bare mapping.
        section = config if any(dig(entry, "command") or dig(entry, "url") for entry in config.values()) else None
    if not isinstance(section, dict) and config != {}:
        keys = "'mcpServers', 'servers', 'mcp_servers', 'context_servers' or 'mcp'"
        raise BadInput(f"it has no mapping of servers under {keys}. Name a file that has.", Place(file))
    try:
        text = json.dumps(section or {}, ensure_ascii=False, default=str)  # TOML has dates.
        # JSON writes an emoji as two escapes, which a lenient parser leaves apart.
        entries: dict[str, Any] = jsontext.parse(jsontext.whole_characters(text))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"this is not usable JSON: {_problem(error)}. Correct it.", Place(file)) from None
    return entries


def _with_projects(shared: dict[str, Any], projects: dict[str, Any], root: Path) -> dict[str, Any]:
    """Adds the servers of the nearest project around `root` that has some, or else those of every project."""
    having = [folder for folder, project in projects.items() if mapping_at(project, "mcpServers")]
    around = sorted((folder for folder in projects if root.resolve().is_relative_to(folder)), key=len)
    nearest = [folder for folder in around if folder in having][-1:]
    # The servers of other projects are a last resort, because starting them could surprise.
    chosen = nearest or ([] if around and shared else having)
    servers = dict(shared)
    for folder in chosen:
        start = {"cwd": folder} if Path(folder).is_dir() else {}
        for name, entry in projects[folder]["mcpServers"].items():
            servers[name] = start | entry if isinstance(entry, dict) else entry
    disabled = [name for folder in (*around[-1:], *chosen) for name in list_at(projects[folder], "disabledMcpServers")]
    return {name: entry for name, entry in servers.items() if name not in disabled}


def _parse(text: str, path: Path) -> Any:
    file, is_toml = shown_path(path), path.suffix.lower() == ".toml"
    try:
        if is_toml:
            return tomllib.loads(text)
        with suppress(json.JSONDecodeError, KeyError):
            return json.loads(text, object_pairs_hook=_without_duplicates)
        if len(text) > limits.CLIENT_CONFIG_BYTES:
            size = f"{limits.CLIENT_CONFIG_BYTES // 1024} KB"
            raise ValueError(f"it is not plain JSON, and is larger than the limit of {size} for JSON with comments")
        return json5.loads(text, allow_duplicate_keys=False)
    except (ValueError, RecursionError) as error:
        line = re.search(r"^<string>:(\d+) |\(at line (\d+)", problem := _problem(error))
        place = Place(file, int(line[1] or line[2]) if line else 1)
        problem = re.sub(r"^<string>:\d+ ", "", problem)
        raise BadInput(f"this is not usable {'TOML' if is_toml else 'JSON'}: {problem}. Correct it.", place) from None


def _problem(error: Exception) -> str:
    return f"it nests deeper than {limits.NESTING} levels" if isinstance(error, RecursionError) else str(error)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise KeyError  # The lenient parser then names the key.
    return mapping


def _line_of(name: str, text: str) -> int:
    name = re.escape(name)
    found = re.search(rf"""^(?:[^/\n]*["']{name}["']\s*:|\[\w+\.["']?{name}["']?\])""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
