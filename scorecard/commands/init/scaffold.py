"""The files of a new project, from the templates."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from scorecard.commands.init.editor_schemas import render_schemas
from scorecard.commands.init.source import PLACEHOLDER, action_address
from scorecard.project.write import inline_yaml
from scorecard.store.git import repository_of

Outcome = Literal["created", "extended", "kept"]  # what happened to a file

TEMPLATES = Path(__file__).with_name("templates")
AGENT_SKILL = TEMPLATES / "write-scorecard-tasks" / "SKILL.md"
# Words of a command, package or host that say nothing about which server it is.
_FILLER = re.compile(r"mcp|server|main|index|cli|app|api|src|dist|build|www|py|[mc]?js|ts|jar|exe|latest")
_LAUNCHERS = re.compile(r"uvx?|np[xm]|pnpm|bunx?|deno|node|tsx|python[\d.]*|pipx|docker|podman|java|env|run|exec|dlx")
_VALUED = {"--from", "--with", "--python", "--directory", "--project", "-p", "-e", "--env", "-v", "--mount", "--name"}


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["yaml"] = inline_yaml
    return environment.get_template(f"{template}.jinja").render(values)


def fixed_files(root: Path) -> dict[Path, str]:
    """The schemas, beside the settings, and the workflows, at the top of the repository."""
    home = (repository_of(root) or root) / ".github" / "workflows"
    workflows = {home / file.name: _workflow(file) for file in sorted((TEMPLATES / "workflows").iterdir())}
    return {root / ".scorecard" / name: text for name, text in render_schemas().items()} | workflows


def add_agent_skill(skills: Path) -> dict[Path, Outcome]:
    """Copies the skill for coding agents into a folder of skills, and says what happened to its file."""
    path = skills.expanduser().absolute() / AGENT_SKILL.relative_to(TEMPLATES)
    return {path: create(path, AGENT_SKILL.read_text("utf-8"))}


def _workflow(template: Path) -> str:
    text, address = template.read_text("utf-8"), action_address()
    return re.sub(r" *# A placeholder.*\n", "", text).replace(PLACEHOLDER, address) if address else text


def create(path: Path, text: str) -> Outcome:
    """Creates the file, unless something of that name exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except FileExistsError:
        return "kept"
    return "created"


def ignore_summaries(path: Path, results: str) -> Outcome:
    """Appends the rule to a .gitignore that lacks it."""
    rule = f"/{Path(results).as_posix()}/*.json".encode()
    existed = path.exists()
    content = path.read_bytes() if existed else b""
    if {rule, rule[1:]} & {line.strip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()}:
        return "kept"
    end = b"\r\n" if b"\r\n" in content else b"\n"
    gap = end if content and not content.endswith(b"\n") else b""
    with path.open("ab") as file:
        file.write(gap + b"# Summaries are derived from the journals, which belong in git." + end + rule + end)
    return "extended" if existed else "created"


def name_of_command(command: Sequence[str]) -> str:
    """`uvx mcp-server-time@1.2` gives `time`, and `python notes/server.py` gives `notes`."""
    for before, word in pairwise(["", *command]):
        if word.startswith("-") or before in _VALUED or _LAUNCHERS.fullmatch(Path(word).name):
            continue
        if re.search(r"^\w+=[^=]|\$\{|://|\s", word):
            continue
        parts = re.split(r"[/\\]", re.split(r"(?<=\w)(?:@|[=<>~]=|:(?!\\))", word)[0])
        return next(filter(None, map(_name_in, reversed(parts[-3:]))), "server")
    return "server"


def name_of_url(url: str) -> str:
    """`https://mcp.example.com/sse` gives `example`."""
    labels = (urlsplit(url).hostname or "").split(".")
    return (_name_in(labels[-2]) if len(labels) > 1 and not labels[-1].isdigit() else "") or "server"


def _name_in(text: str) -> str:
    name = "-".join(word for word in re.findall(r"[a-z0-9]+", text.lower()) if not _FILLER.fullmatch(word))
    return "" if name == "all" else name[:40]
