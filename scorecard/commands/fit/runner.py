"""Measures candidates and asks the writer, and charges both to the budget. Nothing that is stored is paid for again."""

from collections.abc import Sequence
from dataclasses import replace

from scorecard.backends.machines import Machines
from scorecard.commands.fit.budget import Budget, request_of
from scorecard.commands.fit.subject import Edits, Subject
from scorecard.errors import FaultError
from scorecard.grade.answer import RulesOut
from scorecard.jsontext import dump, hash_of
from scorecard.plan.cases import Case, identify
from scorecard.plan.jobs import Job, find_jobs
from scorecard.records import Model, Question, Transcript
from scorecard.records.trial import WrittenText
from scorecard.run.asker import Asker
from scorecard.run.measure import Watcher
from scorecard.run.sweep import Sweep
from scorecard.score.row import Row
from scorecard.text import shorten


class CandidateRunner:
    """Its methods take cases as they ship today, and `under` applies edits to them."""

    def __init__(self, sweep: Sweep, subject: Subject, budget: Budget, machines: Machines, watcher: Watcher) -> None:
        self.tally, self.access = sweep.tally, sweep.access
        self._sweep, self._subject, self._budget = sweep, subject, budget
        self._machines, self._watcher = machines, watcher
        self._variants: dict[str, dict[Case, Case]] = {}
        self._unshipped: set[str] = set()  # the fingerprints that only a candidate gives

    def under(self, edits: Edits, cases: Sequence[Case]) -> list[Case]:
        if not edits:
            return list(cases)
        if (key := dump(sorted(edits.items()))) not in self._variants:
            today = self.tally.plan
            edited = self._subject.apply(today, edits)
            variants = self._variants[key] = dict(zip(today.cases, edited.cases, strict=True))
            self._unshipped |= {new.fingerprint for old, new in variants.items() if old.fingerprint != new.fingerprint}
        return [self._variants[key][case] for case in cases]

    def rows(self, edits: Edits, cases: Sequence[Case]) -> list[Row]:
        return [self.tally.row(case) for case in self.under(edits, cases)]

    def price(self, *wanted: tuple[Edits | None, Sequence[Case]]) -> int:
        """What these cases would cost under these edits. None stands for edits that are yet to be found."""
        known = [case for edits, cases in wanted if edits is not None for case in self.under(edits, cases)]
        batches = [self._jobs(known), *(self._jobs(cases, force=True) for edits, cases in wanted if edits is None)]
        return sum(self._budget.price([job.case for job in jobs]) for jobs in batches)

    async def measure(self, *wanted: tuple[Edits, Sequence[Case]]) -> None:
        """Raises FaultError unless every case ends up scored: a candidate must not win or lose by an outage."""
        cases = [case for edits, some in wanted for case in self.under(edits, some)]
        tally, budget, jobs = self.tally, self._budget, self._jobs(cases)
        judged = [case for case in cases if case.task.has(RulesOut)]  # No other check needs the judge.
        since, opinions = tally.index.newest, len(tally.index.opinions)
        await replace(self._sweep, cases=judged, jobs=jobs).measure(self._watcher, machines=self._machines)
        for job in jobs:
            for trial in tally.counting.attempts(job.case):
                if trial.repeat == job.repeat and trial.at > since and not trial.skipped:
                    budget.spent += budget.cost(trial.transcript, request_of(job.case))
        budget.spent += (len(tally.index.opinions) - opinions) * budget.question
        # A task that is left out would only be refused again, so it counts as failed.
        for row in (row for row in map(tally.row, cases) if row.status != "left_out"):
            self._require_score(row)
            budget.learn(row.case, row.trials[0].transcript)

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
        return [store.index.written[key] for key in keys]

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
        return [replace(job, experiment=job.case.fingerprint in self._unshipped) for job in jobs]
