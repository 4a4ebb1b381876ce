"""Finds the overrides that fit their tools, and still come to nothing on real results or contradict a text."""

from collections.abc import Iterable, Iterator

from more_itertools import map_reduce

from scorecard.adapter.further_calls import picked_arguments, target_of
from scorecard.adapter.listing import instructions_of
from scorecard.adapter.picking import PickError
from scorecard.lint.defects import Defect
from scorecard.lint.prompts import names_tool
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import Project, Transcript
from scorecard.records.transcript import OverrideCall
from scorecard.text import listed


def lint_follows(replays: Iterable[tuple[Case, Transcript]], project: Project) -> Iterator[Defect]:
    """One reference may search in vain on purpose, so a `pick` is faulted only if it fails on every result."""
    tries = (attempt for case, replay in replays for attempt in _follows_in(case, replay))
    for (server, name), outcomes in map_reduce(tries, lambda one: one[0], lambda one: one[1:]).items():
        if all(failure for _, failure in outcomes):
            tasks = listed(list(dict.fromkeys(id for id, _ in outcomes)))
            fact = f"On what {name} returns in the reference of {tasks}, {outcomes[0][1]}."
            place = project.place_of_override(server, name, "follow", "pick")
            yield Defect("pick_finds_nothing", fact, server, name, place=place)


def lint_lookups(made: Iterable[tuple[Case, OverrideCall]], project: Project) -> Iterator[Defect]:
    failed = ((case.registry.by_name[call.feeds[0][0]].key, call, case.id) for case, call in made if call.failure)
    groups = map_reduce(
        failed, lambda one: (one[0], one[1].feeds[0][1], one[1].name, one[1].failure), lambda one: one[2]
    )
    for ((server, name), argument, asked, failure), ids in groups.items():
        fact = f"In {listed(ids)}, {asked} is asked for the values of '{argument}', but {failure}."
        place = project.place_of_override(server, name, "arguments", argument, "enum")
        yield Defect("enum_without_values", fact, server, name, place=place)


def lint_old_names(plan: Plan) -> Iterator[Defect]:
    """`serve` announces a server's instructions even where a sweep does not send them, so they always count."""
    for server in filter(plan.is_listed, plan.project.overrides):
        tools = plan.registries[server].tools
        shown = [tool.shown for tool in tools if not tool.override.hide]
        told = instructions_of(plan.project.overrides_of(server), plan.listings[server].instructions)
        texts = {"the instructions": told} | {f"the description of {face.name}": face.description for face in shown}
        for tool in (tool for tool in tools if tool.override.hide or tool.override.name):
            own, key = tool.listed_name, "hide" if tool.override.hide else "name"
            places = [where for where, text in texts.items() if text and names_tool(text, own)]
            if places and all(face.name != own for face in shown):
                fate = "hidden" if tool.override.hide else f"shown as {tool.shown.name}"
                fact = f"It is {fate}, but {own} is still named in {listed(places)}."
                place = plan.project.place_of_override(server, own, key)
                yield Defect("old_name_in_text", fact, server, own, place=place)


def _follows_in(case: Case, replay: Transcript) -> Iterator[tuple[tuple[str, str], str, str | None]]:
    """For each result that would be followed: its tool's key, the task, and why nothing is picked, if so."""
    for call, result in replay.served:
        tool = case.registry.by_name[call.name]
        if (follow := tool.override.follow) and not result.is_error:
            try:
                picked_arguments(follow, target_of(follow, tool, case.registry), result.text)
            except PickError as error:
                yield tool.key, case.id, str(error)
            else:
                yield tool.key, case.id, None
