"""The whole matrix as cases, each with the fingerprint under which its trials are stored."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple

from scorecard.adapter.further_calls import followed_tools, looked_up_tools
from scorecard.adapter.history import shown_history
from scorecard.grade.jobs import is_job
from scorecard.grade.route import Calls, RequiredTools
from scorecard.grade.skill import SkillChoice
from scorecard.jsontext import dump, hash_of
from scorecard.plan.override_hashes import NamedHash, hash_overrides
from scorecard.plan.request import first_messages, sampling
from scorecard.plan.trial_index import Labels
from scorecard.records import ALL, Call, Fault, Message, Model, Project, Registry, Task, Tool, Transcript, Trial
from scorecard.records.catalog import join
from scorecard.records.registry import build_registry
from scorecard.records.schema import as_sent
from scorecard.records.task import Reference
from scorecard.records.trial import Inputs

# Raise this when a change to the loop alters what a model would meet. Every trial then goes stale.
LOOP_VERSION = 1

CellKind = Literal["tasks", "scenario", "control", "sampled"]


class CellKey(NamedTuple):
    """Names a model's result for a column's tasks, for a scenario with or without its skill, or for pass^k."""

    tag: str
    name: str  # the column, or the job
    kind: CellKind = "tasks"

    def __str__(self) -> str:
        return f"{self.tag}::{self.name}"


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A model, a registry and a task. Its repeats are trials."""

    model: Model
    registry: Registry
    task: Task
    id: str  # the task's id; among several servers, prefixed with its server if two servers use the same id
    control: bool  # The skill is withheld.
    inputs: Inputs
    fingerprint: str
    system: str = ""  # the system prompt of the task, the model or the project

    @property
    def messages(self) -> list[Message]:
        setup = self.task.setup
        skills = setup.catalog.message if setup.catalog else setup.procedure
        system = (self.system, self.registry.instructions, skills)
        history = shown_history(setup.history, self.registry, self.task.home)
        return first_messages(system, history, self.task.prompt, setup.images)

    @property
    def prefix(self) -> tuple[str, ...]:
        """A value that is equal for cases whose requests begin alike. An engine reads that beginning only once."""
        return self.inputs.tools, self.inputs.system, self.inputs.instructions, self.inputs.skill

    @property
    def request(self) -> tuple[str, str]:
        """A value that is equal for cases that send the same request to the same model, and so share their trials."""
        return self.model.tag, self.fingerprint

    @property
    def labels(self) -> Labels:
        return self.model.tag, self.registry.name, self.id, self.control

    @property
    def cell(self) -> CellKey:
        if self.model.pass_k:
            name = self.id if self.task.scenario else f"{self.registry.name}/{self.id}"
            return CellKey(self.model.tag, name, "sampled")
        if self.task.scenario:
            return CellKey(self.model.tag, self.id, "control" if self.control else "scenario")
        return CellKey(self.model.tag, self.registry.name)

    @property
    def in_own_column(self) -> bool:
        """False where a task is posed once more, among the tools of other servers."""
        return not self.registry.is_joined or self.registry.name == (self.task.server or self.task.combination or ALL)

    @property
    def counts_as_job(self) -> bool:
        """A job that is posed again among other servers' tools is one more task of that column."""
        return is_job(self.task) and self.in_own_column

    @property
    def hidden_tool(self) -> str | None:
        """A tool that the task cannot do without, that an override hides, and that no shown tool leads to."""
        if not self.registry.has_overrides:
            return None
        # The calls of a task's only turn are not run, so nothing follows them.
        followed = followed_tools(self.registry) if self.task.setup.max_turns > 1 else []
        asked = [*followed, *looked_up_tools(self.registry)]
        expected = (call for check in self.task.checks_of(Calls) for call in check.calls)
        needs = [([name], asked) for check in self.task.checks_of(RequiredTools) for name in check.tools]
        needs += [([one.tool for one in call.options], followed) for call in expected]
        for names, reached in needs:
            if all(tool.is_hidden and tool not in reached for tool in self.tools(*names)):
                return names[0]
        return None

    @property
    def route(self) -> list[Tool]:
        """The tools that a good trial calls, as far as the task says: those of its reference, or else of its checks."""
        task = self.task
        return self.tools(*([call.tool for call in task.reference.calls] if task.reference else task.needed_tools))

    @property
    def calls_servers(self) -> bool:
        """Whether a trial may call real servers. Even a task of one turn needs the values of its `enum` overrides."""
        setup = self.task.setup
        return setup.executes or (bool(looked_up_tools(self.registry)) and not setup.mocks)

    @property
    def without_overrides(self) -> "Case":
        """The case in the servers' own terms. It keeps its fingerprint, so it must not be measured."""
        return replace(self, registry=self.registry.as_listed)

    def calls_of(self, script: Reference) -> list[Call]:
        """A script's calls, as the servers get them."""
        return [
            Call(f"call_{position}", tool.name, dump(as_sent(call.args, self.registry.schema(tool.name).shape)))
            for position, call in enumerate(script.calls)
            for tool in self.tools(call.tool)[:1]
        ]

    def tools(self, *names: str) -> list[Tool]:
        """The tools that the task means by these names."""
        return [tool for name in names for tool in self.registry.find(name, self.task.home)]


