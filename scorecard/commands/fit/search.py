"""The search of `improve` and `fit`. Half of the tasks choose a candidate, and the other half then judges it once."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from scorecard.commands.fit.candidates import as_shipped, is_too_long
from scorecard.commands.fit.experiment import Candidate, Experiment, tasks_in
from scorecard.commands.fit.looks import share_of
from scorecard.commands.fit.overflow import shorter_results
from scorecard.commands.fit.prompts import ask_for_text
from scorecard.commands.fit.proof import prove
from scorecard.commands.fit.pruning import removals
from scorecard.commands.fit.race import BATCH, Race
from scorecard.commands.fit.runner import CandidateRunner, open_runner
from scorecard.commands.fit.screen import FirstTokenScreen
from scorecard.commands.fit.subject import Edits, Proposal, Slot, aim_of
from scorecard.commands.fit.turn_off import competitors, measure_gain
from scorecard.commands.progress import Progress
from scorecard.errors import BadInput
from scorecard.records import Model
from scorecard.report.figures import percent
from scorecard.run.sweep import Sweep
from scorecard.score.row import Row
from scorecard.text import count, listed

TEXTS_A_ROUND = 2
MOST_LOSERS = 6  # The rules are given up after this many losers in a row.
FOR_WORDINGS = 1 / 3  # the most of its time that a search spends on ranking wordings
MOST_IN_FULL = 4  # Beyond its first candidate, a search with rules seldom costs more than this many whole selections.


class _OutOfBudget(Exception):
    """What is left of the budget, or of the time, is needed to judge the best candidate."""


async def search(
    sweep: Sweep,
    experiment: Experiment,
    progress: Progress,
    given: Sequence[Proposal],
    writer: Model | None,
    rounds: int,
) -> None:
    """Fills in the experiment. The `given` proposals go first, then those of the rules, and then the writer's."""
    async with open_runner(sweep, experiment, progress, writer) as runner:
        await _Search(runner, experiment, progress).run(given, writer, rounds)


