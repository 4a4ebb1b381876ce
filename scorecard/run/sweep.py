"""A sweep: list the servers, plan, subtract what is stored, and measure the rest."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from more_itertools import map_reduce

from scorecard.backends.machines import Machines
from scorecard.errors import BadInput
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.plan.counting import worst
from scorecard.plan.jobs import Job, Selection, find_jobs
from scorecard.records import Listing, Model, Project, Trial
from scorecard.run.access import Access
from scorecard.run.grown_windows import find_filled, find_outgrown
from scorecard.run.judge import ask_judge, unjudged
from scorecard.run.measure import Measurement, Watcher
from scorecard.run.needed_secrets import refuse_needed_secrets
from scorecard.score.blame import bracket
from scorecard.score.card import rows_of
from scorecard.score.row import Row
from scorecard.score.tally import Tally
from scorecard.store import TrialStore
from scorecard.store.git import tracks_journals
from scorecard.store.lock import save_lock


@dataclass(frozen=True)
class Sweep:
    tally: Tally
    store: TrialStore
    access: Access
    selection: Selection
    listed: Mapping[str, Listing]  # what each server answered to this sweep
    cases: list[Case]
    jobs: list[Job]
    reused: int

    @classmethod
    async def prepare(cls, plan: Plan, store: TrialStore, access: Access, selection: Selection) -> Self:
        """Lists the servers and works out the jobs. It calls no model."""
        plan, listed = await access.relist(plan, selection.servers_needed(plan.project))
        tally, cases = Tally(plan, store.index), selection.pick(plan.cases)
        refuse_needed_secrets(plan.project, cases)
        _refuse_embedded_images(plan, cases)
        # Only a model that has shown a digest can have changed it, so the other models are spared the request.
        marked = (c for c in cases if store.index.digest(c.model.tag) or _has_digest(tally.counting.attempts(c)))
        for tag, model in {case.model.tag: case.model for case in marked}.items():
            try:
                store.see(tag, await access.machines(model).digest(model))
            except BadInput as error:
                access.say(f"Could not check whether the weights of {tag} have changed: {error}")
        if held := tally.counting.held_again(plan.cases, store.stamp()):
            store.record(held)
        jobs, reused = find_jobs(cases, tally.counting, selection.runs, force=selection.force)
        filled = find_filled(map(tally.row, cases), jobs)
        with suppress(BadInput):  # `measure` reports a missing key.
            outgrown = await find_outgrown(filled, access.machines(*_models(job for job, _ in filled)), load=False)
            jobs, reused = jobs + outgrown, reused - len(outgrown)
        return cls(tally, store, access, selection, listed, cases, jobs, reused)

    def over(self, plan: Plan) -> Self:
        """The same selection of a plan that the project does not hold, with no jobs as yet."""
        return replace(self, tally=Tally(plan, self.store.index), cases=self.selection.pick(plan.cases), jobs=[])

    @property
    def has_faults(self) -> bool:
        """Tasks that are left out do not count, unless they leave nothing to score."""
        card = self.tally.scorecard(self.cases)
        rows = rows_of(card.cells.values())
        groups = [*card.suites.values(), *([row] for row in rows if row.status != "left_out")]
        return any(worst(row.status for row in rows) in ("unusable", "error") for rows in groups)

    async def measure(
        self,
        watcher: Watcher,
        concurrency: int | None = None,
        *,
        cross_check: bool = False,
        machines: Machines | None = None,
    ) -> None:
        """Runs the jobs, and then asks the judge about the cases."""
        project, filled = self.access.project, find_filled(map(self.tally.row, self.cases), self.jobs)
        possible = [*self.jobs, *(job for job, _ in filled)]
        models = _models(possible)
        judge = project.settings.judge and project.model(project.settings.judge.model)
        if judge and (possible or unjudged(self.tally, self.cases)):
            models.append(judge)
        machines = machines or self.access.machines(*models)
        jobs = self.jobs + await find_outgrown(filled, machines, load=True)
        if self.store.folder:
            _refuse_private_data(project, jobs)
        lower, upper = _sides(self.tally) if cross_check else (set(), set())
        # The lock is stored with the trials, so that even a killed sweep can be reported.
        if self.store.folder == project.results:
            save_lock(self.tally.plan, self.listed)
        await self._run(machines, [job for job in jobs if job.case.model.tag not in upper], watcher, concurrency)
        if cross_check:
            lower_rows = (self.tally.row(case) for case in self.tally.plan.cases if case.model.tag in lower)
            failed = {_task_of(row.case) for row in lower_rows if _fails(row)}
            checks = (job for job in jobs if job.case.model.tag in upper and _task_of(job.case) in failed)
            await self._run(machines, [replace(job, cross_check=True) for job in checks], watcher, concurrency)
        if judge and (wanted := unjudged(self.tally, self.cases, force=self.selection.force)):
            await ask_judge(judge, wanted, machines, self.store, self.access.say)

    async def _run(self, machines: Machines, jobs: Sequence[Job], watcher: Watcher, concurrency: int | None) -> None:
        """Each machine runs one model at a time, and different machines work side by side."""

        async def model_by_model(jobs: list[Job]) -> None:
            for queue in map_reduce(jobs, lambda job: job.case.model.tag).values():
                measurement = Measurement(queue[0].case.model, self.access, self.store, watcher)
                await measurement.run(machines, queue, concurrency)

        watcher.expect(jobs)
        machine_of = {tag: address.machine for tag, address in machines.addresses.items()}
        async with asyncio.TaskGroup() as group:
            for own in map_reduce(jobs, lambda job: machine_of[job.case.model.tag]).values():
                group.create_task(model_by_model(own))


def _models(jobs: Iterable[Job]) -> list[Model]:
    return list({job.case.model.tag: job.case.model for job in jobs}.values())


def _has_digest(trials: Iterable[Trial]) -> bool:
    return any(trial.engine.digest for trial in trials)


def _refuse_private_data(project: Project, jobs: Sequence[Job]) -> None:
    reached = {name for job in jobs if job.case.calls_servers for name in job.case.registry.servers}
    for name, server in project.settings.servers.items():
        exposed = name in reached and server.execute and not (server.fixture or server.publish)
        if exposed and tracks_journals(project):
            raise BadInput(
                f"server '{name}' would run on real data, and git would track its results. Give it a 'fixture', "
                f"add '{project.settings.results}/' to .gitignore, or set 'publish: true' if they may be public.",
                project.server_places[name],
            )


def _sides(tally: Tally) -> tuple[set[str], set[str]]:
    models, derived = tally.plan.project.contenders, bracket(tally.scorecard())
    lower = {m.tag for m in [m for m in models if m.role == "lower"] or derived.lower}
    upper = {m.tag for m in [m for m in models if m.role == "upper"] or derived.upper}
    if not (lower and upper):
        raise BadInput("--cross-check needs both sides. Give one model 'role: lower' and another 'role: upper'.")
    return lower, upper


def _task_of(case: Case) -> tuple[str, str, str]:
    return case.registry.name, case.id, case.cell.kind


def _fails(row: Row) -> bool:
    return row.status == "ok" and row.passes < row.decided and not row.case.control


def _refuse_embedded_images(plan: Plan, cases: Iterable[Case]) -> None:
    for case in cases:
        if case.model.local and case.task.setup.images:
            problem = "the embedded engine takes no images; remove 'vision', or serve the model at a 'base_url'"
            raise BadInput(problem, plan.project.model_places[case.model.tag])