def list_cases(project: Project, registries: Mapping[str, Registry]) -> list[Case]:
    """Every case, by model and then by column."""
    columns: dict[str, list[Task]] = {name: [] for name in project.columns}
    for task in project.tasks:
        own, *others = project.columns_of(task)
        for name in (own, *(name for name in others if not _needs_other_servers(task, registries[own], name, project))):
            columns[name].append(task)
    posed = [entry for name, tasks in columns.items() for entry in _pose(name, tasks, project, registries)]
    cases = []
    for model in project.swept_models:
        identity = identify(model, project)
        for registry, task, id, control, (prompt, skill, instructions, setup), overrides in posed:
            if task.setup.images and not model.vision:
                continue
            if model.pass_k:
                if control or not model.pass_k.covers(task.id):
                    continue
                task = replace(task, runs=model.pass_k.runs)
            setup = _for_model(setup, model)
            system = project.system_prompt(model, task)
            told = hash_of(system) if system else ""
            # A part that a case lacks stays out of its fingerprint, so adding a kind of part makes no trial stale.
            parts = [identity, prompt, registry.hash, skill, instructions, setup, *filter(None, [told]), *overrides]
            launch = _hash_launches(task, registry, project)
            inputs = Inputs(identity, prompt, registry.hash, skill, instructions, setup, told, launch, overrides)
            cases.append(Case(model, registry, task, id, control, inputs, hash_of(parts), system))
    return [case for case in cases if not case.model.pass_k or case.counts_as_job]


def without_request(case: Case, hidden_tool: str, repeat: int) -> Trial:
    """The trial of a task that needs a hidden tool. It is never stored, because it depends on the task's checks."""
    return Trial(
        fingerprint=case.fingerprint,
        repeat=repeat,
        at="",
        date="",
        model=case.model.tag,
        registry=case.registry.name,
        task=case.id,
        control=case.control,
        prompt=case.task.prompt,
        inputs=case.inputs,
        skipped=True,
        transcript=Transcript(fault=Fault("hidden_tool", f"the task needs {hidden_tool}, which an override hides")),
    )


def registry_for(task: Task, column: str, registries: Mapping[str, Registry]) -> Registry:
    registry = build_registry(column, {column: task.setup.tools}) if task.setup.tools else registries[column]
    return join(registry, task.setup.catalog) if task.setup.catalog else registry


def identify(model: Model, project: Project) -> str:
    """A hash of everything that shapes a model's replies, except the digest that its engine reports."""
    return hash_of([LOOP_VERSION, sampling(model), model.revision, project.weights.get(model.tag)])


