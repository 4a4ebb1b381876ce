import click

from scorecard.commands import options
from scorecard.commands.console import say, show, show_json
from scorecard.compare.models import contest
from scorecard.errors import BadInput
from scorecard.plan.jobs import Selection
from scorecard.report.contest import contest_json, contest_markdown, contest_text
from scorecard.run.open_project import open_tally


@click.command("compare")
@click.argument("a")
@click.argument("b")
@options.servers
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@options.as_json
@options.config
def command(a: str, b: str, servers: tuple[str, ...], markdown: bool, as_json: bool) -> None:
    """Test model B against model A on the same tasks, with seconds, tokens and memory. Needs no model."""
    if markdown and as_json:
        raise click.UsageError("give --json or --markdown, not both")
    if a == b:
        raise click.UsageError("name two different models")
    plan, selection = options.given_plan(), Selection((a, b), servers)
    selection.servers_needed(plan.project)  # This refuses a name that the project does not have.
    card = open_tally(plan, say).scorecard(selection.pick(plan.cases))
    result = contest(card, plan.project.model(a), plan.project.model(b))
    if not result.comparison.cells:
        raise BadInput(f"'{a}' and '{b}' have no task in common. Only a model with 'vision' runs tasks with images.")
    render = contest_markdown if markdown else contest_text
    show_json(contest_json(result)) if as_json else show(render(result).rstrip())
