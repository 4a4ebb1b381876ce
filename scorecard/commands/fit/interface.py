"""The subject of `fit`: all that overrides can change about the tools of a server, a combination or `all`."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pydantic import ValidationError

from scorecard.commands.fit.overflow import shorter_results, trimmed_plan
from scorecard.commands.fit.rules.bundles import find_bundles
from scorecard.commands.fit.rules.single_edits import propose
from scorecard.commands.fit.subject import Bundle, Edits, Proposal, Replay, Slot, Text, aim_of
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import ALL, Tool
from scorecard.records.overrides import INSTRUCTIONS, Overrides, as_overrides
from scorecard.score.mistakes.reading import mistakes_of
from scorecard.score.row import Row
from scorecard.score.tally import Tally

MOST_TO_REWRITE = 4


@dataclass(frozen=True)
class Interface:
    name: str  # the column
    today: Plan
    alone: bool = False  # The other columns that show these tools are not checked for harm.

    @property
    def label(self) -> str:
        return f"the tools of {self.name}"

    @property
    def servers(self) -> tuple[str, ...]:
        return self.today.registries[self.name].servers

    def draft_options(self, tasks: int) -> str | None:
        return "" if self.name == ALL else f"--servers {','.join(self.servers)}"

    def overrides(self, edits: Edits) -> dict[str, Any]:
        """Today's overrides with the edits, as a user would write them."""
        today = {
            server: written for server, entries in self.today.project.overrides.items() if (written := entries.written)
        }
        # Where "*" hides, any entry shows its tool, so a hidden one that is edited has to say that it stays hidden.
        hidden = (tool.key for tool in self.today.registries[self.name].tools if tool.is_hidden)
        edited = {slot[:2] for slot in edits}
        return nested({**{(*key, "hide"): True for key in hidden if key in edited}, **edits}, onto=today)

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        return plan.with_overrides(as_overrides(self.overrides(edits)))

    def allows(self, edits: Edits) -> bool:
        """Edits that are each valid may clash with each other, as when two tools take one name."""
        try:
            plan = self.apply(self.today, edits)
        except ValidationError:
            return False
        return not (plan.unfit_overrides or plan.misfits) and bool(plan.registries[self.name].offered)

    def with_room(self, tally: Tally, cases: Sequence[Case]) -> Plan | None:
        """Where the engine has refused today's tools or their results, a plan that may fit it."""
        rows = [tally.row(case) for case in cases if self.is_tested_by(case)]
        if plan := trimmed_plan(tally, rows, self.name):
            return plan
        plan = self.apply(self.today, shorter_results(rows))
        return plan if plan.project.overrides != self.today.project.overrides else None

    def is_shown_in(self, case: Case) -> bool:
        if case.control or case.task.setup.tools or (self.alone and case.registry.name != self.name):
            return False
        return any(map(self.owns, case.registry.tools))

    def is_tested_by(self, case: Case) -> bool:
        return case.registry.name == self.name

    def bundles(self, rows: Sequence[Row], replays: Sequence[Replay]) -> list[Bundle]:
        return find_bundles(rows, replays, self.owns)

    def proposals(self, rows: Sequence[Row]) -> list[Proposal]:
        overflowing = aim_of(row for row in rows if row.status == "unusable")
        shorter = [Proposal(edits, "shorter results", overflowing)] if (edits := shorter_results(rows)) else []
        return shorter + propose(rows, self.owns)

    def to_rewrite(self, edits: Edits, rows: Sequence[Row]) -> list[tuple[Text, Sequence[Row]]]:
        """The tools that the most failures needed or, where a task needed none, called."""
        failing: dict[tuple[str, str], tuple[Tool, list[Row]]] = {}
        for row in rows:
            tools = (mistake.wanted or mistake.tool for mistake in mistakes_of(row))
            if tool := next((tool for tool in tools if tool and self.owns(tool) and not tool.is_hidden), None):
                failing.setdefault(tool.key, (tool, []))[1].append(row)
        worst = sorted(failing.values(), key=lambda entry: -len(entry[1]))[:MOST_TO_REWRITE]
        return [(Text(tool.listed_name, tool.shown.description or "", tool), own) for tool, own in worst]

    def owns(self, tool: Tool) -> bool:
        return tool.server in self.servers


def nested(edits: Edits, onto: dict[str, Any] | None = None) -> dict[str, Any]:
    overrides = onto or {}
    for (*keys, last), value in edits.items():
        reduce(lambda mapping, key: mapping.setdefault(key, {}), keys, overrides)[last] = deepcopy(value)
    return overrides


def edits_of(overrides: Overrides) -> dict[Slot, Any]:
    edits: dict[Slot, Any] = {}
    for server, entries in overrides.items():
        for tool, fields in entries.written.items():
            if tool == INSTRUCTIONS:
                edits[server, tool] = fields
                continue
            for argument, change in fields.pop("arguments", {}).items():
                edits |= {(server, tool, "arguments", argument, key): value for key, value in change.items()}
            spared = {"hide": False} if entries.defaults.hide else {}  # An entry spares its tool, even an empty one.
            edits |= {(server, tool, key): value for key, value in (spared | fields).items()}
    return edits
