"""What the keys `skill`, `skill_mode` and `expect_skill` make of a task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scorecard.errors import BadInput
from scorecard.grade.route import AnyCall
from scorecard.grade.skill import SkillChoice
from scorecard.project.skill_folder import SkillFolder, procedure_of
from scorecard.project.task_format import TaskEntry
from scorecard.records import Check, Task
from scorecard.records.catalog import ACTIVATE, READ, Catalog
from scorecard.records.skill import Skill, SkillMode
from scorecard.records.task import ExpectedCall, Step


@dataclass(frozen=True, slots=True)
class TaskSkills:
    steps: tuple[Step, ...]  # Their checks call each skill by its name in the catalogue.
    mode: SkillMode
    name: str | None  # of the task's own skill
    procedure: str | None = None
    catalog: Catalog | None = None

    @property
    def checks_after_loading(self) -> bool:
        """Whether a check looks at what the model does once it has loaded a skill."""
        checks = self.steps[0].checks
        decided_at_once = SkillChoice(None, wanted=False) in checks or _are_choices(checks)
        return self.catalog is not None and (len(self.steps) > 1 or not decided_at_once)

    @property
    def has_control(self) -> bool:
        """Whether the task could be passed without its skill, and so can show what the skill adds."""
        checks = [check for step in self.steps for check in step.checks]
        return bool(self.name) and not _are_choices(checks) and SkillChoice(self.name, wanted=False) not in checks

    def needs_tools(self, *, executable: bool) -> bool:
        """Whether the checks are about a server's tools. `executable` says whether any server gives results."""
        checks = [check for step in self.steps for check in step.checks]
        named = {name for check in checks for name, _ in check.named_tools()} - {ACTIVATE, READ}
        needs_call = any(isinstance(check, AnyCall) or (check.needs_results and executable) for check in checks)
        return bool(named) or needs_call or not any(isinstance(check, SkillChoice) for check in checks)


def read_task_skills(
    entry: TaskEntry, steps: Sequence[Step], default: SkillMode, folder: SkillFolder, bases: list[Path]
) -> TaskSkills:
    """`bases` are the folders that a skill's path may be relative to."""
    first, chooses = steps[0], any(step.has(SkillChoice) for step in steps)
    mode = entry.skill_mode or ("catalog" if chooses else default)
    if chooses and mode != "catalog":
        raise BadInput("'expect_skill' needs a catalogue. Remove 'skill_mode'.", first.at("skill_mode"))
    own = folder.find(entry.skill, bases, first.at("skill")) if entry.skill else None
    if mode != "catalog":
        return TaskSkills(tuple(steps), mode, entry.skill, procedure_of(own, whole=mode == "body") if own else None)

    catalog, named = folder.catalog.with_skill(own) if own else folder.catalog, []
    for step in steps:
        for check in step.checks_of(SkillChoice):
            skill = own
            if check.name:
                skill = catalog.skills.get(check.name) or folder.find(check.name, bases, step.at("expect_skill"))
            catalog = catalog.with_skill(skill) if skill else catalog
            choice = replace(check, name=skill.name if skill else None)
            step = replace(step, checks=tuple(choice if other is check else other for other in step.checks))
        named.append(step)
    if not catalog.skills:
        where = first.at("expect_skill", "skill_mode")
        raise BadInput(f"there is no SKILL.md in {folder.shown}. Name their folder as 'skills' in the settings.", where)
    return TaskSkills(tuple(named), mode, own.name if own else None, catalog=catalog)


def with_activation(reference: list[ExpectedCall], step: Step) -> tuple[ExpectedCall, ...]:
    """A reference's calls. Unless they activate a skill themselves, they begin by activating the expected one."""
    wanted = [ExpectedCall(ACTIVATE, {"name": check.name}) for check in step.checks_of(SkillChoice) if check.wanted]
    return tuple(reference if any(call.tool == ACTIVATE for call in reference) else wanted + reference)


def warnings_about(skills: Sequence[Skill], tasks: Sequence[Task]) -> Iterator[str]:
    """What a sweep should say of skills that clients would not load as the tasks do."""
    catalogs = dict.fromkeys(task.setup.catalog for task in tasks if task.setup.catalog)
    for skill in skills:
        place, missing = skill.at(""), next((key for key in ("name", "description") if not skill.text(key)), None)
        if skill.left_out and not skill.opts_out and any(skill.name in catalog.skills for catalog in catalogs):
            yield f"{place}: {skill.left_out}. The catalogue leaves the skill out, as clients do."
        elif problem := skill.flaw or (missing and f"the front matter has no '{missing}'"):
            yield f"{place}: {problem}. It is measured, but some clients would skip it."


def _are_choices(checks: Sequence[Check]) -> bool:
    return all(isinstance(check, SkillChoice) for check in checks)
