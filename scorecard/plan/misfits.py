"""Refuses tasks that do not fit the tools they run against, before any model is called."""

from collections.abc import Mapping

from scorecard.errors import BadInput, Place, suggest
from scorecard.grade.match import ANY_SHAPE, check_matchers
from scorecard.plan.cases import columns_of
from scorecard.records.project import Project
from scorecard.records.registry import ALL, Registry, Tool, build_registry
from scorecard.records.task import Task


def check_task(task: Task, project: Project, registries: Mapping[str, Registry]) -> None:
    """Raises BadInput at the first misfit. Names are not checked against a registry that is not listed."""
    column = columns_of(task, project)[0]
    registry = build_registry(column, {column: task.tools}) if task.tools else registries[column]
    try:
        for name, args, place in task.named_tools():
            tools = registry.find(name, task.home)
            if registry.listed and len(tools) != 1:
                _check_name(task, name, tools, place, registry, registries.get(ALL))
            place = task.at("expect_args", "expect_args_contains") if args and "expect_tool" in task.lines else place
            check_matchers(args, registry.schema(tools[0].name).shape if tools else None)
        place = task.at("expect_state")
        for check in task.state:
            check_matchers(check.result, ANY_SHAPE)
    except ValueError as error:
        raise BadInput(str(error), place) from None
    if task.executes:
        _check_execution(task, column, project, registry)


def _check_name(
    task: Task, name: str, tools: list[Tool], place: Place, registry: Registry, everything: Registry | None
) -> None:
    only_limits = name in (*task.forbid_tools, *task.allow_tools) and name not in task.needed_tools
    # A task may forbid or allow another server's tool, which it meets in `all`.
    if only_limits and (tools or (everything and (not everything.listed or everything.find(name, None)))):
        return
    if tools:
        servers = " and ".join(tool.server for tool in tools)
        remedy = f"Give 'origin', or write '{tools[0].server}__{name}'."
        raise BadInput(f"'{name}' is offered by {servers}. {remedy}", place)
    remedy = suggest(name, (tool.listed_name for tool in registry.tools))
    relist = "" if task.tools else " If the server has changed, run `scorecard lock`."
    raise BadInput(f"'{registry.name}' has no tool '{name}'. {remedy}{relist}", place)


def _check_execution(task: Task, column: str, project: Project, registry: Registry) -> None:
    servers = {name: s for name, s in project.settings.servers.items() if column in (name, ALL)}
    probed = [check.probe.tool for check in task.state if check.probe.tool]
    needed = {tool.server for name in (*task.needed_tools, *probed) for tool in registry.find(name, task.home)}
    idle = sorted(name for name in needed if not servers[name].execute)
    needs_tools = task.needed_tools or task.goal_keywords or task.state or task.any_call
    if idle or (needs_tools and not any(server.execute for server in servers.values())):
        raise BadInput(
            f"'{task.id}' needs tool results and has no source for them. "
            f"Give it 'mocks', or set 'execute: true' on server '{(idle or list(servers))[0]}'.",
            task.place,
        )
    if any(c.probe.file for c in task.state) and not any(s.execute and s.fixture for s in servers.values()):
        raise BadInput("files are checked in a copy of the server's 'fixture'; give it one.", task.at("expect_state"))
