"""GEPA against `fit` on examples/takeout, with the same model, engine, split and budget of tokens.

    python -m benchmarks.versus_gepa FOLDER

It installs GEPA, and then goes on in a network that has only loopback, so the model's weights must be in the cache.
FOLDER keeps every reply and trial. The same command replays them, and so goes on where a run stopped.

GEPA has the benefit of each doubt. Its first evaluation of the seed is free, it pays nothing for judging or for a
request that it repeats, and it finishes the iteration in which its budget runs out.
"""

import asyncio
import json
import os
import socket
import sys
from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from benchmarks.commands import ENVIRONMENTS, HARNESSES, programs
from benchmarks.held_out import Example, half_of, held_out_rows, log, measured_rows, rate_of, share
from benchmarks.workload import REPOSITORY
from scorecard.backends.chat import Endpoint
from scorecard.backends.retry import Retries
from scorecard.commands.fit.budget import Budget
from scorecard.errors import FaultError
from scorecard.grade import grade
from scorecard.jsontext import hash_of
from scorecard.plan import Plan
from scorecard.plan.request import capped, request
from scorecard.project.write import block_yaml
from scorecard.records import Message, Transcript, Turn
from scorecard.records.task import ExpectedCall, Reference
from scorecard.run.access import Access
from scorecard.run.asker import LEAST_TO_WRITE
from scorecard.run.references import play_script

Json = dict[str, Any]

SERVER = "takeout"
FIT_SPENT = 19_756  # tokens, after its first sweep and with its judging
ISOLATED = REPOSITORY / ".ci/isolated"


@dataclass(frozen=True)
class Reply:
    request: str  # a hash of the body
    messages: list[Message]
    text: str
    finish: str
    tokens: int  # read and written, less those from the engine's cache
    seconds: float


@dataclass(frozen=True)
class Found:
    scores: list[float]  # on the selection, for the seed and for each candidate that GEPA kept
    best: int
    system_prompt: str
    descriptions: dict[str, str]


class Host:
    """Each of its public methods answers one of the questions that harnesses/with_gepa.py asks."""

    def __init__(self, plan: Plan, endpoint: Endpoint, folder: Path, budget: int) -> None:
        self.found: Found | None = None
        self.proposals = 0
        self._plan, self._endpoint, self._budget = plan, endpoint, Budget(budget, "tokens")
        self._jobs = {case.id: case for case in half_of(plan, held_out=False)}
        self._journal = folder / "replies.jsonl"
        self._stored = {reply.request: reply for reply in read_replies(self._journal)}
        self._asked: set[str] = set()
        self.for_seed: list[Reply] = []
        self.for_search: list[Reply] = []
        self._account = self.for_seed

    async def setup(self) -> Json:
        """GEPA takes the texts in turn, and may not reach them all. So the tool that starts most jobs is first."""
        project = self._plan.project
        server = project.settings.servers[SERVER]
        uses = Counter(call.tool for case in self._jobs.values() for call in case.task.reference.calls[:1])
        tools = sorted(self._plan.listings[SERVER].tools, key=lambda tool: -uses[tool["name"]])
        return {
            "command": sys.executable,
            "args": server.args,
            "fixture": str(project.root / server.fixture),
            "descriptions": {tool["name"]: tool["description"] for tool in tools},
            "jobs": {job: case.task.prompt for job, case in self._jobs.items()},
        }

    async def reply(self, messages: list[Message]) -> str:
        return await self._complete(request(self._endpoint.model, messages))

    async def reflect(self, prompt: str) -> str:
        """A reflection has as much room as `fit` gives its writer."""
        self.proposals += 1
        body = capped(request(self._endpoint.model, [{"role": "user", "content": prompt}]), LEAST_TO_WRITE)
        # Another task gets another of the engine's slots, so the jobs' system prompt stays in the cache.
        return await asyncio.create_task(self._complete(body))

    async def score(self, job: str, tool: str | None, arguments: Json, answer: str) -> float:
        """The call and the answer are played again on a fresh fixture, so that all of the job's checks apply."""
        case, calls = self._jobs[job], (ExpectedCall(tool, arguments),) if tool else ()
        transcript = await play_script(Reference(calls, answer), case, Access(self._plan.project, log))
        if transcript.fault and transcript.fault.code == "outage":
            raise click.ClickException(f"{job} could not be graded: {transcript.fault.message}")
        graded = grade(case.task, case.registry, transcript)
        log(f"{job}: {tool or 'no call'}, {', '.join(graded.codes) or 'passed'}")
        return float(graded.passed)

    async def is_spent(self) -> bool:
        """GEPA asks before each iteration, so all that comes before the first question is the seed's evaluation."""
        self._account = self.for_search
        return tokens_of(self.for_search) >= self._budget.limit

    async def finish(self, **found: Any) -> None:
        self.found = Found(**found)

    async def _complete(self, body: Json) -> str:
        if (key := hash_of(body)) not in self._stored:
            turn = await self._turn(body)
            tokens = self._budget.cost(Transcript((turn,)), body["messages"])
            self._stored[key] = Reply(key, body["messages"], turn.answer.strip(), turn.finish, tokens, turn.seconds)
            # The line break comes first, so that a line that a killed run left unfinished spoils no other.
            with self._journal.open("a", encoding="utf-8") as journal:
                journal.write(f"\n{json.dumps(asdict(self._stored[key]))}")
        reply = self._stored[key]
        if key not in self._asked:
            self._asked.add(key)
            self._account.append(reply)
            spent = f"{tokens_of(self.for_search):,} of {self._budget.limit:,} spent"
            log(f"{reply.tokens} tokens in {reply.seconds:.0f} s ({reply.finish}), {spent}: {reply.text[:80]!r}")
        return reply.text

    async def _turn(self, body: Json) -> Turn:
        """An outage ends the run, because GEPA must not lose by one. Any other fault is an empty reply."""
        try:
            return await self._endpoint.reply(body, Retries(self._endpoint.model))
        except FaultError as failure:
            if failure.code == "outage":
                raise click.ClickException(f"{failure}. Run it again to go on.") from None
            return Turn(finish=failure.code)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--budget", type=click.IntRange(1), default=FIT_SPENT, show_default=True, help="Uncached tokens.")
