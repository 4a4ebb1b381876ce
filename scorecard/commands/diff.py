from pathlib import Path

import click

from scorecard.commands import shared
from scorecard.commands.shared import say, show, show_json


@click.command("diff")
@click.argument("ref", default="HEAD")
@click.option("--markdown", is_flag=True, help="Print a pull request comment.")
@shared.json_option
@shared.config_option
def command(ref: str, markdown: bool, as_json: bool, config: Path | None) -> None:
    """Compare the working tree's scorecard with that of a git REF (default HEAD). Needs no model."""
    from scorecard.report.comparison import comparison_json, comparison_markdown, comparison_text
    from scorecard.run.history import scorecard_at
    from scorecard.score.compare import compare

    if markdown and as_json:
        raise click.UsageError("give --json or --markdown, not both")
    workspace = shared.open_workspace(config)
    comparison = compare(scorecard_at(ref, workspace), workspace.scorecard())
    if as_json:
        show_json(comparison_json(comparison))
    else:
        show((comparison_markdown if markdown else comparison_text)(comparison, ref).rstrip())
    for gate in comparison.failed_gates:
        say(f"Gate failed: {gate}")
    raise SystemExit(
        shared.CHECK_FAILED if comparison.verdict == "regressed" or comparison.failed_gates else shared.DONE
    )
