"""The search of `improve` and `fit`. Half of the tasks choose a candidate, and the other half then judges it once."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing, suppress

from more_itertools import map_reduce

from scorecard.commands.fit.candidates import as_shipped, is_too_long
from scorecard.commands.fit.experiment import PRUNED, Candidate, Experiment, tasks_in
from scorecard.commands.fit.looks import share_of
from scorecard.commands.fit.prompts import ask_for_text
from scorecard.commands.fit.proof import Rows, prove
from scorecard.commands.fit.race import BATCH, Race
from scorecard.commands.fit.runner import CandidateRunner
from scorecard.commands.fit.subject import Edits, Proposal, Slot, aim_of
from scorecard.commands.fit.turn_off import competitors, measure_gain
from scorecard.errors import BadInput, FaultError
from scorecard.grade.answer import RulesOut
from scorecard.plan.cases import Case
from scorecard.records import Model
from scorecard.report.figures import percent
from scorecard.run.measure import Watcher
from scorecard.run.sweep import Sweep
from scorecard.score.row import Row
from scorecard.text import count, listed

TEXTS_A_ROUND = 2
PATIENCE = 6  # The rules are given up after this many losers in a row.


class _OutOfBudget(Exception):
    """What is left of the budget is needed to judge the best candidate."""


async def search(
    sweep: Sweep, experiment: Experiment, watcher: Watcher, given: Sequence[Proposal], writer: Model | None, rounds: int
) -> None:
    """Fills in the experiment. The `given` proposals go first, then those of the rules, and then the writer's."""
    access, cases = sweep.access, experiment.parts.choosing + experiment.parts.judging
    judge = access.project.settings.judge
    judges = [access.project.model(judge.model)] if judge and any(c.task.has(RulesOut) for c in cases) else []
    models = [*(case.model for case in cases), *judges, *([writer] if writer else [])]
    async with aclosing(access.machines(*models).keeping_engines()) as machines:
        try:
            runner = CandidateRunner(sweep, experiment.subject, experiment.budget, machines, watcher)
            await _Search(runner, experiment).run(given, writer, rounds)
        except FaultError as failure:
            experiment.failure = f"{access.secrets.scrub(str(failure))}. Put that right and run it again."


