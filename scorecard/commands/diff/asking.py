"""Asks the models for the start of each reply, before and after an edit."""

from collections.abc import Collection, Mapping, Sequence

from more_itertools import map_reduce

from scorecard.backends.chat import Endpoint
from scorecard.backends.embedded.cache import recall, remember
from scorecard.backends.retry import Retries
from scorecard.commands.diff.chances import Opening, chance_of_right_tool, right_tools
from scorecard.commands.diff.falls import CellShift, Shift, Sides
from scorecard.errors import FaultError
from scorecard.plan.cases import Case
from scorecard.plan.request import for_chances, request
from scorecard.records import Turn
from scorecard.run.access import Access
from scorecard.text import count

NAME_TOKENS = (4, 16, 64)  # Four tokens tell most tools apart, and a reply that leaves it open is asked for again.
SAMPLES, SAMPLE_TOKENS = 5, 128  # on each side, the whole replies in which a model may show how it opens a call


async def ask_models(edited: Mapping[str, Sequence[Sides]], access: Access) -> dict[str, CellShift]:
    by_tag = map_reduce(edited, lambda key: edited[key][0][1].model.tag)
    models = [access.project.model(tag) for tag in by_tag]
    machines, cells = access.machines(*models), dict[str, CellShift]()
    for model in models:
        try:
            async with machines.open(model) as endpoint:
                asker = _Asker(endpoint, machines.addresses[model.tag].url, access)
                for key in by_tag[model.tag]:
                    cells[key] = CellShift(await asker.shifts(key, edited[key]))
        except FaultError as failure:
            cells |= {key: CellShift(problem=access.scrub(failure)) for key in by_tag[model.tag] if key not in cells}
    return cells


class _Asker:
    """Chances are kept in the user's cache folder, so the side before the edit is paid for once."""

    def __init__(self, endpoint: Endpoint, url: str, access: Access) -> None:
        self._endpoint = endpoint
        self._say = access.say
        self._model = str(access.project.root), url, endpoint.engine.name, endpoint.engine.digest

    async def shifts(self, cell: str, tasks: Sequence[Sides]) -> list[Shift]:
        """One side is finished before the other begins, so that the engine reads each list of tools once."""
        old, new = zip(*tasks, strict=True)
        # A model may go on writing a name that the edit has replaced.
        names = {name for case in (*old, *new) for name in case.registry.by_shown_name}
        self._say(f"Asking about {count(len(tasks), 'task')} of {cell}, after the edit.")
        opening = await self._opening(new, old)
        after = [await self._chance(case, opening, names) for case in new]
        self._say(f"Asking about {count(len(tasks), 'task')} of {cell}, before the edit.")
        before = [await self._chance(case, opening, names) for case in old]
        return list(map(Shift, new, before, after))

    async def _opening(self, *sides: Sequence[Case]) -> Opening:
        """An edit may stop a model from calling at all, so both sides are tried."""
        for side in sides:
            for case in sorted(side, key=lambda case: not right_tools(case))[:SAMPLES]:
                if opening := Opening.shown_by(await self._start(case, SAMPLE_TOKENS)):
                    return opening
        raise FaultError("none of the model's first replies opened with a call that its tokens spell out")

    async def _chance(self, case: Case, opening: Opening, names: Collection[str]) -> float:
        key = "chance", self._model, case.request, opening, case.task.home, case.task.expectations
        if known := recall(*key):
            return float(known)
        for room in NAME_TOKENS:
            turn = await self._start(case, opening.tokens + room)
            # Prose has left the opening by its first token, and llama.cpp skips tokens that end within a character.
            if turn.finish == "length" and not turn.content and len(turn.chances) < (turn.usage.completion or 0):
                raise FaultError("the engine leaves some tokens out of its 'logprobs'")
            if not opening.leaves_open(names, turn.chances):
                break
        chance = chance_of_right_tool(case, opening, turn.chances)
        remember(repr(chance), *key)
        return chance

    async def _start(self, case: Case, tokens: int) -> Turn:
        model = self._endpoint.model
        body = for_chances(request(model, case.messages, case.registry.offered), tokens)
        turn = await self._endpoint.reply(body, Retries(model))
        if turn.reasoning.strip() or turn.answer.strip() != turn.content.strip():
            raise FaultError("the model thinks first, so its first tokens do not show its choice of tool")
        if not (all(turn.chances) and any(len(token) > 1 for token in turn.chances)):
            raise FaultError("the engine returns no 'logprobs' with alternatives for each token")
        return turn
