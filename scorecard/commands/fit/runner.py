"""Measures candidates and asks the writer, and charges both to the budget. Nothing that is stored is paid for again."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from more_itertools import chunked, map_reduce, unique_everseen

from scorecard.backends.machines import Machines
from scorecard.commands.fit.budget import request_of
from scorecard.commands.fit.experiment import Experiment
from scorecard.commands.fit.harm import Harm
from scorecard.commands.fit.harm_finder import HarmFinder
from scorecard.commands.fit.lost import is_lost, patience_with
from scorecard.commands.fit.subject import Edits, Replay
from scorecard.errors import FaultError
from scorecard.grade.answer import RulesOut
from scorecard.jsontext import dump, hash_of
from scorecard.plan.cases import Case, identify
from scorecard.plan.jobs import Job, find_jobs
from scorecard.records import Model, Question, Transcript, Trial, Turn
from scorecard.records.trial import FirstTokens, WrittenText
from scorecard.run.asker import Asker
from scorecard.run.first_tokens import Offered, ask_for_first_tokens
from scorecard.run.measure import Watcher
from scorecard.run.references import play_script, risk_of
from scorecard.run.sweep import Sweep
from scorecard.score.row import Row
from scorecard.text import listed, shorten

REPLAYS_AT_ONCE = 4  # Each starts its own servers.


@asynccontextmanager
async def open_runner(
    sweep: Sweep, experiment: Experiment, watcher: Watcher, writer: Model | None = None
) -> AsyncIterator["CandidateRunner"]:
    """The engines stay up between batches. A fault of the set-up ends the block, as the experiment's `failure`."""
    access, cases = sweep.access, experiment.parts.choosing + experiment.parts.judging
    judge = access.project.settings.judge
    judges = [access.project.model(judge.model)] if judge and any(c.task.has(RulesOut) for c in cases) else []
    models = [*(case.model for case in cases), *judges, *([writer] if writer else [])]
    async with aclosing(access.machines(*models).keeping_engines()) as machines:
        try:
            yield CandidateRunner(sweep, experiment, machines, watcher)
        except FaultError as failure:
            experiment.failure = f"{access.secrets.scrub(str(failure))}. Put that right and run it again."


