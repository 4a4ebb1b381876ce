"""Lints a project: lists its servers, checks tools and tasks, and replays references. It writes nothing."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce

from scorecard.lint.defects import LEVELS, RULES, Defect
from scorecard.lint.overrides import lint_follows, lint_lookups, lint_old_names
from scorecard.lint.results import ResultSize, lint_size, size_of_results
from scorecard.lint.skills import lint_skills
from scorecard.lint.tasks import lint_coverage, lint_task
from scorecard.lint.tools import lint_registry, lint_tool
from scorecard.plan import Plan
from scorecard.plan.cases import Case, list_cases
from scorecard.project.skill_folder import SkillFolder
from scorecard.records import Model, Transcript
from scorecard.records.transcript import OverrideCall
from scorecard.report.defects import annotation
from scorecard.run.access import Access
from scorecard.run.references import check_echo, check_reference, try_lookups
from scorecard.run.windows import known_windows
from scorecard.score.tally import Tally

TASKS_AT_ONCE = 4


async def lint(tally: Tally, access: Access) -> tuple[Plan, list[Defect], list[ResultSize]]:
    """The plan with the servers' current tools, every finding, the gravest first, and the largest results first."""
    project, fresh = access.project, await access.list_servers(access.project.live_servers)
    defects = []
    for name, listing in fresh.items():
        if error := listing.error_to_show:
            code = "lock_used" if tally.plan.is_listed(name) else "server_unlisted"
            defects.append(Defect(code, f"It could not be listed: {error.rstrip('.')}.", name))
    plan = tally.plan.with_listings(fresh)
    windows = known_windows(plan, tally.counting)
    defects += [defect for registry in plan.registries.values() for defect in lint_registry(registry.shown, windows)]
    defects += [Defect("override_misfit", error.message, place=error.place) for error in plan.unfit_overrides]
    defects += lint_old_names(plan)
    defects += [defect for tool in plan.tools for defect in lint_tool(tool, plan.tools)]
    skills = {skill.path.resolve(): skill for skill in (*SkillFolder(project.skills_folder).skills, *project.skills)}
    defects += lint_skills(list(skills.values()), plan)

    cases = [case for case in own_cases(plan) if case.registry.listed]
    defects += [f for name in project.settings.servers for f in lint_coverage(plan.registries[name], cases)]
    misfits, room = {task.key: error for task, error in plan.misfits}, asyncio.Semaphore(TASKS_AT_ONCE)
    replays = dict.fromkeys(cases, Transcript())
    if (executed := sum(bool(case.task.reference and case.calls_servers) for case in cases)) > TASKS_AT_ONCE:
        access.say(f"Replaying {executed} references. Each starts its servers afresh.")

    async def examine(case: Case) -> list[Defect]:
        task = case.task
        if error := misfits.get(task.key):
            return [Defect("task_misfit", error.message, task.home, task=task.id, place=error.place or task.place)]
        async with room:
            (unsound, replayed), echo = await check_reference(case, access), await check_echo(case, access)
            replays[case] = replayed
        return [*lint_task(case), *filter(None, (unsound, echo))]

    defects += [defect for some in await asyncio.gather(*map(examine, cases)) for defect in some]
    sizes = [size for case, replayed in replays.items() if (size := size_of_results(case, replayed, windows))]
    defects += filter(None, map(lint_size, sizes))
    defects += lint_follows(replays.items(), project)
    defects += lint_lookups(await _try_lookups(cases, access), project)
    placed = dict.fromkeys(replace(f, place=f.place or project.server_places.get(f.server or "")) for f in defects)
    ranked = sorted(placed, key=lambda f: (LEVELS.index(f.rule.level), list(RULES).index(f.code)))
    return plan, ranked, sorted(sizes, key=lambda size: (-size.tokens, size.case.id))


async def _try_lookups(cases: Iterable[Case], access: Access) -> list[tuple[Case, OverrideCall]]:
    """Tasks with the same hashes get the same values, so one of them stands for the rest."""
    made = []
    for alike in map_reduce(cases, lambda case: (case.registry.name, case.inputs.overrides)).values():
        made += [(case, call) for call in await try_lookups(alike[0], access) for case in alike]
    return made


def own_cases(plan: Plan) -> list[Case]:
    """Each task once, against its own registry, whatever models the project has."""
    cases = list_cases(replace(plan.project, models=(Model(tag="reference", vision=True),)), plan.registries)
    return [case for case in cases if not case.control and case.in_own_column]


def annotations(defects: Iterable[Defect], checkout: Path) -> Iterator[str]:
    """A GitHub annotation for each finding, which points into the repository at `checkout`."""
    for defect in defects:
        file = Path(os.path.relpath(defect.place.file, checkout)).as_posix() if defect.place else None
        yield annotation(defect, file)
