"""Runs one model's jobs and records a trial for each, whatever goes wrong."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from more_itertools import map_reduce

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.retry import Retries
from scorecard.errors import FaultError
from scorecard.faults.remedies import SETUP_FAULTS, TOOLS_NOT_SHOWN
from scorecard.plan.jobs import Job
from scorecard.plan.request import request
from scorecard.records import Engine, Fault, Message, Model, Transcript, Trial, Turn
from scorecard.records.trial import EndedEarly, ServerFacts, TemplateCheck, ToolList
from scorecard.run.access import Access
from scorecard.run.breaker import TrialBreaker
from scorecard.run.deadline import Deadline, OutOfTime
from scorecard.run.early_end import EarlyEnd
from scorecard.run.play import Play
from scorecard.run.recurrence import RecurrenceCheck
from scorecard.run.references import replay_reference
from scorecard.run.schedule import run_jobs
from scorecard.run.template import TemplateReader
from scorecard.store import TrialStore
from scorecard.text import count


class Watcher(Protocol):
    """Whoever shows progress."""

    def expect(self, jobs: Sequence[Job]) -> None: ...
    def finished(self, job: Job, trial: Trial) -> None: ...


class Measurement:
    def __init__(self, model: Model, access: Access, store: TrialStore, watcher: Watcher) -> None:
        self._model = model
        self._access = access
        self._store = store
        self._watcher = watcher
        self._began = store.stamp()
        self._breaker = TrialBreaker()
        self._closing: set[asyncio.Task[None]] = set()

    async def run(self, machines: Machines, jobs: Sequence[Job], concurrency: int | None = None) -> None:
        model, say = self._model, self._access.say
        try:
            async with machines.open(model, concurrency) as endpoint:
                self._store.see(model.tag, endpoint.engine.digest)
                jobs = await self._with_tools_shown(endpoint, jobs)
                slots = concurrency or model.concurrency or endpoint.engine.slots or 1
                attempt = partial(self._attempt, endpoint, RecurrenceCheck(endpoint))
                await run_jobs(jobs, attempt, endpoint.engine, slots)
                if hangs := endpoint.ollama.hangs:
                    say(f"Ollama stopped answering for {model.tag} {count(hangs, 'time')}, so the model was reloaded.")
        except FaultError as failure:  # Only the start of the embedded engine raises this far.
            say(f"{model.tag}: {failure}")
            self._breaker.engine.gave_up = scrubbed = FaultError(self._access.scrub(failure))
            for job in jobs:
                self._record(job, Transcript(fault=Fault.of(scrubbed)), Engine("embedded"), skipped=True)
        finally:
            await asyncio.gather(*self._closing)
        if reason := self._breaker.engine.gave_up:
            say(f"Gave up on {model.tag}: {reason}")

    async def _with_tools_shown(self, endpoint: Endpoint, jobs: Sequence[Job]) -> list[Job]:
        """Stores what the template shows of each tool list. A job whose tools it does not show ends here."""
        readers = {with_system: TemplateReader(endpoint, with_system=with_system) for with_system in (False, True)}
        store, pointless = self._store, set[Job]()
        groups = map_reduce(jobs, lambda job: TemplateCheck.key_for(self._model.tag, job.case.inputs, endpoint.engine))
        for key, alike in groups.items():
            inputs, registry = alike[0].case.inputs, alike[0].case.registry
            view = await readers[inputs.has_system_message].view(registry) if registry.offered else None
            if view and view != store.index.view(key, at := store.stamp()):
                store.record(TemplateCheck(at, key, registry.hash, view))
            if view and not view.shows_tools:
                pointless.update(alike)
                for job in alike:
                    self._record(job, Transcript(fault=TOOLS_NOT_SHOWN), endpoint.engine, skipped=True)
        return [job for job in jobs if job not in pointless]

    async def _attempt(
        self, endpoint: Endpoint, sender: RecurrenceCheck, job: Job, replied: Callable[[Turn], None]
    ) -> None:
        case, retries = job.case, Retries(self._model)
        if blocked := self._breaker.blocks(case):
            self._record(job, Transcript(fault=Fault.of(blocked)), endpoint.engine, skipped=True)
            return
        deadline = Deadline(self._model.trial_timeout or self._access.project.settings.trial_timeout)
        end = EarlyEnd(job.is_lost) if job.is_lost else None

        async def chat(messages: Sequence[Message], previous: Turn | None) -> Turn:
            if end and previous:
                end.after(previous)
            body = request(self._model, messages, play.offered, job.repeat)
            try:
                async with deadline.waiting_for("the model"):
                    turn = await sender.reply(body, retries, previous, end.is_enough if end else None)
            except FaultError as failure:
                # A trial that spent its time on earlier turns does not show that the engine has stopped answering.
                if not (previous and isinstance(failure, OutOfTime)):
                    self._breaker.failed(case, failure)
                raise
            self._breaker.answered(case)
            replied(turn)
            return turn

        play = Play(self._access, case, deadline)
        try:
            transcript = await play.run(chat)
            if end and end.has_come and not (transcript.fault and transcript.fault.code in SETUP_FAULTS):
                self._record(job, replace(transcript, fault=None), endpoint.engine, ended_early=True)
                return
            facts = None
            if case.task.setup.executes and transcript.served:
                facts = ServerFacts(play.executor.events, await replay_reference(case, transcript, self._access))
            self._record(job, transcript, endpoint.engine, facts, retries=retries.used)
        finally:
            if case.calls_servers:  # Servers shut down in the background, so that the engine need not wait.
                self._closing.add(closing := asyncio.create_task(play.aclose()))
                closing.add_done_callback(self._closing.discard)

    def _record(
        self,
        job: Job,
        transcript: Transcript,
        engine: Engine,
        facts: ServerFacts | None = None,
        *,
        retries: int = 0,
        skipped: bool = False,
        ended_early: bool = False,
    ) -> None:
        store, case = self._store, job.case
        if case.registry.hash not in store.index.tools:
            store.record(ToolList(case.registry.hash, case.registry.tools))
        trial = Trial(
            fingerprint=case.fingerprint,
            repeat=job.repeat,
            at=store.stamp(),
            date=store.date,
            sweep=self._began,
            model=case.model.tag,
            registry=case.registry.name,
            task=case.id,
            control=case.control,
            cross_check=job.cross_check,
            experiment=job.experiment,
            prompt=case.task.prompt,
            inputs=case.inputs,
            engine=engine,
            retries=retries,
            skipped=skipped,
            transcript=transcript,
            server_facts=facts,
            server_versions={} if case.registry.is_joined else dict(case.registry.versions),
        )
        store.record(EndedEarly(trial) if ended_early else trial)
        self._watcher.finished(job, trial)
