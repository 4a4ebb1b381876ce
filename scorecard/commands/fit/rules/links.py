"""Reads references for values that came from an earlier result, and finds the overrides that would fetch them.

If the earlier call depends on the request, that is a `follow`. If it is the same in every job, it is an `enum`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from more_itertools import all_equal, map_reduce

from scorecard import limits
from scorecard.adapter.picking import PickError, distinct, pick_rows
from scorecard.commands.fit.rules.picks import induce, values_of, whole
from scorecard.commands.fit.rules.quoting import is_public
from scorecard.commands.fit.subject import Replay, Slot
from scorecard.grade.grounding import readable
from scorecard.jsontext import dump, stringify
from scorecard.records import Tool
from scorecard.text import mentions

FEWEST_JOBS = 2  # One job may show a link by chance.
MOST_FOLLOWED = 3  # Each result that is followed has to be read by the model.


@dataclass(frozen=True, eq=False)
class ReplayedCall:
    job: str
    said: str  # all that the user says in that job
    tool: Tool
    arguments: dict[str, Any]
    text: str

    def values(self, argument: str) -> list[Any]:
        value = self.arguments.get(argument)
        return [item for item in (value if isinstance(value, list) else [value]) if type(item) in (str, int)]


@dataclass(frozen=True)
class Link:
    """The target's argument has a value that the user never said, and that the source's result holds."""

    source: ReplayedCall
    target: ReplayedCall
    argument: str
    value: Any


@dataclass
class Shortcuts:
    """The further calls that the references suggest."""

    calls: list[ReplayedCall]
    edits: dict[Slot, Any] = field(default_factory=dict)
    spared: set[ReplayedCall] = field(default_factory=set)  # the calls that the model would no longer have to make


def find_shortcuts(replays: Sequence[Replay]) -> Shortcuts:
    """A further call goes only to a tool that is marked read-only."""
    routes = [list(_calls_in(replay)) for replay in replays]
    links = [link for route in routes for link in _links_in(route)]
    found = Shortcuts([call for route in routes for call in route])
    for alike in map_reduce(links, lambda link: (link.source.tool.key, dump(link.source.arguments))).values():
        if _jobs(alike) >= FEWEST_JOBS and alike[0].source.tool.read_only:
            _add_enums(found, alike)
    links = [link for link in links if link.source not in found.spared and link.target.tool.read_only]
    for own in map_reduce(links, lambda link: link.source.tool.key).values():
        _add_follow(found, max(map_reduce(own, lambda link: link.target.tool.key).values(), key=_jobs))
    return found


def _calls_in(replay: Replay) -> Iterator[ReplayedCall]:
    case = replay.case
    said = "\n".join(step.prompt for step in case.task.steps)
    for call, result in replay.transcript.served:
        if not result.is_error:
            yield ReplayedCall(case.id, said, case.registry.by_name[call.name], call.parsed(), result.text)


def _links_in(route: Sequence[ReplayedCall]) -> Iterator[Link]:
    for position, target in enumerate(route):
        earlier = [c for c in route[:position][::-1] if c.tool.server == target.tool.server and c.tool != target.tool]
        for argument in target.arguments:
            # An optional number, such as a limit, is found in some result by chance.
            values = (v for v in target.values(argument) if isinstance(v, str) or argument in target.tool.required)
            for value in (v for v in values if re.search(r"\w", str(v)) and not mentions(target.said, str(v))):
                if source := next((call for call in earlier if _gave(call, str(value))), None):
                    yield Link(source, target, argument, value)


def _gave(call: ReplayedCall, value: str) -> bool:
    return value not in call.arguments.values() and re.search(whole(value), readable(call.text)) is not None


def _jobs(links: Sequence[Link]) -> int:
    return len({link.target.job for link in links})


def _add_enums(found: Shortcuts, links: Sequence[Link]) -> None:
    """The links have one source, with the same arguments."""
    source = links[0].source
    for (key, argument), own in map_reduce(links, lambda link: (link.target.tool.key, link.argument)).items():
        if not (pattern := induce([(link.source.text, link.value) for link in own])):
            continue
        lookup = {"tool": source.tool.listed_name, **({"args": source.arguments} if source.arguments else {})}
        offered = {value for link in own for value in values_of(pattern, link.source.text)}
        calls = (call for call in found.calls if call.tool.key == key)
        takes_all = all(_is_offered(str(value), offered) for call in calls for value in call.values(argument))
        if takes_all and len(offered) <= limits.ENUM_VALUES and is_public(dump(lookup)):
            found.edits[*key, "arguments", argument, "enum"] = lookup | {"pick": pattern}
            found.spared.update(link.source for link in own)


def _is_offered(value: str, offered: set[str]) -> bool:
    """A user may name a path by its end."""
    return value in offered or any(choice.endswith((f"/{value}", f"\\{value}")) for choice in offered)


def _add_follow(found: Shortcuts, links: Sequence[Link]) -> None:
    """The links all lead from one tool to another."""
    source, target = links[0].source.tool, links[0].target.tool
    uses = sum(call.tool.key == source.key for call in found.calls)
    if _jobs(links) < FEWEST_JOBS or 2 * len({link.source for link in links}) < uses:
        return
    by_argument = map_reduce(links, lambda link: link.argument, lambda link: (link.source.text, link.value))
    picks = {argument: pattern for argument, examples in by_argument.items() if (pattern := induce(examples))}
    others = [
        {name: link.target.arguments.get(name) for name in target.required if name not in picks} for link in links
    ]
    # What is neither picked nor always the same comes from the request, which a `follow` cannot read.
    if not picks or not all_equal(others) or not is_public(dump(others[0])):
        return
    ranks = {link.target: _rank(picks, link) for link in links}
    reached = {call: rank for call, rank in ranks.items() if rank is not None and rank <= MOST_FOLLOWED}
    if reached and 2 * len(reached) >= len(ranks):
        count = max(reached.values())
        extras = ({"args": others[0]} if others[0] else {}) | ({"count": count} if count > 1 else {})
        found.edits[*source.key, "follow"] = {"tool": target.listed_name, "pick": picks, **extras}
        found.spared.update(reached)


def _rank(picks: dict[str, str], link: Link) -> int | None:
    """How many results have to be followed to make the reference's call, or None if no number does."""
    with suppress(PickError):
        for rank, row in enumerate(distinct(pick_rows(picks, link.source.text)), 1):
            if all(stringify(value) in map(str, link.target.values(name)) for name, value in row.items()):
                return rank
    return None
