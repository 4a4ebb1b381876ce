"""Plays a task through the real loop with a script in the model's place, to prove that it is sound."""

from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from scorecard.adapter.further_calls import looked_up_tools
from scorecard.errors import BadInput, FaultError
from scorecard.faults.server_faults import could_be_excused
from scorecard.grade import grade
from scorecard.grade.route import expects_no_call
from scorecard.grade.skill import SkillChoice
from scorecard.lint.defects import Defect
from scorecard.lint.tasks import flaw
from scorecard.plan.cases import Case
from scorecard.records import Fault, Message, Project, Tool, Transcript, Turn
from scorecard.records.catalog import SKILLS, skill_tools
from scorecard.records.task import Reference
from scorecard.records.transcript import OverrideCall
from scorecard.run.access import Access
from scorecard.run.play import Play


async def play_script(script: Reference, case: Case, access: Access) -> Transcript:
    """A script is in the servers' own terms. A server that cannot be started ends the transcript in an outage."""
    case = case.without_overrides
    turns = (turn for part in script.steps or [script] for turn in _script_turns(part, case))

    async def chat(_messages: Sequence[Message], _previous: Turn | None) -> Turn:
        return next(turns)

    try:
        async with aclosing(Play(access, case)) as play:
            return await play.run(chat)
    except BadInput as error:
        return Transcript(fault=Fault("outage", error.message))


async def replay_reference(case: Case, transcript: Transcript, access: Access) -> Transcript | None:
    """What the reference meets straight after a trial. Only a trial that failed is worth the further calls."""
    reference = case.task.reference
    if reference is None or risk_of(reference, case, access.project) or not could_be_excused(transcript, case):
        return None
    return await play_script(reference, case, access)


async def check_reference(case: Case, access: Access) -> tuple[Defect | None, Transcript]:
    """What is wrong with the reference, and its replay, which is empty if there was none."""
    reference = case.task.reference
    if reference is None:
        return None, Transcript()
    if risk := risk_of(reference, case, access.project):
        return flaw("reference_skipped", f"The reference was not replayed: {risk}.", case, "reference"), Transcript()
    transcript = await play_script(reference, case, access)
    return _flaw_of_replay(case, transcript), transcript


def _flaw_of_replay(case: Case, transcript: Transcript) -> Defect | None:
    if transcript.fault:
        why = transcript.fault.message.rstrip(".")
        return flaw("reference_skipped", f"The reference was not replayed: {why}.", case, "reference")
    if misses := grade(case.task, case.without_overrides.registry, transcript).misses:
        why = "; ".join(f"{miss.detail} ({miss.code})" for miss in misses[:3])
        return flaw("reference_fails", f"The reference fails: {why}.", case, "reference")
    return None


async def check_echo(case: Case, access: Access) -> Defect | None:
    """Whether a model passes that calls nothing and repeats what it was told. The grader never passes silence."""
    task = case.task
    if expects_no_call(task) or len(task.steps) > 1 or not (task.scenario or task.setup.max_turns > 1):
        return None
    if any(not check.wanted for check in task.checks_of(SkillChoice)):
        return None
    told = [task.prompt, task.setup.procedure or "", *(str(message.get("content")) for message in task.setup.history)]
    echo = Reference((), "\n".join(told))
    passes = grade(task, case.registry, Transcript((Turn(echo.answer),))).passed
    # The state can only add misses, so a server is started only where the answer alone would pass.
    if passes and task.setup.queries:
        if risk_of(echo, case, access.project):
            return None
        passes = grade(task, case.registry, await play_script(echo, case, access)).passed
    fact = "It is passed by a model that calls no tool and only repeats what it was told."
    return flaw("echo_passes", fact, case, "goal_keywords") if passes else None


async def try_lookups(case: Case, access: Access) -> tuple[OverrideCall, ...]:
    """The calls for `enum` values that a trial would begin with, unless they could change real data."""
    tools = looked_up_tools(case.registry)
    if not tools or (case.calls_servers and _risk_in(tools, case, access.project)):
        return ()
    # A server that does not start is a finding of its own, and so is each call that fails.
    with suppress(BadInput, FaultError):
        async with aclosing(Play(replace(access, say=lambda _: None), case)) as play:
            return await play.executor.look_up()
    return ()


def risk_of(script: Reference, case: Case, project: Project) -> str | None:
    """Why playing the script could change real data, or None if it can change only a trial's own copy."""
    setup = case.task.setup
    names = [*(call.tool for call in script.calls), *setup.queried_tools] if setup.executes else []
    return _risk_in(case.tools(*names), case, project)


def _risk_in(tools: Sequence[Tool], case: Case, project: Project) -> str | None:
    for tool in (tool for tool in tools if tool.server != SKILLS):
        server = project.for_task(case.task).settings.servers[tool.server]
        if server.execute and not (server.fixture and server.command) and not tool.read_only:
            return f"{tool.listed_name} is not marked read-only, and '{tool.server}' has no fixture of its own"
    return None


def _script_turns(script: Reference, case: Case) -> list[Turn]:
    """One call in each turn, and then the answer. If the turns would run out, the last calls share a turn."""
    calls = case.calls_of(script)
    alone = max(case.task.setup.max_turns - 2, 0)
    batches = [*([call] for call in calls[:alone]), calls[alone:]]
    turns = [*(Turn(calls=tuple(batch), finish="tool_calls") for batch in batches if batch), Turn(script.answer)]
    only_loads = case.task.setup.free_loading and {call.name for call in calls} <= skill_tools(case.registry)
    return turns if only_loads else turns[: case.task.setup.max_turns]
