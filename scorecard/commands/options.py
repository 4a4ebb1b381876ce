"""The options that several commands take, and the project and trial store that they stand for."""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from scorecard import limits
from scorecard.commands.console import say
from scorecard.errors import BadInput, suggest
from scorecard.plan import Plan
from scorecard.project.load import find_config
from scorecard.run.open_project import open_plan
from scorecard.store import TrialStore

FILE = click.Path(dir_okay=False, path_type=Path)


def names(flag: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """An option that takes `a,b` and may be repeated."""

    def split(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.strip() for text in given for name in text.split(",") if name.strip()))

    return click.option(flag, multiple=True, callback=split, metavar=metavar, help=help)


def _parse_shard(_ctx: click.Context, _param: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write it as i/n, counting from 1, such as 2/3")
    return int(found[1]), int(found[2])


def _remember_config(ctx: click.Context, _param: click.Parameter, path: Path | None) -> None:
    """--config may stand before or after the command's name."""
    ctx.obj = path or ctx.obj


def _trim(_ctx: click.Context, _param: click.Parameter, text: str | None) -> str | None:
    return text and text.strip()


config = click.option(
    "--config",
    type=click.Path(path_type=Path),
    callback=_remember_config,
    expose_value=False,
    help="The scorecard.yaml to use. Default: the nearest one upward.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
base_url = click.option("--base-url", metavar="URL", help="The endpoint of models that name none.")
model = click.option("--model", callback=_trim, metavar="TAG", help="A model's tag, or with --base-url any id.")
server = click.option("--server", metavar="NAME", help="A server, a combination or `all`. Needed if there are several.")
models = names("--models", "A,B", "Only these model tags.")
servers = names("--servers", "X,ALL", "Only these columns.")
tasks = names("--tasks", "ID,GLOB", "Only the tasks and scenarios with these ids.")
runs = click.option("--runs", type=click.IntRange(1, limits.RUNS), metavar="N", help="Repeats of each task.")
only = click.option("--only", type=click.Choice(["tasks", "scenarios"], case_sensitive=False), help="One kind of work.")
shard = click.option(
    "--shard", default="1/1", callback=_parse_shard, metavar="I/N", help="Take one of N parts of the selection."
)


def the_only(option: str, choices: Iterable[str]) -> str:
    """The value of an option that was left out, which is clear only if there is a single choice."""
    if len(distinct := list(dict.fromkeys(choices))) != 1:
        raise BadInput(f"give {option}. {suggest('', distinct)}")
    return distinct[0]


def given_config() -> Path:
    return find_config(click.get_current_context().obj)


def given_plan() -> Plan:
    return open_plan(given_config(), say)


def given_plan_with(model: str | None, base_url: str | None) -> Plan:
    """The plan of a command that takes --model. With --base-url, a model that has no row is given one."""
    plan = open_plan(given_config(), say, model if base_url else None)
    try:
        if model:
            plan.project.model(model)
    except BadInput as error:
        raise BadInput(f"{error} For a model that has no row, add --base-url.") from None
    return plan


def open_store(plan: Plan, folder: Path | None, day: str | None = None) -> TrialStore:
    """The project's stored trials. New trials are written to `folder`, if any, until the command ends."""
    return click.get_current_context().with_resource(closing(TrialStore(plan.project.results, folder, say, day)))
