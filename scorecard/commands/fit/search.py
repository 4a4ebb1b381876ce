"""Tries other texts for a tool or a skill. Half of the tasks choose a text, and the other half then tests it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scorecard.commands.fit.candidates import as_shipped, is_too_long
from scorecard.commands.fit.experiment import Candidate, Experiment, Rows, prove_text, tasks_in
from scorecard.commands.fit.prompts import ask_for_text
from scorecard.errors import BadInput, Failure
from scorecard.grade.answer import RulesOut
from scorecard.plan.cases import Case
from scorecard.plan.jobs import Job, find_jobs
from scorecard.records import Model
from scorecard.run.asker import Asker
from scorecard.run.judge import JUDGE_ATTEMPTS
from scorecard.run.measure import Watcher
from scorecard.run.sweep import Sweep
from scorecard.score.statistics import mean
from scorecard.text import count, shorten

TEXTS_A_ROUND = 2
_UNWRITTEN = "\0"  # When calls are counted, this stands for a text that is yet to be written.


class Search:
    """Fills in an experiment. Where a method takes a text, None stands for today's text."""

    def __init__(self, sweep: Sweep, experiment: Experiment, watcher: Watcher) -> None:
        self._sweep, self._tally, self._access = sweep, sweep.tally, sweep.access
        self._experiment, self._varied, self._parts = experiment, experiment.varied, experiment.parts
        self._watcher = watcher
        self._variants: dict[str, dict[Case, Case]] = {}  # by text: what each of today's cases becomes
        self._unshipped: set[str] = set()  # the fingerprints that only a candidate text gives

    async def run(self, given: Mapping[str, str], writer: Model | None, rounds: int) -> None:
        """`given` holds texts with their sources. A `writer` then adds to them, round by round."""
        experiment, parts = self._experiment, self._parts
        self._check_budget(next(iter(given), _UNWRITTEN), 0 if given else TEXTS_A_ROUND)
        self._access.say(
            f"Trying {self._varied.label}: {count(tasks_in(parts.selection), 'task')} to choose on, "
            f"{tasks_in(parts.held_out)} held out, and {tasks_in(parts.neighbours)} of its neighbours."
        )
        try:
            await self._measure(parts.choosing)
            experiment.today = self._rate(None)
            within_budget = experiment.today < 1 and await self._try(given)
            for round in range(rounds):
                if writer and within_budget and not (experiment.best and experiment.best.rate == 1):
                    written = await self._write(writer, round)
                    within_budget = written is not None and await self._try(written)
            if experiment.best:
                await self._judge(experiment.best.text)
        except Failure as failure:
            experiment.failure = f"{self._access.secrets.scrub(str(failure))}. Put that right and run it again."

    def _check_budget(self, text: str, writing: int) -> None:
        cases = self._parts.choosing + self._parts.judging
        if (needed := writing + self._cost(cases + self._under(text, cases))) > self._experiment.budget:
            raise BadInput(f"trying and judging one text can take {needed:,} calls. Raise --budget, or pass --models.")

    async def _try(self, texts: Mapping[str, str]) -> bool:
        """Measures the texts that are new, as far as the budget goes. Returns False if the budget ran out."""
        experiment = self._experiment
        known = {self._varied.text, *(candidate.text for candidate in experiment.candidates)}
        fresh, affordable = [text for text in texts if text not in known], list[str]()
        for text in fresh:
            if self._affords([*affordable, text]):
                affordable.append(text)
        await self._measure([case for text in affordable for case in self._under(text, self._parts.choosing)])
        experiment.candidates += [Candidate(text, texts[text], self._rate(text)) for text in affordable]
        if left := len(fresh) - len(affordable):
            experiment.notes.append(f"The budget left {count(left, 'candidate')} untried. Raise --budget to go on.")
        return not left

    def _affords(self, texts: Sequence[str], writing: int = 0) -> bool:
        """Whether the budget covers trying these texts, and then testing whichever text wins on the held-out tasks."""
        experiment, parts = self._experiment, self._parts
        choosing = [case for text in texts for case in self._under(text, parts.choosing)]
        winners = [*texts, *([experiment.best.text] if experiment.best else [])]
        cost = max(self._cost([*choosing, *parts.judging, *self._under(text, parts.judging)]) for text in winners)
        return experiment.calls + writing + cost <= experiment.budget

    async def _write(self, model: Model, round: int) -> dict[str, str] | None:
        """New texts, written from the failures of the best text so far. It is None if the budget has no room."""
        experiment, texts = self._experiment, dict[str, str]()
        text = experiment.best.text if experiment.best else None
        if not self._affords([_UNWRITTEN], TEXTS_A_ROUND):
            experiment.notes.append(f"The budget left no room for round {round + 1}. Raise --budget to go on.")
            return None
        rows = [self._tally.row(case) for case in self._under(text, self._parts.choosing)]
        self._access.say(f"Round {round + 1}: asking {model.tag} for {count(TEXTS_A_ROUND, 'text')}.")
        async with self._access.machines(model).open(model) as endpoint:
            writer = Asker(endpoint, writes=True)
            for attempt in range(round * TEXTS_A_ROUND, (round + 1) * TEXTS_A_ROUND):
                question = ask_for_text(self._varied, text or self._varied.text, rows, round, attempt)
                experiment.calls += 1
                reply = (await writer.try_asking(question, attempt)).get(*question.schema["required"])
                written = as_shipped(reply, self._varied) if isinstance(reply, str) else ""
                if written and not is_too_long(written, self._varied):
                    texts[written] = f"{model.tag}, round {round + 1}"
        if not texts:
            experiment.notes.append(f"In round {round + 1}, {model.tag} wrote no usable text.")
        return texts

    async def _judge(self, text: str) -> None:
        tally, parts = self._tally, self._parts

        def rows(cases: list[Case]) -> Rows:
            pairs = zip(cases, self._under(text, cases), strict=True)
            return [(tally.row(before), tally.row(after)) for before, after in pairs]

        await self._measure(parts.judging + self._under(text, parts.judging))
        prompts = {case.inputs.prompt for case in parts.held_out}
        earlier = [trial for trial in tally.index.experiments if trial.scored and trial.inputs.prompt in prompts]
        looks = 1 + self._varied.rivals_of(text, earlier, tally.index.tools)
        self._experiment.test = prove_text(rows(parts.held_out), rows(parts.neighbours), looks)

    async def _measure(self, cases: Sequence[Case]) -> None:
        """Raises Failure unless every case ends up scored: a text must not win or lose by an outage."""
        tally, jobs = self._tally, self._jobs(cases)
        ruled = [case for case in cases if case.task.has(RulesOut)]  # The judge decides no other check.
        since, opinions = tally.index.newest, len(tally.index.opinions)
        await replace(self._sweep, cases=ruled, jobs=jobs).measure(self._watcher)
        attempts = (t for job in jobs for t in tally.counting.attempts(job.case) if t.repeat == job.repeat)
        sent = [trial.transcript for trial in attempts if trial.at > since and not trial.skipped]
        self._experiment.calls += sum(len(transcript.turns) + bool(transcript.fault) for transcript in sent)
        self._experiment.calls += len(tally.index.opinions) - opinions
        for row in map(tally.row, cases):
            if row.status != "ok":
                why = shorten(row.faults[0].message, 300).rstrip(".") if row.faults else row.status
                raise Failure(f"{row.case.model.tag} has no score for {row.case.id}: {why}")
            for graded in row.graded if tally.plan.project.settings.judge else ():
                if graded.verdict.undecided:
                    why = (graded.opinion and graded.opinion.failure) or "it was not asked"
                    raise Failure(f"the judge has not decided {row.case.id}: {why}")

    def _jobs(self, cases: Sequence[Case]) -> list[Job]:
        jobs, _ = find_jobs(cases, self._tally.counting)
        return [replace(job, experiment=job.case.fingerprint in self._unshipped) for job in jobs]

    def _cost(self, cases: Sequence[Case]) -> int:
        """The most calls that these cases can take, apart from retries."""
        tasks = [job.case.task for job in self._jobs(cases)]
        return sum(task.setup.max_turns + (JUDGE_ATTEMPTS if task.has(RulesOut) else 0) for task in tasks)

    def _rate(self, text: str | None) -> float:
        """A trial that no judge has decided is no pass."""
        rows = map(self._tally.row, self._under(text, self._parts.choosing))
        return mean(row.passes / len(row.graded) for row in rows) or 0.0

    def _under(self, text: str | None, cases: list[Case]) -> list[Case]:
        """These cases as they would be with another text."""
        if text is None:
            return cases
        if text not in self._variants:
            today = self._tally.plan
            variants = self._variants[text] = dict(zip(today.cases, self._varied.apply(today, text).cases, strict=True))
            self._unshipped |= {new.fingerprint for old, new in variants.items() if old.fingerprint != new.fingerprint}
        return [self._variants[text][case] for case in cases]