def hash_setup(case: Case, registry: Registry, project: Project) -> str:
    """What the case's `inputs.setup` would be with these tools."""
    return _for_model(_hash_later_turns(case.task, registry, project), case.model)


def _for_model(setup: str, model: Model) -> str:
    return hash_of([setup, "reasoning is not replayed"]) if setup and not model.replay_reasoning else setup


def _needs_other_servers(task: Task, own: Registry, column: str, project: Project) -> bool:
    """A task without a server may need more than the tools of its `origin`, and no model could then pass it."""
    if task.server:
        return False
    names = (*task.needed_tools, *task.setup.queried_tools)
    return not {tool.server for name in names for tool in own.find(name, task.home)} <= {*project.servers_in(column)}


def _pose(
    column: str, tasks: list[Task], project: Project, registries: Mapping[str, Registry]
) -> Iterator[tuple[Registry, Task, str, bool, tuple[str, str, str, str], tuple[NamedHash, ...]]]:
    """The part of each case in a column that is the same for every model, so that it is hashed only once."""
    uses = Counter((task.id, task.scenario) for task in tasks)
    for task in tasks:
        registry = registry_for(task, column, registries)
        id = f"{task.home}/{task.id}" if uses[task.id, task.scenario] > 1 and task.server else task.id
        later_prompts = [step.prompt for step in task.steps[1:]]
        prompt = hash_of([task.setup.history, task.prompt, task.setup.images, *later_prompts])
        skill = _hash_skill(task)
        instructions = hash_of(registry.instructions) if registry.instructions else ""
        later_turns = _hash_later_turns(task, registry, project)
        overrides = hash_overrides(task, registry, project)
        yield registry, task, id, False, (prompt, skill, instructions, later_turns), overrides
        if task.control:
            bare = _without_skill(task)
            parts = prompt, _hash_skill(bare), instructions, later_turns
            yield registry_for(bare, column, registries), bare, id, True, parts, overrides


def _without_skill(task: Task) -> Task:
    """The control of a scenario. It cannot be expected to activate the skill that it lacks."""
    catalog = task.setup.catalog and task.setup.catalog.without(task.skill or "")
    choice = SkillChoice(task.skill, wanted=True)
    steps = (replace(step, checks=tuple(check for check in step.checks if check != choice)) for step in task.steps)
    return replace(task, setup=replace(task.setup, procedure=None, catalog=catalog), steps=tuple(steps))


def _hash_skill(task: Task) -> str:
    setup = task.setup
    return setup.catalog.hash if setup.catalog else hash_of(setup.procedure) if setup.procedure else ""


def _hash_launches(task: Task, registry: Registry, project: Project) -> str:
    launches = [hash for name, hash in project.launches.items() if task.setup.executes and name in registry.servers]
    return hash_of(launches) if launches else ""


def _hash_later_turns(task: Task, registry: Registry, project: Project) -> str:
    """A hash of what decides the turns after the first."""
    setup = task.setup
    if setup.max_turns == 1 and len(task.steps) == 1 and not setup.free_loading:
        return ""
    mocks = {tool: [asdict(case) for case in cases] for tool, cases in sorted(setup.mocks.items())}
    queries = sorted({f"{query.key}@{query.step}" if query.step else query.key for query in setup.queries})
    executed = [[name, files] for name, files in project.setups.items() if setup.executes and name in registry.servers]
    executed += [[name, fixture.hash] for name, fixture in sorted(setup.fixtures.items())]
    # Two sets of overrides may show the same tools and still pass different calls on.
    executed += [[tool.name, tool.face.hash] for tool in registry.tools if tool.face]
    # Where servers share a tool's name, the task's own server decides which tool is mocked or queried.
    ambiguous = any(len(registry.find(name, None)) > 1 for name in (*mocks, *setup.queried_tools))
    turns = [setup.max_turns, "loading is free"] if setup.free_loading else setup.max_turns
    return hash_of([turns, mocks, queries, executed, *([task.home] if ambiguous else [])])
