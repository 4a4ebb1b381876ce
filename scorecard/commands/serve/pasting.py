"""`--print-config`: an entry on stdout, and on stderr what else the client needs to match the measurement."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from more_itertools import map_reduce

from scorecard.adapter.listing import instructions_of
from scorecard.commands.console import say, show
from scorecard.commands.serve.address import Address
from scorecard.commands.serve.clients import ClientFormat, Entry
from scorecard.commands.serve.folders import needs_folder
from scorecard.commands.serve.launch import PROGRAMS, variables_named
from scorecard.errors import BadInput
from scorecard.project.load import load_project
from scorecard.records import Project
from scorecard.servers.logins import login_variables
from scorecard.store.lock import LOCK, read_lock
from scorecard.text import listed

NO_FOLDER = "<the folder to work in>"  # `serve` refuses to start with it, so nothing is written to a copy.


def print_command(project: Project, name: str, live: list[str], client: ClientFormat, folder: Path | None) -> None:
    """Paths are absolute, because a client starts its servers in any folder and with a PATH of its own."""
    command = [sys.executable, "-P", "-m", "scorecard", "serve", name, "--config", str(project.config)]
    env = {PROGRAMS: folders} if (folders := os.pathsep.join(_program_folders(project, live))) else {}
    if any(needs_folder(project, server) for server in live):
        env["TRIAL_DIR"] = str(folder or NO_FOLDER)
    if any(project.settings.servers[server].url for server in live):
        env |= login_variables()
    variables = [variable for variable in variables_named(project, live) if variable not in env]
    show(client.write(Entry(name, command, env, variables)))
    say(f"Paste this into {client.file}, in place of the server's own entry.")
    if NO_FOLDER in env.values():
        say(f"Which folder holds your real files? Put it in place of {NO_FOLDER}, or give it with --trial-dir.")
    if variables:
        say(client.on_variables.format(", ".join(variables)))
    if any((parent / "CACHEDIR.TAG").is_file() for parent in Path(sys.prefix).parents):
        say("This scorecard runs from a cache, which may be emptied. Use `uv tool install`, and print the lines again.")
    _say_prompts(project, name, live, client)


def print_address(
    project: Project, name: str, live: list[str], client: ClientFormat, address: Address, token_env: str | None
) -> None:
    if not address.port:
        raise BadInput("port 0 is another port at each start. Give --http a fixed one, such as 8931.")
    show(client.write(Entry(name, url=address.url, token=token_env)))
    say(f"Paste this into {client.file}. A client that asks only for an address takes {address.url}")
    if token_env:
        say(client.on_token.format(token_env))
    folder = ", with --trial-dir and the real folder" if any(needs_folder(project, server) for server in live) else ""
    say(f"The client does not start the server. Run this command without --print-config and --client{folder}.")
    _say_prompts(project, name, live, client)


def _program_folders(project: Project, live: list[str]) -> list[str]:
    """Where the servers' programs are now, if a client with a bare PATH would find none, or others."""
    folders = []
    for name in live:
        with suppress(ValueError, IndexError):
            program = shlex.split(project.settings.servers[name].command or "")[0]
            if (found := shutil.which(program)) and found != shutil.which(program, path=os.defpath):
                # A version manager links a folder for each shell, and removes the link afterwards.
                folders += [] if os.sep in program else [str(Path(found).parent.resolve())]
    return list(dict.fromkeys(folders))


def _say_prompts(project: Project, name: str, live: list[str], client: ClientFormat) -> None:
    for whose, text in _system_prompts(project, name):
        say(f"\nThe figures{whose} were measured with this system prompt. Paste it into {client.prompt}:\n\n{text}")
    own = {}
    with suppress(BadInput):
        own = {server: listing.instructions for server, listing in read_lock(project.root / LOCK).items()}
    sent = (own.get(server) if project.settings.servers[server].instructions else None for server in live)
    if text := "\n\n".join(filter(None, map(instructions_of, map(project.overrides_of, live), sent))):
        fact = "Sweeps give the model these instructions, which `serve` announces and many clients ignore."
        say(f"\n{fact} If yours does, add them to {client.prompt}:\n\n{text}")


def _system_prompts(project: Project, name: str) -> Iterator[tuple[str, str]]:
    """Each text, after the models or tasks that had it, unless all did."""
    with suppress(BadInput):  # Serving needs no models or tasks, so they may be missing or broken.
        project = load_project(project.config, needs_models=False)
    by_models = map_reduce(project.models, project.system_prompt, lambda model: model.tag)
    for text, tags in (by_models or {project.settings.system or "": []}).items():
        if text:
            yield f" of {listed(tags)}" if len(by_models) > 1 else "", text
    tasks = [task for task in project.tasks if task.setup.system and name in project.columns_of(task)]
    by_tasks = map_reduce(tasks, lambda task: task.setup.system or "", lambda task: task.id)
    # Tasks from a log may each have a prompt of their own, so only the commonest is printed.
    if text := max(by_tasks, key=lambda text: len(by_tasks[text]), default=""):
        yield f" of {listed(by_tasks[text])}", text
