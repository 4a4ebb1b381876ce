"""Asks the models for the start of each reply, before and after an edit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from more_itertools import map_reduce

from scorecard.backends.chat import Endpoint
from scorecard.cache import recall, remember
from scorecard.commands.diff.chances import Opening, chance_of_right_tool, right_tools
from scorecard.commands.diff.falls import CellShift, Shift, Sides
from scorecard.commands.progress import Progress
from scorecard.errors import FaultError
from scorecard.plan.cases import Case
from scorecard.plan.request import for_chances, request
from scorecard.records import Fault, Turn
from scorecard.run.access import Access
from scorecard.run.asker import Asker
from scorecard.run.breaker import Breaker

NAME_TOKENS = (4, 16, 64)  # Four tokens tell most tools apart, and a reply that leaves it open is asked for again.
SAMPLES, SAMPLE_TOKENS = 5, 128  # on each side, the whole replies in which a model may show how it opens a call


class NoProbabilities(Exception):
    """The model or its engine cannot give probabilities for a cell."""


async def ask_models(edited: Mapping[str, Sequence[Sides]], access: Access, progress: Progress) -> dict[str, CellShift]:
    by_tag = map_reduce(edited, lambda key: edited[key][0][1].model.tag)
    models = [access.project.model(tag) for tag in by_tag]
    machines, cells = access.machines(*models), dict[str, CellShift]()
    for model in models:
        try:
            async with machines.open(model) as endpoint:
                reader = _ChanceReader(endpoint, machines.addresses[model.tag].url, access, progress)
                for key in by_tag[model.tag]:
                    try:
                        cells[key] = await reader.shifts(key, edited[key])
                    except NoProbabilities as reason:
                        cells[key] = CellShift(problem=str(reason))
        except FaultError as failure:  # The engine did not start, or the breaker gave up.
            cells |= {key: CellShift(problem=access.scrub(failure)) for key in by_tag[model.tag] if key not in cells}
    return cells


class _ChanceReader:
    """Chances are kept in the user's cache folder, so the side before the edit is paid for once."""

    def __init__(self, endpoint: Endpoint, url: str, access: Access, progress: Progress) -> None:
        self._asker, self._breaker = Asker(endpoint), Breaker()
        self._access = access
        self._progress = progress
        self._model = str(access.project.root), url, endpoint.engine.name, endpoint.engine.digest
        self._failures: dict[Case, str] = {}

    async def shifts(self, cell: str, tasks: Sequence[Sides]) -> CellShift:
        """One side is finished before the other begins, so that the engine reads each list of tools once."""
        old, new = zip(*tasks, strict=True)
        # A model may go on writing a name that the edit has replaced.
        names = {name for case in (*old, *new) for name in case.registry.by_shown_name}
        opening, chances = await self._opening(new, old), {}
        self._progress.add([cell] * 2 * len(tasks))
        for case in (*new, *old):
            with self._noting_failure(case):
                chances[case] = await self._chance(case, opening, names)
            self._progress.advance(cell)
        shifts = [Shift(now, chances[was], chances[now]) for was, now in tasks if was in chances and now in chances]
        left_out = {sides[1].id: self._failures[case] for sides in tasks for case in sides if case not in chances}
        if not shifts:
            raise NoProbabilities(next(iter(left_out.values())))
        return CellShift(shifts, left_out=left_out)

    @contextmanager
    def _noting_failure(self, case: Case) -> Iterator[None]:
        """An outage or a refusal of its messages costs one task. After any other fault, the rest would mislead."""
        try:
            yield
        except FaultError as failure:
            self._failures[case] = self._access.scrub(failure)
            if Fault.of(failure).leaves_task_out:
                return
            if failure.code != "outage":  # The edit may have caused it.
                raise NoProbabilities(self._failures[case]) from None
            self._breaker.failed(case.fingerprint, failure)
            if self._breaker.gave_up:
                raise

    async def _opening(self, *sides: Sequence[Case]) -> Opening:
        """An edit may stop a model from calling at all, so both sides are tried."""
        samples = [case for side in sides for case in sorted(side, key=lambda case: not right_tools(case))[:SAMPLES]]
        for case in samples:
            with self._noting_failure(case):
                if opening := Opening.shown_by(await self._start(case, SAMPLE_TOKENS)):
                    return opening
        if all(case in self._failures for case in samples):
            raise NoProbabilities(self._failures[samples[-1]])
        raise NoProbabilities("none of the model's first replies opened with a call that its tokens spell out")

    async def _chance(self, case: Case, opening: Opening, names: Collection[str]) -> float:
        key = "chance", self._model, case.request, opening, case.task.home, case.task.expectations
        with suppress(ValueError):  # The note is missing or damaged.
            if 0 <= (known := float(recall(*key) or "")) <= 1:
                return known
        for room in NAME_TOKENS:
            turn = await self._start(case, opening.tokens + room)
            # Prose has left the opening by its first token, and llama.cpp skips tokens that end within a character.
            if turn.finish == "length" and not turn.content and len(turn.chances) < (turn.usage.completion or 0):
                raise NoProbabilities("the engine leaves some tokens out of its 'logprobs'")
            if not opening.leaves_open(names, turn.chances):
                break
        chance = chance_of_right_tool(case, opening, turn.chances)
        remember(repr(chance), *key)
        return chance

    async def _start(self, case: Case, tokens: int) -> Turn:
        turn = await self._asker.send(for_chances(request(case.model, case.messages, case.registry.offered), tokens))
        self._breaker.answered()
        if turn.reasoning.strip() or turn.answer.strip() != turn.content.strip():
            raise NoProbabilities("the model thinks first, so its first tokens do not show its choice of tool")
        if not (all(turn.chances) and any(len(token) > 1 for token in turn.chances)):
            raise NoProbabilities("the engine returns no 'logprobs' with alternatives for each token")
        return turn