class _Search:
    def __init__(self, runner: CandidateRunner, experiment: Experiment) -> None:
        self._runner, self._experiment, self._say = runner, experiment, runner.access.say
        self._subject, self._parts, self._budget = experiment.subject, experiment.parts, experiment.budget
        self._choosing, self._method = self._parts.choosing, experiment.method
        self._race = Race(runner, self._choosing, self._method)

    async def run(self, given: Sequence[Proposal], writer: Model | None, rounds: int) -> None:
        experiment, parts = self._experiment, self._parts
        self._check_budget(given, writer)
        self._say(
            f"Trying {self._subject.label}: {count(tasks_in(parts.selection), 'task')} to choose on, "
            f"{tasks_in(parts.held_out)} held out, and {tasks_in(parts.neighbours)} others to check for harm."
        )
        await self._runner.measure(({}, self._choosing[:BATCH]))  # A few trials make the prices realistic.
        self._check_budget(given, writer)
        experiment.today = await self._race.in_full({})
        with suppress(_OutOfBudget):
            if self._method.ranks_competitors:
                await self._rank_competitors()
            await self._try_all(given if experiment.today < 1 else ())
            await self._follow_rules()
            for round in range(rounds):
                if writer and self._failing():
                    await self._try_all(await self._write(writer, round))
        with suppress(_OutOfBudget):
            await self._prune()
        if experiment.best:
            await self._judge(experiment.best.edits)

    @property
    def _best(self) -> Edits:
        return self._experiment.best.edits if self._experiment.best else {}

    def _rows(self) -> list[Row]:
        return self._runner.rows(self._best, self._choosing)

    def _failing(self) -> bool:
        """Whether enough cases fail for a candidate to win."""
        room = sum(1 - score for score in self._race.scores(self._best, self._choosing))
        return room > 0 and room >= self._method.margin

    def _check_budget(self, given: Sequence[Proposal], writer: Model | None) -> None:
        cases, budget = self._choosing + self._parts.judging, self._budget
        first = next((proposal.edits for proposal in given if self._subject.allows(proposal.edits)), None)
        writing = TEXTS_A_ROUND * budget.question if writer and not given else 0
        if not budget.covers(needed := writing + self._runner.price(({}, cases), (first, cases))):
            cost = f"{budget.spent + needed:,} {budget.unit}"
            raise BadInput(f"trying and judging one candidate can take {cost}. Raise --budget, or pass --models.")

    def _affords(self, edits: Edits | None, writing: int = 0) -> bool:
        """Whether the budget covers trying these edits, and then judging whichever candidate wins."""
        judging, price = self._parts.judging, self._runner.price
        costs = [price((edits, self._choosing + judging), ({}, judging))]
        costs += [price((edits, self._choosing), ({}, judging), (self._best, judging))] if self._best else []
        return self._budget.covers(writing + max(costs))

    def _stop(self, what: str) -> _OutOfBudget:
        self._experiment.notes.append(f"The budget left {what}. Raise --budget to go on.")
        return _OutOfBudget()

    async def _try_all(self, proposals: Iterable[Proposal]) -> None:
        waiting = [part for proposal in proposals for part in proposal.and_each_tool()]
        for position, proposal in enumerate(waiting):
            await self._try(proposal, untried=len(waiting) - position)

    async def _try(self, proposal: Proposal, untried: int) -> Candidate | None:
        """None for a proposal that is nothing new, or that does not go with the best candidate."""
        edits, experiment = {**self._best, **proposal.edits}, self._experiment
        if any(edits == known.edits for known in experiment.candidates) or not self._subject.allows(edits):
            return None
        if not self._affords(edits):
            raise self._stop(f"{count(untried, 'candidate')} untried")
        return await self._enter(edits, proposal, self._method.margin)

    async def _enter(self, edits: Edits, proposal: Proposal, margin: int) -> Candidate:
        experiment = self._experiment
        so_far = percent(experiment.best.rate if experiment.best else experiment.today)
        tools = listed(list(dict.fromkeys(slot[1] for slot in proposal.edits)))
        self._say(f"Best so far: {so_far}. Trying {proposal.source}: {tools}.")
        rate = await self._race.against(self._best, edits, margin, proposal.aim)
        experiment.candidates.append(Candidate(edits, proposal, rate))
        return experiment.candidates[-1]

    async def _follow_rules(self) -> None:
        """The proposals are made afresh after each win, from the failures that remain."""
        tried, losers = set[tuple[str, frozenset[Slot]]](), 0
        while losers < PATIENCE and self._failing():
            proposals = {(p.source, frozenset(p.edits)): p for p in self._subject.proposals(self._rows())}
            fresh = [key for key, p in proposals.items() if key not in tried and len(p.aim) >= self._method.margin]
            if not fresh:
                return
            # A kind of edit that has just lost is likely to lose again, so the other kinds get their turn first.
            lost = [c.proposal.source for c in self._experiment.candidates if c.rate is None]
            key = min(fresh, key=lambda key: lost.count(key[0]))
            tried.add(key)
            if candidate := await self._try(proposals[key], untried=len(fresh)):
                losers = losers + 1 if candidate.rate is None else 0

    async def _write(self, model: Model, round: int) -> list[Proposal]:
        """New texts, written from the failures of the best candidate so far."""
        texts = self._subject.to_rewrite(self._best, self._rows())
        attempts = range(round * TEXTS_A_ROUND, (round + 1) * TEXTS_A_ROUND)
        questions = [(ask_for_text(*entry, round, attempt), attempt) for attempt in attempts for entry in texts]
        if not self._affords(None, len(questions) * self._budget.question):
            raise self._stop(f"no room for round {round + 1}")
        self._say(f"Round {round + 1}: asking {model.tag} for {count(len(questions), 'text')}.")
        replies, proposals = iter(await self._runner.write(model, questions)), []
        for _ in attempts:
            written = [(old, as_shipped(next(replies), old)) for old, _ in texts]
            if edits := {old.slot: new for old, new in written if new and not is_too_long(new, old)}:
                aim = aim_of(row for old, rows in texts if old.slot in edits for row in rows)
                proposals.append(Proposal(edits, f"{model.tag}, round {round + 1}", aim))
        if not proposals:
            self._experiment.notes.append(f"In round {round + 1}, {model.tag} wrote no usable text.")
        return proposals

    async def _rank_competitors(self) -> None:
        today = self._rows()
        for competitor in competitors(today):
            if not self._subject.allows(competitor.edits):
                continue
            if not self._affords(competitor.edits):
                raise self._stop(f"no room to measure {self._subject.name} without {competitor.name}")
            self._say(f"Measuring {self._subject.name} without {competitor.name}.")
            await self._race.in_full(competitor.edits)
            without = self._runner.rows(competitor.edits, self._choosing)
            everything = self._runner.under(competitor.edits, self._parts.selection + self._parts.held_out)
            self._experiment.turn_off.append(measure_gain(competitor, today, without, everything))

    async def _prune(self) -> None:
        """Leaves out each edit without which as many tasks pass.

        Edits to tools that gained nothing are removed together.
        """
        pairs = zip(self._runner.rows({}, self._choosing), self._rows(), strict=True)
        gains = [
            (after, _involved(before) | _involved(after)) for before, after in pairs if after.passes > before.passes
        ]
        involved = {key for _, keys in gains for key in keys}
        groups = map_reduce(self._best, lambda slot: slot[:4] if slot[:2] in involved else ())
        for slots in (groups[key] for key in sorted(groups)) if len(groups) > 1 else ():
            edits = {slot: value for slot, value in self._best.items() if slot not in slots}
            if edits and self._subject.allows(edits):
                if not self._affords(edits):
                    raise self._stop("no room to check that every edit is needed")
                aim = aim_of(row for row, keys in gains if slots[0][:2] in keys)
                await self._enter(edits, Proposal(dict.fromkeys(slots), PRUNED, aim), margin=0)

    async def _judge(self, edits: Edits) -> None:
        runner, parts, index = self._runner, self._parts, self._runner.tally.index

        def rows(cases: list[Case]) -> Rows:
            return list(zip(runner.rows({}, cases), runner.rows(edits, cases), strict=True))

        pairs = zip(parts.neighbours, runner.under(edits, parts.neighbours), strict=True)
        neighbours = [before for before, after in pairs if before.fingerprint != after.fingerprint]
        self._say(f"Judging the best candidate on {count(tasks_in(parts.held_out), 'held-out task')}.")
        await runner.measure(({}, parts.held_out + neighbours), (edits, parts.held_out + neighbours))
        share = share_of(self._subject, index, *(runner.under(edits, p) for p in (parts.selection, parts.held_out)))
        self._experiment.test = prove(rows(parts.held_out), rows(neighbours), share)


def _involved(row: Row) -> set[tuple[str, str]]:
    """The keys of the tools that a task needs, or that its trials called."""
    case, offered = row.case, row.case.registry.by_shown_name
    called = (offered[call.name] for trial in row.trials for call in trial.transcript.calls if call.name in offered)
    return {tool.key for tool in (*case.tools(*case.task.needed_tools), *called)}
