from pathlib import Path

import click

from scorecard.commands import shared
from scorecard.errors import BadInput, suggest


@click.command("show")
@click.argument("what", nargs=-1)
@click.option("--model", metavar="TAG", help="Only this model.")
@click.option("--server", metavar="NAME", help="Only this column.")
@click.option("--task", metavar="ID", help="Only this task or scenario.")
@click.option("--passing", is_flag=True, help="Passing trials too. A task that is named always shows them.")
@shared.config_option
def command(
    what: tuple[str, ...],
    model: str | None,
    server: str | None,
    task: str | None,
    passing: bool,
    config: Path | None,
) -> None:
    """Show failures: expected against actual, and the transcript.

    Each WHAT narrows the choice: a cell (TAG::SERVER), a model, a server, or the id of a task or scenario.
    """
    from scorecard.plan.cases import Case
    from scorecard.report.terminal import render_row

    def names_of(case: Case) -> set[str]:
        tag = case.model.tag
        return {
            tag,
            case.registry.name,
            case.id,
            case.task.id,
            f"{tag}::{case.registry.name}",
            f"{tag}::{case.id}",
        }

    workspace = shared.open_workspace(config)
    cases = workspace.cases
    for name in filter(None, (*what, model, server, task)):
        known = sorted({known for case in cases for known in names_of(case)})
        if not (cases := [case for case in cases if name in names_of(case)]):
            raise BadInput(f"nothing here is called '{name}'. {suggest(name, known)}")
        passing |= all(name in (case.id, case.task.id, f"{case.model.tag}::{case.id}") for case in cases)
    rows = [row for row in map(workspace.row, cases) if row.graded or row.faults]
    shown = [render_row(row, passing=passing) for row in rows if passing or row.faults or row.passes < len(row.graded)]
    shared.show("\n\n".join(shown) or ("No failures." if rows else "Nothing is measured here. Run `scorecard sweep`."))
