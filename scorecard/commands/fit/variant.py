"""The text that `improve` varies, and the cases that another text would make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scorecard.commands.fit.subject import Edits, Proposal, Slot
from scorecard.errors import BadInput, unknown
from scorecard.jsontext import hash_of
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import ALL, Registry, Tool, Trial
from scorecard.records.overrides import ToolOverride
from scorecard.score.row import Row
from scorecard.text import fold

TEXT: Slot = ("text",)  # the one slot of a VariedText


@dataclass(frozen=True, slots=True)
class VariedText:
    """A tool's description or, without a tool, the text of a skill that stands in the system message."""

    name: str
    text: str  # as it ships today
    tool: Tool | None = None
    part: Literal["description", "procedure", "body"] = "description"

    @property
    def label(self) -> str:
        return f"the {self.part} of {self.name}"

    @property
    def is_one_text(self) -> bool:
        return True

    def draft_options(self, tasks: int) -> str | None:
        return f"--tools {self.name} --count {tasks} --servers {self.tool.server}" if self.tool else None

    def allows(self, edits: Edits) -> bool:
        return bool(edits[TEXT] != self.text)

    def proposals(self, rows: Sequence[Row]) -> list[Proposal]:
        return []

    def to_rewrite(self, edits: Edits, rows: Sequence[Row]) -> dict[Slot, tuple["VariedText", Sequence[Row]]]:
        return {TEXT: (replace(self, text=edits.get(TEXT, self.text)), rows)}

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        text = edits[TEXT]
        if self.tool is None:
            return plan.with_tasks(
                replace(task, setup=replace(task.setup, procedure=text)) if task.setup.procedure == self.text else task
                for task in plan.project.tasks
            )
        overrides = plan.project.overrides.get(self.tool.server, {})
        if (override := overrides.get(self.name, ToolOverride())).description is not None:
            reworded = {**overrides, self.name: override.model_copy(update={"description": text})}
            return plan.with_overrides({**plan.project.overrides, self.tool.server: reworded})
        listing = plan.listings[self.tool.server]
        tools = (tool | {"description": text} if tool["name"] == self.name else tool for tool in listing.tools)
        return plan.with_listings({self.tool.server: replace(listing, tools=tuple(tools))})

    def is_shown_in(self, case: Case) -> bool:
        shown = self._among(case.registry.tools) if self.tool else case.task.setup.procedure == self.text
        return bool(shown) and not case.control

    def is_tested_by(self, case: Case) -> bool:
        return self.tool is None or self._among(case.tools(*case.task.needed_tools)) is not None

    def rivals_of(self, edits: Edits, trials: Iterable[Trial], tools: Mapping[str, Sequence[Tool]]) -> int:
        text = edits[TEXT]
        if self.tool is None:
            return len({trial.inputs.skill for trial in trials} - {hash_of(text), hash_of(self.text)})
        met = (self._among(tools.get(hash, ())) for hash in {trial.inputs.tools for trial in trials})
        return len({tool.shown.description or "" for tool in met if tool} - {text, self.text})

    def _among(self, tools: Iterable[Tool]) -> Tool | None:
        return next((tool for tool in tools if self.tool and tool.key == self.tool.key), None)


def description_of(name: str, registries: Mapping[str, Registry]) -> VariedText:
    servers = [registry for column, registry in registries.items() if column != ALL]
    found = [tool for registry in servers for tool in registry.find(name, None)]
    if not found:
        raise unknown("tool", name, (tool.listed_name for registry in servers for tool in registry.tools))
    if len(found) > 1:
        offered = " and ".join(tool.server for tool in found)
        raise BadInput(f"'{name}' is offered by {offered}. Write '{found[0].server}__{name}'.")
    return VariedText(found[0].listed_name, found[0].shown.description or "", found[0])


def is_held_out(prompt: str) -> bool:
    """True for half of all prompts. It depends on the prompt alone, so no other edit moves a task between halves."""
    return int(hash_of(fold(prompt)), 16) % 2 == 1