class _Search:
    def __init__(self, runner: CandidateRunner, experiment: Experiment, progress: Progress) -> None:
        self._runner, self._experiment, self._progress, self._say = runner, experiment, progress, runner.access.say
        self._subject, self._parts, self._budget = experiment.subject, experiment.parts, experiment.budget
        self._choosing, self._method, self._clock = self._parts.choosing, experiment.method, experiment.clock
        self._race = Race(runner, self._choosing, self._method)
        self._judged: Edits = {}

    async def run(self, given: Sequence[Proposal], writer: Model | None, rounds: int) -> None:
        experiment, parts = self._experiment, self._parts
        self._check_budget(given, writer)
        guards = tasks_in(parts.choosing) - tasks_in(parts.selection)
        self._say(
            f"Trying {self._subject.label}: {count(tasks_in(parts.selection), 'task')} to choose on, "
            f"{tasks_in(parts.held_out)} held out, and {tasks_in(parts.neighbours)} others to check for harm."
            + (f" It also chooses on {guards} of those." if guards else "")
        )
        # A few trials make the prices realistic. What the engine has refused before must not fail only at the end.
        refused = [row.case for row in self._runner.rows({}, parts.judging) if row.status == "unusable"]
        await self._runner.measure(({}, self._choosing[:BATCH] + refused))
        self._check_budget(given, writer)
        self._announce_time(len(given) + (rounds * TEXTS_A_ROUND if writer else 0))
        experiment.today = await self._race.in_full({})
        with suppress(_OutOfBudget):
            if self._method.ranks_competitors:
                await self._rank_competitors()
            await self._try_all(given if experiment.today < 1 else (), is_given=True)
            if self._method.follows_rules and await self._is_settled_alone():
                return
            await self._try_bundles()
            await self._follow_rules()
            for round in range(rounds):
                if writer and self._failing():
                    await self._try_all(await self._write(writer, round))
        await self._conclude()

    async def _is_settled_alone(self) -> bool:
        """Judges the user's own winner before any rule adds to it. The search goes on only if that proves nothing."""
        await self._conclude()
        if self._experiment.test and self._experiment.verdict == "unproven":
            self._experiment.notes.append("Your candidates were judged alone first, and proved no gain.")
        return self._experiment.verdict != "unproven"

    async def _conclude(self) -> None:
        if self._best != self._judged:
            self._experiment.test = None
            with suppress(_OutOfBudget):
                await self._prune()
            await self._judge(self._best)
            self._judged = self._best

    def _announce_time(self, candidates: int) -> None:
        """Rules go on for as long as they have ideas, so with them the limit is the best guess."""
        clock, judging = self._clock, self._parts.judging
        today = clock.price(self._runner.unmeasured(self._choosing + judging))
        least = clock.price(self._choosing + judging)
        most = least + clock.price(self._choosing) * (MOST_IN_FULL if self._method.follows_rules else candidates - 1)
        expected = today + max(least, min(most, clock.limit))
        self._progress.expect_end_in(expected)
        if expected >= 60:
            first = f" Today's {self._method.noun} takes {today / 60:.0f} of them." if today >= 60 else ""
            self._say(f"This will take about {count(round(expected / 60), 'minute')}.{first}")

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

    def _require_room(self, edits: Edits | None, what: str, questions: int = 0, *, is_given: bool = False) -> None:
        """Raises _OutOfBudget unless there is room to try these edits, and then to judge whichever candidate wins.

        Time does not hold back what the user gave, or the first candidate. None is kept for judging until one has won.
        """
        clock, is_timed = self._clock, self._experiment.candidates and not is_given
        to_come = (clock.writing(questions) + clock.price(self._choosing + self._parts.judging)) if self._best else 0
        if not self._affords(edits, questions):
            self._experiment.notes.append(f"The budget left {what}. Raise --budget to go on.")
        elif is_timed and clock.spent + to_come > clock.limit:
            self._experiment.notes.append(f"The time limit left {what}. Raise --minutes to go on.")
        else:
            return
        raise _OutOfBudget

    def _affords(self, edits: Edits | None, questions: int = 0) -> bool:
        judging, price = self._parts.judging, self._runner.price
        costs = [price((edits, self._choosing + judging), ({}, judging))]
        costs += [price((edits, self._choosing), ({}, judging), (self._best, judging))] if self._best else []
        return self._budget.covers(questions * self._budget.question + max(costs))

    async def _try_all(self, proposals: Iterable[Proposal], *, is_given: bool = False) -> None:
        waiting = [part for proposal in proposals for part in proposal.and_each_tool()]
        for position, proposal in enumerate(waiting):
            await self._try(proposal, untried=len(waiting) - position, is_given=is_given)

    async def _try(self, proposal: Proposal, untried: int, *, is_given: bool = False) -> Candidate | None:
        """None for a proposal that is nothing new, or that does not go with the best candidate."""
        edits, experiment = {**self._best, **proposal.edits}, self._experiment
        if any(edits == known.edits for known in experiment.candidates) or not self._subject.allows(edits):
            return None
        return await self._enter(
            edits, proposal, self._method.margin, f"{count(untried, 'candidate')} untried", is_given
        )

    async def _enter(
        self, edits: Edits, proposal: Proposal, margin: int, left: str, is_given: bool = False
    ) -> Candidate:
        """`left` says what remains undone if there is no room for this candidate."""
        experiment = self._experiment
        if self._race.is_refuted(self._best, edits, margin):
            candidate = Candidate(edits, proposal, None, is_refuted=True)
        else:
            self._require_room(edits, left, is_given=is_given)
            so_far = percent(experiment.best.rate if experiment.best else experiment.today)
            tools = listed(list(dict.fromkeys(slot[1] for slot in proposal.edits)))
            self._say(f"Best so far: {so_far}. Trying {proposal.source}: {tools}.")
            candidate = Candidate(edits, proposal, *await self._race.against(self._best, edits, margin, proposal.aim))
        experiment.candidates.append(candidate)
        return candidate

    async def _try_bundles(self) -> None:
        """Edits that gain nothing alone often work together, so whole interfaces go first, until one wins."""
        if not (self._method.follows_rules and self._failing()):
            return
        bundles = self._subject.bundles(self._rows(), await self._runner.replay_references(self._choosing))
        until = self._clock.spent + self._clock.limit * FOR_WORDINGS
        screen = FirstTokenScreen(
            self._runner, self._choosing, lambda e: self._clock.spent < until and self._affords(e)
        )
        ranked = await screen.ranked(bundles, self._best)
        while ranked:
            candidate = await self._try(proposal := ranked.pop(0), len(ranked) + 1)
            if candidate and candidate.rate is not None:
                return
            if candidate and (limits := shorter_results(self._runner.rows(candidate.edits, self._choosing))):
                ranked.insert(0, replace(proposal, edits={**proposal.edits, **limits}))

    async def _follow_rules(self) -> None:
        """The proposals are made afresh after each win, from the failures that remain."""
        tried, losers = set[tuple[str, frozenset[Slot]]](), 0
        while losers < MOST_LOSERS and self._failing():
            proposals = {(p.source, frozenset(p.edits)): p for p in self._subject.proposals(self._rows())}
            fresh = [key for key, p in proposals.items() if key not in tried and len(p.aim) >= self._method.margin]
            if not fresh:
                return
            # A kind of edit that has just lost is likely to lose again, so the other kinds get their turn first.
            lost = [c.proposal.source for c in self._experiment.candidates if c.rate is None]
            key = min(fresh, key=lambda key: lost.count(key[0]))
            tried.add(key)
            if (candidate := await self._try(proposals[key], untried=len(fresh))) and not candidate.is_refuted:
                losers = losers + 1 if candidate.rate is None else 0

    async def _write(self, model: Model, round: int) -> list[Proposal]:
        """New texts, written from the failures of the best candidate so far."""
        texts = self._subject.to_rewrite(self._best, self._rows())
        attempts = range(round * TEXTS_A_ROUND, (round + 1) * TEXTS_A_ROUND)
        questions = [(ask_for_text(*entry, round, attempt), attempt) for attempt in attempts for entry in texts]
        self._require_room(None, f"no room for round {round + 1}", len(questions))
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
            self._require_room(competitor.edits, f"no room to measure {self._subject.name} without {competitor.name}")
            self._say(f"Measuring {self._subject.name} without {competitor.name}.")
            await self._runner.measure((competitor.edits, self._choosing))
            without = self._runner.rows(competitor.edits, self._choosing)
            everything = self._runner.under(competitor.edits, self._parts.selection + self._parts.held_out)
            self._experiment.turn_off.append(measure_gain(competitor, today, without, everything))

    async def _prune(self) -> None:
        """Leaves out each edit without which as many tasks pass."""
        for removal in removals(self._best, self._runner.rows({}, self._choosing), self._rows()):
            edits = {slot: value for slot, value in self._best.items() if slot not in removal.edits}
            if edits and self._subject.allows(edits):
                await self._enter(edits, removal, margin=0, left="no room to check that every edit is needed")

    async def _judge(self, edits: Edits) -> None:
        runner, parts, index = self._runner, self._parts, self._runner.tally.index
        pairs = zip(parts.neighbours, runner.under(edits, parts.neighbours), strict=True)
        cases = parts.held_out + [before for before, after in pairs if before.fingerprint != after.fingerprint]
        self._say(f"Judging the best candidate on {count(tasks_in(parts.held_out), 'held-out task')}.")
        self._progress.expect_end_in(self._clock.price(runner.unmeasured([*cases, *runner.under(edits, cases)])))
        baseline = await runner.baseline(cases)
        await runner.measure(({}, baseline), (edits, cases))
        rows = list(zip(runner.rows({}, baseline), runner.rows(edits, cases), strict=True))
        share = share_of(self._subject, index, *(runner.under(edits, p) for p in (parts.selection, parts.held_out)))
        harms = await runner.harms({}, baseline), await runner.harms(edits, cases)
        self._experiment.test = prove(rows[: len(parts.held_out)], rows[len(parts.held_out) :], share, harms)
