"""Works out what to measure: the cases, their fingerprints, and which stored trials count for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from scorecard.adapter.listing import apply_overrides, with_instructions
from scorecard.adapter.misfits import Misfit, fitting
from scorecard.errors import BadInput
from scorecard.plan.cases import Case, list_cases
from scorecard.plan.misfits import find_misfit
from scorecard.records import Listing, Project, Registry, Task, Tool
from scorecard.records.overrides import INSTRUCTIONS, Overrides, ToolOverride, as_overrides
from scorecard.records.registry import build_registry


@dataclass(frozen=True, eq=False)
class Plan:
    """A project with its servers' tools. A plan never changes; newer listings make a new plan."""

    project: Project
    listings: Mapping[str, Listing]
    down: Mapping[str, str] = field(default_factory=dict)  # by server: why it did not start when it was last asked

    @cached_property
    def registries(self) -> dict[str, Registry]:
        """By column, with the overrides that fit."""
        overrides = {server: fit for server, (fit, _) in self._checked_overrides.items()}
        return {column: apply_overrides(registry, overrides) for column, registry in self._as_listed.items()}

    @cached_property
    def unfit_overrides(self) -> list[BadInput]:
        return [
            BadInput(problem, self.project.locate_override(server, *keys))
            for server, (_, misfits) in self._checked_overrides.items()
            for keys, problem in misfits
        ]

    @cached_property
    def _checked_overrides(self) -> dict[str, tuple[dict[str, ToolOverride], list[Misfit]]]:
        written = self.project.overrides
        return {name: fitting(self._as_listed[name], written[name]) for name in written if self.is_listed(name)}

    @cached_property
    def _as_listed(self) -> dict[str, Registry]:
        return {column: self._join(column) for column in self.project.server_columns}

    def _join(self, column: str) -> Registry:
        servers = self.project.servers_in(column)
        registry = build_registry(column, {name: self.listings.get(name) for name in servers})
        if not registry.listed:
            return registry
        return with_instructions(registry, {name: self.listings[name] for name in servers}, self.project)

    @cached_property
    def tools(self) -> list[Tool]:
        """Every server's tools, as each server's own registry shows them."""
        return [tool for name in self.project.settings.servers for tool in self.registries[name].tools]

    @cached_property
    def misfits(self) -> list[tuple[Task, BadInput]]:
        """The tasks that do not fit their tools, each with the reason."""
        found = ((task, find_misfit(task, self.project, self.registries)) for task in self.project.tasks)
        return [(task, error) for task, error in found if error]

    @cached_property
    def cases(self) -> list[Case]:
        """Raises BadInput for an override or a task that does not fit its tools."""
        for error in (*self.unfit_overrides, *(error for _, error in self.misfits)):
            raise error
        return list_cases(self.project, self.registries)

    @cached_property
    def fitting_cases(self) -> list[Case]:
        """Lint reads the trials of a project whose tasks may not fit, and has to report those tasks itself."""
        return (self.without_misfits() if self.misfits or self.unfit_overrides else self).cases

    def is_listed(self, server: str) -> bool:
        return server in self.listings and not self.listings[server].error

    def with_listings(self, newer: Mapping[str, Listing]) -> "Plan":
        """A server that could not be listed this time keeps the tools that it had."""
        usable = {name: listing for name, listing in newer.items() if not (listing.error and self.is_listed(name))}
        down = {name: why for name, why in self.down.items() if name not in newer}
        # A server that only lacks a variable was never started, so nothing is known against it.
        down |= {name: listing.error for name, listing in newer.items() if listing.error and not listing.mistake}
        return Plan(self.project, {**self.listings, **usable}, down)

    def with_tasks(self, tasks: Iterable[Task]) -> "Plan":
        return replace(self, project=replace(self.project, tasks=tuple(tasks)))

    def with_overrides(self, overrides: Overrides) -> "Plan":
        return replace(self, project=replace(self.project, overrides=overrides))

    def without_misfits(self) -> "Plan":
        fit = {
            server: {INSTRUCTIONS: self.project.overrides[server].instructions, **tools}
            for server, (tools, _) in self._checked_overrides.items()
        }
        misfits = {task.key for task, _ in self.misfits}
        tasks = (task for task in self.project.tasks if task.key not in misfits)
        return self.with_overrides(as_overrides(fit)).with_tasks(tasks)
