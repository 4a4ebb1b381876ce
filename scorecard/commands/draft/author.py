"""Drafts one family of tasks: code chooses a call, a model words the request, and code checks the wording."""

from collections import Counter
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from random import Random

from scorecard.commands.draft import known, prompts, variants
from scorecard.commands.draft.actions import does_anything
from scorecard.commands.draft.choosing import Chooser, NoExamples, Sources, Unfit
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.values import Value
from scorecard.commands.draft.variants import Entry
from scorecard.commands.draft.vetting import vet, vet_form, vet_no_call, vet_novelty
from scorecard.jsontext import hash_of, list_at
from scorecard.plan import Plan
from scorecard.records import Question, Tool
from scorecard.run.asker import Asker


@dataclass(frozen=True, slots=True)
class Dropped:
    reason: str
    request: str


class Author:
    """The writer never answers a request, so a draft is kept whether or not the writer could pass it."""

    def __init__(self, plan: Plan, writer: Asker, sources: Mapping[str, Sources]) -> None:
        self._plan = plan
        self._writer = writer
        self._sources = sources  # by server
        self._seeds: list[Seed] = []
        self._turns = [[step.prompt for step in task.steps] for task in plan.project.tasks]
        self._cases = Counter(dict.fromkeys(("swapped", "withheld", "correction", "parallel"), 0))
        self._variation = len(plan.project.tasks)  # A second run starts at another number, so it writes other drafts.

    async def call(self, tool: Tool, attempt: int) -> AsyncIterator[Entry | Dropped]:
        """A task for the tool, and then the hard case that fits the task and has been derived least often."""
        if isinstance(seed := await self._seed(tool, attempt), Dropped):
            yield seed
            return
        family = {"family": f"{tool.listed_name.lower()}-{hash_of(seed.prompt)[:6]}"}
        yield self._noted(variants.plain(seed)) | family
        for case in sorted(self._cases, key=lambda case: self._cases[case]):
            outcome = await self._derive(case, seed)
            if isinstance(outcome, Dropped):
                self._cases[case] += 1  # A writer that fails at this case is not asked for it every time.
                yield outcome
            elif outcome and _turns_of(outcome) not in self._turns:
                self._cases[case] += 1
                yield self._noted(outcome) | family
                break
        self._seeds.append(seed)

    async def no_call(self, *, as_errand: bool) -> AsyncIterator[Entry | Dropped]:
        """Small talk, or an errand for which there is no tool."""
        as_errand = as_errand and not any(map(does_anything, self._plan.tools))
        goals = prompts.ERRANDS if as_errand else prompts.SMALL_TALK
        prompt = await self._word(prompts.ask_for_no_call(goals[self._variation % len(goals)], self._variation))
        try:
            vet_form(prompt, self._plan.tools)
            vet_no_call(prompt, self._plan.tools)
            vet_novelty(prompt, [turns[0] for turns in self._turns])
        except Unfit as why:
            yield Dropped(str(why), prompt)
            return
        category = "absent-tool" if as_errand else "no-tool"
        yield self._noted({"prompt": prompt, "category": category, "expect_tool": None})

    async def _seed(self, tool: Tool, attempt: int) -> Seed | Dropped:
        prompt = ""
        try:
            seed = Seed(tool, await self._choose(tool, attempt), self._plan.registries[tool.server].tools)
            prompt = await self._word(prompts.ask_for_request(seed, self._variation))
            vet(seed := variants.completed(replace(seed, prompt=prompt)), self._plan.tools)
            vet_novelty(seed.prompt, [turns[0] for turns in self._turns])
        except Unfit as why:
            return Dropped(str(why), prompt)
        return variants.with_premise(seed)

    async def _choose(self, tool: Tool, attempt: int) -> tuple[Value, ...]:
        sources = self._sources[tool.server]
        used = [value.sent for seed in self._seeds if seed.tool == tool for value in seed.said]
        chooser = Chooser(tool, sources, Random(f"{tool.listed_name} {self._variation} {attempt}"), used)
        while True:
            try:
                return chooser.choose(with_option=attempt % 2 == 1)
            except NoExamples as lack:
                reply = await self._writer.try_asking(prompts.ask_for_examples(tool, lack.name, lack.schema))
                sources.suggested[lack.key] = list(filter(known.is_usable, list_at(reply, "values")))

    async def _derive(self, case: str, seed: Seed) -> Entry | Dropped | None:
        match case:
            case "swapped":
                return variants.swapped(seed)
            case "correction":
                return variants.corrected(seed)
            case "parallel":
                return await self._joined(seed)
        if (value := variants.to_withhold(seed)) is None:
            return None
        prompt = await self._word(prompts.ask_for_request(seed, self._variation, value))
        try:
            vet(seed := replace(seed, prompt=prompt), self._plan.tools, value)
        except Unfit as why:
            return Dropped(str(why), prompt)
        return variants.withheld(variants.with_premise(seed), value)

    async def _joined(self, seed: Seed) -> Entry | Dropped | None:
        """The second request is a new one, because a prompt of another family would tie the two families together."""
        for earlier in reversed(self._seeds):
            if earlier.tool.server == seed.tool.server and variants.joined(seed, earlier):
                if isinstance(other := await self._seed(earlier.tool, attempt=0), Dropped):
                    return other
                self._turns.append([other.prompt])
                return variants.joined(seed, other)
        return None

    async def _word(self, question: Question) -> str:
        self._variation += 1
        request = (await self._writer.try_asking(question, self._variation)).get("request")
        return " ".join(request.split()) if isinstance(request, str) else ""

    def _noted(self, entry: Entry) -> Entry:
        self._turns.append(_turns_of(entry))
        return entry


def _turns_of(entry: Entry) -> list[str]:
    """Two tasks with the same turns would have the same id."""
    return [step["prompt"] for step in (entry, *entry.get("then", ()))]
