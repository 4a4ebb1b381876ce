"""The order of one model's trials, chosen for the engine's prompt cache. It never changes which trials count."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from scorecard.core.pending import Job

# Runs a job, and calls its second argument once the engine has read the job's prompt.
Work = Callable[[Job, Callable[[], None]], Awaitable[None]]


@dataclass(eq=False)
class _Group:
    """Jobs whose requests begin alike."""

    tools: str
    jobs: deque[Job] = field(default_factory=deque)
    warm: bool = False


class Schedule:
    def __init__(self, jobs: Sequence[Job]) -> None:
        # Jobs that failed in an earlier sweep go last, so that they cannot make it give up on the others.
        by_tools: dict[tuple[bool, str], dict[tuple[str, ...], _Group]] = {}
        for job in sorted(jobs, key=lambda job: job.failed_before):
            prefix = job.case.prefix
            groups = by_tools.setdefault((job.failed_before, prefix[0]), {})
            groups.setdefault(prefix, _Group(prefix[0])).jobs.append(job)
        self._groups = [group for groups in by_tools.values() for group in groups.values()]
        self._reading: dict[str, _Group] = {}  # by tool list: the group whose first request is in flight
        self._changed = asyncio.Event()

    async def run(self, work: Work, slots: int) -> None:
        async with asyncio.TaskGroup() as workers:
            for _ in range(slots):
                workers.create_task(self._work(work))

    async def _work(self, work: Work) -> None:
        group = None
        while self._groups:
            group = self._choose(group)
            if group is None:
                self._changed.clear()
                await self._changed.wait()
                continue
            job = group.jobs.popleft()
            if not group.jobs:
                self._groups.remove(group)
            if not group.warm:
                self._reading[group.tools] = group
            await work(job, partial(self._release, group, warm=True))
            self._release(group, warm=False)

    def _choose(self, current: _Group | None) -> _Group | None:
        """A worker stays with its group. A cold prefix is read by one request, while others work elsewhere."""
        candidates = chain([current] if current and current.jobs else [], self._groups)
        return next((group for group in candidates if group.warm or group.tools not in self._reading), None)

    def _release(self, group: _Group, *, warm: bool) -> None:
        group.warm |= warm
        if self._reading.get(group.tools) is group:
            del self._reading[group.tools]
            self._changed.set()
