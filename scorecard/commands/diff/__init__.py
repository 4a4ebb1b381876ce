import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.compare.commits import compare
from scorecard.plan.jobs import Selection
from scorecard.report.comment import comparison_markdown
from scorecard.report.comparison import comparison_json, comparison_text
from scorecard.run.access import Access
from scorecard.run.history import scorecard_at
from scorecard.run.open_project import open_tally
from scorecard.run.publish import as_last_started


@click.command("diff")
@click.argument("ref", default="HEAD")
@click.option("--markdown", is_flag=True, help="Print a pull request comment.")
@click.option("--probabilities", is_flag=True, help="Also ask the models if the right tool became less likely.")
@options.names("--models", "A,B", "With --probabilities: ask only these model tags.")
@options.names("--servers", "X,ALL", "With --probabilities: ask only about these columns.")
@options.base_url
@options.as_json
@options.config
def command(
    ref: str,
    markdown: bool,
    probabilities: bool,
    models: tuple[str, ...],
    servers: tuple[str, ...],
    base_url: str | None,
    as_json: bool,
) -> None:
    """Compare the working tree's scorecard with that of a git REF (default HEAD).

    It needs no model, and with --probabilities no sweep.
    """
    if markdown and (as_json or probabilities):
        raise click.UsageError(f"give --{'json' if as_json else 'probabilities'} or --markdown, not both")
    if (models or servers or base_url) and not probabilities:
        raise click.UsageError("--models, --servers and --base-url go with --probabilities")
    plan, selection = as_last_started(options.given_plan()), Selection(models, servers)
    access = Access(plan.project, say, base_url)
    if probabilities:
        plan, _ = complete(access.relist(plan, selection.servers_needed(plan.project)))
    head, base = open_tally(plan, say).scorecard(), scorecard_at(ref, plan, say)
    comparison = compare(base, head)
    asked = None
    if probabilities:
        from scorecard.commands.diff.probabilities import compare_probabilities  # A plain diff needs none of it.

        asked = compare_probabilities(ref, base, head, selection, access)
    verdict = "regressed" if asked and asked.regressed else comparison.verdict
    if as_json:
        show_json(comparison_json(comparison) | {"verdict": verdict} | ({"probabilities": asked.json} if asked else {}))
    else:
        show((comparison_markdown if markdown else comparison_text)(comparison, ref).rstrip())
        if asked:
            show("\n" + asked.text)
    for gate in comparison.failed_gates:
        say(f"Gate failed: {gate}")
    raise SystemExit(CHECK_FAILED if verdict == "regressed" or comparison.failed_gates else DONE)
