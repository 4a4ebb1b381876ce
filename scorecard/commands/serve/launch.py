"""Prepares a server for serving: its variables, its folder, and a mark that keeps `serve` from serving itself."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from scorecard.errors import BadInput
from scorecard.jsontext import hash_of, map_strings, strings
from scorecard.records import Project, Server
from scorecard.records.fields import VARIABLE
from scorecard.run.launch import require_override_variables, resolve
from scorecard.secrets import Secrets
from scorecard.servers.transports import ALWAYS_PASSED

SERVING = "SCORECARD_SERVING"  # holds a mark for each server that a `serve` above this process has started
PROGRAMS = "SCORECARD_PATH"  # holds folders to search before the client's PATH
# With one of these words, a launcher such as uv, npm or cargo looks for its project in the current folder.
_LAUNCHING = frozenset({"run", "exec", "start", "compose", "make"})


def prepare(project: Project, name: str) -> tuple[Server, Secrets]:
    """Starts nothing yet. Raises BadInput for a server that could never start."""
    marks, mark = os.environ.get(SERVING, "").split(), hash_of([str(project.config.resolve()), name])
    if mark in marks:
        remedy = f"Write out the real server under 'servers' in {project.config.name}."
        raise BadInput(f"'{name}' is this very command, which would never end. {remedy}", project.server_places[name])
    require_override_variables(project, name)
    server, secrets = resolve(project, name)
    return server.model_copy(update={"env": server.env | {SERVING: " ".join([*marks, mark])}}), secrets


def variables_named(project: Project, servers: Iterable[str]) -> list[str]:
    """Those that a client has to give these servers. One with a default counts if it is set, since it is then used."""
    written = [[project.settings.servers[s].reach, [*project.overrides_of(s).sent_values.values()]] for s in servers]
    found = (match for text in strings(map_strings(written, str)) for match in VARIABLE.finditer(text))
    names = (match[1] for match in found if match[2] is None or os.environ.get(match[1]))
    return [name for name in dict.fromkeys(names) if name not in {"TRIAL_DIR", *ALWAYS_PASSED}]


def variables_for(project: Project, name: str, servers: Iterable[str]) -> dict[str, str]:
    """The client's variables. Joined servers share one entry, and none may get a key that is meant for another."""
    foreign = {*variables_named(project, servers)} - {*variables_named(project, [name])}
    return {variable: value for variable, value in os.environ.items() if variable not in foreign}


def as_the_client_would(server: Server, root: Path, variables: dict[str, str]) -> Server:
    """Gives a server these variables, and the folder that the client gave this process."""
    if server.command is None:
        return server
    if not server.cwd and not root.samefile("."):
        env = {name: _anchored(value, root) for name, value in server.env.items()}
        args = tuple(_anchored(argument, root) for argument in server.args)
        command = _anchored(server.command, root) if _has(root, server.command) and "/" in server.command else None
        moved = server.model_copy(update={"command": command or server.command, "args": args, "env": env})
        if not _leans_on(root, moved):
            server = moved.model_copy(update={"cwd": str(Path.cwd())})
    path = os.pathsep.join(filter(None, [os.environ.get(PROGRAMS), os.environ.get("PATH", os.defpath)]))
    return server.model_copy(update={"env": variables | {"PATH": path} | server.env})


def _anchored(text: str, root: Path) -> str:
    """A path in the settings is relative to the project. A plain word is left alone, since it may be no path."""
    option, equals, value = text.partition("=") if text.startswith("-") else ("", "", text)
    is_path = re.match(r"\.\.?(?:[/\\]|$)", value) or (re.search(r"[./\\]", value) and _has(root, value))
    return f"{option}{equals}{root.absolute() / value}" if is_path else text


def _leans_on(root: Path, server: Server) -> bool:
    """Whether the server may need the project's folder to start: for a module, a launcher or a path in disguise."""
    command = server.command or ""
    program, *rest = [command] if os.path.isfile(command) else command.split() or [""]  # noqa: PTH113
    if Path(program).stem in ("npx", "bunx") and _has(root, "node_modules"):
        return True
    if _LAUNCHING & {program, *rest, *server.args} or ("/" in program and _has(root, program)):
        return True
    texts = (text for text in (*rest, *server.args, *server.env.values()) if not Path(text).is_absolute())
    words = [word for text in texts if str(root) not in text for word in re.split(r":///|[\s=:,;]", text)]
    modules = [word.partition(".")[0] for word in words]
    return any(_has(root, name) for name in (*words, *modules, *(f"{module}.py" for module in modules)))


def _has(root: Path, path: str) -> bool:
    """Whether the path is relative, and begins with something that the project holds."""
    first = re.split(r"[/\\]", path)[0]
    return bool(first) and not Path(path).is_absolute() and os.path.exists(root / first)  # noqa: PTH110
