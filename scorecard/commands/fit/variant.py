"""The text that `improve` varies, and the cases that another text would make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from scorecard.errors import BadInput, suggest
from scorecard.jsontext import hash_of
from scorecard.plan.cases import Case, build_registries, plan
from scorecard.records.project import Project
from scorecard.records.registry import ALL, Listing, Registry, Tool
from scorecard.records.trial import Trial
from scorecard.text import fold


@dataclass(frozen=True, slots=True)
class VariedText:
    """A tool's description or, without a tool, a skill's procedure."""

    name: str
    text: str  # as it ships today
    tool: Tool | None = None

    @property
    def label(self) -> str:
        return f"the description of {self.name}" if self.tool else f"the procedure of {self.name}"

    def cases(self, project: Project, listings: Mapping[str, Listing], text: str) -> list[Case]:
        """The whole plan as it would be if `text` shipped, so that its trials are the ones a sweep would then want."""
        if self.tool is None:
            tasks = (replace(task, procedure=text) if task.procedure == self.text else task for task in project.tasks)
            project = replace(project, tasks=tuple(tasks))
        else:
            listing = listings[self.tool.server]
            tools = (t | {"description": text} if t["name"] == self.name else t for t in listing.tools)
            listings = {**listings, self.tool.server: replace(listing, tools=tuple(tools))}
        return plan(project, build_registries(project, listings))

    def is_shown_in(self, case: Case) -> bool:
        if self.tool is None:
            return case.task.procedure == self.text and not case.control
        return self._among(case.registry.tools) is not None and not case.control

    def is_tested_by(self, case: Case) -> bool:
        needed = [tool for name in case.task.needed_tools for tool in case.tools(name)]
        return self.tool is None or self._among(needed) is not None

    def rivals_of(self, text: str, trials: Iterable[Trial], tools: Mapping[str, Sequence[Tool]]) -> int:
        """How many texts these trials met, other than this one and today's. `tools` holds the stored lists."""
        if self.tool is None:
            return len({trial.inputs.skill for trial in trials} - {hash_of(text), hash_of(self.text)})
        met = (self._among(tools.get(hash, ())) for hash in {trial.inputs.tools for trial in trials})
        return len({tool.description or "" for tool in met if tool} - {text, self.text})

    def _among(self, tools: Iterable[Tool]) -> Tool | None:
        server = self.tool.server if self.tool else None
        return next((tool for tool in tools if (tool.server, tool.listed_name) == (server, self.name)), None)


def description_of(name: str, registries: Mapping[str, Registry]) -> VariedText:
    servers = [registry for column, registry in registries.items() if column != ALL]
    found = [tool for registry in servers for tool in registry.find(name, None)]
    if not found:
        known = (tool.listed_name for registry in servers for tool in registry.tools)
        raise BadInput(f"there is no tool '{name}'. {suggest(name, known)}")
    if len(found) > 1:
        offered = " and ".join(tool.server for tool in found)
        raise BadInput(f"'{name}' is offered by {offered}. Write '{found[0].server}__{name}'.")
    return VariedText(found[0].listed_name, found[0].description or "", found[0])


def procedure_of(name: str, project: Project) -> VariedText:
    procedures = {task.skill: task.procedure for task in project.tasks if task.skill and task.procedure}
    if name not in procedures:
        raise BadInput(f"no task or scenario uses the skill '{name}'. {suggest(name, procedures)}")
    return VariedText(name, procedures[name])


def is_held_out(prompt: str) -> bool:
    """Half of all prompts. No new task, id, model or text moves one to the other part."""
    return int(hash_of(fold(prompt)), 16) % 2 == 1
