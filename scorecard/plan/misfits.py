"""Finds the tasks that do not fit the tools they run against, before any model is called."""

from collections.abc import Iterator, Mapping
from typing import Any

from scorecard.errors import BadInput, Place, suggest
from scorecard.grade.match import check_matchers
from scorecard.grade.route import AllowedTools, AnyCall, ForbiddenTools
from scorecard.plan.cases import registry_for
from scorecard.records import ALL, Project, Registry, Task, Tool


def find_misfit(task: Task, project: Project, registries: Mapping[str, Registry]) -> BadInput | None:
    """The first thing that is wrong with a task. Names are not checked against a registry that is not listed."""
    registry = registry_for(task, project.columns_of(task)[0], registries)
    try:
        for name, args, place, args_place in _mentions(task):
            tools = registry.find(name, task.home)
            if registry.listed and len(tools) != 1 and not _only_limits(task, name, tools, registries.get(ALL)):
                return BadInput(_wrong_name(task, name, tools, registry), place)
            place = args_place
            check_matchers(args, registry.schema(tools[0].name).shape if tools else None)
        for step in task.steps:
            for check in step.checks:
                place = step.at(*check.keys)
                check.validate()
    except ValueError as error:
        return BadInput(str(error), place)
    return _lacks_results(task, project.for_task(task), registry) if task.setup.executes else None


def _only_limits(task: Task, name: str, tools: list[Tool], everything: Registry | None) -> bool:
    """A task may forbid or allow another server's tool, because it meets that tool in `all`."""
    limited = (*task.checks_of(ForbiddenTools), *task.checks_of(AllowedTools))
    exists = bool(tools or (everything and (not everything.listed or everything.find(name, None))))
    return exists and any(name in check.tools for check in limited) and name not in task.needed_tools


def _wrong_name(task: Task, name: str, tools: list[Tool], registry: Registry) -> str:
    if tools:
        servers = " and ".join(tool.server for tool in tools)
        return f"'{name}' is offered by {servers}. Give 'origin', or write '{tools[0].server}__{name}'."
    remedy = suggest(name, (tool.listed_name for tool in registry.tools))
    relist = "" if task.setup.tools else " If the server has changed, run `scorecard lock`."
    return f"'{registry.name}' has no tool '{name}'. {remedy}{relist}"


def _lacks_results(task: Task, project: Project, registry: Registry) -> BadInput | None:
    servers = {name: server for name, server in project.settings.servers.items() if name in registry.servers}
    called = (*task.needed_tools, *task.setup.queried_tools)
    needed = {tool.server for name in called for tool in registry.find(name, task.home)}
    idle = sorted(name for name in needed if name in servers and not servers[name].execute)
    needs_results = called or any(check.needs_results or isinstance(check, AnyCall) for check in task.checks)
    reads_skills = task.setup.catalog and not task.has(AnyCall)
    if idle or (needs_results and not reads_skills and not any(server.execute for server in servers.values())):
        remedy = f"Give it 'mocks', or set 'execute: true' on server '{(idle or list(servers))[0]}'."
        return BadInput(f"'{task.id}' needs tool results and has no source for them. {remedy}", task.place)
    if any(query.file for query in task.setup.queries) and not any(s.execute and s.fixture for s in servers.values()):
        return BadInput("files are checked in a copy of the server's 'fixture'; give it one.", task.at("expect_state"))
    return None


def _mentions(task: Task) -> Iterator[tuple[str, Mapping[str, Any], Place, Place]]:
    """Each mention of a tool, the matchers for its arguments, and the lines where the two stand."""
    for step in task.steps:
        for check in step.checks:
            places = step.at(*check.keys), step.at("expect_args", "expect_args_contains", *check.keys)
            yield from ((name, args, *places) for name, args in check.named_tools())
    for name, cases in task.setup.mocks.items():
        yield from ((name, case.when, task.at("mocks"), task.at("mocks")) for case in cases)
    if task.reference:
        yield from ((call.tool, {}, task.at("reference"), task.place) for call in task.reference.calls)
