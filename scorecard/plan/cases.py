"""The whole matrix as cases, each with the fingerprint under which its trials are stored."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

from scorecard.jsontext import hash_of
from scorecard.plan.request import opening, sampling
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.registry import ALL, Listing, Registry, Tool, build_registry
from scorecard.records.task import Message, Task, query_key
from scorecard.records.trial import Inputs

# Raise this when a change to the loop alters what a model would meet. Every trial then goes stale.
LOOP_VERSION = 1


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A model, a registry and a task. Its repeats are trials."""

    model: Model
    registry: Registry
    task: Task
    id: str  # the task's; in `all`, prefixed with its server where two servers use it
    control: bool  # the skill is withheld
    inputs: Inputs
    fingerprint: str

    @property
    def messages(self) -> list[Message]:
        return opening(self.task, self.registry.instructions, None if self.control else self.task.procedure)

    @property
    def prefix(self) -> tuple[str, str, str]:
        """Equal for cases whose requests begin alike, which an engine then reads once."""
        return self.inputs.tools, self.inputs.instructions, self.inputs.skill

    @property
    def cell(self) -> str:
        """The key of its cell or scenario in the summary."""
        return f"{self.model.tag}::{self.id if self.task.scenario else self.registry.name}"

    def tools(self, name: str) -> list[Tool]:
        """The tools that the task means by `name`."""
        return self.registry.find(name, self.task.home)


def build_registries(project: Project, listings: Mapping[str, Listing]) -> dict[str, Registry]:
    """A registry for each server, then `all` if there are two or more."""
    servers = project.settings.servers
    members = {name: [name] for name in servers} | ({ALL: list(servers)} if len(servers) > 1 else {})
    return {
        name: build_registry(
            name, {s: listings.get(s) for s in names}, instruct=[s for s in names if servers[s].instructions]
        )
        for name, names in members.items()
    }


def columns_of(task: Task, project: Project) -> list[str]:
    """The names of the registries that a task runs against."""
    servers = list(project.settings.servers)
    if task.server is None:
        return [ALL] if len(servers) > 1 else servers
    joins_all = task.in_all and not task.scenario and task.tools is None and len(servers) > 1
    return [task.server, ALL] if joins_all else [task.server]


def plan(project: Project, registries: Mapping[str, Registry]) -> list[Case]:
    """Every case, by model and then by column: the servers, inline tools, and `all` last."""
    columns: dict[str, list[Task]] = {name: [] for name in registries}
    for task in project.tasks:
        for name in columns_of(task, project):
            columns.setdefault(name, []).append(task)
    columns[ALL] = columns.pop(ALL, [])
    posed = [entry for name, tasks in columns.items() for entry in _pose(name, tasks, project, registries)]
    cases = []
    for model in project.contenders:
        identity = identify(model, project)
        for registry, task, id, control, (prompt, skill, instructions, setup) in posed:
            if task.images and not model.vision:
                continue
            if setup and not model.replay_reasoning:
                setup = hash_of([setup, "reasoning is not replayed"])
            parts = (identity, prompt, registry.hash, skill, instructions, setup)
            cases.append(Case(model, registry, task, id, control, Inputs(*parts), hash_of(parts)))
    return cases


def identify(model: Model, project: Project) -> str:
    """A hash of all that makes a model answer as it does, apart from a digest that its engine reports."""
    return hash_of([LOOP_VERSION, sampling(model), model.revision, project.weights.get(model.tag)])


def _pose(
    column: str, tasks: list[Task], project: Project, registries: Mapping[str, Registry]
) -> Iterator[tuple[Registry, Task, str, bool, tuple[str, str, str, str]]]:
    """The part of each case in a column that is the same for every model."""
    uses = Counter((task.id, task.scenario) for task in tasks)
    for task in tasks:
        registry = build_registry(column, {column: task.tools}) if task.tools else registries[column]
        id = f"{task.home}/{task.id}" if uses[task.id, task.scenario] > 1 and task.server else task.id
        prompt = hash_of([task.history, task.prompt, task.images])
        instructions = hash_of(registry.instructions) if registry.instructions else ""
        setup = _setup(task, registry, project)
        yield (
            registry,
            task,
            id,
            False,
            (prompt, hash_of(task.procedure) if task.procedure else "", instructions, setup),
        )
        if task.control:
            yield registry, task, id, True, (prompt, "", instructions, setup)


def _setup(task: Task, registry: Registry, project: Project) -> str:
    """A hash of what decides the turns after the first."""
    if task.max_turns == 1:
        return ""
    mocks = {tool: [asdict(case) for case in cases] for tool, cases in sorted(task.mocks.items())}
    probes = sorted({query_key(check.probe) for check in task.state})
    executed = [[s, setup] for s, setup in project.setups.items() if task.executes and registry.name in (s, ALL)]
    # Where servers share a name, the task's own decides which tool is mocked or probed.
    named = [*mocks, *(check.probe.tool for check in task.state if check.probe.tool)]
    home = [task.home] if any(len(registry.find(name, None)) > 1 for name in named) else []
    return hash_of([task.max_turns, mocks, probes, executed, *home])
