"""`scorecard init`."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import click

from scorecard.backends.embedded.process import installer
from scorecard.commands.console import show
from scorecard.commands.init.scaffold import add_agent_skill
from scorecard.commands.init.source import action_address
from scorecard.commands.init.start import Start, initialise
from scorecard.commands.interrupt import complete
from scorecard.errors import BadInput
from scorecard.project.files import shown_path
from scorecard.project.load import find_config
from scorecard.report.escape import line
from scorecard.text import count

MOST_MODELS = 3  # With more models than this, the suggested first sweep takes only the first model.


@click.command("init")
@click.argument("target", nargs=-1, metavar="[URL | -- COMMAND...]")
@click.option("--from", "client", type=click.Path(path_type=Path), help="Take the servers from this client config.")
@click.option("--skills", type=click.Path(path_type=Path), metavar="DIR", help="Measure the skills in this folder.")
@click.option("--base-url", metavar="URL", help="Measure this endpoint's models. Default: an embedded one.")
@click.option(
    "--agent-skill",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Add a skill to this folder that teaches a coding agent to write tasks.",
)
@click.option("--config", "given", type=click.Path(path_type=Path), help="The scorecard.yaml to write, or its folder.")
def command(
    target: tuple[str, ...],
    client: Path | None,
    skills: Path | None,
    base_url: str | None,
    agent_skill: Path | None,
    given: Path | None,
) -> None:
    """Start a project here, from a server's command, its URL, a client config or a folder of skills.

    Writes settings, starter tasks, editor schemas, ignore rules and workflows, and overwrites nothing.
    """
    given = given or click.get_current_context().obj
    config = find_config(given or Path())
    if (target and client) or not (target or client or skills or config.exists()):
        raise BadInput("give one of a command, a URL and --from, or --skills, as in `scorecard init -- uvx a-server`.")
    start = complete(initialise(config, target, client, base_url, skills), "the servers")
    for skill in start.project.skills if skills else ():
        show(line(f"{skill.name}: {f'left out, because {skill.left_out}' if skill.left_out else 'a skill'}"))
    for name, listing in start.listings.items():
        error = listing.error_to_show
        state = f"could not be listed: {error}" if error else count(len(listing.tools), "tool")
        show(line(f"{name}: {state}"))
    skill_files = add_agent_skill(agent_skill) if agent_skill else {}
    for path, outcome in {**start.files, **skill_files}.items():
        show(f"{outcome:8} {shown_path(path)}")
    if (target or client) and start.files[config] == "kept":
        show(f"\n{config.name} exists, so its servers were used. Add another by editing it.")
    if skills and start.files[config] == "kept":
        show(f"\n{config.name} exists, so --skills was not used. Name the folder there, as 'skills'.")
    if base_url and start.files[start.project.root / start.project.settings.models] == "kept":
        show(f"\n{start.project.settings.models} exists, so --base-url was not used.")
    if start.listings and not agent_skill:
        show("\nTo have a coding agent write tasks, run init with --agent-skill .agents/skills (or .claude/skills).")
    for advice in (*_workflows(start), *_prerequisites(start), _next_step(start, given)):
        show(f"\n{advice}")


def _workflows(start: Start) -> Iterator[str]:
    new = [path for path, outcome in start.files.items() if outcome == "created" and path.parent.name == "workflows"]
    if new:
        config = start.project.config.relative_to(new[0].parents[2]).as_posix()
        edits = [] if action_address() else ["replace REPLACE-ME in each"]
        if config != "scorecard.yaml":
            edits.append(f"add `config: {config}` to the `with` of each one's last step")
        if edits:
            yield f"Before you push the workflows, {', and '.join(edits)}."


def _prerequisites(start: Start) -> Iterator[str]:
    if held := [name for name in start.variables if name in os.environ]:
        yield f"What looked secret is read from your {', '.join(held)}, and was not written down."
    if unset := [name for name in start.variables if name not in os.environ]:
        yield f"What looked secret was not written down. Before you go on, export it as {', '.join(unset)}."
    if overflowing := start.overflowing():
        yield (
            f"The tools of {', '.join(overflowing)} do not fit the embedded model's window. "
            f"Run `scorecard trim`, or put a model with a larger one in {start.project.settings.models}."
        )
    if any(model.local for model in start.project.models) and (install := installer()):
        yield f"The embedded model needs the 'local' extra, which is not installed. Before you go on, run:\n  {install}"


def _next_step(start: Start, config: Path | None) -> str:
    """A sweep of what can be measured now."""
    project, overflowing = start.project, start.overflowing()
    words = [*_program(), "sweep" if project.tasks else "lint"]
    ready = [name for name, listing in start.listings.items() if not listing.error and name not in overflowing]
    if project.tasks and ready and (overflowing or len(ready) < len(start.listings)):
        words += ["--servers", ",".join(ready)]
    if project.tasks and len(project.contenders) > MOST_MODELS:
        words += ["--models", project.contenders[0].tag]
    if config:
        words += ["--config", str(config)]
    return f"Next:\n  {shlex.join(words)}"


def _program() -> list[str]:
    """How the user's shell reaches this copy. `uv run` and `uvx` extend PATH for one command only."""
    found, scripts = shutil.which("scorecard"), Path(sysconfig.get_path("scripts")).resolve()
    if "UV" not in os.environ and found and Path(found).resolve().parent == scripts:
        return ["scorecard"]
    if "UV_RUN_RECURSION_DEPTH" in os.environ and Path.cwd().is_relative_to(Path(sys.prefix).parent):
        return ["uv", "run", "scorecard"]
    return [sys.executable, "-m", "scorecard"]
