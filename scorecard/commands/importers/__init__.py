"""`scorecard import`. Each format has a module that converts it into the items of a task file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from scorecard import limits
from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import say, show
from scorecard.commands.importers import bfcl, log, qa, triggers
from scorecard.errors import BadInput, Place, unknown
from scorecard.plan import Plan
from scorecard.project.files import read_bytes, shown_path
from scorecard.project.write import render_tasks
from scorecard.run.open_project import open_plan
from scorecard.text import count

_source = click.argument("file", type=options.FILE)
_out = click.option("--out", type=options.FILE, help="The new task file. Default: print the tasks.")


@click.group("import")
def command() -> None:
    """Turn trigger sets, questions, logs or BFCL's cases into a task file."""


@command.command("bfcl")
@click.argument("questions", type=options.FILE)
@click.argument("answers", type=options.FILE, required=False)
@click.option("--out", type=options.FILE, required=True, help="The task file to write. Its name becomes the column's.")
def import_bfcl(questions: Path, answers: Path | None, out: Path) -> None:
    """Import single-turn Python cases of the Berkeley Function Calling Leaderboard.

    ANSWERS is the file of the same name in possible_answer. The relevance and irrelevance files have none.
    """
    tasks = bfcl.convert(questions, answers, say)
    content = _render(bfcl.HEADER, tasks, questions)
    if out.is_file() and (old := read_bytes(out)).strip() and bfcl.HEADER.encode() not in old:
        raise BadInput(f"{out} exists, and is not an earlier import. Choose another --out, or delete it.")
    replace_file(out, content)
    say(f"Wrote {count(len(tasks), 'task')} to {out}.")


@command.command("triggers")
@_source
@click.option("--skill", metavar="NAME", help="The skill that the requests are about. Default: the one FILE names.")
@_out
def import_triggers(file: Path, skill: str | None, out: Path | None) -> None:
    """Import requests that should or should not activate a skill.

    FILE is a list of {query, should_trigger}, waza's trigger_tests.yaml, or an evals.json.
    """
    _deliver("# Imported by `scorecard import triggers`.", triggers.convert(file, skill, say), file, out)


@command.command("qa")
@_source
@click.option("--server", metavar="NAME", help="The server that can answer. Needed when there are several.")
@_out
@options.config
def import_qa(file: Path, server: str | None, out: Path | None) -> None:
    """Import the <qa_pair> questions of an mcp-builder evaluation."""
    plan = _plan_if_any(server)
    servers = plan.project.settings.servers if plan else {}
    server = server or options.the_only("--server", servers)
    _deliver("# Imported by `scorecard import qa`.", qa.convert(file, server, say), file, out)
    if plan and not servers[server].execute:
        say(f"No model can answer without real results. Set 'execute: true' on server '{server}' before you sweep.")


@command.command("log")
@_source
@click.option("--server", metavar="NAME", help="Keep only this server's calls, and run the tasks against it.")
@click.option(
    "--as-sent", is_flag=True, help="Run the tasks against the log's own tool list, and not against a server."
)
@_out
@options.config
def import_log(file: Path, server: str | None, as_sent: bool, out: Path | None) -> None:
    """Import the requests of recorded conversations, each tagged `unreviewed`.

    FILE is a file of `scorecard record`, a Claude Code session, an OpenTelemetry trace as OTLP or Jaeger JSON, or a
    list of OpenAI or Anthropic messages.
    """
    if server and as_sent:
        raise BadInput("--server and --as-sent each choose the tools. Give one of them.")
    _deliver(log.HEADER, log.convert(file, _plan_if_any(server), server, say, as_sent=as_sent), file, out)


def _plan_if_any(server: str | None) -> Plan | None:
    """Tasks may be imported before there is a project. A project that exists has to have the server."""
    try:
        config = options.given_config()
    except BadInput:
        return None
    plan = open_plan(config, say)
    if server and server not in plan.project.settings.servers:
        raise unknown("server", server, plan.project.settings.servers)
    return plan


def _render(header: str, tasks: Sequence[dict[str, Any]], source: Path) -> bytes:
    content = f"{header}\n{render_tasks(tasks)}".encode()
    if len(content) > limits.FILE_BYTES:
        raise BadInput(f"the tasks would pass the limit of {limits.FILE_BYTES // limits.MB} MB. Split {source}.")
    return content


def _deliver(header: str, tasks: Sequence[dict[str, Any]], source: Path, out: Path | None) -> None:
    if out and out.is_file() and out.stat().st_size:
        raise BadInput(f"{out} exists, and an import overwrites nothing. Choose another --out, or delete it.")
    if not tasks:
        raise BadInput("nothing in it can become a task. Check the file and the options.", Place(shown_path(source)))
    content = _render(header, tasks, source)
    if out:
        replace_file(out, content)
        say(f"Wrote {count(len(tasks), 'task')} to {out}.")
    else:
        show(content.decode().removesuffix("\n"))
