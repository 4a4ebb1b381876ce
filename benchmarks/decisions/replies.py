"""The model's replies. Each is asked for once and kept in a journal, so that a run can stop and go on."""

import json
import os
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from benchmarks.decisions.workload import WEIGHTS
from benchmarks.workload import REPOSITORY
from scorecard.backends import embedded
from scorecard.backends.stream import Assembler
from scorecard.commands.diff.chances import Opening, chosen
from scorecard.grade import grade
from scorecard.plan.cases import Case
from scorecard.plan.request import cap_of, for_chances, request
from scorecard.records import Transcript
from scorecard.records.transcript import Chances

JOURNALS = Path(os.environ.get("SCORECARD_BENCHMARK_REPLIES") or Path(__file__).parent)
OPENING = Opening('<tool_call>[{"name": "', '"', tokens=10)  # SmolLM2's
CUT = OPENING.tokens + 4  # Four tokens tell these servers' tools apart.
LEAST_CHANCE = 0.0001


@dataclass(frozen=True)
class Reply:
    fingerprint: str
    passed: bool | None  # None for a reply that was asked for only up to the tool's name
    prompt: int
    cached: int
    written: int
    cpu: float  # the engine's seconds
    tokens: list[Chances]  # the first tokens only


class Replies(AsyncExitStack):
    """The engine starts only if a reply is missing."""

    def __init__(self, part: str) -> None:
        super().__init__()
        self._journal = JOURNALS / f"{part}.jsonl"
        lines = self._journal.read_text(encoding="utf-8").splitlines() if self._journal.exists() else []
        self.all = [Reply(**json.loads(line)) for line in lines]
        self.newest = {reply.fingerprint: reply for reply in self.all}
        self._http: httpx.AsyncClient | None = None

    async def start_of(self, case: Case) -> Reply:
        """At temperature 0 a whole reply starts as a cut one does, so either will do."""
        return self.newest.get(case.fingerprint) or await self._ask(case, whole=False)

    async def whole(self, case: Case) -> Reply:
        known = self.newest.get(case.fingerprint)
        return known if known and known.passed is not None else await self._ask(case, whole=True)

    async def _ask(self, case: Case, *, whole: bool) -> Reply:
        http = await self._client()
        cap = (whole and cap_of(case.model)) or CUT
        body = for_chances(request(case.model, case.messages, case.registry.offered), cap)
        started = _engine_seconds()
        response = (await http.post("/chat/completions", json=body)).raise_for_status()
        cpu = round(_engine_seconds() - started, 2)
        (assembler := Assembler()).feed(response.text)
        turn = assembler.turn()
        passed = grade(case.task, case.registry, Transcript((turn,))).passed if whole else None
        tokens = [_shortened(token) for token in turn.chances[:CUT]]
        counts = (count or 0 for count in (turn.usage.prompt, turn.usage.cached, turn.usage.completion))
        reply = self.newest[case.fingerprint] = Reply(case.fingerprint, passed, *counts, cpu, tokens)
        self.all.append(reply)
        with self._journal.open("a", encoding="utf-8") as journal:
            print(json.dumps(asdict(reply), separators=(",", ":")), file=journal)
        return reply

    async def _client(self) -> httpx.AsyncClient:
        if self._http is None:
            serving = embedded.serve(WEIGHTS, REPOSITORY, lambda _: None, concurrency=1)
            url = (await self.enter_async_context(serving)).url
            client = httpx.AsyncClient(base_url=url, headers={"Connection": "close"}, timeout=None, trust_env=False)
            self._http = await self.enter_async_context(client)
        return self._http


def _shortened(token: Chances) -> Chances:
    return {text: round(chance, 5) for text, chance in token.items() if chance >= LEAST_CHANCE or text == chosen(token)}


def _engine_seconds() -> float:
    """The engine is this process's only child. This needs Linux."""
    child = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()[0]
    user, system = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
