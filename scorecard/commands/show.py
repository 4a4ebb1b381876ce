import click
from more_itertools import map_reduce

from scorecard.commands import options
from scorecard.commands.console import say, show, show_json
from scorecard.errors import BadInput, suggest
from scorecard.plan.cases import Case
from scorecard.report.terminal import render_row
from scorecard.report.trials import trials_json
from scorecard.run.open_project import open_tally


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

    Each WHAT is a cell (TAG::SERVER), a model, a server, or the id of a task or scenario. Names of one kind add up,
    and names of different kinds narrow each other.
    """
    tally = open_tally(options.given_plan(), say)
    cases, names = tally.plan.cases, list(filter(None, (*what, model, server, task)))
    for kind, same_kind in map_reduce(names, lambda name: _kind_of(name, tally.plan.cases)).items():
        known = sorted({known for case in cases for of_kind in _names_of(case).values() for known in of_kind})
        for name in (name for name in same_kind if name not in known):
            raise BadInput(f"nothing here is called '{name}'. {suggest(name, known)}")
        cases = [case for case in cases if any(not own.isdisjoint(same_kind) for own in _names_of(case).values())]
        passing |= kind == "task"
    rows = [row for row in map(tally.row, cases) if row.graded or row.faults]
    if as_json:
        show_json(trials_json(rows, passing=passing))
        return
    shown = [render_row(row, passing=passing) for row in rows if passing or row.faults or row.passes < len(row.graded)]
    show("\n\n".join(shown) or ("No failures." if rows else "Nothing is measured here. Run `scorecard sweep`."))


def _kind_of(name: str, cases: list[Case]) -> str | None:
    """A server and a task may share a name, which then stands for both, and does not ask for passing trials."""
    kinds = {kind for case in cases for kind, names in _names_of(case).items() if name in names}
    return next((kind for kind in ("model", "server", "cell", "task") if kind in kinds), None)


def _names_of(case: Case) -> dict[str, set[str]]:
    tag, column = case.model.tag, case.registry.name
    return {
        "model": {tag},
        "server": {column},
        "cell": {f"{tag}::{column}"},
        "task": {case.id, case.task.id, f"{tag}::{case.id}"},
    }
