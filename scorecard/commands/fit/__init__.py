from pathlib import Path

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show, show_json


@click.command("improve")
@click.argument("tool", required=False)
@click.option("--skill", metavar="NAME", help="Try other procedures for this skill, in place of a tool.")
@click.option(
    "--candidates",
    "files",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Texts to try: a YAML list, or any other file as one text. May be repeated.",
)
@click.option("--writer", metavar="TAG", help="The model that writes. Default: as in draft; none with --candidates.")
@click.option("--rounds", type=click.IntRange(1, 50), default=2, metavar="N", help="Rounds of writing. Default: 2.")
@click.option("--budget", type=click.IntRange(1), default=1000, metavar="N", help="Most model calls. Default: 1000.")
@click.option("--min-tasks", type=click.IntRange(10), default=40, metavar="N", help="Tasks it insists on. Default: 40.")
@click.option("--models", multiple=True, callback=shared.names, metavar="A,B", help="Only these model tags.")
@shared.base_url_option
@click.option("--no-write", is_flag=True, help="Store no trials.")
@shared.json_option
@shared.config_option
def command(
    tool: str | None,
    skill: str | None,
    files: tuple[Path, ...],
    writer: str | None,
    rounds: int,
    budget: int,
    min_tasks: int,
    models: tuple[str, ...],
    base_url: str | None,
    no_write: bool,
    as_json: bool,
    config: Path | None,
) -> None:
    """Find a better description for TOOL, and prove it on held-out tasks.

    Without TOOL or --skill, it takes the most suspect tool. It changes none of your files.
    """
    from scorecard.commands.fit.candidates import read_candidates
    from scorecard.commands.fit.render import experiment_json, experiment_text
    from scorecard.commands.fit.search import Search, prepare
    from scorecard.commands.progress import Progress
    from scorecard.plan.jobs import Selection
    from scorecard.run.sweep import Sweep
    from scorecard.run.writer import choose_writer

    if tool and skill:
        raise click.UsageError("give either TOOL or --skill, not both")
    workspace = shared.open_workspace(config, writes=not no_write)
    given = {text: place for file in files for text, place in read_candidates(file, skill=bool(skill)).items()}
    author = choose_writer(workspace.project, writer) if writer or not given else None
    with Progress() as progress:
        sweep = Sweep(workspace, Selection(models), progress, base_url)
        experiment = complete(prepare(sweep, tool, skill, min_tasks, budget))
        try:
            complete(Search(sweep, experiment).run(given, author, rounds))
        except shared.Interrupted:
            say(f"Interrupted.{' Finished trials are stored; run it again to go on.' * workspace.writes}")
            raise
    if workspace.writes and any(trial.fingerprint not in workspace.trying for trial in progress.trials):
        say("It measured today's text too. `scorecard report` takes those trials into the scorecard.")
    show_json(experiment_json(experiment)) if as_json else show(experiment_text(experiment))
    raise SystemExit(shared.INCOMPLETE if experiment.ruling == "incomplete" else shared.DONE)
