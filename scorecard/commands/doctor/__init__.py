from pathlib import Path
from typing import TYPE_CHECKING

import click

from scorecard.commands import shared
from scorecard.commands.shared import complete, say, show, show_json
from scorecard.report.escape import line

if TYPE_CHECKING:
    from scorecard.commands.doctor.examine import Diagnosis

_MARKS = {"ok": "ok  ", "warning": "warn", "failed": "FAIL", "skipped": "skip"}


@click.command("doctor")
@click.option("--models", metavar="A,B", multiple=True, callback=shared.names, help="Only these tags.")
@click.option("--servers", metavar="X,ALL", multiple=True, callback=shared.names, help="Only these columns.")
@shared.base_url_option
@shared.json_option
@shared.config_option
def command(
    models: tuple[str, ...], servers: tuple[str, ...], base_url: str | None, as_json: bool, config: Path | None
) -> None:
    """Check the set-up before a sweep. Writes nothing.

    Each server must list its tools, each model must answer and emit a native call, and each registry must fit
    each model's window. Exits 1 if a check fails.
    """
    from dataclasses import asdict

    from scorecard.commands.doctor.examine import Doctor
    from scorecard.commands.progress import Progress
    from scorecard.records.trial import FORMAT
    from scorecard.text import count

    checks: list[Diagnosis] = []
    print_line = say if as_json else show

    def found(check: "Diagnosis") -> None:
        checks.append(check)
        print_line(_describe(check))

    workspace = shared.open_workspace(config, stored=False)
    complete(Doctor(workspace, Progress(), found, base_url).examine(models, servers))
    failed = sum(check.status == "failed" for check in checks)
    print_line(f"\n{failed} of {count(len(checks), 'check')} failed." if failed else "\nNo check failed.")
    if as_json:
        show_json({"format": FORMAT, "ok": not failed, "checks": [asdict(check) for check in checks]})
    raise SystemExit(shared.CHECK_FAILED if failed else shared.DONE)


def _describe(check: "Diagnosis") -> str:
    subject = "::".join(name for name in (check.model, check.server) if name)
    text = line(f"{subject}: {check.message}" if subject else check.message)
    return f"{_MARKS[check.status]}  {text}" + (f"\n      {line(check.remedy)}" if check.remedy else "")
