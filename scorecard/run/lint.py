"""Lints a project: lists its servers, checks tools and tasks, and replays references. It writes nothing."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from scorecard.errors import BadInput
from scorecard.lint.findings import LEVELS, RULES, Finding
from scorecard.lint.tasks import lint_coverage, lint_task
from scorecard.lint.tools import lint_registry, lint_tool
from scorecard.plan.cases import Case, build_registries, columns_of, plan
from scorecard.plan.misfits import check_task
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.registry import Registry
from scorecard.records.task import Task
from scorecard.run.listing import try_listing
from scorecard.run.references import check_echo, check_reference
from scorecard.run.workspace import Workspace

AT_ONCE = 4


async def lint(workspace: Workspace) -> list[Finding]:
    """Every finding, the gravest first."""
    project, findings = workspace.project, await _relist(workspace)
    registries = build_registries(project, workspace.listings)
    servers = [registries[name] for name in project.settings.servers]
    windows = _windows(workspace, registries)
    findings += [finding for registry in registries.values() for finding in lint_registry(registry, windows)]
    tools = [tool for registry in servers for tool in registry.tools]
    findings += [finding for tool in tools for finding in lint_tool(tool, tools)]

    cases = [case for case in own_cases(project, registries) if case.registry.listed]
    findings += [finding for registry in servers for finding in lint_coverage(registry, cases)]
    room = asyncio.Semaphore(AT_ONCE)

    async def examine(case: Case) -> list[Finding]:
        if misfit := _misfit(case.task, project, registries):
            return [misfit]
        async with room:
            played = [await check(case, project, workspace.secrets) for check in (check_reference, check_echo)]
        return [*lint_task(case), *filter(None, played)]

    findings += [finding for some in await asyncio.gather(*map(examine, cases)) for finding in some]
    placed = (replace(f, place=f.place or project.server_places.get(f.server or "")) for f in findings)
    return sorted(dict.fromkeys(placed), key=lambda finding: _rank(finding.code))


def own_cases(project: Project, registries: Mapping[str, Registry]) -> list[Case]:
    """Each task once, against its own registry, whatever models the project has."""
    cases = plan(replace(project, models=(Model(tag="reference", vision=True),)), registries)
    return [case for case in cases if not case.control and case.registry.name == columns_of(case.task, project)[0]]


async def _relist(workspace: Workspace) -> list[Finding]:
    live = [name for name, server in workspace.project.settings.servers.items() if not server.tools]
    findings = []
    for name, listing in (await try_listing(workspace.project, live, workspace.secrets)).items():
        if not listing.error:
            workspace.listings[name] = listing
            continue
        locked = name in workspace.listings and not workspace.listings[name].error
        fact = f"It could not be listed: {listing.error.rstrip('.')}."
        findings.append(Finding("lock_used" if locked else "server_unlisted", fact, name))
    return findings


def _windows(workspace: Workspace, registries: Mapping[str, Registry]) -> dict[str, int]:
    """By tag: the embedded engine's `context`, or what the engine reported at the newest trial."""
    project = workspace.project
    trials = [trial for case in plan(project, registries) for trial in workspace.archive.history(case)]
    reported = {t.model: t.engine.window for t in sorted(trials, key=lambda trial: trial.at) if t.engine.window}
    return reported | {model.tag: model.local.context for model in project.contenders if model.local}


def _misfit(task: Task, project: Project, registries: Mapping[str, Registry]) -> Finding | None:
    try:
        check_task(task, project, registries)
    except BadInput as error:
        return Finding("task_misfit", error.message, task.home, task=task.id, place=error.place or task.place)
    return None


def _rank(code: str) -> tuple[int, int]:
    return LEVELS.index(RULES[code].level), list(RULES).index(code)
