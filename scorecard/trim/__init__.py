"""Finds the overrides with which a column's tools fit a number of tokens, and gives up the least. It needs no model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from scorecard.plan import Plan
from scorecard.records import Registry, Tool
from scorecard.records.overrides import as_overrides
from scorecard.trim.cuts import STAGES, Cut, ToolCuts
from scorecard.trim.uses import Uses
from scorecard.trim.writing import with_cuts


@dataclass(frozen=True)
class Trimmed:
    budget: int
    before: Registry
    after: Registry  # If the budget is out of reach, it is the smallest that there can be.
    cuts: list[Cut]  # in the order in which they were given up
    overrides: dict[str, Any]  # the project's own with the cuts, as a user would write them
    used: list[Tool]  # the tools that tasks use
    out_of_reach: list[Tool]  # those of them that the project's own overrides keep from the model

    @property
    def fits(self) -> bool:
        return self.after.tokens <= self.budget


def trim(plan: Plan, column: str, budget: int, *, refused: bool = False) -> Trimmed:
    """The column must be listed, and the project's overrides must fit. Whatever they say stays as it is.

    `refused` says that an engine has rejected these tools, perhaps for a reason that is not known here.
    """
    registry, uses = plan.registries[column], Uses(plan, column)
    tools = [
        ToolCuts(tool, plan.project.overrides_of(tool.server), uses.arguments.get(tool.key), refused)
        for tool in registry.by_shown_name.values()
    ]
    choice = _Choice(tools, registry.tokens)
    for tool in tools:
        choice.make(*tool.required)
    for kind, is_used in STAGES:
        possible = (cut for tool in tools if tool.is_used == is_used for cut in tool.possible(kind))
        # A tool to which the description of a used one refers may be needed on the way, so it is hidden last.
        for cut in sorted(possible, key=lambda cut: (uses.is_referred_to(cut.tool), -choice.saving(cut))):
            if choice.tokens > budget and choice.saving(cut) > 0 and not choice.would_hide_all(cut):
                choice.make(cut)
    choice.take_back(max(budget, choice.tokens), keeping=[cut for tool in tools for cut in tool.required])

    overrides = with_cuts(plan.project.overrides, registry, choice.cuts)
    after = plan.with_overrides(as_overrides(overrides)).registries[column]
    used = [tool for tool in registry.tools if tool.key in uses.arguments]
    out_of_reach = [tool for tool in used if tool.is_hidden and tool.key not in uses.followed]
    return Trimmed(budget, registry, after, choice.cuts, overrides, used, out_of_reach)


class _Choice:
    """The cuts that are made so far, and the tokens that the tools then take."""

    def __init__(self, tools: Iterable[ToolCuts], tokens: int) -> None:
        self.cuts: list[Cut] = []
        self.tokens = tokens
        self._tools = {tool.tool.key: tool for tool in tools}
        self._made = dict.fromkeys(self._tools, frozenset[Cut]())
        self._shown = len(self._tools)

    def saving(self, cut: Cut) -> int:
        """What the cut saves on top of the other cuts of its tool."""
        tool, made = self._tools[cut.tool.key], self._made[cut.tool.key]
        return tool.saving(made | {cut}) - tool.saving(made - {cut})

    def would_hide_all(self, cut: Cut) -> bool:
        return cut.kind == "hidden_tool" and self._shown == 1

    def make(self, *cuts: Cut) -> None:
        for cut in cuts:
            self.tokens -= self.saving(cut)
            self._made[cut.tool.key] |= {cut}
            self._shown -= cut.kind == "hidden_tool"
            self.cuts.append(cut)

    def take_back(self, budget: int, keeping: Sequence[Cut]) -> None:
        """A late cut may have freed more than was needed, so each one that the budget allows is undone, worst first."""
        for cut in self.cuts[::-1]:
            is_moot = any(other.kind == "hidden_tool" for other in self._made[cut.tool.key] - {cut})
            if is_moot or (cut not in keeping and self.tokens + self.saving(cut) <= budget):
                self.tokens += self.saving(cut)
                self._made[cut.tool.key] -= {cut}
                self.cuts.remove(cut)
