"""Measures what `fit` won in an example again, on its held-out jobs: served, with nothing hidden, or on another model.

    python -m benchmarks.held_out served takeout FOLDER
    python -m benchmarks.held_out unhidden takeout FOLDER
    python -m benchmarks.held_out model takeout FOLDER MODELS_YAML

FOLDER gets a copy of the example and keeps the new trials, so the same command goes on where a run stopped.
"""

import json
import shutil
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.commands import put_own_programs_first
from benchmarks.workload import REPOSITORY
from scorecard.api.measuring import measure
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.jobs import Selection
from scorecard.project.document import read_yaml
from scorecard.project.write import block_yaml
from scorecard.run.open_project import open_plan, open_tally
from scorecard.score.row import Row
from scorecard.score.split import Split

Json = dict[str, Any]


class Example:
    """A copy of one of the examples, with its stored trials."""

    def __init__(self, name: str, folder: Path, models: str | None = None) -> None:
        self._original, self.root = REPOSITORY / "examples" / name, folder / "examples" / name
        shutil.copytree(self._original, self.root, dirs_exist_ok=True)
        shutil.copytree(REPOSITORY / "mcp_server", folder / "mcp_server", dirs_exist_ok=True)
        if models:
            shutil.copy(models, self.root / "models.yaml")
        put_own_programs_first()
        self.fitted: Json = read_yaml(self.root / "overrides.yaml").value

    def plan_with(self, overrides: Json) -> Plan:
        settings = read_yaml(self._original / "scorecard.yaml").value
        return _plan_in(self.root, settings | {"overrides": overrides})

    def plan_through_serve(self) -> Plan:
        """A project that knows only what `serve` lists, and so may name no hidden tool in a job."""
        inner = self.plan_with(self.fitted)
        [name] = inner.project.settings.servers
        shown = inner.registries[name].by_shown_name
        root, wanted = self.root / "served", {case.id for case in half_of(inner, held_out=True)}
        jobs = [
            {key: value for key, value in job.items() if key != "reference"}
            | {"forbid_tools": [tool for tool in job.get("forbid_tools", ()) if tool in shown]}
            for job in read_yaml(self.root / "scenarios" / name / "jobs.yaml").value
            if job["id"] in wanted
        ]
        (root / "scenarios" / name).mkdir(parents=True, exist_ok=True)
        (root / "scenarios" / name / "jobs.yaml").write_text(json.dumps(jobs), encoding="utf-8")
        server = {
            "command": "scorecard",
            "args": ["serve", name, "--config", "../scorecard.yaml"],
            "env": {"TRIAL_DIR": "${TRIAL_DIR}"},
            "fixture": "../fixture",
            "execute": True,
            "instructions": True,
        }
        return _plan_in(root, {"servers": {name: server}, "models": "../models.yaml"})


def _plan_in(root: Path, settings: Json) -> Plan:
    (root / "scorecard.yaml").write_text(block_yaml(settings), encoding="utf-8")
    return open_plan(root / "scorecard.yaml", log)


def half_of(plan: Plan, *, held_out: bool) -> list[Case]:
    split = Split.of(plan.cases)
    return [case for case in plan.cases if case.task.key in (split.held_out if held_out else split.selection)]


def held_out_rows(plan: Plan) -> list[Row]:
    """It reads the stored trials, and runs none."""
    return list(map(open_tally(plan, log).row, half_of(plan, held_out=True)))


def measured_rows(plan: Plan) -> list[Row]:
    measure(plan, Selection(tasks=tuple(case.id for case in half_of(plan, held_out=True))))
    return held_out_rows(open_plan(plan.project.config, log))


def rate_of(rows: list[Row]) -> str:
    scored = [row for row in rows if row.status == "ok"]
    passes, unscored = sum(row.passes for row in scored), len(rows) - len(scored)
    return f"{passes} passed, but {unscored} of {len(rows)} have no score" if unscored else share(passes, len(rows))


def share(passes: int, jobs: int) -> str:
    return f"{passes} of {jobs} ({passes / jobs:.0%})"


def log(text: str) -> None:
    click.echo(f"{time.strftime('%H:%M:%S')} {text}", err=True)


def _without_hide(overrides: Json) -> Json:
    kept = {key: value for key, value in overrides.items() if key != "hide"}
    return {key: _without_hide(value) if isinstance(value, dict) else value for key, value in kept.items()}


def _print_change(names: tuple[str, str], before: list[Row], after: list[Row]) -> None:
    old, new = ({row.case.id for row in rows if row.passes} for rows in (before, after))
    click.echo(f"{names[0]}: {rate_of(before)}. {names[1]}: {rate_of(after)}.")
    click.echo(f"{len(new - old)} better, {len(old - new)} worse.")


_example = click.argument("example")
_folder = click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@_example
@_folder
def served(example: str, folder: Path) -> None:
    copy = Example(example, folder)
    direct = held_out_rows(copy.plan_with(copy.fitted))
    _print_change(("In the search", "Through serve"), direct, measured_rows(copy.plan_through_serve()))


@main.command()
@_example
@_folder
def unhidden(example: str, folder: Path) -> None:
    """A server's author who keeps every tool and argument could ship this much in the source."""
    copy = Example(example, folder)
    today = held_out_rows(copy.plan_with({}))
    _print_change(("Today", "With nothing hidden"), today, measured_rows(copy.plan_with(_without_hide(copy.fitted))))


@main.command()
@_example
@_folder
@click.argument("models", type=click.Path(exists=True, dir_okay=False))
def model(example: str, folder: Path, models: str) -> None:
    copy = Example(example, folder, models)
    after, before = (measured_rows(copy.plan_with(overrides)) for overrides in (copy.fitted, {}))
    _print_change(("Without the overrides", "With them"), before, after)


if __name__ == "__main__":
    main()
