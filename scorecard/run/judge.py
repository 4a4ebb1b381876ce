"""Asks the judge for the opinions that are not yet stored."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scorecard.backends.machines import Machines
from scorecard.errors import FaultError
from scorecard.plan.cases import Case
from scorecard.records import Model, Opinion, Question, Task, Transcript
from scorecard.run.asker import Asker
from scorecard.run.breaker import Breaker
from scorecard.score.judge import JUDGE_ATTEMPTS, opinion_key, question, read_opinion
from scorecard.score.tally import Tally
from scorecard.store import TrialStore
from scorecard.text import count

JUDGE_PROMPT_VERSION = 2  # Raise this when a change lets a judge succeed that used to fail.


def unjudged(tally: Tally, cases: Sequence[Case], *, force: bool = False) -> dict[str, tuple[Task, Transcript]]:
    """What the judge has yet to read, by fingerprint."""
    project, wanted = tally.plan.project, {}
    for row in map(tally.row, cases) if project.settings.judge else ():
        for graded in row.graded if row.status != "stale" else ():
            key, opinion = opinion_key(row.case, graded.trial, project), graded.opinion
            if key and (force or _is_wanted(opinion)):
                wanted[key] = row.case.task, graded.trial.transcript
    return wanted


def _is_wanted(opinion: Opinion | None) -> bool:
    """A failure is final only if it was the judge's own."""
    return opinion is None or opinion.outage or bool(opinion.failure and opinion.asking < JUDGE_PROMPT_VERSION)


async def ask_judge(
    judge: Model,
    wanted: Mapping[str, tuple[Task, Transcript]],
    machines: Machines,
    store: TrialStore,
    say: Callable[[str], None],
) -> None:
    say(f"Asking the judge, {judge.tag}, about {count(len(wanted), 'transcript')}.")
    breaker = Breaker()
    try:
        async with machines.open(judge) as endpoint:
            asker = Asker(endpoint)
            for number, (key, (task, transcript)) in enumerate(wanted.items(), 1):
                try:
                    answer = await _ask(asker, question(task, transcript))
                    breaker.answered()
                except FaultError as failure:
                    answer = {"failure": str(failure), "outage": True}
                    breaker.failed(key, failure)
                store.record(opinion := Opinion(key, store.stamp(), judge.tag, asking=JUDGE_PROMPT_VERSION, **answer))
                failed = f" (failed: {opinion.failure})" if opinion.failure else ""
                say(f"Judged {number}/{len(wanted)}: {task.id}{failed}")
                if breaker.gave_up:
                    raise breaker.gave_up
    except FaultError as failure:
        say(f"Gave up on the judge: {failure}")


async def _ask(asker: Asker, asked: Question) -> dict[str, Any]:
    """The fields of an Opinion. A reply that is only partly usable gives a failure, and never a score."""
    for attempt in range(JUDGE_ATTEMPTS):
        try:
            return read_opinion(await asker.ask(asked, attempt), asked)
        except ValueError as error:
            problem = str(error)
    return {"failure": f"no usable opinion in {JUDGE_ATTEMPTS} attempts: {problem}"}
