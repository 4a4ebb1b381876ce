import click
from more_itertools import map_reduce

from scorecard.commands import options
from scorecard.commands.console import INCOMPLETE, say, show, show_json
from scorecard.commands.interrupt import complete
from scorecard.errors import BadInput, FaultError, suggest
from scorecard.plan.cases import Case
from scorecard.plan.request import request
from scorecard.records.trial import FORMAT
from scorecard.report.findings import findings_json
from scorecard.report.terminal import render_findings, render_row
from scorecard.report.trials import trials_json
from scorecard.run.access import Access
from scorecard.run.open_project import open_tally
from scorecard.score.card import Scorecard
from scorecard.score.mistakes.findings import find
from scorecard.score.row import Row


@click.command("show")
@click.argument("what", nargs=-1)
@click.option("--model", metavar="TAG", help="Only this model.")
@click.option("--server", metavar="NAME", help="Only this column.")
@click.option("--task", metavar="ID", help="Only this task or scenario.")
@click.option("--passing", is_flag=True, help="Passing trials too. A task that is named always shows them.")
@click.option("--prompt", is_flag=True, help="Print one task's first prompt, as the model's engine renders it.")
@click.option("--findings", is_flag=True, help="Print every finding, with its advice, in place of the trials.")
@options.base_url
@options.as_json
@options.config
def command(
    what: tuple[str, ...],
    model: str | None,
    server: str | None,
    task: str | None,
    passing: bool,
    prompt: bool,
    findings: bool,
    base_url: str | None,
    as_json: bool,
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
    if prompt:
        case = _the_only(cases)
        text = complete(_first_prompt(case, Access(tally.plan.project, say, base_url)), "the engine")
        document = {"format": FORMAT, "cell": str(case.cell), "task": case.id, "prompt": text}
        show_json(document) if as_json else show(text)
        return
    rows = [row for row in map(tally.row, cases) if row.graded or row.faults]
    if findings and (rows or as_json):
        _show_findings(rows, tally.scorecard(), as_json)
        return
    if as_json:
        show_json(trials_json(rows, passing=passing))
        return
    shown = [render_row(row, passing=passing) for row in rows if passing or row.faults or row.passes < len(row.graded)]
    show("\n\n".join(shown) or ("No failures." if rows else "Nothing is measured here. Run `scorecard sweep`."))


def _show_findings(rows: list[Row], card: Scorecard, as_json: bool) -> None:
    found = find(row for row in rows if not row.case.model.pass_k)
    jobs, tasks = ([finding for finding in found if finding.is_of_jobs is kind] for kind in (True, False))
    if as_json:
        show_json(findings_json([*jobs, *tasks], card))
    else:
        blocks = [
            f"{title}\n{render_findings(some, card)}" for title, some in (("Jobs", jobs), ("Tasks", tasks)) if some
        ]
        show("\n\n".join(blocks) or "No current result has failed.")


def _the_only(cases: list[Case]) -> Case:
    """A task means its own column, unless another is named, and a scenario its run with the skill."""
    cases = [case for case in cases if not case.control]
    cases = [case for case in cases if case.in_own_column] or cases
    if not cases:
        raise BadInput("no task has all of these names. Give fewer.")
    options.the_only("--model", (case.model.tag for case in cases))
    options.the_only("--task", (case.id for case in cases))
    options.the_only("--server", (case.registry.name for case in cases))
    if not cases[0].registry.listed:
        raise BadInput(f"the tools of '{cases[0].registry.name}' are not known yet. Run `scorecard lock`.")
    return cases[0]


async def _first_prompt(case: Case, access: Access) -> str:
    try:
        async with access.machines(case.model).open(case.model) as endpoint:
            text = await endpoint.render(request(case.model, case.messages, case.registry.offered))
    except FaultError as failure:
        say(f"{case.model.tag}: {access.scrub(failure)}")
        raise click.exceptions.Exit(INCOMPLETE) from None
    if text is None:
        say(f"{case.model.tag}: its engine gave no prompt. It must be running, and be llama.cpp or Ollama.")
        raise click.exceptions.Exit(INCOMPLETE)
    return text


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
        "task": {case.id, case.task.id, f"{tag}::{case.id}", f"{tag}::{column}/{case.id}"},
    }
