"""The subjects of `improve`: a tool's description, or a skill's description, procedure or body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from scorecard.commands.fit.subject import Bundle, Edits, Proposal, Replay, Text
from scorecard.errors import BadInput, suggest, unknown
from scorecard.grade.skill import SkillChoice
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import Project, Task, Tool
from scorecard.records.catalog import Catalog
from scorecard.records.overrides import as_overrides
from scorecard.score.row import Row


@dataclass(frozen=True)
class VariedText(Text):
    """A tool's description or, without a tool, the text of a skill that stands in the system message."""

    @property
    def label(self) -> str:
        return f"the {self.part} of {self.name}"

    def draft_options(self, tasks: int) -> str | None:
        return f"--tools {self.name} --count {tasks} --servers {self.tool.server}" if self.tool else None

    def allows(self, edits: Edits) -> bool:
        return bool(edits[self.slot] != self.text)

    def bundles(self, rows: Sequence[Row], replays: Sequence[Replay]) -> list[Bundle]:
        return []

    def proposals(self, rows: Sequence[Row]) -> list[Proposal]:
        return []

    def to_rewrite(self, edits: Edits, rows: Sequence[Row]) -> list[tuple[Text, Sequence[Row]]]:
        return [(replace(self, text=edits.get(self.slot, self.text)), rows)]

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        text = edits[self.slot]
        if self.tool is None:
            return plan.with_tasks(
                replace(task, setup=replace(task.setup, procedure=text)) if task.setup.procedure == self.text else task
                for task in plan.project.tasks
            )
        overrides = plan.project.overrides_of(self.tool.server)
        if overrides.for_tool(self.name).description is not None:
            written = overrides.written
            written.setdefault(self.name, {})["description"] = text
            return plan.with_overrides({**plan.project.overrides, **as_overrides({self.tool.server: written})})
        listing = plan.listings[self.tool.server]
        tools = (tool | {"description": text} if tool["name"] == self.name else tool for tool in listing.tools)
        return plan.with_listings({self.tool.server: replace(listing, tools=tuple(tools))})

    def is_shown_in(self, case: Case) -> bool:
        shown = any(map(self.owns, case.registry.tools)) if self.tool else case.task.setup.procedure == self.text
        return shown and not case.control

    def is_tested_by(self, case: Case) -> bool:
        return case.in_own_column and (not self.tool or any(map(self.owns, case.tools(*case.task.needed_tools))))

    def owns(self, tool: Tool) -> bool:
        return not self.tool or tool.key == self.tool.key


@dataclass(frozen=True)
class SkillDescription(VariedText):
    """Requests that should or should not trigger the skill test it. Those of other skills are its neighbours."""

    catalogs: tuple[Catalog, ...] = ()

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        reworded = cache(lambda catalog: catalog and self._reword(catalog, edits[self.slot]))
        return plan.with_tasks(
            replace(task, setup=replace(task.setup, catalog=reworded(task.setup.catalog)))
            for task in plan.project.tasks
        )

    def is_shown_in(self, case: Case) -> bool:
        return case.task.setup.catalog in self.catalogs and not case.control

    def is_tested_by(self, case: Case) -> bool:
        return case.in_own_column and _tests_trigger(case.task, self.name)

    def _reword(self, catalog: Catalog, text: str) -> Catalog:
        if catalog not in self.catalogs:
            return catalog
        skill = catalog.skills[self.name]
        return catalog.with_skill(replace(skill, fields={**skill.fields, "description": text}))


def description_of(name: str, plan: Plan) -> VariedText:
    servers = [registry for registry in plan.registries.values() if not registry.is_joined]
    found = [tool for registry in servers for tool in registry.find(name, None)]
    if not found:
        raise unknown("tool", name, (tool.listed_name for registry in servers for tool in registry.tools))
    if len(found) > 1:
        offered = " and ".join(tool.server for tool in found)
        raise BadInput(f"'{name}' is offered by {offered}. Write '{found[0].server}__{name}'.")
    return VariedText(found[0].listed_name, found[0].shown.description or "", found[0])


def text_of_skill(written: str, part: str | None, project: Project) -> VariedText:
    """Without a `part`, it is the one that more tasks test. A skill may be named by its path in the skills folder."""
    name = PurePosixPath(written).name
    sent = [task for task in project.tasks if task.skill and task.setup.procedure]
    following = [t for t in sent if t.skill == written] or [
        t for t in sent if PurePosixPath(t.skill or "").name == name
    ]
    listing = [(t, t.setup.catalog) for t in project.tasks if t.setup.catalog and name in t.setup.catalog.skills]
    triggering = [task for task, _ in listing if _tests_trigger(task, name)]
    if triggering and (part == "description" or (part is None and len(triggering) > len(following))):
        catalogs = tuple(dict.fromkeys(catalog for _, catalog in listing))
        return SkillDescription(name, catalogs[0].skills[name].description, part="description", catalogs=catalogs)
    if following and part != "description":
        setup = following[-1].setup
        return VariedText(written, setup.procedure or "", part="body" if setup.skill_mode == "body" else "procedure")
    if listing or following:
        needs = "'skill' outside catalog mode" if part == "procedure" else "'expect_skill'"
        raise BadInput(f"no task tests the {part or 'description'} of '{name}'. Write some with {needs}.")
    known = [name for task in project.tasks if task.setup.catalog for name in task.setup.catalog.skills]
    remedy = suggest(written, [*known, *(task.skill or "" for task in sent)])
    raise BadInput(f"no task or scenario uses the skill '{written}'. {remedy}")


def _tests_trigger(task: Task, name: str) -> bool:
    return any(check.name in (name, None) for check in task.checks_of(SkillChoice))
