"""Plays a task through the real loop with a script in the model's place, to prove that it is sound."""

from collections.abc import Sequence

from scorecard.errors import BadInput
from scorecard.grade import grade
from scorecard.jsontext import dump
from scorecard.lint import Finding
from scorecard.lint.tasks import as_sent, flaw
from scorecard.plan.cases import Case
from scorecard.records.project import Project
from scorecard.records.task import Message, Reference
from scorecard.records.trial import Call, Fault, Transcript, Turn
from scorecard.run.executor import Executor, play
from scorecard.secrets import Secrets


async def replay(script: Reference, case: Case, project: Project, secrets: Secrets) -> Transcript:
    """A server that cannot be started ends the transcript in an outage."""
    turns = iter(_turns(script, case))

    async def chat(_messages: Sequence[Message], _previous: Turn | None) -> Turn:
        return next(turns)

    executor = Executor(project, case.registry, case.task, secrets)
    try:
        return await play(case, chat, executor)
    except BadInput as error:
        return Transcript(fault=Fault("outage", error.message))
    finally:
        await executor.close()


async def check_reference(case: Case, project: Project, secrets: Secrets) -> Finding | None:
    task = case.task
    if task.reference is None:
        return None
    if risk := _risk(task.reference, case, project):
        return flaw("reference_skipped", f"The reference was not replayed: {risk}.", case, "reference")
    transcript = await replay(task.reference, case, project, secrets)
    if transcript.fault:
        why = transcript.fault.message.rstrip(".")
        return flaw("reference_skipped", f"The reference was not replayed: {why}.", case, "reference")
    if misses := grade(task, case.registry, transcript).misses:
        why = "; ".join(f"{miss.detail} ({miss.code})" for miss in misses[:3])
        return flaw("reference_fails", f"The reference fails: {why}.", case, "reference")
    return None


async def check_echo(case: Case, project: Project, secrets: Secrets) -> Finding | None:
    """Whether a model passes that calls nothing and repeats what it was told. The grader never passes silence."""
    task = case.task
    if task.calls == () or not (task.scenario or task.max_turns > 1):
        return None
    told = [task.prompt, task.procedure or "", *(str(message.get("content")) for message in task.history)]
    echo = Reference((), "\n".join(told))
    passes = grade(task, case.registry, Transcript((Turn(echo.answer),))).passed
    # The state can only add misses, so a server is started only where the answer alone would pass.
    if passes and task.state:
        if _risk(echo, case, project):
            return None
        passes = grade(task, case.registry, await replay(echo, case, project, secrets)).passed
    fact = "It is passed by a model that calls no tool and only repeats what it was told."
    return flaw("echo_passes", fact, case, "goal_keywords") if passes else None


def _risk(script: Reference, case: Case, project: Project) -> str | None:
    """How replaying could change something that is not a trial's own copy."""
    task = case.task
    names = [*(call.tool for call in script.calls), *(check.probe.tool for check in task.state if check.probe.tool)]
    for tool in (tool for name in names for tool in case.tools(name) if task.executes):
        server = project.settings.servers[tool.server]
        if server.execute and not (server.fixture and server.command) and not tool.read_only:
            return f"{tool.listed_name} is not marked read-only, and '{tool.server}' has no fixture of its own"
    return None


def _turns(script: Reference, case: Case) -> list[Turn]:
    """A call a turn, then the answer. Where the turns would run out, the last calls come together."""
    calls = []
    for position, call in enumerate(script.calls):
        name = case.tools(call.tool)[0].name
        calls.append(Call(f"call_{position}", name, dump(as_sent(call.args, case.registry.schema(name).shape))))
    alone = max(case.task.max_turns - 2, 0)
    batches = [*([call] for call in calls[:alone]), calls[alone:]]
    return [*(Turn(calls=tuple(batch), finish="tool_calls") for batch in batches if batch), Turn(script.answer)]
