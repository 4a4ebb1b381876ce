"""Tries other texts for a tool or a skill: chooses one on half of the tasks, then judges it on the other half."""

from collections.abc import Mapping, Sequence

from scorecard.commands.fit.experiment import Candidate, Experiment, Rows, prove_text, split, tasks_in
from scorecard.commands.fit.prompts import ask_for_text
from scorecard.commands.fit.variant import description_of, procedure_of
from scorecard.errors import BadInput, Failure
from scorecard.plan.cases import Case
from scorecard.plan.jobs import Job, find_jobs
from scorecard.project.skills import as_procedure
from scorecard.records.model import Model
from scorecard.run.judge import ATTEMPTS
from scorecard.run.sweep import Sweep, open_machines
from scorecard.run.writer import Writer
from scorecard.score.blame import bracket, suspects
from scorecard.score.statistics import mean
from scorecard.text import count, shorten

TEXTS_A_ROUND = 2
_UNWRITTEN = "\0"  # stands for a text that is yet to be written, when calls are counted


async def prepare(sweep: Sweep, tool: str | None, skill: str | None, least: int, budget: int) -> Experiment:
    """Lists the servers and splits the tasks. It calls no model."""
    workspace = sweep.workspace
    cases, _, _ = await sweep.plan()
    if skill:
        varied = procedure_of(skill, workspace.project)
    elif tool:
        varied = description_of(tool, workspace.registries)
    else:
        card = workspace.scorecard(cases)
        found = [s for s in suspects(card, bracket(card)) if s.server in workspace.registries]
        if not found:
            raise BadInput("no tool is suspect so far. Run `scorecard sweep` first, or name a tool.")
        varied = description_of(f"{found[0].server}__{found[0].tool}", workspace.registries)
    return Experiment(varied, split(varied, cases, least), budget)