class CandidateRunner:
    """Its methods take cases as they ship today, and `under` applies edits to them."""

    def __init__(self, sweep: Sweep, experiment: Experiment, machines: Machines, watcher: Watcher) -> None:
        self.tally, self.access = sweep.tally, sweep.access
        self._sweep, self._experiment, self._budget = sweep, experiment, experiment.budget
        self._machines, self._watcher = machines, watcher
        self._variants: dict[str, dict[Case, Case]] = {}
        self._today = {case.fingerprint for case in self.tally.plan.cases}
        self._shipped = {case.fingerprint for case in experiment.shipped.cases}
        self._may_end_early = {case.task.key for case in experiment.parts.choosing if experiment.method.gives_up}
        self._harms = HarmFinder(self.access)
        self._offered: Offered = {}
        self._patience: dict[str, float] = {}  # by tag

    def under(self, edits: Edits, cases: Sequence[Case]) -> list[Case]:
        if not edits:
            return list(cases)
        if (key := dump(sorted(edits.items()))) not in self._variants:
            today = self.tally.plan
            edited = self._experiment.subject.apply(today, edits)
            self._variants[key] = dict(zip(today.cases, edited.cases, strict=True))
        return [self._variants[key][case] for case in cases]

    def allows(self, edits: Edits) -> bool:
        return self._experiment.subject.allows(edits)

    def rows(self, edits: Edits, cases: Sequence[Case]) -> list[Row]:
        return [self._row(case) for case in self.under(edits, cases)]

    async def harms(self, edits: Edits, cases: Sequence[Case]) -> list[Harm]:
        return await self._harms.harms_in(self.rows(edits, cases))

    def price(self, *wanted: tuple[Edits | None, Sequence[Case]]) -> int:
        """What these cases would cost under these edits. None stands for edits that are yet to be found."""
        known = [case for edits, cases in wanted if edits is not None for case in self.under(edits, cases)]
        batches = [self._jobs(known), *(self._jobs(cases, force=True) for edits, cases in wanted if edits is None)]
        return sum(self._budget.price([job.case for job in jobs]) for jobs in batches)

    def unmeasured(self, cases: Sequence[Case]) -> list[Case]:
        return [job.case for job in self._jobs(cases)]

    async def measure(
        self, *wanted: tuple[Edits, Sequence[Case]], choosing: bool = False, may_overflow: bool = False
    ) -> None:
        """Raises FaultError unless every case ends up scored: a candidate must not win or lose by an outage.

        While `choosing`, a trial may be ended early. Then, or with `may_overflow`, the engine may also refuse it.
        """
        cases = [case for edits, some in wanted for case in self.under(edits, some)]
        tally, budget, jobs = self.tally, self._budget, self._jobs(cases)
        if choosing:
            jobs = [replace(job, is_lost=partial(is_lost, job.case, self._patience_with(job.case))) for job in jobs]
        judged = [case for case in cases if case.task.has(RulesOut)]  # No other check needs the judge.
        since, opinions = tally.index.newest, len(tally.index.opinions)
        await replace(self._sweep, cases=judged, jobs=jobs).measure(self._watcher, machines=self._machines)
        for job in jobs:
            for trial in (*tally.counting.attempts(job.case), *tally.index.ended_early.get(job.case.request, ())):
                if trial.repeat == job.repeat and trial.at > since and not trial.skipped:
                    budget.spent += budget.cost(trial.transcript, request_of(job.case))
        budget.spent += (len(tally.index.opinions) - opinions) * budget.question
        for case in cases:
            row, is_candidate = self._row(case), case.fingerprint not in self._today
            self._experiment.clock.note(row, is_candidate=is_candidate, is_whole=not self._ended_early(case))
            # A task that is left out would only be refused again, so it counts as failed.
            if row.status != "left_out" and not ((choosing or may_overflow) and row.status == "unusable"):
                self._require_score(row)
                budget.learn(case, row.trials[0].transcript)

    async def baseline(self, cases: Sequence[Case]) -> list[Case]:
        """What a gain on these cases is measured against. Cuts that made room stand in only where they have to."""
        real = dict(zip(self.tally.plan.cases, self._experiment.shipped.cases, strict=True))
        await self.measure(({}, [real[c] for c in cases if real[c].fingerprint != c.fingerprint]), may_overflow=True)
        return [real[case] if self.tally.row(real[case]).status == "ok" else case for case in cases]

    async def first_tokens(self, cases: Sequence[Case]) -> list[Turn | None]:
        """The start of each first reply to these cases of a candidate. None stands for a request that is refused."""
        store, keys = self._sweep.store, {case: self._key_of(case) for case in cases}
        unasked = (case for case in cases if keys[case] not in store.index.first_tokens)
        for own in map_reduce(unasked, lambda case: case.model.tag).values():
            async with self._machines.open(own[0].model) as endpoint:
                turns = await ask_for_first_tokens(endpoint, own, self.access, self._offered)
            for case, turn in zip(own, turns, strict=True):
                store.record(FirstTokens(keys[case], store.stamp(), case.model.tag, turn))
                self._budget.spent += self._budget.cost(Transcript((turn,)), request_of(case)) if turn else 0
        turns = [store.index.first_tokens[keys[case]].turn for case in cases]
        for case, turn in zip(cases, turns, strict=True):
            self._experiment.clock.note_reply(keys[case], case, turn.seconds if turn else 0)
        return turns

    def _key_of(self, case: Case) -> str:
        return hash_of([case.request, self.tally.index.digest(case.model.tag)])

    async def replay_references(self, cases: Sequence[Case]) -> list[Replay]:
        """Those of the tasks' references that make calls, and that cannot change real data."""
        project, replays = self.access.project, list[Replay]()
        scripts = ((case, case.task.reference) for case in unique_everseen(cases, key=lambda case: case.task.key))
        safe = [
            (case, script) for case, script in scripts if script and script.calls and not risk_of(script, case, project)
        ]
        for batch in chunked(safe, REPLAYS_AT_ONCE):
            played = await asyncio.gather(*(play_script(script, case, self.access) for case, script in batch))
            replays += [Replay(case, transcript) for (case, _), transcript in zip(batch, played, strict=True)]
        if broken := [replay.case.id for replay in replays if replay.transcript.fault]:
            self._experiment.notes.append(f"No reference could be replayed for {listed(broken)}. Run `scorecard lint`.")
        return [replay for replay in replays if not replay.transcript.fault]

    async def write(self, writer: Model, questions: Sequence[tuple[Question, int]]) -> list[str]:
        """A text for each question and attempt, which is empty where the reply is unusable."""
        store = self._sweep.store
        identity = [identify(writer, self.access.project), store.index.digest(writer.tag)]
        keys = [hash_of([identity, question.messages, attempt]) for question, attempt in questions]
        if unasked := [entry for entry in zip(keys, questions, strict=True) if entry[0] not in store.index.written]:
            async with self._machines.open(writer) as endpoint:
                asker = Asker(endpoint, writes=True)
                for key, (question, attempt) in unasked:
                    text = (await asker.try_asking(question, attempt)).get(*question.schema["required"])
                    turns, asker.turns = tuple(asker.turns), []
                    self._budget.spent += self._budget.cost(Transcript(turns), question.messages) or 1
                    text = self.access.secrets.scrub(text) if isinstance(text, str) else ""
                    store.record(WrittenText(key, store.stamp(), writer.tag, text))
        self._experiment.clock.note_questions(len(questions))
        return [store.index.written[key] for key in keys]

    def _row(self, case: Case) -> Row:
        row, ended = self.tally.row(case), self._ended_early(case)
        if not ended or row.status in ("unusable", "left_out"):
            return row
        return self.tally.row_of(case, [*(row.trials if row.status != "stale" else ()), *ended])

    def _ended_early(self, case: Case) -> list[Trial]:
        """Those that stand in for a missing trial. A task's checks may have changed, so each must still look lost."""
        stored = self.tally.index.ended_early.get(case.request)
        if not stored or case.fingerprint in self._today or case.task.key not in self._may_end_early:
            return []
        row, digest = self.tally.row(case), self.tally.index.digest(case.model.tag)
        whole = {trial.repeat for trial in row.trials if row.status != "stale"}
        current = (trial for trial in stored if trial.repeat not in whole and trial.engine.digest in (None, digest))
        return [trial for trial in current if is_lost(case, self._patience_with(case), trial.transcript.turns)]

    def _patience_with(self, case: Case) -> float:
        if (tag := case.model.tag) not in self._patience:
            own = (known for known in self._experiment.parts.choosing if known.model.tag == tag)
            self._patience[tag] = patience_with([self.tally.row(known) for known in own])
        return self._patience[tag]

    def _require_score(self, row: Row) -> None:
        if row.status != "ok":
            why = shorten(row.faults[0].message, 300).rstrip(".") if row.faults else row.status
            raise FaultError(f"{row.case.model.tag} has no score for {row.case.id}: {why}")
        for graded in row.graded if self.access.project.settings.judge else ():
            if graded.grade.undecided:
                why = (graded.opinion and graded.opinion.failure) or "it was not asked"
                raise FaultError(f"the judge has not decided {row.case.id}: {why}")

    def _jobs(self, cases: Sequence[Case], *, force: bool = False) -> list[Job]:
        jobs, _ = find_jobs(cases, self.tally.counting, force=force)
        jobs = [job for job in jobs if force or all(t.repeat != job.repeat for t in self._ended_early(job.case))]
        return [replace(job, experiment=job.case.fingerprint not in self._shipped) for job in jobs]
