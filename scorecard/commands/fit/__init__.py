"""`scorecard fit`, and `scorecard improve`, which is the same search for one text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from scorecard.atomic import replace_file
from scorecard.commands import options
from scorecard.commands.console import DONE, INCOMPLETE, say, show, show_json
from scorecard.commands.fit.brief import write_brief
from scorecard.commands.fit.budget import Budget
from scorecard.commands.fit.candidates import read_overrides_to_try, read_texts
from scorecard.commands.fit.clock import Clock
from scorecard.commands.fit.experiment import ONE_TEXT, Experiment, Method, Parts, divide
from scorecard.commands.fit.interface import Interface
from scorecard.commands.fit.render import fit_json, fit_text, improve_json, improve_text
from scorecard.commands.fit.search import search
from scorecard.commands.fit.subject import Proposal, Subject
from scorecard.commands.fit.texts import description_of, text_of_skill
from scorecard.commands.interrupt import Interrupted, complete
from scorecard.commands.overrides_file import check_out, how_to_ship
from scorecard.commands.progress import Progress
from scorecard.errors import BadInput, unknown
from scorecard.plan import Plan
from scorecard.plan.jobs import Selection
from scorecard.project.files import shown_path
from scorecard.project.write import block_yaml
from scorecard.records import Project
from scorecard.run.access import Access
from scorecard.run.asker import choose_writer
from scorecard.run.sweep import Sweep
from scorecard.score.blame import bracket
from scorecard.score.mistakes.suspects import suspects
from scorecard.score.split import Split

_no_write = click.option("--no-write", is_flag=True, help="Store no trials.")
_writer = click.option(
    "--writer", metavar="TAG", help="The model that writes. Default: as in draft; none with --candidates."
)
_candidates = partial(click.option, "--candidates", "files", multiple=True, type=options.FILE)


@dataclass(frozen=True)
class _Flags:
    """The options of a search."""

    files: tuple[Path, ...]
    writer: str | None
    rounds: int
    budget: int
    models: tuple[str, ...]
    base_url: str | None
    no_write: bool
    as_json: bool
    minutes: float = math.inf  # `improve` has no limit on its time.


@click.command("fit")
@click.argument("server", required=False)
@_candidates(help="Overrides to try first: one mapping, or a list of them. May be repeated.")
@_writer
@click.option("--rounds", type=click.IntRange(0, 50), default=1, metavar="N", help="Rounds of writing. Default: 1.")
@click.option(
    "--budget", type=click.IntRange(1), default=1_000_000, metavar="N", help="Most uncached tokens. Default: 1000000."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=30,
    metavar="N",
    help="The model's time for choosing and judging. Default: 30.",
)
@click.option("--out", type=options.FILE, help="Write the overrides here, if they are proven.")
@click.option("--brief", type=options.FILE, help="Do not search. Write the failures here, for your coding agent.")
@click.option("--alone", is_flag=True, help="Skip the check for harm in the other columns that show these tools.")
@options.models
@options.only
@options.base_url
@_no_write
@options.as_json
@options.config
def fit_command(
    server: str | None, out: Path | None, brief: Path | None, alone: bool, only: str | None, **shared: Any
) -> None:
    """Find the overrides with which your models get most done on SERVER, and prove them on held-out tasks.

    SERVER may be a combination or `all`, the default where there are several. Only --out and --brief write a file of
    yours.
    """
    flags, plan = _Flags(**shared), options.given_plan()
    if brief and (out or flags.files or flags.as_json):
        raise click.UsageError("--brief does not search, so it takes no --out, --candidates or --json")
    if not (columns := plan.project.server_columns):
        raise BadInput("there is no server to fit. Name one under 'servers'.")
    if (server := server or columns[-1]) not in columns:
        raise unknown("server", server, columns)
    if target := out or brief:
        check_out(target, plan.project, flags.files, "--out" if out else "--brief")
    sweep = _prepare(plan, Selection(flags.models, (server,) if alone else (), only), flags)
    interface = as_shipped = Interface(server, sweep.tally.plan, alone)
    if not (registry := interface.today.registries[server]).listed:
        raise BadInput(f"{registry.error or f'{server} is not listed'}. Run `scorecard doctor`.")
    experiment = _set_up(sweep, interface, Method(ranks_competitors=registry.is_joined), flags)
    while True:
        if brief:
            _write_brief(brief, sweep, experiment, interface)
        else:
            given = [proposal for file in flags.files for proposal in read_overrides_to_try(file, interface)]
            _search(sweep, experiment, given, flags)
        if not (experiment.failure and (smaller := interface.with_room(sweep.tally, sweep.cases))):
            break
        say("The engine cannot take today's tools or their results, so it starts again from smaller ones.")
        sweep, interface = sweep.over(smaller), replace(interface, today=smaller)
        parts = _divide(sweep, interface, experiment.method)
        experiment = Experiment(
            interface, experiment.method, parts, experiment.budget, experiment.clock, experiment.shipped
        )
    start = {} if interface is as_shipped else interface.overrides({})
    if brief:
        show(experiment.failure or f"Wrote {shown_path(brief)}. Give it to your coding agent: it says what to do.")
    else:
        _report(experiment, interface, start, out, plan.project, as_json=flags.as_json)
    raise SystemExit(INCOMPLETE if experiment.verdict == "incomplete" else DONE)


def _write_brief(path: Path, sweep: Sweep, experiment: Experiment, interface: Interface) -> None:
    with Progress(in_batches=True) as progress:
        if text := complete(write_brief(sweep, experiment, interface, progress), "the model"):
            replace_file(path, text.encode())


def _report(
    experiment: Experiment,
    interface: Interface,
    start: dict[str, Any],
    out: Path | None,
    project: Project,
    *,
    as_json: bool,
) -> None:
    """`start` holds the overrides that made room, if any were needed before anything could be measured."""
    proven = interface.overrides(experiment.proven.edits) if experiment.proven else {}
    if out and proven:
        replace_file(out, block_yaml(proven).encode())
    then = how_to_ship(proven, interface.name, out, project) if proven else _nothing_to_ship(experiment, out)
    if start:
        experiment.notes.append(
            "The engine cannot take the tools as they ship. Where it refuses them, cut ones stand in for today's."
        )
        then += "" if proven else f"\n\nThese are the cuts. {how_to_ship(start, interface.name, None, project)}"
    if as_json:
        show_json(fit_json(experiment, interface) | {"start": start})
    else:
        show(f"{fit_text(experiment)}\n\n{then.strip()}".rstrip())


@click.command("improve")
@click.argument("tool", required=False)
@click.option("--skill", metavar="NAME", help="Try other texts for this skill, in place of a tool.")
@click.option(
    "--part",
    type=click.Choice(["description", "procedure"], case_sensitive=False),
    help="The skill's text to vary. Default: the one that more tasks test.",
)
@_candidates(help="Texts to try: a YAML list, or any other file as one text. May be repeated.")
@_writer
@click.option("--rounds", type=click.IntRange(1, 50), default=2, metavar="N", help="Rounds of writing. Default: 2.")
@click.option("--budget", type=click.IntRange(1), default=1000, metavar="N", help="Most model calls. Default: 1000.")
@click.option("--min-tasks", type=click.IntRange(10), default=40, metavar="N", help="Tasks it insists on. Default: 40.")
@options.models
@options.base_url
@_no_write
@options.as_json
@options.config
def improve_command(tool: str | None, skill: str | None, part: str | None, min_tasks: int, **shared: Any) -> None:
    """Find a better description for TOOL, and prove it on held-out tasks.

    Without TOOL or --skill, it takes the most suspect tool. It changes none of your files.
    """
    if tool and skill:
        raise click.UsageError("give either TOOL or --skill, not both")
    if part and not skill:
        raise click.UsageError("--part needs --skill")
    flags = _Flags(**shared)
    sweep = _prepare(options.given_plan(), Selection(flags.models), flags)
    plan = sweep.tally.plan
    varied = text_of_skill(skill, part, plan.project) if skill else description_of(tool or _suspect(sweep), plan)
    given = [proposal for file in flags.files for proposal in read_texts(file, varied)]
    experiment = _set_up(sweep, varied, replace(ONE_TEXT, fewest_tasks=min_tasks), flags)
    _search(sweep, experiment, given, flags)
    show_json(improve_json(experiment, varied)) if flags.as_json else show(improve_text(experiment, varied))
    raise SystemExit(INCOMPLETE if experiment.verdict == "incomplete" else DONE)


def _prepare(plan: Plan, selection: Selection, flags: _Flags) -> Sweep:
    store = options.open_store(plan, None if flags.no_write else plan.project.results)
    return complete(Sweep.prepare(plan, store, Access(plan.project, say, flags.base_url), selection), "the servers")


def _set_up(sweep: Sweep, subject: Subject, method: Method, flags: _Flags) -> Experiment:
    budget, clock = Budget(flags.budget, method.unit), Clock(flags.minutes * 60)
    return Experiment(subject, method, _divide(sweep, subject, method), budget, clock, sweep.tally.plan)


def _divide(sweep: Sweep, subject: Subject, method: Method) -> Parts:
    cases = [case for case in sweep.cases if sweep.tally.row(case).status != "left_out"]
    return divide(subject, cases, Split.of(sweep.tally.plan.cases), method)


def _search(sweep: Sweep, experiment: Experiment, given: Sequence[Proposal], flags: _Flags) -> None:
    writes, stores = flags.rounds and (flags.writer or not flags.files), not flags.no_write
    writer = choose_writer(sweep.access.project, flags.writer) if writes else None
    try:
        with Progress(in_batches=True) as progress:
            complete(search(sweep, experiment, progress, given, writer, flags.rounds), "the model")
    except Interrupted:
        say("Interrupted. Finished trials are stored; run it again to go on." if stores else "Interrupted.")
        raise
    if stores and any(not trial.experiment for trial in progress.trials):
        noun = experiment.method.noun
        say(f"It measured today's {noun} too. `scorecard report` takes those trials into the scorecard.")


def _suspect(sweep: Sweep) -> str:
    """The selection alone picks the tool. Bad luck on its held-out tasks would otherwise make any text look good."""
    plan = sweep.tally.plan
    selection = Split.of(plan.cases).selection
    card = sweep.tally.scorecard(case for case in sweep.cases if case.task.key in selection)
    for suspect in suspects(card, bracket(card)):
        if suspect.server in plan.registries:
            return f"{suspect.server}__{suspect.tool}"
    raise BadInput("no tool is suspect so far. Run `scorecard sweep` first, or name a tool.")


def _nothing_to_ship(experiment: Experiment, out: Path | None) -> str:
    """What a user can do after a search that has proven nothing."""
    told = [f"{shown_path(out)} was not written."] if out else []
    if experiment.best:
        told.append("With --json, `chosen` holds the edits.")
    if experiment.verdict == "unproven" and experiment.today != 1:
        told.append("More tasks, or ideas of your own in --candidates, may yet prove a gain.")
    return " ".join(told)