class Search:
    """Fills in an experiment. Today's text is given as None."""

    def __init__(self, sweep: Sweep, experiment: Experiment) -> None:
        self._sweep = sweep
        self._workspace = sweep.workspace
        self._experiment = experiment
        self._varied, self._parts = experiment.varied, experiment.parts
        self._cases, self._listings = sweep.workspace.cases, dict(sweep.workspace.listings)
        self._plans: dict[str, dict[Case, Case]] = {}  # by text: what each of today's cases becomes

    async def run(self, given: Mapping[str, str], writer: Model | None, rounds: int) -> None:
        """`given` holds texts with their sources. A `writer` then adds to them, round by round."""
        experiment, parts = self._experiment, self._parts
        self._check_budget(next(iter(given), _UNWRITTEN), TEXTS_A_ROUND * (not given))
        self._sweep.watcher.say(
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
            experiment.failure = f"{self._workspace.secrets.scrub(str(failure))}. Put that right and run it again."

    def _check_budget(self, text: str, writing: int) -> None:
        cases = self._parts.choosing + self._parts.judging
        if (needed := writing + self._cost(cases + self._under(text, cases))) > self._experiment.budget:
            raise BadInput(f"trying and judging one text can take {needed:,} calls. Raise --budget, or pass --models.")

    async def _try(self, texts: Mapping[str, str]) -> bool:
        """Measures those that are new, as far as the budget goes. False if it ran out."""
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
        """Whether enough would be left to judge whichever text wins."""
        experiment, parts = self._experiment, self._parts
        choosing = [case for text in texts for case in self._under(text, parts.choosing)]
        winners = [*texts, *([experiment.best.text] if experiment.best else [])]
        cost = max(self._cost([*choosing, *parts.judging, *self._under(text, parts.judging)]) for text in winners)
        return experiment.calls + writing + cost <= experiment.budget

    async def _write(self, model: Model, round: int) -> dict[str, str] | None:
        """New texts from the failures of the best one so far, among the cases that choose; None if it is too dear."""
        experiment, sweep, texts = self._experiment, self._sweep, dict[str, str]()
        text = experiment.best.text if experiment.best else None
        if not self._affords([_UNWRITTEN], TEXTS_A_ROUND):
            experiment.notes.append(f"The budget left no room for round {round + 1}. Raise --budget to go on.")
            return None
        rows = [self._workspace.row(case) for case in self._under(text, self._parts.choosing)]
        sweep.watcher.say(f"Round {round + 1}: asking {model.tag} for {count(TEXTS_A_ROUND, 'text')}.")
        async with open_machines(self._workspace, [model], sweep.base_url, sweep.watcher).open(model) as endpoint:
            writer = Writer(endpoint)
            for attempt in range(round * TEXTS_A_ROUND, (round + 1) * TEXTS_A_ROUND):
                question = ask_for_text(self._varied, text or self._varied.text, rows, round, attempt)
                experiment.calls += 1
                reply = (await writer.ask(question, variation=attempt)).get(*question.schema["required"])
                written = reply.strip() if isinstance(reply, str) else ""
                if written := written if self._varied.tool else as_procedure(written):
                    texts[written] = f"{model.tag}, round {round + 1}"
        if not texts:
            experiment.notes.append(f"In round {round + 1}, {model.tag} wrote no usable text.")
        return texts

    async def _judge(self, text: str) -> None:
        workspace, parts = self._workspace, self._parts

        def rows(cases: list[Case]) -> Rows:
            pairs = zip(cases, self._under(text, cases), strict=True)
            return [(workspace.row(before), workspace.row(after)) for before, after in pairs]

        await self._measure(parts.judging + self._under(text, parts.judging))
        prompts = {case.inputs.prompt for case in parts.held_out}
        earlier = [trial for trial in workspace.experiments if trial.scored and trial.inputs.prompt in prompts]
        looks = 1 + self._varied.rivals_of(text, earlier, workspace.archive.tools)
        self._experiment.test = prove_text(rows(parts.held_out), rows(parts.neighbours), looks)

    async def _measure(self, cases: Sequence[Case]) -> None:
        """Raises Failure unless every case ends up scored: a text must not win or lose by an outage."""
        workspace, jobs = self._workspace, self._jobs(cases)
        ruled = [case for case in cases if case.task.answer_rules_out]  # the judge decides no other pass
        since, opinions = workspace.archive.newest, len(workspace.archive.opinions)
        await self._sweep.measure(ruled, jobs)
        attempts = (t for job in jobs for t in workspace.archive.attempts(job.case) if t.repeat == job.repeat)
        sent = [trial.transcript for trial in attempts if trial.at > since and not trial.skipped]
        self._experiment.calls += sum(len(transcript.turns) + bool(transcript.fault) for transcript in sent)
        self._experiment.calls += len(workspace.archive.opinions) - opinions
        for row in map(workspace.row, cases):
            if row.status != "ok":
                why = shorten(row.faults[0].message, 300).rstrip(".") if row.faults else row.status
                raise Failure(f"{row.case.model.tag} has no score for {row.case.id}: {why}")
            for graded in row.graded if workspace.project.settings.judge else ():
                if graded.verdict.undecided:
                    why = (graded.opinion and graded.opinion.failure) or "it was not asked"
                    raise Failure(f"the judge has not decided {row.case.id}: {why}")

    def _jobs(self, cases: Sequence[Case]) -> list[Job]:
        return find_jobs(cases, self._workspace.archive, self._workspace.project.settings.runs)[0]

    def _cost(self, cases: Sequence[Case]) -> int:
        """The most calls that these can take, apart from retries."""
        tasks = [job.case.task for job in self._jobs(cases)]
        return sum(task.max_turns + ATTEMPTS * bool(task.answer_rules_out) for task in tasks)

    def _rate(self, text: str | None) -> float:
        """A trial that no judge has decided is no pass."""
        rows = map(self._workspace.row, self._under(text, self._parts.choosing))
        return mean(row.passes / len(row.graded) for row in rows) or 0.0

    def _under(self, text: str | None, cases: list[Case]) -> list[Case]:
        workspace = self._workspace
        if text is None:
            return cases
        if text not in self._plans:
            changed = self._varied.cases(workspace.project, self._listings, text)
            self._plans[text] = dict(zip(self._cases, changed, strict=True))
            workspace.trying |= {b.fingerprint for a, b in self._plans[text].items() if a.fingerprint != b.fingerprint}
        return [self._plans[text][case] for case in cases]
