"""Starts a project. Nothing is written until the servers and the endpoint have answered."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scorecard.backends.engines.native import entries, get
from scorecard.backends.machines import Address, find_address
from scorecard.commands.console import say
from scorecard.commands.init import scaffold
from scorecard.commands.init.redact import Redactor
from scorecard.commands.init.starters import STARTER_HEADER, TRIGGERS_HEADER, starter_tasks, starter_triggers
from scorecard.errors import BadInput
from scorecard.jsontext import dig
from scorecard.lint.tools import lint_registry
from scorecard.plan import Plan
from scorecard.project.clients import ClientConfig, read_client_config
from scorecard.project.load import load_project
from scorecard.project.skill_folder import SkillFolder
from scorecard.project.tool_filters import filtered_out
from scorecard.project.variables import expand
from scorecard.project.write import folder_for, render_tasks
from scorecard.records import Listing, Model, Project, Server, Settings
from scorecard.records.overrides import Overrides, as_overrides
from scorecard.records.settings import check_column_name
from scorecard.run.access import Access
from scorecard.secrets import Secrets
from scorecard.store.git import repository_of

_NO_CHAT = re.compile(r"embed|rerank|minilm|\b(bge|e5|gte|bert|whisper|tts|dall-e)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Start:
    """What `initialise` did."""

    project: Project
    listings: Mapping[str, Listing]
    files: Mapping[Path, scaffold.Outcome]
    variables: Sequence[str]  # the variables that stand in for secrets

    def overflowing(self) -> list[str]:
        """The columns whose tools alone fill the window of an embedded model."""
        windows = {model.tag: model.local.context for model in self.project.contenders if model.local}
        return [
            name
            for name, registry in Plan(self.project, self.listings).registries.items()
            if any(finding.code == "window_overflow" for finding in lint_registry(registry, windows))
        ]


async def initialise(
    config: Path, target: Sequence[str], client: Path | None, base_url: str | None, skills: Path | None = None
) -> Start:
    """`target` is a command or a URL. Where `config` exists, its servers are used and missing files are added."""
    root, redactor = config.parent, Redactor()
    files: dict[Path, str] = {}
    if not root.is_dir():
        raise BadInput(f"there is no folder {root}. Create it first.")
    if config.exists():
        project, files[config] = load_project(config), ""
    else:
        found, written = _from_client(config, client) if client else _from_target(target, redactor)
        servers, filters = found.servers, found.filters
        project = Project(config=config, settings=Settings(servers=servers), models=(), tasks=(), filters=filters)
        folder, triggers = _from_skills(config, skills, servers) if skills else (None, {})
        files = {config: scaffold.render("scorecard.yaml", servers=written, skills=folder), **triggers}
    # A server may repeat a secret in its descriptions, which starter tasks quote, or in an error.
    given = Redactor()
    for name, server in project.settings.servers.items():
        given.arguments([*server.args, server.url or ""], name)

    models = root / project.settings.models
    rows = await _served(base_url, redactor) if base_url and not models.exists() else []
    files[models] = scaffold.render("models.yaml", rows=rows)
    listings = await Access(project, say, withheld=given.withheld.values()).list_servers(project.settings.servers)
    if not config.exists() and listings and all(listing.error for listing in listings.values()):
        errors = {name: str(listing.error_to_show).rstrip(".") for name, listing in listings.items()}
        problems = " ".join(f"Server '{name}' could not be listed: {error}." for name, error in errors.items())
        raise BadInput(f"{problems} Nothing was written. Check that it starts; if it needs variables, use --from.")
    if not config.exists() and (hidden := _filters_as_overrides(project, listings)):
        project = replace(project, overrides=hidden)
        files[config] += scaffold.render(
            "overrides.yaml", hidden={name: entries.tools for name, entries in hidden.items()}
        )
    if "tasks" not in project.settings.model_fields_set:  # The user's own patterns might not find the starter tasks.
        files |= _task_files(project, listings)
    files |= scaffold.fixed_files(root)

    outcomes = {path: scaffold.create(path, text) for path, text in files.items()}
    outcomes[root / ".gitignore"] = scaffold.ignore_summaries(root / ".gitignore", project.settings.results)
    return Start(load_project(config), listings, outcomes, list(redactor.withheld))


def _from_target(target: Sequence[str], redactor: Redactor) -> tuple[ClientConfig, dict[str, Any]]:
    """A config with the server and its secrets, for listing it, and its keys with variables in their place."""
    if not target:
        return ClientConfig({}, {}, {}), {}
    first, *args = target
    keys: dict[str, Any]
    if re.match(r"https?://", first, re.IGNORECASE):
        if args:
            raise BadInput("a URL takes no arguments. For a server that needs headers, use --from.")
        try:
            name = scaffold.name_of_url(first)
        except ValueError:
            raise BadInput("that is not a web address. Write it like https://example.com/mcp.") from None
        server, keys = Server(url=first), {"url": redactor.url(first, name)}
    else:
        if not first.strip() or "=" in first or (" " in first and not Path(first).exists()):
            raise BadInput("give the command unquoted, as in `-- uvx my-server`; set variables with `-- env A=1 ...`.")
        name = scaffold.name_of_command([first, *Redactor().arguments(args, "server")])
        server = Server(command=first, args=tuple(args))
        keys = {"command": first} | ({"args": redactor.arguments(args, name)} if args else {})
    return ClientConfig({name: server}, {}, {}), {name: keys}


def _from_client(config: Path, client: Path) -> tuple[ClientConfig, str]:
    """The settings point at the client's config, so that no secret in it needs to be recognised."""
    path = client.expanduser().absolute()
    found = read_client_config(path, root=config.parent)
    if not found.servers:
        raise BadInput(f"{client} holds no enabled server. Add one, or give a command or a URL.")
    for name, place in found.places.items():
        check_column_name("server", name, place)
    return found, _as_setting(path, config)


