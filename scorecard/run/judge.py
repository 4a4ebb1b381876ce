"""Asks the judge for the opinions that are not yet stored."""

from collections.abc import Callable, Sequence
from typing import Any

from scorecard.backends.chat import Endpoint
from scorecard.backends.machines import Machines
from scorecard.backends.retry import Retries
from scorecard.errors import Failure
from scorecard.plan.cases import Case
from scorecard.plan.request import request
from scorecard.records.task import Task
from scorecard.records.trial import Opinion, Transcript
from scorecard.run.breaker import IN_A_ROW
from scorecard.run.workspace import Workspace
from scorecard.score.judge import named_terms, question, read_opinion
from scorecard.score.tally import opinion_key
from scorecard.text import count

ATTEMPTS = 3


def unjudged(workspace: Workspace, cases: Sequence[Case], *, force: bool = False) -> dict[str, tuple[Task, Transcript]]:
    """By fingerprint. An opinion is asked for again only after an outage, or with `force`."""
    wanted = {}
    for row in map(workspace.row, cases) if workspace.project.settings.judge else ():
        for graded in row.graded if row.status != "stale" else ():
            key, opinion = opinion_key(row.case, graded.trial, workspace.project), graded.opinion
            if key and (opinion is None or opinion.outage or force):
                wanted[key] = row.case.task, graded.trial.transcript
    return wanted


async def judge(
    workspace: Workspace,
    machines: Machines,
    cases: Sequence[Case],
    say: Callable[[str], None],
    *,
    force: bool = False,
) -> None:
    settings, wanted = workspace.project.settings.judge, unjudged(workspace, cases, force=force)
    if settings is None or not wanted:
        return
    say(f"Asking the judge, {settings.model}, about {count(len(wanted), 'transcript')}.")
    outages = 0
    try:
        async with machines.open(workspace.project.model(settings.model)) as endpoint:
            for number, (key, (task, transcript)) in enumerate(wanted.items(), 1):
                opinion = Opinion(key, workspace.stamp(), settings.model, **await _ask(endpoint, task, transcript))
                workspace.record(opinion)
                failed = f" (failed: {opinion.failure})" if opinion.failure else ""
                say(f"Judged {number}/{len(wanted)}: {task.id}{failed}")
                outages = outages + 1 if opinion.outage else 0
                if outages == IN_A_ROW:
                    raise Failure(opinion.failure or "")
    except Failure as failure:
        say(f"Gave up on the judge: {failure}")


async def _ask(endpoint: Endpoint, task: Task, transcript: Transcript) -> dict[str, Any]:
    """The fields of an opinion: whole, or a failure and never a score."""
    messages, response_format = question(task, transcript)
    problem, room = "", 1
    for attempt in range(ATTEMPTS):
        body = request(endpoint.model, messages, repeat=attempt)
        body["response_format"] = response_format
        body |= {cap: body[cap] * room for cap in ("max_tokens", "max_completion_tokens") if cap in body}
        try:
            turn = await endpoint.reply(body, Retries(endpoint.model))
            room *= 2 if turn.finish == "length" else 1
            scores, dismissed, reason = read_opinion(turn, needs_ruling=bool(named_terms(task, transcript)))
        except Failure as failure:
            return {"failure": str(failure), "outage": True}
        except ValueError as error:
            problem = str(error)
        else:
            return {"scores": scores, "dismissed": dismissed, "reason": reason}
    return {"failure": f"no usable opinion in {ATTEMPTS} attempts: {problem}"}
