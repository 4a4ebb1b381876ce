import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.report.comment import comparison_markdown
from scorecard.report.comparison import comparison_json, comparison_text
from scorecard.run.history import scorecard_at
from scorecard.run.opening import open_tally
from scorecard.run.publish import as_last_started
from scorecard.score.compare import compare


@click.command("diff")
@click.argument("ref", default="HEAD")
@click.option("--markdown", is_flag=True, help="Print a pull request comment.")
@options.as_json
@options.config
def command(ref: str, markdown: bool, as_json: bool) -> None:
    """Compare the working tree's scorecard with that of a git REF (default HEAD). Needs no model."""
    if markdown and as_json:
        raise click.UsageError("give --json or --markdown, not both")
    tally = open_tally(as_last_started(options.given_plan()), say)
    comparison = compare(scorecard_at(ref, tally.plan, say), tally.scorecard())
    if as_json:
        show_json(comparison_json(comparison))
    else:
        show((comparison_markdown if markdown else comparison_text)(comparison, ref).rstrip())
    for gate in comparison.failed_gates:
        say(f"Gate failed: {gate}")
    raise SystemExit(CHECK_FAILED if comparison.verdict == "regressed" or comparison.failed_gates else DONE)
