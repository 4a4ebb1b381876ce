"""The texts of a skill that `improve` can vary: its description, and its procedure or body."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from scorecard.commands.fit.subject import Edits
from scorecard.commands.fit.variant import TEXT, VariedText
from scorecard.errors import BadInput, suggest
from scorecard.grade.skill import SkillChoice
from scorecard.plan import Plan
from scorecard.plan.cases import Case
from scorecard.records import Project, Task, Tool, Trial
from scorecard.records.catalog import Catalog


@dataclass(frozen=True, slots=True)
class SkillDescription(VariedText):
    """Requests that should or should not trigger the skill test it. Those of other skills are its neighbours."""

    catalogs: tuple[Catalog, ...] = ()

    def apply(self, plan: Plan, edits: Edits) -> Plan:
        reworded = cache(lambda catalog: catalog and self._reword(catalog, edits[TEXT]))
        return plan.with_tasks(
            replace(task, setup=replace(task.setup, catalog=reworded(task.setup.catalog)))
            for task in plan.project.tasks
        )

    def is_shown_in(self, case: Case) -> bool:
        return case.task.setup.catalog in self.catalogs and not case.control

    def is_tested_by(self, case: Case) -> bool:
        return _tests_trigger(case.task, self.name)

    def rivals_of(self, edits: Edits, trials: Iterable[Trial], tools: Mapping[str, Sequence[Tool]]) -> int:
        known = {self._reword(catalog, t).hash for catalog in self.catalogs for t in (edits[TEXT], self.text)}
        return len({trial.inputs.skill for trial in trials} - known)

    def _reword(self, catalog: Catalog, text: str) -> Catalog:
        if catalog not in self.catalogs:
            return catalog
        skill = catalog.skills[self.name]
        return catalog.with_skill(replace(skill, fields={**skill.fields, "description": text}))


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