def _filters_as_overrides(project: Project, listings: Mapping[str, Listing]) -> Overrides:
    dropped = {server: filtered_out(project, server, listing) for server, listing in listings.items()}
    return as_overrides(
        {server: {name: {"hide": True} for name in names} for server, names in dropped.items() if names}
    )


def _from_skills(config: Path, given: Path, servers: Collection[str]) -> tuple[str, dict[Path, str]]:
    """The folder as the settings name it, and a file of starter tasks. A skill's own file stands for its folder."""
    path = given.expanduser().absolute()
    path = path.parent if path.is_file() else path
    catalog = SkillFolder(path).catalog
    if not catalog.listed:
        why = "".join(f" {skill.at('')}: {skill.left_out}." for skill in list(catalog.skills.values())[:3])
        raise BadInput(f"{given} holds no SKILL.md that a model could be offered.{why} Nothing was written.")
    column = "skills"
    while column in map(folder_for, servers):
        column += "-2"
    tasks = TRIGGERS_HEADER + render_tasks(starter_triggers(catalog))
    return _as_setting(path, config), {config.parent / "scenarios" / column / "tasks.yaml": tasks}


def _as_setting(path: Path, config: Path) -> str:
    """A path that also holds on another machine, as far as that is possible."""
    if path.is_relative_to(repository_of(config.parent) or config.parent):
        return Path(os.path.relpath(path, config.parent)).as_posix()
    return ("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path).as_posix()


def _task_files(project: Project, listings: Mapping[str, Listing]) -> dict[Path, str]:
    """Starter tasks for each server that has tools and no task yet."""
    registries = Plan(project, listings).registries
    servers = {name: list(registries[name].by_shown_name.values()) for name in project.settings.servers}
    neighbours = [tool for tools in servers.values() for tool in tools]
    files: dict[Path, str] = {}
    for name, tools in servers.items():
        if not tools or any(task.home == name for task in project.tasks):
            continue
        tasks = starter_tasks(tools, neighbours)
        folder = folder_for(name)
        while (path := project.root / "scenarios" / folder / "tasks.yaml") in files:
            folder += "-2"
        owned = [task if folder == name else task | {"server": name} for task in tasks]
        files[path] = STARTER_HEADER + render_tasks(owned)
    return files


async def _served(base_url: str, redactor: Redactor) -> list[dict[str, str]]:
    """A row of models.yaml for each chat model of an endpoint.

    A key that is set is always named: some engines list their models to anyone, and want the key only for a chat.
    """
    secrets = Secrets()
    address = find_address(Model(tag="--base-url"), None, expand(base_url, None, secrets), secrets, None)
    if tags := await _chat_models(address):
        row = {"base_url": redactor.url(base_url, "endpoint")}
        return [{"tag": tag} | row | ({"api_key_env": "OPENAI_API_KEY"} if address.key else {}) for tag in tags]
    raise BadInput(
        "the endpoint at --base-url lists no chat model. Check that it runs and has one, that the URL ends in /v1, "
        "and that OPENAI_API_KEY holds its key if it needs one. Nothing was written."
    )


async def _chat_models(address: Address) -> list[str]:
    async with address.client() as http:
        served = entries(await get(http, address.url, "models"), "data")
        ollama = entries(await get(http, address.url, "/api/tags"), "models") if served else []
    families = {str(entry.get("name")): dig(entry, "details", "family") for entry in ollama}
    tags = [
        tag.strip()
        for entry in served
        # A tag is expanded when it is read, so a tag that holds a variable would send its value to the endpoint.
        if isinstance(tag := entry.get("id"), str) and tag.strip() and "${" not in tag
        if not _NO_CHAT.search(f"{tag} {entry.get('type')} {families.get(tag)}")
    ]
    return list(dict.fromkeys(tags))
