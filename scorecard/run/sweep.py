"""A sweep: list the servers, plan, subtract what is stored, and measure the rest."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scorecard.backends.machines import Machines, find_address
from scorecard.errors import BadInput, suggest
from scorecard.plan.cases import Case, columns_of
from scorecard.plan.jobs import Job, Selection, find_jobs
from scorecard.project.variables import expand
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.registry import ALL
from scorecard.run.judge import judge, unjudged
from scorecard.run.measure import Measurement, Watcher
from scorecard.run.workspace import Workspace
from scorecard.score.blame import bracket
from scorecard.store.git import would_track


@dataclass
class Sweep:
    workspace: Workspace
    selection: Selection
    watcher: Watcher
    base_url: str | None = None
    concurrency: int | None = None

    async def plan(self) -> tuple[list[Case], list[Job], int]:
        """The selected cases, their jobs, and the number of trials reused. It calls no model."""
        workspace = self.workspace
        await workspace.relist(servers_needed(workspace.project, self.selection))
        cases = self.selection.pick(workspace.cases)
        # Only a model that has shown a digest can have changed it, so others are spared the request.
        marked = {c.model.tag: c.model for c in cases if any(t.engine.digest for t in workspace.archive.attempts(c))}
        marked |= {c.model.tag: c.model for c in cases if workspace.archive.digest(c.model.tag)}
        for tag, model in marked.items():
            try:
                workspace.see(tag, await open_machines(workspace, [model], self.base_url, self.watcher).digest(model))
            except BadInput as error:
                workspace.warn(f"Could not check whether the weights of {tag} have changed: {error}")
        runs = self.selection.runs or workspace.project.settings.runs
        return cases, *find_jobs(cases, workspace.archive, runs, force=self.selection.force)

    async def measure(self, cases: Sequence[Case], jobs: Sequence[Job], *, cross_check: bool = False) -> None:
        workspace, project = self.workspace, self.workspace.project
        if workspace.writes:
            _refuse_private_data(workspace, jobs)
        models = [project.model(tag) for tag in dict.fromkeys(job.case.model.tag for job in jobs)]
        if project.settings.judge and (jobs or unjudged(workspace, cases)):
            models.append(project.model(project.settings.judge.model))
        machines = open_machines(workspace, models, self.base_url, self.watcher)
        lower, upper = _sides(workspace) if cross_check else (set(), set())
        workspace.save_lock()
        await self._run(machines, [job for job in jobs if job.case.model.tag not in upper])
        if cross_check:
            failed = {_task_of(c) for c in workspace.cases if c.model.tag in lower and _fails(workspace, c)}
            checks = [job for job in jobs if job.case.model.tag in upper and _task_of(job.case) in failed]
            await self._run(machines, checks, cross_check=True)
        await judge(workspace, machines, cases, self.watcher.say, force=self.selection.force)

    async def _run(self, machines: Machines, jobs: Sequence[Job], *, cross_check: bool = False) -> None:
        """Each machine runs one model at a time; different machines work side by side."""
        by_machine: dict[str, dict[str, list[Job]]] = {}
        for job in jobs:
            tag = job.case.model.tag
            by_machine.setdefault(machines.addresses[tag].machine, {}).setdefault(tag, []).append(job)

        async def one_by_one(queues: Iterable[list[Job]]) -> None:
            for queue in queues:
                measurement = Measurement(self.workspace, queue[0].case.model, self.watcher, cross_check=cross_check)
                await measurement.run(machines, queue, self.concurrency)

        self.watcher.expect(jobs)
        async with asyncio.TaskGroup() as group:
            for queues in by_machine.values():
                group.create_task(one_by_one(queues.values()))


def open_machines(workspace: Workspace, models: Iterable[Model], base_url: str | None, watcher: Watcher) -> Machines:
    """Raises BadInput for a URL or key that is missing, before any model is called."""
    project, secrets = workspace.project, workspace.secrets
    addresses = {}
    for model in models:
        place = project.model_places.get(model.tag)
        addresses[model.tag] = find_address(model, expand(model.base_url, place, secrets), base_url, secrets, place)
    return Machines(project.root, addresses, secrets, watcher.say)


def servers_needed(project: Project, selection: Selection) -> set[str]:
    """Raises BadInput for a selection that names something unknown, or holds nothing."""
    if not project.contenders:
        raise BadInput(f"there is no model to measure. Name one in {project.settings.models}.")
    for tag in selection.models:
        if project.model(tag).judge_only:
            raise BadInput(f"'{tag}' is marked 'judge_only'. Choose another model.")
    servers = set(project.settings.servers)
    posed = {(column, task.scenario) for task in project.tasks for column in columns_of(task, project)}
    known = sorted(servers | {column for column, _ in posed})
    for name in selection.servers:
        if name not in known:
            raise BadInput(f"there is no server or column '{name}'. {suggest(name, known)}")
    tag = next(iter(selection.models), "")
    columns = {column for column, scenario in posed if selection.covers(tag, column, scenario=scenario)}
    if not columns:
        remedy = "Widen it." if posed else f"Write some in files that match {', '.join(project.settings.tasks)}."
        raise BadInput(f"the selection holds no {selection.only or 'tasks'}. {remedy}")
    return servers if ALL in columns else servers & columns


def _refuse_private_data(workspace: Workspace, jobs: Sequence[Job]) -> None:
    project = workspace.project
    columns = {job.case.registry.name for job in jobs if job.case.task.executes}
    for name, server in project.settings.servers.items():
        exposed = columns & {name, ALL} and server.execute and not (server.fixture or server.publish)
        if exposed and would_track(workspace.results / workspace.date / "journal.jsonl", project.root):
            raise BadInput(
                f"server '{name}' would run on real data, and git would track its results. Give it a 'fixture', "
                f"add '{project.settings.results}/' to .gitignore, or set 'publish: true' if they may be public.",
                project.server_places[name],
            )


def _sides(workspace: Workspace) -> tuple[set[str], set[str]]:
    models, derived = workspace.project.contenders, bracket(workspace.scorecard())
    lower = {m.tag for m in [m for m in models if m.role == "lower"] or derived.lower}
    upper = {m.tag for m in [m for m in models if m.role == "upper"] or derived.upper}
    if not (lower and upper):
        raise BadInput("--cross-check needs both sides. Give one model 'role: lower' and another 'role: upper'.")
    return lower, upper


def _task_of(case: Case) -> tuple[str, str, bool]:
    return case.registry.name, case.id, case.control


def _fails(workspace: Workspace, case: Case) -> bool:
    row = workspace.row(case)
    return row.status == "ok" and row.passes < row.decided and not case.control
