import click

from scorecard.commands import options
from scorecard.commands.console import say, show, show_json
from scorecard.errors import BadInput, suggest
from scorecard.plan.cases import Case
from scorecard.report.terminal import render_row
from scorecard.report.trials import trials_json
from scorecard.run.opening import open_tally


@click.command("show")
@click.argument("what", nargs=-1)
@click.option("--model", metavar="TAG", help="Only this model.")
@click.option("--server", metavar="NAME", help="Only this column.")
@click.option("--task", metavar="ID", help="Only this task or scenario.")
@click.option("--passing", is_flag=True, help="Passing trials too. A task that is named always shows them.")
@options.as_json
@options.config
def command(
    what: tuple[str, ...], model: str | None, server: str | None, task: str | None, passing: bool, as_json: bool
) -> None:
    """Show failures: expected against actual, and the transcript.

    Each WHAT narrows the choice: a cell (TAG::SERVER), a model, a server, or the id of a task or scenario.
    """
    tally = open_tally(options.given_plan(), say)
    cases = tally.plan.cases
    for name in filter(None, (*what, model, server, task)):
        known = sorted({known for case in cases for known in _names_of(case)})
        if not (cases := [case for case in cases if name in _names_of(case)]):
            raise BadInput(f"nothing here is called '{name}'. {suggest(name, known)}")
        passing |= all(name in _task_names(case) for case in cases)
    rows = [row for row in map(tally.row, cases) if row.graded or row.faults]
    if as_json:
        show_json(trials_json(rows, passing=passing))
        return
    shown = [render_row(row, passing=passing) for row in rows if passing or row.faults or row.passes < len(row.graded)]
    show("\n\n".join(shown) or ("No failures." if rows else "Nothing is measured here. Run `scorecard sweep`."))


def _names_of(case: Case) -> set[str]:
    return {case.model.tag, case.registry.name, f"{case.model.tag}::{case.registry.name}", *_task_names(case)}


def _task_names(case: Case) -> set[str]:
    return {case.id, case.task.id, f"{case.model.tag}::{case.id}"}
