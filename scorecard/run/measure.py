"""Runs one model's jobs and records a trial for each, whatever goes wrong."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.retry import Retries
from scorecard.errors import Failure
from scorecard.plan.jobs import Job
from scorecard.plan.request import request
from scorecard.records.engine import Engine
from scorecard.records.model import Model
from scorecard.records.task import Message
from scorecard.records.trial import Fault, ToolList, Transcript, Trial, Turn
from scorecard.run.breaker import Breaker
from scorecard.run.executor import Executor, play
from scorecard.run.schedule import run_jobs
from scorecard.run.workspace import Workspace
from scorecard.text import shorten


class Watcher(Protocol):
    """Whoever shows progress."""

    def say(self, text: str) -> None: ...
    def expect(self, jobs: Sequence[Job]) -> None: ...
    def finished(self, job: Job, trial: Trial) -> None: ...


class Measurement:
    def __init__(self, workspace: Workspace, model: Model, watcher: Watcher, *, cross_check: bool = False) -> None:
        self._workspace = workspace
        self._model = model
        self._watcher = watcher
        self._cross_check = cross_check
        self._breaker = Breaker()
        self._closing: set[asyncio.Task[None]] = set()

    async def run(self, machines: Machines, jobs: Sequence[Job], concurrency: int | None = None) -> None:
        model = self._model
        try:
            async with machines.open(model) as endpoint:
                self._workspace.see(model.tag, endpoint.engine.digest)
                slots = concurrency or model.concurrency or endpoint.engine.slots or 1
                await run_jobs(jobs, partial(self._attempt, endpoint), endpoint.engine, slots)
        except Failure as failure:  # the engine did not start
            self._watcher.say(f"{model.tag}: {failure}")
            message = self._workspace.secrets.scrub(str(failure)).replace(f"{self._workspace.project.root}/", "")
            self._breaker.gave_up = fault = Fault("outage", shorten(message, 400))
            for job in jobs:
                self._record(job, Transcript(fault=fault), Engine("embedded"), skipped=True)
        finally:
            await asyncio.gather(*self._closing)
        if fault_ := self._breaker.gave_up:
            self._watcher.say(f"Gave up on {model.tag}: {fault_.message}")

    async def _attempt(self, endpoint: Endpoint, job: Job, replied: Callable[[Turn], None]) -> None:
        case, retries = job.case, Retries(self._model)
        if fault := self._breaker.blocks(case):
            self._record(job, Transcript(fault=fault), endpoint.engine, skipped=True)
            return

        async def chat(messages: Sequence[Message], previous: Turn | None) -> Turn:
            body = request(self._model, messages, case.registry.offered, job.repeat)
            try:
                turn = await endpoint.reply(body, retries, previous)
            except Failure as failure:
                self._breaker.failed(case, Fault(failure.code, str(failure)), hopeless=failure.retry == "hopeless")
                raise
            self._breaker.answered(case)
            replied(turn)
            return turn

        executor = Executor(self._workspace.project, case.registry, case.task, self._workspace.secrets)
        try:
            self._record(job, await play(case, chat, executor), endpoint.engine, retries=retries.retries)
        finally:
            if case.task.executes:  # the engine need not wait for servers to exit
                self._closing.add(closing := asyncio.create_task(executor.close()))
                closing.add_done_callback(self._closing.discard)

    def _record(
        self, job: Job, transcript: Transcript, engine: Engine, *, retries: int = 0, skipped: bool = False
    ) -> None:
        workspace, case = self._workspace, job.case
        if case.registry.hash not in workspace.archive.tools:
            workspace.record(ToolList(case.registry.hash, case.registry.tools))
        trial = Trial(
            fingerprint=case.fingerprint,
            repeat=job.repeat,
            at=workspace.stamp(),
            date=workspace.date,
            model=case.model.tag,
            registry=case.registry.name,
            task=case.id,
            control=case.control,
            cross_check=self._cross_check,
            prompt=case.task.prompt,
            inputs=case.inputs,
            engine=engine,
            retries=retries,
            skipped=skipped,
            transcript=transcript,
        )
        workspace.record(trial)
        self._watcher.finished(job, trial)
