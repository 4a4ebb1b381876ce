"""`scorecard improve`."""

from pathlib import Path

import click

from scorecard.commands import options
from scorecard.commands.console import DONE, INCOMPLETE, say, show, show_json
from scorecard.commands.fit.candidates import read_candidates
from scorecard.commands.fit.experiment import Experiment, split
from scorecard.commands.fit.render import experiment_json, experiment_text
from scorecard.commands.fit.search import Search
from scorecard.commands.fit.skill_texts import text_of_skill
from scorecard.commands.fit.variant import VariedText, description_of
from scorecard.commands.interrupt import Interrupted, complete
from scorecard.commands.progress import Progress
from scorecard.errors import BadInput
from scorecard.plan.jobs import Selection
from scorecard.run.access import Access
from scorecard.run.asker import choose_writer
from scorecard.run.sweep import Sweep
from scorecard.score.blame import bracket, suspects


@click.command("improve")
@click.argument("tool", required=False)
@click.option("--skill", metavar="NAME", help="Try other texts for this skill, in place of a tool.")
@click.option(
    "--part",
    type=click.Choice(["description", "procedure"], case_sensitive=False),
    help="The skill's text to vary. Default: the one that more tasks test.",
)
@click.option(
    "--candidates",
    "files",
    multiple=True,
    type=options.FILE,
    help="Texts to try: a YAML list, or any other file as one text. May be repeated.",
)
@click.option("--writer", metavar="TAG", help="The model that writes. Default: as in draft; none with --candidates.")
@click.option("--rounds", type=click.IntRange(1, 50), default=2, metavar="N", help="Rounds of writing. Default: 2.")
@click.option("--budget", type=click.IntRange(1), default=1000, metavar="N", help="Most model calls. Default: 1000.")
@click.option("--min-tasks", type=click.IntRange(10), default=40, metavar="N", help="Tasks it insists on. Default: 40.")
@options.models
@options.base_url
@click.option("--no-write", is_flag=True, help="Store no trials.")
@options.as_json
@options.config
def command(
    tool: str | None,
    skill: str | None,
    part: str | None,
    files: tuple[Path, ...],
    writer: str | None,
    rounds: int,
    budget: int,
    min_tasks: int,
    models: tuple[str, ...],
    base_url: str | None,
    no_write: bool,
    as_json: bool,
) -> None:
    """Find a better description for TOOL, and prove it on held-out tasks.

    Without TOOL or --skill, it takes the most suspect tool. It changes none of your files.
    """
    if tool and skill:
        raise click.UsageError("give either TOOL or --skill, not both")
    if part and not skill:
        raise click.UsageError("--part needs --skill")
    plan = options.given_plan()
    store = options.open_store(plan, None if no_write else plan.project.results)
    author = choose_writer(plan.project, writer) if writer or not files else None
    sweep = complete(Sweep.prepare(plan, store, Access(plan.project, say, base_url), Selection(models)))
    varied = text_of_skill(skill, part, plan.project) if skill else _description(sweep, tool)
    given = {text: place for file in files for text, place in read_candidates(file, varied).items()}
    experiment = Experiment(varied, split(varied, sweep.cases, min_tasks), budget)
    try:
        with Progress() as progress:
            complete(Search(sweep, experiment, progress).run(given, author, rounds))
    except Interrupted:
        say("Interrupted." if no_write else "Interrupted. Finished trials are stored; run it again to go on.")
        raise
    if not no_write and any(not trial.experiment for trial in progress.trials):
        say("It measured today's text too. `scorecard report` takes those trials into the scorecard.")
    show_json(experiment_json(experiment)) if as_json else show(experiment_text(experiment))
    raise SystemExit(INCOMPLETE if experiment.ruling == "incomplete" else DONE)


def _description(sweep: Sweep, tool: str | None) -> VariedText:
    plan = sweep.tally.plan
    if not tool:
        card = sweep.tally.scorecard(sweep.cases)
        found = [suspect for suspect in suspects(card, bracket(card)) if suspect.server in plan.registries]
        if not found:
            raise BadInput("no tool is suspect so far. Run `scorecard sweep` first, or name a tool.")
        tool = f"{found[0].server}__{found[0].tool}"
    return description_of(tool, plan.registries)
