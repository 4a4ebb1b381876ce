"""The order of one model's trials, chosen for the engine's prompt cache. It never changes which trials count."""

import asyncio
import math
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from scorecard.plan.jobs import Job
from scorecard.records import Engine, Turn

# Runs a job, and hands each reply to its second argument.
Work = Callable[[Job, Callable[[Turn], None]], Awaitable[None]]

# Each slot that joins a tool list has to read it again. It joins only if every slot keeps this many times as much work.
PAYBACK = 10
# An engine that needs more seconds than this to read a tool list is bound by compute, and gains little from more slots.
SLOW_READING, SLOW_PAYBACK = 1.0, 100


@dataclass(eq=False)
class _Group:
    """Jobs whose requests begin alike: the same tools, instructions and skill."""

    jobs: deque[Job] = field(default_factory=deque)
    warm: bool = False
    busy: bool = False  # A request of this group is in flight.


@dataclass(eq=False)
class _Lane:
    """The groups that share a tool list, and what their replies have shown of the cost of reading it."""

    groups: list[_Group]
    left: int  # jobs not yet started
    workers: int = 0
    replies: int = 0
    counted: bool = False  # The engine says how many tokens came from its cache.
    quickest: float = math.inf  # seconds, of any reply
    slowest_cold: float = 0.0  # seconds, of a reply that had to read most of its prompt

    def ready(self) -> _Group | None:
        """A group that may send now. No two requests read the same cold prefix."""
        if self.workers and not self.replies:
            return None
        return next((group for group in self.groups if group.warm or not group.busy), None)

    def pays_for_another_slot(self) -> bool:
        """Slots join no faster than replies arrive, since it takes two replies to tell cold from warm."""
        if not self.counted:
            return True
        reading = self.slowest_cold - self.quickest
        payback = SLOW_PAYBACK if reading > SLOW_READING else PAYBACK
        return self.workers < self.replies and payback * reading <= self.left * self.quickest / self.workers

    def learn(self, turn: Turn) -> None:
        self.replies += 1
        self.quickest = min(self.quickest, turn.seconds)
        if turn.usage.prompt and turn.usage.cached is not None:
            self.counted = True
            if turn.usage.cached < turn.usage.prompt / 2:
                self.slowest_cold = max(self.slowest_cold, turn.seconds)


async def run_jobs(jobs: Sequence[Job], work: Work, engine: Engine, slots: int) -> None:
    """Jobs that failed in an earlier sweep go last, so that they cannot make this sweep give up on the other jobs."""
    for failed_before in (False, True):
        schedule = _Schedule([job for job in jobs if job.failed_before == failed_before], engine)
        async with asyncio.TaskGroup() as workers:
            for _ in range(slots):
                workers.create_task(schedule.serve(work))


class _Schedule:
    def __init__(self, jobs: Sequence[Job], engine: Engine) -> None:
        by_tools: dict[str, dict[tuple[str, ...], _Group]] = defaultdict(lambda: defaultdict(_Group))
        for job in jobs:
            by_tools[job.case.registry.hash][job.case.prefix].jobs.append(job)
        self._unopened = deque(
            _Lane(list(groups.values()), sum(len(group.jobs) for group in groups.values()))
            for groups in by_tools.values()
        )
        self._open: list[_Lane] = []
        # llama.cpp lends no slot's cache to another, so a prefix that is warm in one slot is cold in the others.
        # Only on the embedded engine is it copied between them.
        self._cache_per_slot = engine.name == "llama.cpp"
        self._changed = asyncio.Event()

    async def serve(self, work: Work) -> None:
        """One worker: runs jobs until none is left to start."""
        lane = None
        while self._open or self._unopened:
            lane = lane if lane and lane.ready() else self._choose()
            if lane and (group := lane.ready()):
                await self._run_next(lane, group, work)
            else:
                self._changed.clear()
                await self._changed.wait()

    def _choose(self) -> _Lane | None:
        """Where a worker goes when its own lane has nothing for it."""
        ready = [lane for lane in self._open if lane.ready()]
        if self._cache_per_slot:
            free = [lane for lane in ready if not lane.workers]
            ready = free if free or self._unopened else [lane for lane in ready if lane.pays_for_another_slot()]
        if not ready and self._unopened:
            self._open.append(self._unopened.popleft())
            return self._open[-1]
        return next(iter(ready), None)

    async def _run_next(self, lane: _Lane, group: _Group, work: Work) -> None:
        job = group.jobs.popleft()
        if not group.jobs:
            lane.groups.remove(group)
        if not lane.groups:
            self._open.remove(lane)
        lane.left -= 1
        lane.workers += 1
        group.busy = True
        await work(job, partial(self._replied, lane, group))
        group.busy = False
        lane.workers -= 1
        self._changed.set()

    def _replied(self, lane: _Lane, group: _Group, turn: Turn) -> None:
        group.warm = True
        lane.learn(turn)
        self._changed.set()