@click.option("--models", type=click.Path(exists=True, dir_okay=False), help="Another models.yaml, with one row.")
def main(folder: Path, budget: int, models: str | None) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        programs("gepa")
        os.execv(ISOLATED, [ISOLATED, sys.executable, *sys.orig_argv[1:]])
    copy = Example(SERVER, folder, models)
    fit_rate, rate_today = (rate_of(held_out_rows(copy.plan_with(overrides))) for overrides in (copy.fitted, {}))
    log(f"Held out today: {rate_today}. With fit's overrides: {fit_rate}.")

    host = asyncio.run(search(copy.plan_with({}), folder, budget))
    found = host.found
    overrides = overrides_of(found)
    log(f"GEPA's best is {f'candidate {found.best}' if found.best else 'the seed'}. Judging it on the held-out jobs.")
    plan = copy.plan_with(overrides)
    gepa_rate = rate_of(measured_rows(plan))

    jobs = len(half_of(plan, held_out=False))
    before, after = (share(round(found.scores[index] * jobs), jobs) for index in (0, found.best))
    rows = [
        ("Candidates tried", host.proposals),
        ("Of those, run on the whole selection", len(found.scores) - 1),
        ("The seed's evaluation, which is free", cost_of(host.for_seed)),
        (f"The search, with a budget of {budget:,}", cost_of(host.for_search)),
        ("Selection in GEPA's loop, before", before),
        ("Selection in GEPA's loop, after", after),
        ("Held out, today", rate_today),
        ("Held out, GEPA", gepa_rate),
        ("Held out, fit", fit_rate),
    ]
    click.echo(tabulate(rows, ["Figure", "Value"], "github", disable_numparse=True))
    click.echo(f"\n{block_yaml(overrides)}" if overrides else "\nNo candidate beat the seed, so nothing is overridden.")


async def search(plan: Plan, folder: Path, budget: int) -> Host:
    [model] = plan.project.models
    async with (
        aclosing(Access(plan.project, log).machines(model)) as machines,
        machines.open(model) as endpoint,
    ):
        host = Host(plan, endpoint, folder, budget)
        gepa = await asyncio.create_subprocess_exec(
            ENVIRONMENTS / "gepa/bin/python",
            HARNESSES / "with_gepa.py",
            cwd=folder,
            env={"TAKEOUT_DIR": str(folder / "chats")},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=2**24,  # A question holds a whole prompt on one line.
        )
        try:
            async for line in gepa.stdout:
                question, details = json.loads(line)
                gepa.stdin.write(f"{json.dumps(await getattr(host, question)(**details))}\n".encode())
        finally:
            gepa.stdin.close()
            await gepa.wait()
    if not host.found:
        raise click.ClickException(f"GEPA ended with status {gepa.returncode}, and no result.")
    return host


def overrides_of(found: Found) -> Json:
    """The adapter shows the server's own description in place of an empty one, so such a text is left out."""
    descriptions = {tool: {"description": text} for tool, text in found.descriptions.items() if text}
    return {SERVER: {"$instructions": found.system_prompt} | descriptions} if found.best else {}


def read_replies(journal: Path) -> list[Reply]:
    replies = []
    for line in journal.read_text(encoding="utf-8").splitlines() if journal.exists() else ():
        with suppress(ValueError):
            replies.append(Reply(**json.loads(line)))
    return replies


def tokens_of(replies: list[Reply]) -> int:
    return sum(reply.tokens for reply in replies)


def cost_of(replies: list[Reply]) -> str:
    return f"{tokens_of(replies):,} tokens, {sum(reply.seconds for reply in replies) / 60:.1f} minutes"


if __name__ == "__main__":
    main()
