"""`scorecard doctor`."""

from dataclasses import asdict

import click

from scorecard.commands import options
from scorecard.commands.console import CHECK_FAILED, DONE, say, show, show_json
from scorecard.commands.doctor.examine import Diagnosis, Doctor
from scorecard.commands.interrupt import complete
from scorecard.records.trial import FORMAT
from scorecard.report.escape import line
from scorecard.run.access import Access
from scorecard.text import count

_MARKS = {"ok": "ok  ", "warning": "warn", "failed": "FAIL", "skipped": "skip"}


@click.command("doctor")
@options.model
@options.models
@options.servers
@options.base_url
@options.as_json
@options.config
def command(
    model: str | None, models: tuple[str, ...], servers: tuple[str, ...], base_url: str | None, as_json: bool
) -> None:
    """Check the set-up before a sweep. Writes nothing.

    Each server must list its tools, and each registry must fit each model's window. Each model's template must
    show the tools. Each model is asked for single and parallel calls, and for an answer from a tool's result.
    Exits 1 if a check fails.
    """
    checks: list[Diagnosis] = []
    print_line = say if as_json else show

    def found(check: Diagnosis) -> None:
        checks.append(check)
        print_line(_describe(check))

    plan = options.given_plan_with(model, base_url)
    if model and model not in models:
        models = (model, *models)
    complete(Doctor(Access(plan.project, say, base_url), found).examine(plan, models, servers), "a server or a model")
    failed = sum(check.status == "failed" for check in checks)
    print_line(f"\n{failed} of {count(len(checks), 'check')} failed." if failed else "\nNo check failed.")
    if as_json:
        show_json({"format": FORMAT, "ok": not failed, "checks": [asdict(check) for check in checks]})
    raise SystemExit(CHECK_FAILED if failed else DONE)


def _describe(check: Diagnosis) -> str:
    subject = "::".join(name for name in (check.model, check.server) if name)
    text = line(f"{subject}: {check.message}" if subject else check.message)
    return f"{_MARKS[check.status]}  {text}" + (f"\n      {line(check.remedy)}" if check.remedy else "")
